/* How much disk a task needs. */
#ifndef ISOFD_COORDINATOR_STORE_DISK_NEED_H
#define ISOFD_COORDINATOR_STORE_DISK_NEED_H

#include "coordinator/plan/resources.h"
#include "coordinator/task/task.h"

/* Upper bounds, in whole blocks of the disk. The first three are for one shot. */
typedef struct {
    int64_t result_bytes;     /* its whole folder, once it is finished */
    int64_t spool_bytes;      /* more while it runs: mainly the pressure at every level */
    int64_t checkpoint_bytes; /* of one checkpoint */
    int64_t folder_bytes;     /* what lies beside the shots' folders */
    int64_t merged_bytes;     /* the part of that which merged files take */
} DiskNeed;

DiskNeed disk_need_of(const Task *task, const Resources *resources);

#endif
