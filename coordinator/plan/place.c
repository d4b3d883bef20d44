#include "coordinator/plan/place.h"

#include "coordinator/signal/taps.h"

#include <float.h>
#include <math.h>

/* A turned grid's axes come from rounded coordinates, so a point that was meant for its edge may
 * miss by this many cells. */
static const double TURNED_EDGE_SLACK = 0.01;
/* So may one that has passed through float32, by its rounding but no more than this. */
static const double MOST_ROUNDING_CELLS = 0.1;

double place_rounding_cells(double position_m, double spacing_m) {
    return fmin(FLT_EPSILON * fabs(position_m) / spacing_m, MOST_ROUNDING_CELLS);
}

bool place_locate(const Grid *grid, const double position_m[AXES], double node[AXES]) {
    grid_locate(grid, position_m, node);
    bool is_inside = true;
    for (int axis = 0; axis < AXES; axis++) {
        double last = (double)(grid->shape[axis] - 1);
        double slack = grid->is_rotated && axis != AXIS_Z ? TURNED_EDGE_SLACK : 0;
        slack = fmax(slack, place_rounding_cells(position_m[axis], grid->spacing_m[axis]));
        node[axis] = taps_snap(node[axis]);
        if (node[axis] >= -slack && node[axis] <= last + slack)
            node[axis] = fmin(fmax(node[axis], 0), last);
        else
            is_inside = false;
    }
    return is_inside;
}

Box place_include(const Grid *grid, Box nodes, const double position_m[AXES]) {
    double node[AXES];
    place_locate(grid, position_m, node);
    Box around;
    for (int axis = 0; axis < AXES; axis++) {
        double nearest = fmin(fmax(node[axis], 0), (double)(grid->shape[axis] - 1));
        around.lo[axis] = (int64_t)floor(nearest);
        around.hi[axis] = (int64_t)ceil(nearest) + 1;
    }
    return box_join(nodes, around);
}
