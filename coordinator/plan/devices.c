#include "coordinator/plan/devices.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"

#include <inttypes.h>
#include <string.h>

static Status take_named_gpus(const Settings *settings, const Machine *machine, DeviceShare *share,
                              Error *error) {
    Where where = settings_where(settings, "run.devices");
    if (settings->device_count > MAX_DEVICES)
        return error_at(error, where, "run.devices names %" PRId64 " GPUs, and the limit is %d",
                        settings->device_count, MAX_DEVICES);
    for (int64_t i = 0; i < settings->device_count; i++) {
        int64_t index = settings->devices[i];
        if (index < 0 || index >= machine->devices.gpu_count) {
            error_write(error, STATUS_INPUT, where,
                        "run.devices names GPU %" PRId64 ", but this machine shows %s", index,
                        wording_count(machine->devices.gpu_count, "GPU").text);
            return error_hint(error, "they are numbered from 0: see isofd-coord --devices");
        }
        const Device *gpu = &machine->devices.gpus[index];
        if (gpu->trouble[0]) {
            error_write(error, STATUS_INPUT, where, "%s cannot be used: %s",
                        wording_device(gpu).text, gpu->trouble);
            return error_hint(error, "take it out of run.devices");
        }
        share->indices[share->count++] = (int32_t)index;
    }
    return STATUS_OK;
}

static void take_working_gpus(const Machine *machine, DeviceShare *share) {
    for (int index = 0; index < machine->devices.gpu_count; index++) {
        const Device *gpu = &machine->devices.gpus[index];
        if (gpu->trouble[0])
            log_warning("%s is left out: %s", wording_device(gpu).text, gpu->trouble);
        else
            share->indices[share->count++] = index;
    }
}

/* Coordinators that see the same GPUs each take a run of them, or take turns when they are few. */
static void share_among_peers(const Peers *peers, DeviceShare *share) {
    int count = share->count, ranks = peers->gpu_ranks, rank = peers->gpu_rank;
    if (ranks > count) {
        int turn = rank % count;
        share->indices[0] = share->indices[turn];
        share->count = 1;
        share->coordinators = (int)divide_up(ranks - turn, count);
        return;
    }
    int first = rank * count / ranks;
    share->count = (rank + 1) * count / ranks - first;
    memmove(share->indices, share->indices + first, (size_t)share->count * sizeof *share->indices);
    share->coordinators = 1;
}

static Status take_cpu(const Settings *settings, const Machine *machine, DeviceShare *share,
                       Error *error) {
    const char *trouble =
        machine->devices.gpu_count > 0 ? "none of the GPUs works" : machine->devices.gpu_trouble;
    if (settings->backend == BACKEND_CUDA) {
        error_write(error, STATUS_INPUT, settings_where(settings, "run.backend"),
                    "run.backend is cuda, but no GPU can be used: %s", trouble);
        return error_hint(error, "use run.backend auto or cpu, or see isofd-coord --devices");
    }
    if (settings->backend == BACKEND_AUTO)
        snprintf(share->reason, sizeof share->reason, "no GPU can be used: %s", trouble);
    if (settings->device_count > 0)
        log_warning("run.devices has no effect, since the back end is cpu");
    share->backend = BACKEND_CPU;
    share->indices[0] = -1;
    share->count = 1;
    share->coordinators = machine->peers.host_ranks;
    return STATUS_OK;
}

static Status check_kernel(const Settings *settings, const Machine *machine,
                           const DeviceShare *share, Error *error) {
    KernelKind kernel = settings->kernel;
    for (int i = 0; i < share->count && kernel != KERNEL_AUTO; i++) {
        const Device *device = machine_device(machine, share->indices[i]);
        if (device->kernels & (1U << kernel))
            continue;
        error_write(error, STATUS_INPUT, settings_where(settings, "run.kernel"),
                    "run.kernel is %s, which %s cannot run", wording_kernel(kernel),
                    wording_device(device).text);
        return error_hint(error, "remove it to have it chosen, or change run.backend");
    }
    return STATUS_OK;
}

Status devices_choose(const Settings *settings, const Machine *machine, DeviceShare *share,
                      Error *error) {
    *share = (DeviceShare){0};
    if (settings->backend != BACKEND_CPU && machine->devices.gpu_count > 0) {
        if (settings->device_count > 0)
            TRY(take_named_gpus(settings, machine, share, error));
        else
            take_working_gpus(machine, share);
    }
    if (share->count > 0) {
        share->backend = BACKEND_CUDA;
        share_among_peers(&machine->peers, share);
    } else {
        TRY(take_cpu(settings, machine, share, error));
    }
    return check_kernel(settings, machine, share, error);
}
