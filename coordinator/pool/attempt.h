/* One team's attempt at one shot: its jobs, its grants, and what goes from it to the sink. */
#ifndef ISOFD_COORDINATOR_POOL_ATTEMPT_H
#define ISOFD_COORDINATOR_POOL_ATTEMPT_H

#include "coordinator/pool/backlog.h"
#include "coordinator/pool/pace.h"
#include "coordinator/pool/worker_group.h"
#include "coordinator/task/task_run.h"

/* What all teams share. */
typedef struct {
    const Resources *resources;
    Channel *channel;
    const char *socket_path;
    int doorbell_fd;
    TaskRun *run; /* NULL between tasks, as the next two are */
    Backlog *backlog;
    Progress *progress;
} PoolContext;

typedef struct {
    const PoolContext *context;
    Shot *shot; /* NULL once the sink has taken it */
    Decomposition *decomposition;
    SinkShot *output;
    StartPoint start;
    int64_t granted;
    int64_t shown_step, shown_cells; /* what the progress counts of it */
    int64_t saved_step; /* of the last checkpoint that was handed to the sink, or the start */
    double saved_s;     /* when that was */
    double held_s;      /* when the team came to the step of the checkpoint under way; else 0 */
    bool is_torn;       /* a record could not be stored, so later ones would leave a gap */
    Pace pace;
    TeamWork work;
} Attempt;

/* Decomposes the shot and begins it in the sink. After a failure `*attempt` may be half-built. */
MUST_CHECK Status attempt_create(const PoolContext *context, const TeamPlan *team, int64_t id,
                                 Attempt **attempt, Error *error);

/* For an attempt that is finished or stopped. Accepts NULL. */
void attempt_destroy(Attempt *attempt);

/* Gives the first grant, once every member is ready. */
void attempt_start(Attempt *attempt, WorkerGroup *group);

/* Raises the grant, if it is time to. */
void attempt_grant(Attempt *attempt, WorkerGroup *group);

/* Whether stopping at the grant would save any work that is not saved yet. */
bool attempt_has_unsaved_steps(const Attempt *attempt);

/* Stores what waits in the rings, at most one ringful of each member, and notes the progress. */
MUST_CHECK Status attempt_collect(Attempt *attempt, WorkerGroup *group, Error *error);

/* While a checkpoint is under way, notes when the team has come to its step. */
void attempt_watch_saving(Attempt *attempt, const WorkerGroup *group);

/* Hands over the checkpoint at the grant, once every member has saved its part. */
MUST_CHECK Status attempt_commit(Attempt *attempt, WorkerGroup *group, Error *error);

/* Hands over the shot, once every member is done. */
MUST_CHECK Status attempt_finish(Attempt *attempt, WorkerGroup *group, Error *error);

/* Ends a shot that is not finished, as SinkOperations.stop does, and keeps what is in the rings.
 * `group` is gone. */
MUST_CHECK Status attempt_stop(Attempt *attempt, WorkerGroup *group, const Fault *fault,
                               Error *error);

#endif
