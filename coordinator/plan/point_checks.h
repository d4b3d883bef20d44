/* Refuses sources and receivers that cannot be used, naming where they were given. */
#ifndef ISOFD_COORDINATOR_PLAN_POINT_CHECKS_H
#define ISOFD_COORDINATOR_PLAN_POINT_CHECKS_H

#include "coordinator/plan/aperture.h"

/* Those outside the grid, on a free surface, or off the nodes where source.mode needs one. */
MUST_CHECK Status point_checks_placement(const Survey *survey, const Grid *grid,
                                         bool has_free_surface, Error *error);

/* Those that SEG-Y's headers cannot hold. */
MUST_CHECK Status point_checks_segy(const Survey *survey, const Aperture *aperture, Error *error);

#endif
