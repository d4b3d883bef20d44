/* Constant and layered models, which vary with depth alone. */
#ifndef ISOFD_COORDINATOR_MODEL_PROFILE_H
#define ISOFD_COORDINATOR_MODEL_PROFILE_H

#include "config/settings.h"
#include "coordinator/log/notes.h"
#include "coordinator/model/volume.h"

/* Makes a profile of the values times `scale`. `name` is "velocity" or "density". A layer between
 * two nodes is lost, with a warning unless the profile `is_filtered` afterwards. */
MUST_CHECK Status profile_create(const VolumeSpec *spec, const Grid *grid, double scale,
                                 const char *name, bool is_filtered, Volume *volume,
                                 ModelNotes *notes, Error *error);

/* The same for values of either sign, which are never filtered. */
MUST_CHECK Status profile_create_signed(const VolumeSpec *spec, const Grid *grid, double scale,
                                        const char *name, Volume *volume, ModelNotes *notes,
                                        Error *error);

#endif
