/* Keeps one shot's snapshots and whole states, on the device and on the host. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_STORE_H
#define ISOFD_WORKER_TASKS_IMAGING_STORE_H

#include "worker/propagator/propagator.h"
#include "worker/tasks/imaging/memory.h"

typedef struct {
    int64_t step;
    Box live;
} KeptState;

typedef struct {
    const ImagingRun *run;
    Segments segments;
    int64_t slot_count, state_count;
    Box *reached;   /* [slot]: outside it the whole team's field was zero */
    int64_t staged; /* the host's slot that is on the device too, or on its way there; or -1 */
    KeptState states[MAX_KEPT_STATES];
} SnapshotStore;

/* Destroy `store` whether or not it works. */
MUST_CHECK Status snapshot_store_create(const ImagingRun *run, SnapshotStore *store, Error *error);
void snapshot_store_destroy(SnapshotStore *store);

void snapshot_store_put(SnapshotStore *store, int64_t slot, SnapshotSource source, Box reached);

/* The snapshot may be used on STREAM_MAIN until snapshot_store_done, which starts to fetch the next
 * that the host has. Slots are expected to be taken from the last to the first. */
Snapshot snapshot_store_get(SnapshotStore *store, int64_t slot);
void snapshot_store_done(SnapshotStore *store, int64_t slot);

/* The run must have stopped where it is. */
void snapshot_store_save(SnapshotStore *store, int64_t state, const Stepper *stepper);

/* Leaves the wavefield as propagator_begin wants it. */
KeptState snapshot_store_restore(const SnapshotStore *store, int64_t state, const Wavefield *wave);

#endif
