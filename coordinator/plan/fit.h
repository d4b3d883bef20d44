/* Whether shots fit a team: in the thickness of its slabs and in its memory. */
#ifndef ISOFD_COORDINATOR_PLAN_FIT_H
#define ISOFD_COORDINATOR_PLAN_FIT_H

#include "coordinator/plan/teams.h"

/* Whether every chosen shot can be cut into that many slabs. */
bool fit_has_room(const Workload *work, int members);

/* Fails with the reason unless the team can step every chosen shot. `key` is the run file's key
 * that set the team's size. */
MUST_CHECK Status fit_check(const Workload *work, const Machine *machine, const TeamPlan *team,
                            const char *key, Error *error);

/* How a team that has passed fit_check steps `domain`. When that is one step a pass, `*reason` is
 * set to a clause that says why; else to NULL. */
Partition fit_partition(const Workload *work, const Machine *machine, const TeamPlan *team,
                        const Domain *domain, const char **reason);

/* The partition of the largest window that fit_check asks the team to hold. */
Partition fit_least_partition(const Workload *work, const Machine *machine, const TeamPlan *team);

#endif
