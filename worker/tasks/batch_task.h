/* A batch of shots, from its message to its finished traces or images. */
#ifndef ISOFD_WORKER_TASKS_BATCH_TASK_H
#define ISOFD_WORKER_TASKS_BATCH_TASK_H

#include "worker/tasks/batch_pipeline.h"
#include "worker/tasks/imaging/memory.h"

/* What a worker keeps from batch to batch. Zeroed, it holds nothing. */
typedef struct {
    ResultMemory results;
    Resampler *resampler;
    TraceTiming timing; /* of the resampler, as are the levels */
    int64_t levels;
    BatchPair pair;
    BatchPipeline *pipeline;
    ImagingMemory imaging;
} BatchTask;

/* Says READY, runs every shot, and says DONE. */
MUST_CHECK Status batch_task_run(BatchTask *task, Member *member, Workspace *workspace,
                                 const BatchRequest *request, Error *error);

/* Frees its tables and device memory. The results stay mapped. */
void batch_task_unload(BatchTask *task, const Member *member);

#endif
