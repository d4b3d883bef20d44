/* The processes of one team and their board, from being started together until all are gone.
 * A crew notices what goes wrong with them, and knows nothing of shots. */
#ifndef ISOFD_COORDINATOR_POOL_WORKER_GROUP_H
#define ISOFD_COORDINATOR_POOL_WORKER_GROUP_H

#include "coordinator/plan/plan.h"
#include "coordinator/pool/blame.h"
#include "coordinator/pool/stall.h"

typedef struct {
    int members;
    Board *board;
    Child children[MAX_MEMBERS];
    WorkerFacts workers[MAX_MEMBERS];
    bool answered[MAX_MEMBERS]; /* has sent what the whole team is being waited for */
    bool has_quit;              /* it was sent QUIT, so that to exit is no fault */

    Symptom symptoms[MAX_MEMBERS];
    StallWatch watch;
    bool told_of_disk[MAX_MEMBERS];
    double stall_timeout_s, watched_s;
    double grace_s;    /* from the abort to SIGKILL */
    double aborted_s;  /* 0 until then */
    double lingered_s; /* since then, without any pause of the coordinator's own */
} Crew;

/* What differs between one start and the next, beside the team. */
typedef struct {
    const char *socket_path;
    int doorbell_fd;
    int attempt;
} CrewStart;

/* Takes a zeroed crew. After a failure it has the members that did start, and must be aborted. */
MUST_CHECK Status crew_start(Crew *crew, const Plan *plan, const TeamPlan *team, CrewStart start,
                             Error *error);

/* Releases the board of a crew that is gone, and zeroes the crew. */
void crew_clear(Crew *crew);

/* The member with that pid, or -1. */
int crew_find(const Crew *crew, int32_t pid);

void crew_await_answers(Crew *crew);
bool crew_has_answered(const Crew *crew);

/* The step that every member has finished, and the cells that they updated in this job. */
int64_t crew_step(const Crew *crew);
int64_t crew_cells_updated(const Crew *crew);

/* Holds a breach of the protocol against a member. */
void crew_accuse(Crew *crew, int member, const Error *error);

/* Looks for deaths, last words, stray signals and stalls, and returns whether the crew has failed.
 * After an abort it kills those that linger. Call it on every turn of the event loop. */
bool crew_watch(Crew *crew, double now_s);

/* Asks every member to exit at once. Those that cannot hear, or all with `kill_now`, are killed. */
void crew_abort(Crew *crew, double now_s, bool kill_now);

/* Whether every member has ended, or has been given up as one that cannot be killed. */
bool crew_is_gone(const Crew *crew);

/* The member that failed first, or -1. A signal that the coordinator got too is no failure. */
int crew_blame(Crew *crew);

#endif
