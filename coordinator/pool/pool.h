/* Runs a plan's shots on worker processes, and sees them through faults and signals. */
#ifndef ISOFD_COORDINATOR_POOL_POOL_H
#define ISOFD_COORDINATOR_POOL_POOL_H

#include "coordinator/store/store.h"

/* Returns once every worker is gone and every begun shot is finished or stopped. Call it from the
 * main thread. A failure is the run's first fault that no retry overcame, and is already noted in
 * `output`. An interrupted run is STATUS_OK, with interrupt_signal() set. */
MUST_CHECK Status supervise_run(const Plan *plan, ShotQueue *queue, Output *output, Error *error);

#endif
