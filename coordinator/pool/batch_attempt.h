/* An attempt at a batch of shots, which go to the sink as they are finished. It is a lone worker's,
 * unless the task is imaging. */
#ifndef ISOFD_COORDINATOR_POOL_BATCH_ATTEMPT_H
#define ISOFD_COORDINATOR_POOL_BATCH_ATTEMPT_H

#include "coordinator/pool/attempt.h"
#include "coordinator/task/batch_builder.h"

typedef struct {
    const PoolContext *context;
    ItemList list;
    BatchBuilder builder;
    /* Holds the results for a sink that has no place for them. The attempt and each delivery that
     * is under way in the background share it. */
    struct GatherBuffer *buffer;
    double sent_s;        /* 0 until then */
    int64_t count_before; /* the worker's count of finished shots when it was sent */
    int64_t delivered;    /* of the list, from its start */
    double delivered_s;   /* when the last were, or when the worker was ready; 0 before that */
    TeamWork reported;    /* the workers' totals by then */
    int64_t shown_steps;  /* what the progress counts of the next shot */
} BatchAttempt;

/* Takes the list. After a failure the attempt is half-built, or NULL with the list freed. */
MUST_CHECK Status batch_attempt_create(const PoolContext *context, const TeamPlan *team,
                                       ItemList list, BatchAttempt **made, Error *error);
void batch_attempt_destroy(BatchAttempt *attempt); /* accepts NULL */

/* The message, which must then be sent. */
Message batch_attempt_send(BatchAttempt *attempt, const WorkerGroup *group);
void batch_attempt_start(BatchAttempt *attempt, int member, const Ready *ready);

/* Delivers the shots that the worker has finished. Unless `is_last`, it leaves them for later
 * rather than wait for the sink. */
MUST_CHECK Status batch_attempt_collect(BatchAttempt *attempt, const WorkerGroup *group,
                                        bool is_last, Error *error);

/* Gives the shots that were not delivered back to the backlog, but for the first of them, which it
 * returns; 0 if there is none. */
int64_t batch_attempt_stop(BatchAttempt *attempt);

#endif
