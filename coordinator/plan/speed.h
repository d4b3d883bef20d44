/* The cost model by which GPUs, teams and slabs are chosen. Only its ratios matter: no estimate is
 * shown as a time. docs/surveys.md states it for users. */
#ifndef ISOFD_COORDINATOR_PLAN_SPEED_H
#define ISOFD_COORDINATOR_PLAN_SPEED_H

#include "coordinator/plan/teams.h"

/* Cell updates a second. */
double speed_of_gpu(const Device *gpu);

/* The same for one member, which may share its GPU with others of its team. */
double speed_of_member(const Machine *machine, const TeamPlan *team, int member);

/* Bytes a second from one GPU to another, and whether they go through host memory. */
typedef struct {
    double bytes_s;
    bool is_staged;
} LinkSpeed;
LinkSpeed speed_of_link(const Device *from, const Device *to, HaloKind halo);

/* The time of one step: that of the team's slowest member. */
double speed_step_s(const Machine *machine, const TeamPlan *team, const Partition *partition,
                    HaloKind halo);

/* When the last of `shots` ends, if team i needs shot_s[i] for one and takes the next as it comes
 * free. */
double speed_survey_s(const double *shot_s, int teams, int64_t shots);

#endif
