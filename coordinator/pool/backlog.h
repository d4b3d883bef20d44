/* The items of a task that no team has yet, handed out alone or as batches. */
#ifndef ISOFD_COORDINATOR_POOL_BACKLOG_H
#define ISOFD_COORDINATOR_POOL_BACKLOG_H

#include "coordinator/plan/resources.h"
#include "coordinator/task/task_run.h"

typedef struct {
    int64_t *items;
    int64_t count;
} ItemList;

typedef struct {
    TaskRun *run;
    int64_t batch_items; /* the most; 0 when items go alone */
    /* Taken from the task's queue, and not running: they did not suit a batch, or were left over
     * when one failed. There is room for every team's batch and one more. */
    ItemList waiting;
} Backlog;

MUST_CHECK Status backlog_create(TaskRun *run, const Resources *resources, Backlog *backlog,
                                 Error *error);
void backlog_destroy(Backlog *backlog);

/* Returns the next item, or 0. Where that starts a batch, `batch` lists all of its items and the
 * caller frees them; else its count is 0. */
int64_t backlog_take(Backlog *backlog, ItemList *batch);

/* Takes back the items of a batch that were not run. */
void backlog_return(Backlog *backlog, const int64_t *items, int64_t count);

#endif
