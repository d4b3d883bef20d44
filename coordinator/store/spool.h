/* Gathers the members' blocks of traces into one file of [level][receiver], with the receivers in
 * the user's order whoever records them. */
#ifndef ISOFD_COORDINATOR_STORE_SPOOL_H
#define ISOFD_COORDINATOR_STORE_SPOOL_H

#include "coordinator/store/partial.h"
#include "coordinator/task/decomposition.h"
#include "proto/ring.h"

typedef struct Spool Spool;

/* Borrows `file`, which holds the levels that it has published, and will hold `levels`. */
MUST_CHECK Status spool_create(Partial *file, int64_t levels, const Decomposition *decomposition,
                               Spool **spool, Error *error);
void spool_destroy(Spool *spool); /* accepts NULL */

/* A record that is not the next of that member's is STATUS_WORKER. */
MUST_CHECK Status spool_take(Spool *spool, int member, const Record *record, Error *error);

/* Writes and publishes every level that all members have given. When all receivers are dead nobody
 * gives any, and the levels up to `step` are zero. */
MUST_CHECK Status spool_publish(Spool *spool, int64_t step, Error *error);

#endif
