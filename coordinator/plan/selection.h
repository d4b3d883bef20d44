/* Which GPUs get workers, and in teams of what size, where the run file leaves that open. */
#ifndef ISOFD_COORDINATOR_PLAN_SELECTION_H
#define ISOFD_COORDINATOR_PLAN_SELECTION_H

#include "coordinator/plan/fit.h"

/* For coordinators that see the same GPUs: takes away those too full for their part of a shot, and
 * shares out the rest again. */
void selection_spare_full_gpus(const Workload *work, const Machine *machine, DeviceShare *share);

/* Sorts the GPUs so that each run of `size` makes a good team, and the best teams come first. */
void selection_sort(const Workload *work, const Machine *machine, int size, DeviceShare *share);

/* Cuts `share` down to the GPUs that end the job soonest with one worker each, in their teams'
 * order, and returns the size of a team. Returns 0, and changes nothing, if no choice fits. */
int selection_choose(const Workload *work, const Machine *machine, DeviceShare *share);

/* Says in chosen->left_out why each GPU of `offered` is not in `chosen`. */
void selection_explain(const Workload *work, const Machine *machine, const DeviceShare *offered,
                       int size, DeviceShare *chosen);

#endif
