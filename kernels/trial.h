/* Timing a slab's candidate kernels on its device. They all give the same bits. */
#ifndef ISOFD_KERNELS_TRIAL_H
#define ISOFD_KERNELS_TRIAL_H

#include "kernels/slab.h"

/* A rival replaces the present choice only if it takes less than this share of its time. */
#define TRIAL_CLEARLY_FASTER 0.98

/* Zeros can run faster than a wave does, so this has the medium stand in for one. */
void trial_fill_fields(const Wavefield *scratch);

/* Leaves the fastest in slab->candidate. The one that is there at first stays unless another is
 * clearly faster. `scratch` is overwritten. */
MUST_CHECK Status trial_choose(Slab *slab, const Wavefield *scratch, Error *error);

#endif
