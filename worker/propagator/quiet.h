/* Where the field can be other than zero. The whole team keeps one box, which only grows: every
 * cell of every array outside it is +0, so a step there would change nothing. */
#ifndef ISOFD_WORKER_PROPAGATOR_QUIET_H
#define ISOFD_WORKER_PROPAGATOR_QUIET_H

#include "proto/domain.h"

typedef struct {
    const Domain *domain;
    Box live;         /* holds the sources and every cell that has had a bit set */
    Box active;       /* what the latest pass updated */
    bool is_tracking; /* false once `active` is the whole domain */
} Quiet;

Quiet quiet_start(const Domain *domain, Box live, bool skips);

/* Holds every cell that is not +0, also before the first pass. */
static inline Box quiet_extent(const Quiet *quiet) {
    return box_join(quiet->live, quiet->active);
}

/* Widens `active` to all that `steps` more steps can reach, as a box that a back end takes. */
void quiet_widen(Quiet *quiet, int steps);

/* The smallest box that holds the cells with any bit set, among the dense `values` of `box`. */
Box quiet_bound(const float *values, Box box);

#endif
