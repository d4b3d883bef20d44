/* A wavefield's planes to and from a checkpoint. */
#ifndef ISOFD_WORKER_PROPAGATOR_STATE_H
#define ISOFD_WORKER_PROPAGATOR_STATE_H

#include "worker/propagator/pass.h"

/* Writes and syncs the own planes, at the stepper's step. */
MUST_CHECK Status state_save(const Stepper *stepper, const char *path, Error *error);

/* Reads the own and the ghost planes into a zeroed wavefield, as pass_begin_run wants them. `*live`
 * grows to hold every cell that is not zero. */
MUST_CHECK Status state_restore(Member *member, const Wavefield *wave, const char *path,
                                int64_t step, Box *live, Error *error);

#endif
