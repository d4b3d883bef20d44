/* Whether shots fit a team: in the thickness of its slabs and in its memory. */
#ifndef ISOFD_COORDINATOR_PLAN_FIT_H
#define ISOFD_COORDINATOR_PLAN_FIT_H

#include "coordinator/plan/plan.h"

/* Whether every chosen shot can be cut into that many slabs. */
bool fit_has_room(const Plan *plan, int members);

/* Fails with the reason unless the team can step every chosen shot. `key` is the run file's key
 * that set the team's size. */
MUST_CHECK Status fit_check(const Plan *plan, const TeamPlan *team, const char *key, Error *error);

/* How a team that has passed fit_check steps `domain`. When that is one step a pass, `*reason` is
 * set to a clause that says why; else to NULL. */
Partition fit_partition(const Plan *plan, const TeamPlan *team, const Domain *domain,
                        const char **reason);

/* An upper bound on the device memory of one member. */
double fit_member_bytes(const Plan *plan, const TeamPlan *team, const Partition *partition,
                        int member);

#endif
