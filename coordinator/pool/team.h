/* The state machine of one team: it takes its workers through one shot after another.
 *
 *   DOWN -> STARTING -> LOADING -> STEPPING -> IDLE -> QUITTING -> DOWN
 *                          ^        ^    |      |
 *                          |        SAVING      |        any state -> ABORTING -> DOWN
 *                          +--------------------+ */
#ifndef ISOFD_COORDINATOR_POOL_TEAM_H
#define ISOFD_COORDINATOR_POOL_TEAM_H

#include "coordinator/pool/batch_attempt.h"
#include "coordinator/pool/worker_group.h"

typedef enum {
    TEAM_DOWN,     /* has no processes */
    TEAM_STARTING, /* waits for HELLO */
    TEAM_LOADING,  /* waits for READY, and relays */
    TEAM_STEPPING, /* raises the grant, and waits for DONE */
    TEAM_SAVING,   /* holds the grant, and waits for SAVED */
    TEAM_BATCHING, /* in place of the last three: waits for READY and DONE of a batch */
    TEAM_IDLE,     /* between shots */
    TEAM_QUITTING, /* waits for its workers to exit in good order */
    TEAM_ABORTING  /* waits for them to exit at once, and kills those that do not */
} TeamState;

/* What the run wants of its teams. Each is stronger than the one before. */
typedef enum { ORDER_RUN, ORDER_SAVE_AND_STOP, ORDER_STOP, ORDER_KILL } Order;

typedef struct {
    const PoolContext *context;
    TeamPlan plan; /* may be changed while the team is down */
    TeamState state;
    int starts;
    WorkerGroup group;   /* has no members while the team is down */
    Attempt *attempt;    /* NULL between shots */
    BatchAttempt *batch; /* in place of `attempt` */
    int64_t shot_id;     /* the present shot, or else the last */
    bool has_shot;       /* also when it failed before there was an attempt */
    bool told_of_halos;
    bool has_fault; /* of the coordinator's own, while aborting */
    Fault fault;
} Team;

typedef enum {
    EVENT_NONE,
    EVENT_FINISHED, /* the shot is stepped, and the team is idle */
    EVENT_STOPPED,  /* as ordered, in the middle of the shot; the team is down */
    EVENT_FAILED    /* see Team.fault; the team is down */
} TeamEventKind;

typedef struct {
    TeamEventKind kind;
    int64_t shot;       /* 0 when the team had none */
    int64_t step;       /* that the shot reached */
    int64_t saved_step; /* of its newest checkpoint, or 0 */
} TeamEvent;

/* Gives a shot, or the batch that it starts, to a team that is down or idle. A failure comes as an
 * event of a later poll. */
void team_begin(Team *team, int64_t shot_id, ItemList batch);

/* Tells the sink of the workers that are up. */
void team_introduce(const Team *team);

/* Tells an idle team's workers to exit. */
void team_quit(Team *team);

/* Acts on a message from a member. */
void team_hear(Team *team, int member, const Message *message);

/* Does whatever is due, without waiting. Call it on every pass of the event loop. */
TeamEvent team_poll(Team *team, Order order);

#endif
