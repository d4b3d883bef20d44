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

static bool can_run(const Device *device, KernelKind kernel) {
    return kernel == KERNEL_AUTO || (device->kernels & (1U << kernel));
}

static void take_working_gpus(const Settings *settings, const Machine *machine,
                              DeviceShare *share) {
    const DeviceList *list = &machine->devices;
    bool has_kernel = false;
    for (const Device *gpu = list->gpus; gpu < list->gpus + list->gpu_count; gpu++)
        has_kernel |= !gpu->trouble[0] && can_run(gpu, settings->kernel);
    for (int index = 0; index < list->gpu_count; index++) {
        const Device *gpu = &list->gpus[index];
        char *why = share->left_out[index];
        if (gpu->trouble[0])
            snprintf(why, sizeof *share->left_out, "%s", gpu->trouble);
        else if (has_kernel && !can_run(gpu, settings->kernel))
            snprintf(why, sizeof *share->left_out, "run.kernel is %s, which needs another GPU",
                     wording_kernel(settings->kernel));
        else
            share->indices[share->count++] = index;
        share->usable |= (uint64_t)!why[0] << index;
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

void devices_share_out(const Peers *peers, DeviceShare *share) {
    share->count = 0;
    for (int index = 0; index < MAX_DEVICES; index++)
        if (share->usable >> index & 1)
            share->indices[share->count++] = index;
    share_among_peers(peers, share);
}

void devices_tell_of_left_out(const Machine *machine, const DeviceShare *share) {
    for (int first = 0, end = 1; first < machine->devices.gpu_count; first = end++) {
        const Device *gpu = &machine->devices.gpus[first];
        const char *why = share->left_out[first];
        while (end < machine->devices.gpu_count && strcmp(share->left_out[end], why) == 0 &&
               strcmp(machine->devices.gpus[end].name, gpu->name) == 0)
            end++;
        char who[160];
        if (end == first + 1)
            snprintf(who, sizeof who, "%s is", wording_device(gpu).text);
        else
            snprintf(who, sizeof who, "GPUs %d %s %d (%s) are", first,
                     end == first + 2 ? "and" : "to", end - 1, gpu->name);
        if (why[0])
            (gpu->trouble[0] ? log_warning : log_notice)("%s left out: %s", who, why);
    }
}

static Status take_cpu(const Settings *settings, const Machine *machine, DeviceShare *share,
                       Error *error) {
    const char *trouble =
        machine->devices.gpu_count > 0 ? "none of the GPUs works" : machine->devices.gpu_trouble;
    if (settings->backend == BACKEND_CUDA) {
        devices_tell_of_left_out(machine, share);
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
    for (int i = 0; i < share->count; i++) {
        const Device *device = machine_device(machine, share->indices[i]);
        if (can_run(device, kernel))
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
            take_working_gpus(settings, machine, share);
    }
    if (share->count > 0) {
        share->backend = BACKEND_CUDA;
        share_among_peers(&machine->peers, share);
    } else {
        TRY(take_cpu(settings, machine, share, error));
    }
    return check_kernel(settings, machine, share, error);
}
