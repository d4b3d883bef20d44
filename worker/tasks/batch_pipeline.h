/* Runs a batch's shots many at a time, on a back end that can. */
#ifndef ISOFD_WORKER_TASKS_BATCH_PIPELINE_H
#define ISOFD_WORKER_TASKS_BATCH_PIPELINE_H

#include "worker/tasks/shot_group.h"

typedef struct BatchPipeline BatchPipeline;

/* Finishes the shots from run->finished up to `end`. It stops early, with no error, before one that
 * must run alone: because the back end has no batches, the shot is too large, or it is not finite.
 * `*pipeline` starts as NULL, and may be kept for as long as run->resampler and `pair` are. */
MUST_CHECK Status batch_pipeline_run(BatchPipeline **pipeline, BatchPair *pair, BatchRun *run,
                                     int64_t end, Error *error);

void batch_pipeline_destroy(BatchPipeline *pipeline); /* accepts NULL */

#endif
