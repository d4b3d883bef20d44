/* One shot of a plan: the part of the model that it steps, and its points and slices there. */
#ifndef ISOFD_COORDINATOR_PLAN_SHOT_H
#define ISOFD_COORDINATOR_PLAN_SHOT_H

#include "coordinator/plan/plan.h"

/* A slice that crosses the shot's window. Its frames cover the window. */
typedef struct {
    const PlanSlice *slice;
    int axes[2];           /* of a frame's rows and columns */
    int64_t first_node[2]; /* of the model, along those axes */
    int64_t shape[2];
} ShotSlice;

/* Positions are as users write them, with y = 0 in 2D. */
typedef struct {
    const Plan *plan; /* borrowed */
    int64_t id;
    Domain domain;
    double position_m[AXES];
    FingerprintEntry fact; /* what this shot adds to Plan.facts: its position */

    int64_t source_count;
    double *sources_m; /* [source_count][AXES] */

    int64_t receiver_count; /* Plan.receiver_count */
    double *receivers_m;    /* [receiver_count][AXES] */
    bool *is_dead;          /* [receiver_count]: outside the grid, so no member records it */
    int64_t dead_count;

    ShotSlice *slices; /* Record.slice counts these: under an aperture, maybe not all the plan's */
    int64_t slice_count;
} Shot;

/* Fails only for want of memory. */
MUST_CHECK Status shot_create(const Plan *plan, int64_t id, Shot **shot, Error *error);
void shot_destroy(Shot *shot);

#endif
