/* Decides which team does which shot, and what follows from a fault: a retry, a GPU left out, a
 * team retired, or the end of the run. It starts and stops nothing itself. */
#ifndef ISOFD_COORDINATOR_POOL_DISPATCH_H
#define ISOFD_COORDINATOR_POOL_DISPATCH_H

#include "coordinator/pool/retries.h"
#include "coordinator/pool/team.h"

typedef struct {
    const PoolContext *context;
    Team *teams; /* [resources->team_count] */
    Order order;
    bool is_interrupted;

    RetryQueue retry_queue;
    bool is_retired[MAX_WORKERS]; /* by team: it gets no more shots */
    int gpu_failures[MAX_DEVICES];

    bool has_failed;
    Fault fault; /* the first that no retry overcame */
} Dispatch;

/* Raises the order, if this one is stronger. */
void dispatch_order(Dispatch *dispatch, Order order);

/* The next shot for a team that is down or idle, or 0. `batch` is as from backlog_take; a shot
 * that has failed goes alone. */
int64_t dispatch_next_shot(Dispatch *dispatch, int team, ItemList *batch);

/* After a failure it may change the team's plan. */
void dispatch_hear(Dispatch *dispatch, int team, TeamEvent event);

/* For a fault that no retry can overcome. */
void dispatch_give_up(Dispatch *dispatch, const Fault *fault);

/* Frees the retry queue, and returns the run's failure if it had one. */
MUST_CHECK Status dispatch_close(Dispatch *dispatch, Error *error);

#endif
