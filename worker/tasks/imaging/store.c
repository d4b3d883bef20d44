/* The host's slots are spread evenly among the device's, which gives each copy the most steps to
 * hide behind. Copies go through one snapshot's room on the device, on STREAM_EDGE. */
#include "worker/tasks/imaging/store.h"

#include <stdlib.h>

static const Backend *backend_of(const SnapshotStore *store) {
    return store->run->batch->member->backend;
}

Status snapshot_store_create(const ImagingRun *run, SnapshotStore *store, Error *error) {
    const SnapshotStorage *storage = &run->head->storage;
    store->run = run;
    store->slot_count = storage->device_snapshots + storage->host_snapshots;
    store->state_count = storage->device_states + storage->host_states;
    store->staged = -1;
    double worth = snapshot_state_worth(&run->batch->request->head.setup.partition, run->head->task,
                                        backend_of(store)->traits->layout);
    store->segments =
        segments_of(snapshot_count(&run->head->snapshots), run->head->task, storage, worth);
    store->reached = calloc((size_t)segments_longest(store->segments), sizeof(Box));
    return store->reached ? STATUS_OK
                          : error_set(error, STATUS_WORKER, "no host memory for the snapshots");
}

void snapshot_store_destroy(SnapshotStore *store) {
    free(store->reached);
}

static int64_t host_slots_before(const SnapshotStore *store, int64_t slot) {
    return slot * store->run->head->storage.host_snapshots / store->slot_count;
}

static bool is_on_host(const SnapshotStore *store, int64_t slot) {
    return host_slots_before(store, slot + 1) > host_slots_before(store, slot);
}

static Snapshot on_device(const SnapshotStore *store, int64_t slot) {
    const ImagingLayout *layout = &store->run->layout;
    int64_t own =
        layout->snapshots + (slot - host_slots_before(store, slot)) * layout->snapshot.bytes;
    return (Snapshot){imaging_part(store->run, is_on_host(store, slot) ? layout->staging : own),
                      layout->snapshot,
                      box_intersect(snapshot_aligned(store->reached[slot]), layout->snapshot.box)};
}

/* Moves the planes that are not quiet, after what is queued on STREAM_MAIN. */
static void stage(SnapshotStore *store, int64_t slot, bool to_host) {
    Snapshot snapshot = on_device(store, slot);
    store->staged = slot;
    if (box_is_empty(snapshot.live))
        return;
    int64_t plane = snapshot.layout.plane_bytes;
    int64_t first = (snapshot.live.lo[AXIS_X] - snapshot.layout.box.lo[AXIS_X]) * plane;
    char *host = store->run->memory->snapshots.items[host_slots_before(store, slot)] + first;
    char *device = snapshot.data + first;
    backend_of(store)->device.follow(STREAM_EDGE, STREAM_MAIN);
    backend_of(store)->device.copy(STREAM_EDGE, to_host ? host : device, to_host ? device : host,
                                   box_length(snapshot.live, AXIS_X) * plane);
}

void snapshot_store_put(SnapshotStore *store, int64_t slot, SnapshotSource source, Box reached) {
    store->reached[slot] = reached;
    if (is_on_host(store, slot))
        backend_of(store)->device.follow(STREAM_MAIN, STREAM_EDGE);
    backend_of(store)->imaging->store(source, on_device(store, slot));
    if (is_on_host(store, slot))
        stage(store, slot, true);
}

Snapshot snapshot_store_get(SnapshotStore *store, int64_t slot) {
    if (is_on_host(store, slot) && store->staged != slot)
        stage(store, slot, false);
    if (is_on_host(store, slot))
        backend_of(store)->device.follow(STREAM_MAIN, STREAM_EDGE);
    return on_device(store, slot);
}

void snapshot_store_done(SnapshotStore *store, int64_t slot) {
    if (!is_on_host(store, slot) || host_slots_before(store, slot) == 0)
        return;
    do
        slot--;
    while (!is_on_host(store, slot));
    stage(store, slot, false);
}

/* A state is two fields with their margins, and then all that follows the fields in the block. On
 * the device the last state comes first, where a long segment's snapshots run on into it. */
static void copy_state(const SnapshotStore *store, int64_t state, const Wavefield *wave,
                       const int fields[2], bool saves) {
    const ImagingRun *run = store->run;
    int64_t on_host = state - run->head->storage.device_states;
    char *kept =
        on_host >= 0
            ? run->memory->states.items[on_host]
            : imaging_part(run, run->layout.states + (-1 - on_host) * run->layout.state_bytes);
    int64_t field = (wave->fields[1].data - wave->fields[0].data) * (int64_t)sizeof(float);
    for (int part = 0; part < 3; part++) {
        char *own =
            (char *)wave->block.base + (part < 2 ? fields[part] : wave->field_count) * field;
        char *other = kept + part * field;
        int64_t bytes = part < 2 ? field : run->layout.state_bytes - 2 * field;
        if (bytes > 0)
            backend_of(store)->device.copy(STREAM_MAIN, saves ? other : own, saves ? own : other,
                                           bytes);
    }
    if (!saves && wave->field_count > 2)
        backend_of(store)->device.zero(STREAM_MAIN, (char *)wave->block.base + 2 * field,
                                       (wave->field_count - 2) * field);
}

void snapshot_store_save(SnapshotStore *store, int64_t state, const Stepper *stepper) {
    store->states[state] = (KeptState){stepper->step, quiet_extent(&stepper->quiet)};
    copy_state(store, state, stepper->wave, (const int[]){stepper->previous, stepper->current},
               true);
}

KeptState snapshot_store_restore(const SnapshotStore *store, int64_t state, const Wavefield *wave) {
    copy_state(store, state, wave, (const int[]){0, 1}, false);
    return store->states[state];
}
