/* The order of one pass over a slab: corrections, edges, halos, interior, barrier. */
#ifndef ISOFD_WORKER_PROPAGATOR_PASS_H
#define ISOFD_WORKER_PROPAGATOR_PASS_H

#include "worker/comm/halo.h"
#include "worker/propagator/quiet.h"

/* A wavefield between passes. */
typedef struct {
    Member *member;
    const Wavefield *wave;
    Halo *halo; /* NULL for a lone worker */
    Quiet quiet;
    int64_t step;          /* the level in `current`, once the device has drained */
    int previous, current; /* fields */
    Box fused;             /* the planes that pass_finish corrects for the next step */
    /* With Q, after two steps: the field with the level before `previous`. On the `fused` planes it
     * stands in for relaxation[LEVEL_BEFORE], which saves writing that. Else NO_FIELD. */
    int oldest;
} Stepper;

/* The whole team calls this together, with level `step` in field 1 and the one before in field 0.
 * `live` holds the sources and this member's cells that are not zero. */
MUST_CHECK Status pass_begin_run(Stepper *stepper, int64_t step, Box live, bool skips_quiet,
                                 Error *error);

/* Takes one step, or two from an even level, the first of which it samples into `row`. `goes_on`
 * promises another pass before any checkpoint. Afterwards, STREAM_MAIN may read the level before
 * the newest, ghosts included, until pass_finish; and then the newest, until the next pass. */
MUST_CHECK Status pass_take(Stepper *stepper, int steps, bool goes_on, int64_t row, Error *error);

/* Follows every pass, and samples its newest level into `row`. Where it can, it joins the pass's
 * last corrections to the next one's first. */
void pass_finish(Stepper *stepper, int64_t row);

/* For a slab that runs_resident: takes `steps` steps and samples them from `row` on. */
void pass_run_resident(Stepper *stepper, int steps, int64_t row);

#endif
