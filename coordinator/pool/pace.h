/* How far ahead of a team the grant is kept.
 *
 * Workers can be stopped on one common step only at the grant, so it must be near, or a checkpoint
 * comes late. Yet they should never wait for it. So it leads by the steps that fit in a horizon. */
#ifndef ISOFD_COORDINATOR_POOL_PACE_H
#define ISOFD_COORDINATOR_POOL_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Where a team stands. */
typedef struct {
    double time_s;
    int64_t step;          /* that every member has finished */
    int64_t cells_updated; /* by all members */
} PaceMark;

typedef struct {
    double horizon_s;
    double cells_per_step; /* when no tile is skipped */
    double cells_per_s;    /* the best that is known of the team: a guess, until it does better */
    int64_t last_step;
    int64_t lead; /* steps */
    PaceMark measured;
} Pace;

/* `checkpoint_interval_s` is 0 for none. `gpus` is 0 on the CPU. */
Pace pace_start(PaceMark now, int64_t last_step, int64_t cells_per_step, int gpus,
                double checkpoint_interval_s);

/* The grant to give now: `granted` again, or a later step that is even or the last. */
int64_t pace_grant(Pace *pace, PaceMark now, int64_t granted);

/* Leaves the time since the last grant, in which the team was held back, out of its rate. */
void pace_resume(Pace *pace, PaceMark now);

#endif
