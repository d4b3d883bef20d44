/* What the files behind output.h share. Nothing outside this folder includes it. */
#ifndef ISOFD_COORDINATOR_STORE_INTERNAL_H
#define ISOFD_COORDINATOR_STORE_INTERNAL_H

#include "coordinator/log/progress.h"
#include "coordinator/store/background.h"
#include "coordinator/store/lock.h"
#include "coordinator/store/report.h"
#include "coordinator/store/sidecar.h"
#include "coordinator/store/spool.h"
#include "coordinator/store/store.h"

/* One of a shot's partial files. */
typedef struct {
    Partial file;
    const ShotSlice *slice; /* NULL for the traces */
    int32_t *rows_taken;    /* of each frame */
    int64_t whole_frames;
} PartialOutput;

/* The event loop owns it until output_finish_shot, and `finishing` from then until it is collected.
 * While `background` runs it reads the shot and the seams, and owns the checksums and `saved_step`.
 */
struct ShotOutput {
    Output *output;
    Shot *shot;
    Path folder;
    json_t *record;
    Seams seams;

    PartialOutput *partials; /* the shot's slices in order, then its traces if it has any */
    int64_t partial_count;
    Spool *spool;
    int members;

    int64_t step, cells_updated;
    double published_s;

    int64_t saved_step;        /* of the newest whole checkpoint, or 0 */
    int64_t saving_step;       /* of the checkpoint that was last begun */
    BackgroundTask background; /* writes the sidecars, and later commits each checkpoint */

    BackgroundTask finishing;
    int finishing_threads;
    Fault fault; /* why it could not be finished */
    ShotOutput *next;
};

struct Output {
    const Plan *plan;
    ExistingPolicy policy;
    FolderLock lock;
    RunNotes notes;
    Progress progress;
    int wake_fd;
    atomic_bool is_cancelled;
    ShotOutput *finishing; /* a list, oldest first */
};

/* The frames or levels that a stream has once `step` is taken. */
int64_t partial_units_at(const PartialOutput *partial, int64_t step);

/* Publishes all that has been taken. Fails with STATUS_WORKER unless that reaches `step`. */
MUST_CHECK Status shot_output_publish_through(ShotOutput *shot, int64_t step, Error *error);

/* Removes those of the shot's own files that are of these OwnKinds. */
MUST_CHECK Status shot_output_remove(const ShotOutput *shot, unsigned kinds, Error *error);

/* Waits for the shot's background tasks. */
void shot_output_destroy(ShotOutput *shot);

/* Finds the newest checkpoint that is whole, removes any later ones, and leaves the streams open
 * where it was taken. `start->step` is 0 if there is none. */
MUST_CHECK Status saving_restore(ShotOutput *shot, StartPoint *start, Error *error);

/* Makes the shot's files whole and records that, or else records `shot->fault`. A ChoreWork. */
MUST_CHECK Status finish_shot(void *shot, Error *error);

#endif
