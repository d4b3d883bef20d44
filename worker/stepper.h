/* The order of one pass over a slab: corrections, edges, halos, interior, barrier. */
#ifndef ISOFD_WORKER_STEPPER_H
#define ISOFD_WORKER_STEPPER_H

#include "worker/halo/halo.h"
#include "worker/quiet.h"

typedef struct {
    Member *member;
    const Slab *slab;
    Halo *halo; /* NULL for a lone worker */
    Quiet quiet;
    int64_t step;          /* the level in `current`, once the device has drained */
    int previous, current; /* fields */
} Stepper;

/* The whole team calls this together, with level `step` in field 1 and the one before in field 0.
 * `live` holds the sources and this member's cells that are not zero. */
MUST_CHECK Status stepper_start(Stepper *stepper, int64_t step, Box live, bool skips_quiet,
                                Error *error);

/* Takes one step, or two from an even level. Afterwards both levels have their ghosts, and stay
 * as they are for whatever is queued on LANE_MAIN before the next pass. */
MUST_CHECK Status stepper_pass(Stepper *stepper, int steps, Error *error);

/* For a slab that runs_resident: takes `steps` steps and samples them from `row` on. */
void stepper_run_resident(Stepper *stepper, int steps, int64_t row);

/* Fails with STATUS_NUMERICAL if the newest level holds an infinity or a NaN. */
MUST_CHECK Status stepper_check_finite(Stepper *stepper, Error *error);

#endif
