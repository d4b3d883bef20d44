/* The processes of one team and their control block, from being started together until all are
 * gone. A worker group notices what goes wrong with them, and knows nothing of shots. */
#ifndef ISOFD_COORDINATOR_POOL_WORKER_GROUP_H
#define ISOFD_COORDINATOR_POOL_WORKER_GROUP_H

#include "coordinator/plan/resources.h"
#include "coordinator/pool/blame.h"
#include "coordinator/pool/stall.h"

typedef struct {
    int members;
    ControlBlock *control;
    Child children[MAX_MEMBERS];
    WorkerInfo workers[MAX_MEMBERS];
    bool answered[MAX_MEMBERS]; /* has sent what the whole team is being waited for */
    bool has_quit;              /* it was sent QUIT, so that to exit is no fault */

    Symptom symptoms[MAX_MEMBERS];
    StallWatch watch;
    bool told_of_disk[MAX_MEMBERS], told_of_pinning;
    double stall_timeout_s, watched_s;
    int stop_signal;   /* that the coordinator has had, or 0; it is no fault in a worker */
    double grace_s;    /* from the abort to SIGKILL */
    double aborted_s;  /* 0 until then */
    double lingered_s; /* since then, without any pause of the coordinator's own */
} WorkerGroup;

/* What differs between one start and the next, beside the team. */
typedef struct {
    const char *socket_path;
    int doorbell_fd;
    int restarts;
} GroupStart;

/* Takes a zeroed group. After a failure it has the members that did start, and must be aborted. */
MUST_CHECK Status group_start(WorkerGroup *group, const Resources *resources, const TeamPlan *team,
                              GroupStart start, Error *error);

/* Releases the control block of a worker group that is gone, and zeroes the group. */
void group_clear(WorkerGroup *group);

/* The member with that pid, or -1. */
int group_find(const WorkerGroup *group, int32_t pid);

void group_await_answers(WorkerGroup *group);
bool group_has_answered(const WorkerGroup *group);

/* The step that every member has finished, and the cells that they updated in this job. */
int64_t group_step(const WorkerGroup *group);
int64_t group_cells_updated(const WorkerGroup *group);

/* Sets the cells and the times of one member in this job. */
void group_read_work(const WorkerGroup *group, int member, MemberWork *work);

/* Holds a breach of the protocol against a member. */
void group_accuse(WorkerGroup *group, int member, const Error *error);

/* Looks for deaths, error record, stray signals and stalls, and returns whether the group has
 * failed. After an abort it kills those that linger. Call it on every pass of the event loop. */
bool group_watch(WorkerGroup *group, double now_s, int stop_signal);

/* Asks every member to exit at once. Those that cannot hear, or all with `kill_now`, are killed. */
void group_abort(WorkerGroup *group, double now_s, bool kill_now);

/* Whether every member has ended, or has been given up as one that cannot be killed. */
bool group_is_gone(const WorkerGroup *group);

/* The member that failed first, or -1. A signal that the coordinator got too is no failure. */
int group_blame(WorkerGroup *group);

#endif
