/* A batch under way: what its two ways of running shots share. */
#ifndef ISOFD_WORKER_TASKS_BATCH_RUN_H
#define ISOFD_WORKER_TASKS_BATCH_RUN_H

#include "worker/propagator/workspace.h"
#include "worker/tasks/result_memory.h"

typedef struct {
    const BatchRequest *request;
    Member *member;
    Workspace *workspace; /* has the models mapped */
    ResultMemory *results;
    const Resampler *resampler;
    int64_t finished; /* shots */
    bool has_said_ready;
} BatchRun;

/* Says READY, unless it has. The counts of cells and times start here. */
static inline MUST_CHECK Status batch_run_begin(BatchRun *run, const Ready *ready, Error *error) {
    Member *member = run->member;
    member_enter(member, PHASE_STEPPING);
    if (run->has_said_ready)
        return STATUS_OK;
    run->has_said_ready = true;
    atomic_store(&member->slot->cells_updated, 0);
    member_clear_spent(member);
    return member_send(member, &(Message){.type = MESSAGE_READY, .ready = *ready}, error);
}

static inline MUST_CHECK Status batch_run_begin_kernel(BatchRun *run, const char *kernel,
                                                       Error *error) {
    Ready ready = {0};
    snprintf(ready.kernel, sizeof ready.kernel, "%s", kernel);
    return batch_run_begin(run, &ready, error);
}

/* Publishes that the results of the next `count` shots are in place. */
static inline void batch_run_finish_shots(BatchRun *run, int64_t count) {
    run->finished += count;
    atomic_store(&run->member->slot->shot_thousandths, 0);
    atomic_fetch_add(&run->member->slot->shots_finished, count);
    member_ring_doorbell(run->member);
}

#endif
