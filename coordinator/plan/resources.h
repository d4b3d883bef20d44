/* The workers of one coordinator: how many, on which devices, and in which teams. They follow from
 * the size of the work alone, so they can be planned for a made-up machine and with no model. */
#ifndef ISOFD_COORDINATOR_PLAN_RESOURCES_H
#define ISOFD_COORDINATOR_PLAN_RESOURCES_H

#include "coordinator/plan/batch_size.h"
#include "coordinator/plan/fit.h"

enum { MAX_WORKERS = MAX_MEMBERS }; /* of one coordinator; the settings allow no more */

typedef struct {
    Workload workload;
    Machine machine;
    DeviceShare share;
    int32_t threads; /* of each worker */
    int32_t workers; /* team_count * team_size */
    int32_t team_size, team_count;
    TeamPlan *teams;
    BatchSize batch;
} Resources;

/* Refuses a job that does not fit. Destroy `resources` whether or not it works. */
MUST_CHECK Status resources_create(const Workload *workload, const Machine *machine,
                                   const DeviceShare *share, Resources *resources, Error *error);
void resources_destroy(Resources *resources);

/* Makes `smaller` from the members of `team` that are not on `device`, with ranks from the same
 * first_rank. Fails, saying why, when none is left or the job's shots do not fit on the rest. */
MUST_CHECK Status resources_team_without(const Resources *resources, const TeamPlan *team,
                                         int device, TeamPlan *smaller, Error *error);

#endif
