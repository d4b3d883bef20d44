#include "coordinator/plan/text.h"

#include "proto/error.h"

#include <inttypes.h>

Text text_axes(const Grid *grid, const double values[AXES]) {
    Text made;
    if (grid->dimensions == 2)
        snprintf(made.text, sizeof made.text, "[%.15g, %.15g]", values[AXIS_X], values[AXIS_Z]);
    else
        snprintf(made.text, sizeof made.text, "[%.15g, %.15g, %.15g]", values[AXIS_X],
                 values[AXIS_Y], values[AXIS_Z]);
    return made;
}

Text text_bytes(double bytes) {
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1024;
    Text made;
    snprintf(made.text, sizeof made.text, "%.3g %s", bytes, UNITS[unit]);
    return made;
}

Text text_count(int64_t count, const char *noun) {
    Text made;
    snprintf(made.text, sizeof made.text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return made;
}

Text text_device(const Device *device) {
    Text made = {"the CPU"};
    if (device->index >= 0)
        snprintf(made.text, sizeof made.text, "GPU %d (%s)", device->index, device->name);
    return made;
}

const char *text_kernel(KernelKind kernel) {
    static const char *const NAMES[] = {[KERNEL_AUTO] = "auto",
                                        [KERNEL_PORTABLE] = "portable",
                                        [KERNEL_HOPPER] = "hopper",
                                        [KERNEL_AVX2] = "avx2",
                                        [KERNEL_AVX512] = "avx512"};
    return NAMES[kernel];
}
