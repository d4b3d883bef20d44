/* Whether a lone worker takes many small shots at a time, and how many. */
#ifndef ISOFD_COORDINATOR_PLAN_BATCH_SIZE_H
#define ISOFD_COORDINATOR_PLAN_BATCH_SIZE_H

#include "coordinator/plan/teams.h"

/* Of one batch. */
enum {
    MOST_MESSAGE_BYTES = 1 << 26,
    MOST_BUFFER_BYTES = 1 << 28 /* of traces, for a sink that has no place for them */
};

typedef struct {
    int64_t most_shots; /* 0 when shots go one by one */
    /* Shots gain too little from a batch to give up their checkpoints and partial files, so they
     * are batched only for a sink that keeps none. */
    bool yields_to_checkpoints;
    const char *reason; /* a clause that says why small shots on a GPU go one by one; or NULL */
    double device_bytes, host_bytes; /* the most that batches add to a GPU's worker */
} BatchSize;

/* Refuses a run.batch that cannot be had. */
MUST_CHECK Status batch_size_choose(const Workload *work, const Machine *machine,
                                    const TeamPlan *teams, int team_count, BatchSize *size,
                                    Error *error);

/* Whether one CPU core steps a shot from its caches, so that shots are quickest one to a core. */
bool batch_size_suits_a_core(const Workload *work);

#endif
