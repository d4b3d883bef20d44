/* One shot, cut into a job for each member of a team. */
#ifndef ISOFD_COORDINATOR_TASK_DECOMPOSITION_H
#define ISOFD_COORDINATOR_TASK_DECOMPOSITION_H

#include "coordinator/plan/resources.h"
#include "coordinator/task/shot.h"

typedef struct {
    /* Ready to send. To resume, set head.resume_step and head.resume_path first. */
    Job job;
    /* [job.head.receiver_count], ascending: the shot's trace behind each column of a Record. */
    const int64_t *receiver_index;
} RankJob;

typedef struct {
    Shot *shot; /* borrowed */
    Partition partition;
    RankJob *jobs; /* [partition.members] */

    /* What the jobs point into. */
    JobSlice *slices;
    int64_t *frame_steps;
    Taps *sources, *receivers;
    int64_t *receiver_index;
} Decomposition;

/* `team` is one of the resources', or comes from resources_team_without. Fails only for want of
 * memory. */
MUST_CHECK Status decomposition_create(Shot *shot, const Resources *resources, const TeamPlan *team,
                                       Decomposition **decomposition, Error *error);
void decomposition_destroy(Decomposition *decomposition);

#endif
