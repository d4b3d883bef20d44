/* A sink that puts finished traces in the caller's array. It takes no slices or checkpoints. */
#ifndef ISOFD_COORDINATOR_TASK_MEMORY_SINK_H
#define ISOFD_COORDINATOR_TASK_MEMORY_SINK_H

#include "coordinator/task/sink.h"

typedef struct {
    Sink sink;
    const Task *task;
    SharedArray shared;
    float *traces;                   /* [model][task's shot][component][most receivers][sample] */
    int32_t *places;                 /* of each of the survey's shots in the task's list */
    WorkerInfo workers[MAX_WORKERS]; /* by rank; pid is 0 for one that never ran */
    bool has_failed;
    Fault fault; /* the first that no retry overcame */
} MemorySink;

/* Borrows `task`, and `traces`, which `shared` names to workers. Every value is written, so it need
 * not be cleared. Destroy `memory` whether or not it works. */
MUST_CHECK Status memory_sink_create(const Task *task, const Resources *resources,
                                     SharedArray shared, float *traces, MemorySink *memory,
                                     Error *error);
void memory_sink_destroy(MemorySink *memory);

#endif
