/* A solver keeps what outlives a model: the survey, the discretisation and the workers. It takes
 * one model after another, and runs tasks in the present one into a sink. */
#ifndef ISOFD_COORDINATOR_SOLVER_SOLVER_H
#define ISOFD_COORDINATOR_SOLVER_SOLVER_H

#include "coordinator/pool/pool.h"
#include "coordinator/survey/observed.h"

typedef struct {
    const Settings *settings; /* points to the next */
    Settings completed;       /* borrows the caller's, and has the defaults that `observed` gives */
    Survey survey;
    Observed observed;   /* see solver_open_observed */
    Volume perturbation; /* of task: born; else its `values` are NULL */
    ShotList chosen;     /* the shots that it is planned for */
    Discretisation scheme;
    Resources resources; /* has no teams when it was made without a machine */
    char *plan_text;     /* lines that each end in a newline */
    Model *model;        /* the first, whose density later ones may borrow */
    Model *direct;       /* that of the wave which is subtracted; or NULL */
    Model **models;      /* those that were set in its place; else NULL */
    int64_t model_count;
    Imaging imaging; /* of the run file's task, unless that is forward */
    bool has_told_of_storage[TASK_KINDS];
    Pool *pool; /* NULL until the first task */
} Solver;

/* Loads the first model and the survey, and checks everything that can be known before a run.
 * Warnings go to the log. `shots` is as for --shots, or NULL for all. With `machine` NULL it can
 * only describe the job. No process is started. Destroy `solver` whether or not it works. */
MUST_CHECK Status solver_create(const Settings *settings, const Machine *machine, const char *shots,
                                Solver *solver, Error *error);

/* Opens `observed`, which the settings must have, unless solver_create did. That does so for
 * gradient and migrate, and where the shots or the duration come from it. It refuses
 * settings that a gradient cannot be taken with. */
MUST_CHECK Status solver_open_observed(Solver *solver, Error *error);

/* Ends the workers. Accepts a zeroed Solver. */
void solver_destroy(Solver *solver);

/* Takes a stack of models, or one, and owns them from here on; the list stays the caller's. If one
 * does not suit the discretisation, all are destroyed and the solver keeps those that it had. With
 * a count of 0 it goes back to the first model. */
MUST_CHECK Status solver_set_models(Solver *solver, Model *const *models, int64_t count,
                                    Error *error);

/* The task of `shots`, which are among the chosen ones. It lasts until the next model is set. */
Task solver_task(const Solver *solver, const ShotList *shots);

/* Plans the workers anew for a task of more items than any before, as when a stack comes, and ends
 * those that are up if it needs others. Returns whether it does; the plan's text is then new too.
 */
bool solver_grow(Solver *solver, const Task *task);

/* As pool_run. */
MUST_CHECK Status solver_run(Solver *solver, TaskRun *run, Error *error);

#endif
