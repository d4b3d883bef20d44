/* Carrying a volume from its file's grid to the run's. */
#ifndef ISOFD_COORDINATOR_MODEL_REGRID_H
#define ISOFD_COORDINATOR_MODEL_REGRID_H

#include "coordinator/model/quantity.h"

/* Node i of the run's grid lies at node first + i * step of the file's, on each axis. */
typedef struct {
    const Grid *from, *to;
    double first[AXES], step[AXES];
    bool is_same;         /* the file's nodes are the run's */
    bool is_band_limited; /* asked for, and the grid's nodes are not simply cut out */
} Regrid;

/* Refuses a grid that reaches past the file or is turned against it, and notes what will be done.
 * The grids are borrowed. */
MUST_CHECK Status regrid_plan(Regrid *regrid, const Settings *settings, const VolumeFile *file,
                              const Grid *from, const Grid *to, Quantity quantity,
                              ModelNotes *notes, Error *error);

/* The file's nodes that lie in the grid's extent, or next to it. */
Box regrid_footprint(const Regrid *regrid);

/* Makes a new volume. Each node takes the mean over its cell, of slowness for a velocity that is
 * coarsened, so that travel times are kept; on a finer grid that is linear interpolation. */
MUST_CHECK Status regrid_apply(const Regrid *regrid, Quantity quantity, const Volume *source,
                               Volume *volume, Error *error);

#endif
