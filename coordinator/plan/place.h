/* Where a point lies on the grid. */
#ifndef ISOFD_COORDINATOR_PLAN_PLACE_H
#define ISOFD_COORDINATOR_PLAN_PLACE_H

#include "coordinator/grid/grid.h"

/* By how many cells a position that has passed through float32 may miss its node. */
double place_rounding_cells(double position_m, double spacing_m);

/* A position in nodes of the model, snapped to those that it all but lies on. Returns whether it
 * is in the grid. */
bool place_locate(const Grid *grid, const double position_m[AXES], double node[AXES]);

/* `nodes`, grown to hold the grid's nodes around `position_m`, or its nearest ones. */
Box place_include(const Grid *grid, Box nodes, const double position_m[AXES]);

#endif
