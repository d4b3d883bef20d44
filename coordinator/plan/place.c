#include "coordinator/plan/place.h"

#include "coordinator/signal/taps.h"

#include <math.h>

/* A turned grid's axes come from rounded coordinates, so a point that was meant for its edge may
 * miss by this many cells. */
static const double TURNED_EDGE_SLACK = 0.01;

bool place_locate(const Grid *grid, const double position_m[AXES], double node[AXES]) {
    grid_locate(grid, position_m, node);
    bool is_inside = true;
    for (int axis = 0; axis < AXES; axis++) {
        double last = (double)(grid->shape[axis] - 1);
        double slack = grid->is_rotated && axis != AXIS_Z ? TURNED_EDGE_SLACK : 0;
        node[axis] = taps_snap(node[axis]);
        if (node[axis] >= -slack && node[axis] <= last + slack)
            node[axis] = fmin(fmax(node[axis], 0), last);
        else
            is_inside = false;
    }
    return is_inside;
}

void place_source(const Plan *plan, const double shot_m[AXES], int64_t source,
                  double position_m[AXES]) {
    const Settings *settings = plan->settings;
    for (int axis = 0; axis < AXES; axis++) {
        position_m[axis] = shot_m[axis];
        if (settings->array_count > 0 && grid_has_axis(&plan->model->grid, axis))
            position_m[axis] += settings->array[source].offset_m.value[axis];
    }
}

void place_moving_receiver(const Plan *plan, const double shot_m[AXES], int64_t receiver,
                           double position_m[AXES]) {
    const double *offset_m = plan->streamer.points[receiver].position_m;
    position_m[AXIS_X] = shot_m[AXIS_X] + offset_m[AXIS_X];
    position_m[AXIS_Y] = shot_m[AXIS_Y] + offset_m[AXIS_Y];
    position_m[AXIS_Z] = offset_m[AXIS_Z];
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

/* The nodes that the shot's sources and receivers span. */
static Box footprint(const Plan *plan, const double shot_m[AXES]) {
    const Grid *grid = &plan->model->grid;
    Box nodes = plan->windows.receiver_nodes;
    double position_m[AXES];
    for (int64_t source = 0; source < plan->source_count; source++) {
        place_source(plan, shot_m, source, position_m);
        nodes = place_include(grid, nodes, position_m);
    }
    for (int axis = AXIS_X; axis <= AXIS_Y && plan->streamer.count > 0; axis++) {
        for (int side = 0; side < SIDES; side++) {
            place_moving_receiver(plan, shot_m, plan->windows.streamer_ends[axis][side],
                                  position_m);
            nodes = place_include(grid, nodes, position_m);
        }
    }
    return nodes;
}

Domain place_window(const Plan *plan, const double shot_m[AXES]) {
    Domain domain = plan->domain;
    if (plan->settings->aperture_m <= 0)
        return domain;
    const Grid *grid = &plan->model->grid;
    Box nodes = footprint(plan, shot_m);
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        double cells = ceil(taps_snap(plan->settings->aperture_m / grid->spacing_m[axis]));
        /* However small the aperture, no point's taps reach the window's absorbing layer. */
        int64_t margin = max_i64((int64_t)fmin(cells, MAX_AXIS_NODES), taps_reach(domain.order));
        domain.window_first[axis] = max_i64(nodes.lo[axis] - margin, 0);
        domain.window_shape[axis] =
            min_i64(nodes.hi[axis] + margin, grid->shape[axis]) - domain.window_first[axis];
    }
    return domain;
}
