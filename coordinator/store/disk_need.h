/* How much disk a task needs. */
#ifndef ISOFD_COORDINATOR_STORE_DISK_NEED_H
#define ISOFD_COORDINATOR_STORE_DISK_NEED_H

#include "coordinator/task/task.h"

/* Upper bounds for one shot. */
typedef struct {
    int64_t result_bytes;     /* traces in every format, and slices */
    int64_t spool_bytes;      /* pressure at every level, until the traces are made */
    int64_t checkpoint_bytes; /* of one checkpoint */
} DiskNeed;

DiskNeed disk_need_of(const Task *task);

#endif
