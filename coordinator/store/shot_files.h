/* A shot's partial files while it runs. */
#ifndef ISOFD_COORDINATOR_STORE_SHOT_FILES_H
#define ISOFD_COORDINATOR_STORE_SHOT_FILES_H

#include "coordinator/store/folder.h"
#include "coordinator/store/sidecar.h"
#include "coordinator/store/spool.h"

typedef struct {
    Partial file;
    const ShotSlice *slice; /* NULL for the traces */
    int64_t *cells_taken;   /* of each frame */
    int64_t whole_frames;
} PartialOutput;

/* The event loop owns it until it is finished, and the finisher from then on. While `background`
 * runs it reads the shot and the seams, and owns the checksums and `saved_step`. */
typedef struct {
    SinkShot base;
    Store *store;
    const Shot *shot;
    Path folder;
    json_t *record;
    Seams seams;
    const Decomposition *waiting; /* set while it has no files yet, as the store has not started */

    PartialOutput *partials; /* the shot's slices in order, then its traces if it has any */
    int64_t partial_count;
    Spool *spool;

    int64_t step; /* that every member has reached */
    double published_s;

    int64_t saved_step;        /* of the newest whole checkpoint, or 0 */
    int64_t saving_step;       /* of the checkpoint that was last begun */
    BackgroundTask background; /* writes the sidecars, and later commits each checkpoint */
    Finishing finishing;
} ShotFiles;

/* Touches no file. After a failure `*files` may be half-built. */
MUST_CHECK Status shot_files_create(Store *store, Shot *shot, ShotFiles **files, Error *error);
/* Waits for the background task. Accepts NULL. */
void shot_files_destroy(ShotFiles *files);

/* Starts new files, or with a `step` cuts those that a checkpoint has opened to that step. */
MUST_CHECK Status shot_files_open(ShotFiles *files, int64_t step, Error *error);
/* Prepares for this team's records, and writes the sidecars in the background. */
MUST_CHECK Status shot_files_assign(ShotFiles *files, const Decomposition *decomposition,
                                    Error *error);

/* As in SinkOperations. `advance` brings the files up to date about twice a second. */
MUST_CHECK Status shot_files_take(SinkShot *base, int member, const Record *record, Error *error);
MUST_CHECK Status shot_files_advance(SinkShot *base, int64_t step, Error *error);

/* The frames or levels that a partial file has once `step` is taken. */
int64_t shot_files_units_at(const PartialOutput *partial, int64_t step);

/* Publishes all that has been taken. The second fails with STATUS_WORKER unless that reaches
 * `step`. */
MUST_CHECK Status shot_files_publish(ShotFiles *files, int64_t step, Error *error);
MUST_CHECK Status shot_files_publish_through(ShotFiles *files, int64_t step, Error *error);

/* Removes those of the shot's own files that are of these OwnKinds. */
MUST_CHECK Status shot_files_remove(const ShotFiles *files, unsigned kinds, Error *error);

#endif
