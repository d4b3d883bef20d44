/* The worker processes of one coordinator. They start when a task first needs them, and stay up for
 * the next. Call everything from the main thread. */
#ifndef ISOFD_COORDINATOR_POOL_POOL_H
#define ISOFD_COORDINATOR_POOL_POOL_H

#include "coordinator/task/task_run.h"

typedef struct Pool Pool;

/* Borrows the resources. */
MUST_CHECK Status pool_create(const Resources *resources, Pool **pool, Error *error);

/* Sees the shots through faults and signals, and returns once every begun one is finished or
 * stopped. A failure is the first fault that no retry overcame, and is already noted in the sink. A
 * run that was asked to stop is STATUS_OK. The pool can run another task after either. */
MUST_CHECK Status pool_run(Pool *pool, TaskRun *run, Error *error);

/* Between tasks: ends each team of which a worker has died or been told to end, with a warning.
 * The next task starts it anew. Accepts NULL. */
void pool_drop_lost(Pool *pool);

/* Returns once every worker is gone. Accepts NULL. */
void pool_destroy(Pool *pool);

#endif
