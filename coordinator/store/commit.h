/* Checkpoints on the coordinator's side. A commit goes in an order that a kill or a power cut may
 * break anywhere: the partial files are synced, the data file takes its name, the manifest is
 * written, and only then does an old checkpoint go. */
#ifndef ISOFD_COORDINATOR_STORE_COMMIT_H
#define ISOFD_COORDINATOR_STORE_COMMIT_H

#include "coordinator/store/shot_files.h"

/* As in SinkCheckpoints. */
bool commit_is_busy(const SinkShot *base);
MUST_CHECK Status commit_begin(SinkShot *base, int64_t step, Save *save, Error *error);
MUST_CHECK Status commit_checkpoint(SinkShot *base, Error *error);

/* Finds the newest checkpoint that is whole, from an earlier run or an earlier attempt in this one,
 * removes any later ones, says what it did, and leaves the partial files open where it was taken.
 * `start->step` is 0 if there is none. It takes as long as the disk needs to read it. */
MUST_CHECK Status commit_restore(ShotFiles *files, StartPoint *start, Error *error);

#endif
