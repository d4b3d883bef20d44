/* Gives a run file's task what born, gradient and migrate need from the solver's files. */
#ifndef ISOFD_COORDINATOR_CLI_RUN_IMAGING_H
#define ISOFD_COORDINATOR_CLI_RUN_IMAGING_H

#include "coordinator/solver/solver.h"
#include "coordinator/task/observed_data.h"

typedef struct {
    Imaging imaging;
    ObservedData data;
} RunImaging;

/* Leaves a forward task as it is. Any other borrows `inputs` from here on. */
MUST_CHECK Status run_imaging_attach(Solver *solver, RunImaging *inputs, Task *task, Error *error);

/* Reads the chosen shots' observed traces before the run, so that a bad sample is named at once. If
 * they are many, that is left to each shot's turn, unless a resume has to compare them. */
MUST_CHECK Status run_imaging_check_data(Solver *solver, bool resumes, Error *error);

#endif
