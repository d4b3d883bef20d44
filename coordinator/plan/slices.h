/* The planes of the field that are recorded, and the steps at which they are. */
#ifndef ISOFD_COORDINATOR_PLAN_SLICES_H
#define ISOFD_COORDINATOR_PLAN_SLICES_H

#include "coordinator/plan/timing.h"

/* In 2D the whole field is the plane y = 0. */
typedef struct {
    const char *name;
    int axis;
    int64_t node;   /* of the model, along `axis` */
    int64_t *steps; /* ascend strictly, within [0, Timing.asked_steps] */
    int64_t step_count;
    int64_t least_gap, most_gap; /* steps between the frames of `every`; else 0 */
} Slice;

typedef struct {
    Slice *items;
    int64_t count;
} Slices;

/* Destroy `slices` whether or not it works. */
MUST_CHECK Status slices_create(const Settings *settings, const Grid *grid, const Timing *timing,
                                Slices *slices, Error *error);
void slices_destroy(Slices *slices);

static inline bool slices_cross_window(const Slice *slice, const Domain *domain) {
    int64_t index = slice->node - domain->window_first[slice->axis];
    return index >= 0 && index < domain->window_shape[slice->axis];
}

#endif
