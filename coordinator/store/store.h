/* A results folder, as docs/results.md describes it: the sink that the command line runs a task
 * into. */
#ifndef ISOFD_COORDINATOR_STORE_STORE_H
#define ISOFD_COORDINATOR_STORE_STORE_H

#include "coordinator/store/folder.h"

typedef struct {
    ExistingPolicy policy;
    const char *plan_text; /* as it is printed */
    /* Coordinators that share the chosen shots, as under mpirun, have the same `launch`, of at most
     * 63 characters. The one of rank 0 opens first and is destroyed last: it does the checks and
     * the removals, and holds the locks, for all. A lone coordinator leaves it NULL. */
    const char *launch;
} StoreOptions;

/* A name that no other launch has. */
void store_name_launch(char *name, size_t size);

/* Touches no file. It borrows its arguments; destroy `store` whether or not it works. */
MUST_CHECK Status store_create(const Task *task, const Resources *resources,
                               const StoreOptions *options, Store *store, Error *error);

/* Locks the chosen shots, then refuses (STATUS_INPUT), keeps or removes their existing results, and
 * checks the disk (STATUS_OUTPUT). A refusal changes no result; see store_start. */
MUST_CHECK Status store_open(Store *store, Error *error);

/* Cancels what is still in the background, and unlocks. Every begun shot must have been finished or
 * stopped. Accepts a zeroed Store. */
void store_destroy(Store *store);

/* Merges report.json from every shot's record. Call it on every end once store_open has worked.
 * `cause` is the run's Error or NULL, and is reported when no fault was noted. */
MUST_CHECK Status store_write_report(Store *store, Outcome outcome, const Error *cause,
                                     Error *error);

#endif
