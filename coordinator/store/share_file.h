/* share.npy: one shot's part of the image and of the illumination, over its window. The folder's
 * images are added up from these, so that no order of shots, runs or faults changes their bits. */
#ifndef ISOFD_COORDINATOR_STORE_SHARE_FILE_H
#define ISOFD_COORDINATOR_STORE_SHARE_FILE_H

#include "coordinator/store/stored.h"
#include "coordinator/task/imaging.h"
#include "coordinator/task/shot.h"

/* Also puts the window's first node, and a gradient's misfit, in the shot's `record`. */
MUST_CHECK Status share_file_write(const Shot *shot, const ShotShare *share, const char *folder,
                                   json_t *record, Error *error);

/* Checks the file against the checksum in `record`. The share then points into `values`, which has
 * room for two windows. Failures are STATUS_OUTPUT. */
MUST_CHECK Status share_file_read(const Task *task, int64_t id, const char *folder,
                                  const json_t *record, float *values, ShotShare *share,
                                  Error *error);

/* Writes one npy array of `count` parts in the shape of `grid`. One part gets no axis of its own.
 */
MUST_CHECK Status share_file_fill(const Draft *draft, const Grid *grid, const float *const *parts,
                                  int count, Error *error);

#endif
