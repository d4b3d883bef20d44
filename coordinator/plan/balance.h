/* Where a team's slabs meet: each GPU gets planes in proportion to its speed, as far as its memory
 * holds them. No result depends on it. */
#ifndef ISOFD_COORDINATOR_PLAN_BALANCE_H
#define ISOFD_COORDINATOR_PLAN_BALANCE_H

#include "coordinator/plan/teams.h"

/* An upper bound on the device memory of one member. */
double balance_member_bytes(const Workload *work, const Machine *machine, const TeamPlan *team,
                            const Partition *partition, int member);

/* Takes a partition into equal slabs, and moves its seams if the GPUs differ. It makes no slab
 * thinner than a halo. Where the shot does not fit, the slabs follow the memory alone. */
void balance_slabs(const Workload *work, const Machine *machine, const TeamPlan *team,
                   Partition *partition);

#endif
