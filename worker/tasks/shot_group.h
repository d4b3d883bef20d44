/* Some consecutive shots of a batch, in the form that a back end steps together. */
#ifndef ISOFD_WORKER_TASKS_SHOT_GROUP_H
#define ISOFD_WORKER_TASKS_SHOT_GROUP_H

#include "kernels/batch.h"
#include "worker/tasks/batch_run.h"

/* The bytes that a shot adds to a group: its samples and traces, and its medium unless it shares
 * that of the shot before it. */
int64_t shot_group_bytes(const BatchRequest *request, int64_t shot, bool is_first);

/* Loads shots [first, end) into `batch`. Their samples will follow each other from `samples` on. */
MUST_CHECK Status shot_group_load(const BatchRun *run, int64_t first, int64_t end, Batch *batch,
                                  float *samples, Error *error);

#endif
