/* Where the points of a shot lie on the grid. */
#ifndef ISOFD_COORDINATOR_PLAN_PLACE_H
#define ISOFD_COORDINATOR_PLAN_PLACE_H

#include "coordinator/plan/plan.h"

/* A position in nodes of the model, snapped to those that it all but lies on. Returns whether it
 * is in the grid. */
bool place_locate(const Grid *grid, const double position_m[AXES], double node[AXES]);

/* The position of one of the sources, or one of the moving receivers, of the shot at `shot_m`. */
void place_source(const Plan *plan, const double shot_m[AXES], int64_t source,
                  double position_m[AXES]);
void place_moving_receiver(const Plan *plan, const double shot_m[AXES], int64_t receiver,
                           double position_m[AXES]);

/* `nodes`, grown to hold the grid's nodes around `position_m`, or its nearest ones. */
Box place_include(const Grid *grid, Box nodes, const double position_m[AXES]);

/* The plan's domain, with the window of the shot at `shot_m`. */
Domain place_window(const Plan *plan, const double shot_m[AXES]);

static inline bool place_window_has_slice(const Domain *domain, const PlanSlice *slice) {
    int64_t index = slice->node - domain->window_first[slice->axis];
    return index >= 0 && index < domain->window_shape[slice->axis];
}

#endif
