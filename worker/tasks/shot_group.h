/* Some consecutive shots of a batch, in the form that a back end steps together. */
#ifndef ISOFD_WORKER_TASKS_SHOT_GROUP_H
#define ISOFD_WORKER_TASKS_SHOT_GROUP_H

#include "kernels/batch.h"
#include "worker/tasks/batch_run.h"

/* The bytes that a shot adds to a group: its samples and traces, and its medium unless it shares
 * that of the shot before it. */
int64_t shot_group_bytes(const BatchRequest *request, int64_t shot, bool is_first);

/* Whether a shot has the medium of the one before it. */
bool shot_group_shares_medium(const ShotEntry *shot);

/* Two batches for one shape of domain: one is loaded while the other steps. Zeroed, it has none. */
typedef struct {
    Domain domain; /* with its window at the origin */
    Batch *batches[2];
} BatchPair;

/* Keeps the batches if they suit `domain`. */
MUST_CHECK Status batch_pair_prepare(BatchPair *pair, const Backend *backend, const Domain *domain,
                                     Error *error);
void batch_pair_destroy(BatchPair *pair, const Backend *backend);

/* One run of a shot. The pointers are a BatchShot's. */
typedef struct {
    Job job;
    float *samples;
    char *snapshots;
    const float *strength;
} GroupShot;

/* `shot` counts from the group's first. They are asked for once each, in order. */
typedef GroupShot DescribeShot(const void *context, int64_t shot);

/* Loads job.shot_count shots, from `first` on, into `batch`. It fills in the job's steps, media and
 * shots. */
MUST_CHECK Status shot_group_load(const BatchRun *run, int64_t first, BatchJob job,
                                  DescribeShot *describe, const void *context, Batch *batch,
                                  Error *error);

/* Whether a shot's field stayed finite, and within what its sources can cause. */
bool shot_group_is_sound(const Job *job, const BatchCheck checks[BATCH_CHECKS]);

#endif
