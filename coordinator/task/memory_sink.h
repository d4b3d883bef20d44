/* A sink that puts finished traces in the caller's array. It takes no slices or checkpoints. */
#ifndef ISOFD_COORDINATOR_TASK_MEMORY_SINK_H
#define ISOFD_COORDINATOR_TASK_MEMORY_SINK_H

#include "coordinator/task/collector.h"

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

/* For sinks that keep something else than the traces, and whose first member is a MemorySink. Their
 * `operations` are MEMORY_SINK_OPERATIONS and their own `gathers`. */
MUST_CHECK Status memory_sink_start(const Task *task, const Resources *resources,
                                    const SinkOperations *operations, MemorySink *memory,
                                    Error *error);
bool memory_sink_is_kept(const Sink *sink, int64_t item);
void memory_sink_note_worker(Sink *sink, const WorkerInfo *worker);
void memory_sink_note_fault(Sink *sink, const Fault *fault, bool was_overcome);

#define MEMORY_SINK_OPERATIONS                                                                     \
    COLLECTOR_OPERATIONS, .is_kept = memory_sink_is_kept, .note_worker = memory_sink_note_worker,  \
                          .note_fault = memory_sink_note_fault

#endif
