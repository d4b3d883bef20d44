#include "worker/tasks/imaging/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, PLANES_BYTES = 16 << 20 };

static void release_slots(HostSlots *slots, const Member *member) {
    for (int64_t i = 0; i < slots->count; i++) {
        member->backend->device.unlock_host(slots->items[i]);
        free(slots->items[i]);
    }
    free(slots->items);
    *slots = (HostSlots){0};
}

static bool are_slots(const HostSlots *slots, int64_t count, int64_t bytes) {
    return slots->count == count && (count == 0 || slots->bytes == bytes);
}

static Status reserve_slots(HostSlots *slots, Member *member, int64_t count, int64_t bytes,
                            Error *error) {
    if (are_slots(slots, count, bytes))
        return STATUS_OK;
    release_slots(slots, member);
    *slots = (HostSlots){calloc((size_t)count + 1, sizeof(char *)), 0, bytes};
    int64_t page = bytes / HUGE_PAGE_BYTES >= 8 ? HUGE_PAGE_BYTES : PAGE_BYTES;
    size_t size = (size_t)round_up(bytes + (bytes == 0), page);
    while (slots->count < count) {
        char *slot = slots->items ? aligned_alloc((size_t)page, size) : NULL;
        if (!slot) {
            error_set(error, STATUS_WORKER, "no host memory for the stored wavefield");
            return error_hint(error, "lower imaging.memory");
        }
        madvise(slot, size, MADV_HUGEPAGE);
        /* Pinning would fault the pages in one by one. */
#pragma omp parallel for if (page == HUGE_PAGE_BYTES) num_threads(member->host_threads)
        for (size_t at = 0; at < size; at += PAGE_BYTES)
            slot[at] = 0;
        member_pin(member, slot, (int64_t)size);
        slots->items[slots->count++] = slot;
        member_heartbeat(member);
    }
    return STATUS_OK;
}

static Status reserve(const ImagingRun *run, Error *error) {
    Member *member = run->batch->member;
    ImagingMemory *memory = run->memory;
    const ImagingLayout *layout = &run->layout;
    const SnapshotStorage *storage = &run->head->storage;
    if (layout->bytes > memory->block.bytes) {
        member->backend->device.release(&memory->block);
        if (member->backend->device.allocate(layout->bytes, false, &memory->block, error) !=
            STATUS_OK)
            return error_hint(error, "lower imaging.memory, or stop other programs on this device");
    }
    /* The states go before the snapshots grow, since the plan counts on that memory. */
    if (!are_slots(&memory->states, storage->host_states, layout->state_bytes))
        release_slots(&memory->states, member);
    TRY(reserve_slots(&memory->snapshots, member, storage->host_snapshots, layout->snapshot.bytes,
                      error));
    TRY(reserve_slots(&memory->states, member, storage->host_states, layout->state_bytes, error));
    int64_t plane =
        box_cells(box_with(layout->snapshot.box, AXIS_X, 0, 1)) * (int64_t)sizeof(float);
    return reserve_slots(&memory->planes, member, 1,
                         max_i64(plane, min_i64(layout->volume_bytes, PLANES_BYTES)), error);
}

static Status load_filter(const ImagingRun *run, Error *error) {
    Member *member = run->batch->member;
    float taps[2 * MAX_FILTER_REACH + 1];
    imaging_filter_taps(run->head, &run->batch->request->head.setup.partition.domain, taps);
    member->backend->device.copy(STREAM_MAIN, imaging_part(run, run->layout.taps), taps,
                                 (2 * run->head->snapshots.reach + 1) * (int64_t)sizeof *taps);
    return member_drain(member, STREAM_MAIN, error);
}

static Status map_input(const ImagingRun *run, Error *error) {
    const BatchRequest *request = run->batch->request;
    const int64_t *shape = request->head.setup.model_shape;
    int64_t volume = shape[AXIS_X] * shape[AXIS_Y] * shape[AXIS_Z] * (int64_t)sizeof(float),
            end = 0;
    bool is_born = run->head->task == TASK_BORN;
    for (int64_t i = 0; i < request->head.shot_count; i++)
        end = max_i64(end, request->shots[i].input_offset_bytes +
                               (is_born ? volume : batch_trace_bytes(request, i)));
    SharedArray file = run->head->input;
    file.offset_bytes = 0;
    if (is_born)
        return shared_array_map(file, end, false, "perturbation", &run->memory->perturbation,
                                error);
    return result_memory_open(&run->memory->recorded, run->batch->member, file, end, error);
}

Status imaging_run_start(BatchRun *batch, ImagingMemory *memory, ImagingRun *run, Error *error) {
    const BatchHead *head = &batch->request->head;
    const Backend *backend = batch->member->backend;
    int64_t receivers = 0;
    for (int64_t i = 0; i < head->shot_count; i++)
        receivers = max_i64(receivers, batch->request->shots[i].receiver_count);
    *run = (ImagingRun){batch, &head->imaging, memory,
                        imaging_layout(&head->imaging, &head->setup.partition, batch->member->index,
                                       backend->traits->layout, receivers, head->timing.samples)};
    TRY(reserve(run, error));
    if (!memory->resampler)
        TRY(backend->resampler->create(batch->resampler, &memory->resampler, error));
    TRY(load_filter(run, error));
    return map_input(run, error);
}

void imaging_memory_unmap(ImagingMemory *memory, const Member *member) {
    result_memory_release(&memory->recorded, member);
    shared_array_unmap(&memory->perturbation);
}

void imaging_memory_unload(ImagingMemory *memory, const Member *member) {
    member->backend->device.release(&memory->block);
    member->backend->device.release(&memory->waiting.block);
    member->backend->resampler->destroy(memory->resampler);
    release_slots(&memory->snapshots, member);
    release_slots(&memory->states, member);
    release_slots(&memory->planes, member);
    *memory = (ImagingMemory){.recorded = memory->recorded, .perturbation = memory->perturbation};
}
