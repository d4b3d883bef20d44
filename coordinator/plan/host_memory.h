/* Upper bounds on the host memory of a run, and whether the machine and its limits allow them. */
#ifndef ISOFD_COORDINATOR_PLAN_HOST_MEMORY_H
#define ISOFD_COORDINATOR_PLAN_HOST_MEMORY_H

#include "coordinator/plan/resources.h"

/* With its model and its survey. */
double host_memory_of_coordinator(const Resources *resources);

/* Refuses a run whose processes together pass the free memory, which a cgroup may limit, or of
 * which one passes `ulimit -v`. Call it with the model and the survey loaded. */
MUST_CHECK Status host_memory_check(const Resources *resources, Error *error);

#endif
