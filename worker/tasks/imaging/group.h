/* Images small 2D shots many at a time, on a back end that can. Both runs of each keep all of their
 * snapshots on the device. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_GROUP_H
#define ISOFD_WORKER_TASKS_IMAGING_GROUP_H

#include "worker/tasks/imaging/memory.h"
#include "worker/tasks/shot_group.h"

/* As batch_pipeline_run. It also stops before a group with a shot that is not finite. */
MUST_CHECK Status imaging_run_groups(const ImagingRun *run, BatchPair *pair, int64_t end,
                                     Error *error);

#endif
