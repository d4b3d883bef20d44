#include "tests/system/pretend_gpus.h"

#include "coordinator/pool/probe.h"
#include "kernels/backend.h"
#include "proto/control.h"
#include "tests/support/program.h"
#include "worker/visible_gpus.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PRETENDED_GPUS = 3, HANG_S = 100, SHORT_PATIENCE_S = 3 };

static bool answer_probe(uint64_t gpus) {
    const char *troubles = getenv("ISOFD_TEST_GPU_TROUBLE");
    Message message = {.type = MESSAGE_DEVICES};
    DeviceList *list = &message.devices;
    Device device = {.index = -1,
                     .kernels = 1U << KERNEL_PORTABLE,
                     .total_bytes = INT64_C(8) << 30,
                     .free_bytes = INT64_C(8) << 30,
                     .cores = 1,
                     .traits = *cpu_backend.traits,
                     .name = "Pretend"};
    *list = (DeviceList){.cpu = device};
    for (int index = 0; index < PRETENDED_GPUS; index++) {
        if (!(gpus >> index & 1))
            continue;
        if (troubles && troubles[index] == 'h')
            sleep(HANG_S);
        if (troubles && troubles[index] != '-')
            return false;
        snprintf(device.uuid, sizeof device.uuid, "GPU-%d", 100 + index);
        device.multiprocessors = (int32_t[]){10, 2, 5}[index];
        list->gpus[list->gpu_count++] = device;
    }
    for (int i = 0; i < list->gpu_count; i++)
        list->gpus[i].peers = ((1U << list->gpu_count) - 1) & ~(1U << i);
    visible_gpus_renumber(gpus, list);
    void *bytes;
    size_t size;
    Error error;
    return message_encode(&message, &bytes, &size, &error) == STATUS_OK &&
           write(STDOUT_FILENO, bytes, size) == (ssize_t)size;
}

static bool print_probe(void) {
    unsetenv("ISOFD_TEST_PROBE");
    DeviceList list;
    Error error;
    if (probe_gpus(ALL_GPUS, SHORT_PATIENCE_S, &list, &error) != STATUS_OK)
        return false;
    for (const Device *gpu = list.gpus; gpu < list.gpus + list.gpu_count; gpu++)
        printf("%d: peers %d, %.*s\n", gpu->index, (int)gpu->peers, (int)strcspn(gpu->trouble, ";"),
               gpu->trouble);
    return fflush(stdout) == 0;
}

/* Runs before Criterion's main. glibc passes the command line to constructors. */
__attribute__((constructor)) static void stand_in(int count, char **words) {
    if (getenv("ISOFD_TEST_PROBE"))
        _exit(!print_probe());
    const char *real_worker = getenv("ISOFD_TEST_REAL_WORKER");
    if (!real_worker)
        return;
    if (count < 5)
        _exit(!answer_probe(count == 2 ? ALL_GPUS : count == 4 ? strtoull(words[3], NULL, 16) : 0));
    ControlBlock *control;
    Error error;
    if (control_attach((int)strtol(words[4], NULL, 10), &control, &error) == STATUS_OK) {
        control->launch.backend = BACKEND_CPU;
        execv(real_worker, words);
    }
    _exit(1);
}

const char *pretend_gpus_script(const char *faults) {
    return scratch_format(
        "ISOFD_INJECT='%s%s' ISOFD_TEST_REAL_WORKER='%s' exec /proc/%d/exe \"$@\"",
        faults ? "i-am-testing:" : "", faults ? faults : "", program_path("isofd-worker"),
        (int)getpid());
}
