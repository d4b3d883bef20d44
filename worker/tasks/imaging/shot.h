/* Images one shot with the propagator, alone or as one of a team. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_SHOT_H
#define ISOFD_WORKER_TASKS_IMAGING_SHOT_H

#include "worker/tasks/imaging/memory.h"

/* Finishes the batch's next shot. The whole team calls this together. */
MUST_CHECK Status imaging_run_shot(const ImagingRun *run, Error *error);

#endif
