/* One shot, dealt out among the members of a team. */
#ifndef ISOFD_COORDINATOR_PLAN_DECOMPOSITION_H
#define ISOFD_COORDINATOR_PLAN_DECOMPOSITION_H

#include "coordinator/plan/shot.h"

typedef struct {
    /* Ready to send. To resume, set head.resume_step and head.resume_path first. */
    Job job;
    /* [job.head.receiver_count], ascending: the shot's receiver behind each column of a Record. */
    const int64_t *receiver_index;
} Hand;

typedef struct {
    const Shot *shot; /* borrowed */
    Partition partition;
    Hand *hands; /* [partition.members] */

    /* What the hands point into. */
    SlicePlane *slices;
    int64_t *frame_steps;
    Taps *sources, *receivers;
    int64_t *receiver_index;
} Deal;

/* `team` is one of Plan.teams, or comes from plan_team_without. Fails only for want of memory. */
MUST_CHECK Status deal_create(const Shot *shot, const TeamPlan *team, Deal **deal, Error *error);
void deal_destroy(Deal *deal);

#endif
