/* Velocity and density under `model.sampling: band-limited`. */
#ifndef ISOFD_COORDINATOR_MODEL_FILTERED_H
#define ISOFD_COORDINATOR_MODEL_FILTERED_H

#include "coordinator/model/regrid.h"

/* Makes a new volume from `stored`, and uses that up. `density` is a velocity's density file, where
 * it has the same nodes; otherwise NULL. Only one file's values are held at a time. */
MUST_CHECK Status filtered_from_file(const Settings *settings, Quantity quantity,
                                     const Regrid *regrid, const VolumeFile *density,
                                     Volume *stored, Volume *volume, Error *error);

/* Replaces a profile of the settings' layers. */
MUST_CHECK Status filtered_from_layers(const Settings *settings, Quantity quantity,
                                       const Grid *grid, Volume *volume, Error *error);

#endif
