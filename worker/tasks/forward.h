/* One job, from its start or its checkpoint to its last step. */
#ifndef ISOFD_WORKER_TASKS_FORWARD_H
#define ISOFD_WORKER_TASKS_FORWARD_H

#include "worker/tasks/recorder.h"

typedef struct {
    Job job;
    Propagator propagator;
    Recorder recorder;
    GrowthLimit growth;
    int64_t checked_step; /* the latest at which the field was seen to be finite */
} ForwardTask;

/* Says READY, steps as far as it is granted, answers any SAVE, and says DONE. The job's arrays
 * must outlive `task`. */
MUST_CHECK Status forward_run(ForwardTask *task, Member *member, const Workspace *workspace,
                              const Job *job, Error *error);

/* Writes this member's part of a checkpoint and says SAVED. */
MUST_CHECK Status forward_save(ForwardTask *task, const Save *save, Error *error);

#endif
