/* imaging.perturbation: a change of velocity of either sign, at every node of the grid. */
#ifndef ISOFD_COORDINATOR_MODEL_PERTURBATION_H
#define ISOFD_COORDINATOR_MODEL_PERTURBATION_H

#include "coordinator/model/model.h"

/* Makes a volume in m/s that is never a profile. Its `least` and `most` are its true range. The
 * model gets the notes. Destroy `volume` whether or not it works. */
MUST_CHECK Status perturbation_create(const Settings *settings, Model *model, Volume *volume,
                                      Error *error);
/* The same for inversion.mask, which weighs such changes. */
MUST_CHECK Status perturbation_create_mask(const Settings *settings, Model *model, Volume *volume,
                                           Error *error);

#endif
