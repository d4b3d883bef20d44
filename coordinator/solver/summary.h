/* The plan as text for the user: a label, then one line for each thing that was decided. */
#ifndef ISOFD_COORDINATOR_SOLVER_SUMMARY_H
#define ISOFD_COORDINATOR_SOLVER_SUMMARY_H

#include "coordinator/plan/resources.h"
#include "coordinator/survey/observed.h"
#include "coordinator/task/task.h"

/* The caller frees `*text`. Resources with no teams are left out. */
MUST_CHECK Status summary_write(const Task *task, const Observed *observed,
                                const Resources *resources, char **text, Error *error);

#endif
