/* Advances a wavefield, samples its receivers at every level, and calls a task's hooks. */
#ifndef ISOFD_WORKER_PROPAGATOR_PROPAGATOR_H
#define ISOFD_WORKER_PROPAGATOR_PROPAGATOR_H

#include "proto/growth.h"
#include "worker/propagator/pass.h"
#include "worker/propagator/workspace.h"

enum { MAX_HOOKS = 4, STEPS_BETWEEN_CHECKS = 100 };

/* Called once level `*due` has been sampled. It may read that level, which is in `field`, on
 * STREAM_MAIN, and must move `*due` on. A launch of many steps ends where a hook is due. */
typedef struct {
    Status (*call)(void *context, int field, Error *error);
    void *context;
    const int64_t *due;
} Hook;

typedef struct {
    Stepper stepper;
    Hook hooks[MAX_HOOKS]; /* called in this order; `call` is NULL in those not used */
    int64_t next_level;    /* the next to be sampled */
    int64_t block_level;   /* the one in row 0 of the receivers' block; a hook empties it in time */
    int64_t burst_steps;   /* how many steps are queued before the device is waited for */
} Propagator;

/* The whole team calls this together. It loads the job's points, and puts the workspace's wavefield
 * at rest or at the job's checkpoint. The caller then sets the hooks. */
MUST_CHECK Status propagator_start(Propagator *propagator, Member *member,
                                   const Workspace *workspace, const Job *job, Error *error);

/* The same for a wavefield that has its points and its state already, as pass_begin_run wants it.
 */
MUST_CHECK Status propagator_begin(Propagator *propagator, Member *member,
                                   const Workspace *workspace, int64_t step, Box live,
                                   bool skips_quiet, Error *error);

/* Advances towards step `until` for about a heartbeat's time, and publishes the step reached. There
 * can be no checkpoint before `until`. */
MUST_CHECK Status propagator_advance(Propagator *propagator, int64_t until, Error *error);

/* Fails with STATUS_NUMERICAL if the newest level holds an infinity or a NaN, or has passed
 * `growth`. That is NULL for a level that other runs of the job may not look at. */
MUST_CHECK Status propagator_check_field(const Propagator *propagator, GrowthLimit *growth,
                                         Error *error);

#endif
