/* A solver keeps what outlives a model: the survey, the discretisation and the workers. It takes
 * one model after another, and runs tasks in the present one into a sink. */
#ifndef ISOFD_COORDINATOR_SOLVER_SOLVER_H
#define ISOFD_COORDINATOR_SOLVER_SOLVER_H

#include "coordinator/pool/pool.h"

typedef struct {
    const Settings *settings; /* borrowed */
    Survey survey;
    ShotList chosen; /* the shots that it is planned for */
    Discretisation scheme;
    Resources resources; /* has no teams when it was made without a machine */
    char *plan_text;     /* lines that each end in a newline */
    Model *model;
    Pool *pool; /* NULL until the first task */
} Solver;

/* Loads the first model and the survey, and checks everything that can be known before a run.
 * Warnings go to the log. `shots` is as for --shots, or NULL for all. With `machine` NULL it can
 * only describe the job. No process is started. Destroy `solver` whether or not it works. */
MUST_CHECK Status solver_create(const Settings *settings, const Machine *machine, const char *shots,
                                Solver *solver, Error *error);

/* Ends the workers. Accepts a zeroed Solver. */
void solver_destroy(Solver *solver);

/* Owns `model` from here on. One that does not suit the discretisation is refused and destroyed,
 * and the solver keeps the one before. */
MUST_CHECK Status solver_set_model(Solver *solver, Model *model, Error *error);

/* The task of `shots`, which are among the chosen ones. It lasts until the next model is set. */
Task solver_task(const Solver *solver, const ShotList *shots);

/* As pool_run. */
MUST_CHECK Status solver_run(Solver *solver, TaskRun *run, Error *error);

#endif
