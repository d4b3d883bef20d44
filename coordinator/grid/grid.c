#include "coordinator/grid/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

double grid_nodes_covering(double length_m, double spacing_m) {
    return ceil(length_m / spacing_m - 1e-7) + 1;
}

void grid_locate(const Grid *grid, const double position_m[AXES], double node[AXES]) {
    double offset_m[AXES];
    for (int axis = 0; axis < AXES; axis++)
        offset_m[axis] = position_m[axis] - grid->origin_m[axis];
    for (int axis = 0; axis < AXES; axis++) {
        double along_m = offset_m[axis];
        if (grid->is_rotated && axis != AXIS_Z)
            along_m = offset_m[AXIS_X] * grid->direction[axis][0] +
                      offset_m[AXIS_Y] * grid->direction[axis][1];
        node[axis] = grid_has_axis(grid, axis) ? along_m / grid->spacing_m[axis] : 0;
    }
}

void grid_position(const Grid *grid, const double node[AXES], double position_m[AXES]) {
    double along_m[AXES];
    for (int axis = 0; axis < AXES; axis++)
        along_m[axis] = node[axis] * grid->spacing_m[axis];
    for (int axis = 0; axis < AXES; axis++) {
        double offset_m = along_m[axis];
        if (grid->is_rotated && axis != AXIS_Z)
            offset_m = along_m[AXIS_X] * grid->direction[AXIS_X][axis] +
                       along_m[AXIS_Y] * grid->direction[AXIS_Y][axis];
        position_m[axis] = grid_has_axis(grid, axis) ? grid->origin_m[axis] + offset_m : 0;
    }
}

double grid_rotation_degrees(const Grid *grid) {
    if (!grid->is_rotated)
        return 0;
    /* Adding zero turns -0 into 0, so that due west is 180 and not -180. */
    return atan2(grid->direction[AXIS_X][1] + 0.0, grid->direction[AXIS_X][0]) * 180 / M_PI;
}

bool grid_is_mirrored(const Grid *grid) {
    const double *x = grid->direction[AXIS_X], *y = grid->direction[AXIS_Y];
    return grid->is_rotated && x[0] * y[1] < x[1] * y[0];
}

GridText grid_shape_text(const Grid *grid) {
    GridText out;
    const int64_t *shape = grid->shape;
    if (grid->dimensions == 2)
        snprintf(out.text, sizeof out.text, "%" PRId64 " x %" PRId64, shape[AXIS_X], shape[AXIS_Z]);
    else
        snprintf(out.text, sizeof out.text, "%" PRId64 " x %" PRId64 " x %" PRId64, shape[AXIS_X],
                 shape[AXIS_Y], shape[AXIS_Z]);
    return out;
}

GridText grid_node_text(const Grid *grid, const int64_t node[AXES]) {
    GridText out;
    if (grid->dimensions == 2)
        snprintf(out.text, sizeof out.text, "x %" PRId64 ", z %" PRId64, node[AXIS_X],
                 node[AXIS_Z]);
    else
        snprintf(out.text, sizeof out.text, "x %" PRId64 ", y %" PRId64 ", z %" PRId64,
                 node[AXIS_X], node[AXIS_Y], node[AXIS_Z]);
    return out;
}

static GridText list_text(const Grid *grid, const double values[AXES], int digits) {
    GridText out;
    if (grid->dimensions == 2)
        snprintf(out.text, sizeof out.text, "[%.*g, %.*g]", digits, values[AXIS_X], digits,
                 values[AXIS_Z]);
    else
        snprintf(out.text, sizeof out.text, "[%.*g, %.*g, %.*g]", digits, values[AXIS_X], digits,
                 values[AXIS_Y], digits, values[AXIS_Z]);
    return out;
}

GridText grid_values_text(const Grid *grid, const double values[AXES]) {
    return list_text(grid, values, 10);
}

GridText grid_exact_text(const Grid *grid, const double values[AXES]) {
    return list_text(grid, values, 15);
}
