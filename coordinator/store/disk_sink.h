/* A Store as the pool sees it. */
#ifndef ISOFD_COORDINATOR_STORE_DISK_SINK_H
#define ISOFD_COORDINATOR_STORE_DISK_SINK_H

#include "coordinator/task/sink.h"

extern const SinkOperations DISK_SINK;
extern const SinkOperations STACK_SINK; /* where the model is a stack */
extern const SinkOperations SHARE_SINK; /* where the task makes images */

#endif
