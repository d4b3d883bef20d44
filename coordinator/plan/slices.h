/* The planes and volumes of the field that are recorded, and the steps at which they are. */
#ifndef ISOFD_COORDINATOR_PLAN_SLICES_H
#define ISOFD_COORDINATOR_PLAN_SLICES_H

#include "coordinator/plan/timing.h"
#include "proto/lattice.h"

/* One of output.slices or output.volumes. In 2D either lies in the plane y = 0. */
typedef struct {
    const char *name;
    bool is_volume;
    int axis;       /* that its frames lack; -1 for a volume in 3D */
    Lattice nodes;  /* of the model */
    int64_t *steps; /* ascend strictly, within [0, Timing.asked_steps] */
    int64_t step_count;
    int64_t least_gap, most_gap; /* steps between the frames of `every`; else 0 */
} Slice;

typedef struct {
    Slice *items; /* the slices, then the volumes */
    int64_t count;
} Slices;

/* Destroy `slices` whether or not it works. */
MUST_CHECK Status slices_create(const Settings *settings, const Grid *grid, const Timing *timing,
                                Slices *slices, Error *error);
void slices_destroy(Slices *slices);

/* Its nodes in a shot's window, which may be none. */
Lattice slices_in_window(const Slice *slice, const Domain *domain);

/* The word for it in messages, with which the names of its files begin too. */
static inline const char *slices_noun(const Slice *slice) {
    return slice->is_volume ? "volume" : "slice";
}

/* The key that asks for the first of them. */
static inline const char *slices_key(const Slices *slices) {
    return slices->items[0].is_volume ? "output.volumes" : "output.slices";
}

#endif
