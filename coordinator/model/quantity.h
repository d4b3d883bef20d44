/* Velocity, density and Q: their units, and the values that make sense for each. */
#ifndef ISOFD_COORDINATOR_MODEL_QUANTITY_H
#define ISOFD_COORDINATOR_MODEL_QUANTITY_H

#include "coordinator/formats/volume_file.h"
#include "coordinator/model/volume.h"

typedef enum { QUANTITY_VELOCITY, QUANTITY_DENSITY, QUANTITY_Q, QUANTITY_PERTURBATION } Quantity;

const char *quantity_name(Quantity quantity);

/* The unit of the values: the settings', else that which `file` (or NULL) names. */
Unit quantity_unit(Quantity quantity, const VolumeSpec *spec, const VolumeFile *file);
double quantity_scale(Unit unit); /* to m/s or kg/m3 */

bool quantity_is_slowness(Unit unit);
double quantity_convert(Unit unit, double value); /* the same for any unit */

/* Refuses a value that is not finite and positive, naming its node, and values that seem to be in
 * another unit. `file` is NULL for a profile or a borrowed array. */
MUST_CHECK Status quantity_check(Quantity quantity, const VolumeSpec *spec, const VolumeFile *file,
                                 const Volume *volume, const Grid *grid, ModelNotes *notes,
                                 Error *error);

#endif
