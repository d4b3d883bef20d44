/* One run of a task: where its shots come from and its results go, and how a client watches it. */
#ifndef ISOFD_COORDINATOR_TASK_TASK_RUN_H
#define ISOFD_COORDINATOR_TASK_TASK_RUN_H

#include "coordinator/log/progress.h"
#include "coordinator/task/sink.h"
#include "coordinator/task/stop.h"

typedef struct {
    const Task *task;
    Sink *sink;
    ItemQueue queue;
    const StopRequest *stop;
    void (*show_progress)(Progress *progress); /* called often; may be NULL */
    bool is_last; /* each team then quits, and frees its devices, once it has nothing to do */
} TaskRun;

#endif
