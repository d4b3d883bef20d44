/* The passes of a run over its shots. Most runs have one.
 *
 * A direct wave to subtract, and each further component of a reciprocal shot, is stepped in an
 * earlier pass. That is an ordinary job with a results folder inside the run's own, so it is
 * checkpointed, resumed and shared out as any is. Finishing a shot reads what those passes left. */
#ifndef ISOFD_COORDINATOR_CLI_PASSES_H
#define ISOFD_COORDINATOR_CLI_PASSES_H

#include "coordinator/solver/solver.h"
#include "coordinator/store/store.h"

typedef struct RunPass {
    char purpose[64]; /* such as "vz of the direct wave" */
    Path directory;
    Settings settings; /* these two borrow all that they point to */
    Discretisation scheme;
    const Model *model;
    Task task;
    Store store;
    struct RunPass *next;
} RunPass;

/* The passes that come before that of `task`, in order; NULL for none. Their stores are zeroed.
 * Destroy them whether or not this works. */
MUST_CHECK Status passes_create(const Solver *solver, const Task *task, RunPass **first,
                                Error *error);
void passes_destroy(RunPass *first);

#endif
