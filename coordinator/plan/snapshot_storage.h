/* Where a team keeps a shot's snapshots, and how many it recomputes. No choice changes a bit. */
#ifndef ISOFD_COORDINATOR_PLAN_SNAPSHOT_STORAGE_H
#define ISOFD_COORDINATOR_PLAN_SNAPSHOT_STORAGE_H

#include "coordinator/plan/resources.h"
#include "proto/snapshots.h"

typedef struct {
    SnapshotStorage storage;
    double device_bytes, host_bytes; /* of the stored field, for the member that has most */
    double recomputed;               /* the steps taken again, over those of the source's run */
    Segments segments;
} StoragePlan;

/* For up to `shots` at a time of the task in resources->workload. Fails when imaging.memory is too
 * little for any way. */
MUST_CHECK Status snapshot_storage_choose(const Resources *resources, const TeamPlan *team,
                                          const Partition *partition, int64_t shots,
                                          StoragePlan *plan, Error *error);

/* Checks that each team can image the largest window, and gives the plan of the first. */
MUST_CHECK Status snapshot_storage_check(const Resources *resources, StoragePlan *plan,
                                         Error *error);

#endif
