#include "coordinator/log/wording.h"

#include "proto/error.h"

#include <inttypes.h>

Wording wording_bytes(double bytes) {
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1024;
    Wording made;
    snprintf(made.text, sizeof made.text, "%.3g %s", bytes, UNITS[unit]);
    return made;
}

Wording wording_count(int64_t count, const char *noun) {
    Wording made;
    snprintf(made.text, sizeof made.text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return made;
}

Wording wording_device(const Device *device) {
    Wording made = {"the CPU"};
    if (device->index >= 0)
        snprintf(made.text, sizeof made.text, "GPU %d (%s)", device->index, device->name);
    return made;
}

const char *wording_kernel(KernelKind kernel) {
    static const char *const NAMES[KERNEL_KINDS] = {[KERNEL_AUTO] = "auto",
                                                    [KERNEL_PORTABLE] = "portable",
                                                    [KERNEL_HOPPER] = "hopper",
                                                    [KERNEL_AVX2] = "avx2",
                                                    [KERNEL_AVX512] = "avx512"};
    return NAMES[kernel];
}
