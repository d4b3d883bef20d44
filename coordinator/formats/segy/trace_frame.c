/* The spacing, origin and rotation that the coordinates of placed traces give. Headers hold whole
 * multiples of a quantum, often a metre, so every trace has a say, and a round figure is preferred
 * where the data allow it. */
#include "coordinator/formats/segy/trace_headers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* How far, in cells, a trace may lie from its node beyond what rounding explains. */
static const double MAX_STRAY_CELLS = 0.25;

/* The roundest number within `tolerance` of a positive value. */
static double snap(double value, double tolerance) {
    static const double PARTS[] = {1, 2, 4, 8, 10, 20, 100, 1e3, 1e4, 1e5, 1e6};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        double rounded = round(value * PARTS[i]) / PARTS[i];
        if (rounded > 0 && fabs(rounded - value) <= tolerance)
            return rounded;
    }
    return value;
}

static void trace_node(const VolumeFile *file, int64_t trace, double node[AXES]) {
    int64_t column = volume_file_column(file, trace), x = column / file->grid.shape[AXIS_Y];
    node[AXIS_X] = (double)x;
    node[AXIS_Y] = (double)(column % file->grid.shape[AXIS_Y]);
    node[AXIS_Z] = 0;
}

typedef struct {
    const double *first_m; /* the position of the first node's trace */
    double step_m[2][2];   /* along each axis of the grid, as (east, north) */
} Fit;

/* Least squares; on a full rectangle each axis can be taken alone. */
static Fit fit_steps(const VolumeFile *file, const Traces *traces) {
    Fit fit = {.first_m = traces->places[0].position_m};
    double weight[2] = {0, 0};
    for (int64_t i = 0; i < traces->count; i++) {
        const double *position_m = traces->places[i].position_m;
        double node[AXES];
        trace_node(file, i, node);
        if (node[AXIS_X] == 0 && node[AXIS_Y] == 0)
            fit.first_m = position_m;
        for (int axis = 0; axis < 2; axis++) {
            double arm = node[axis] - (double)(file->grid.shape[axis] - 1) / 2;
            weight[axis] += arm * arm;
            for (int k = 0; k < 2; k++)
                fit.step_m[axis][k] += arm * (position_m[k] - traces->places[0].position_m[k]);
        }
    }
    for (int axis = 0; axis < 2; axis++)
        for (int k = 0; k < 2 && weight[axis] > 0; k++)
            fit.step_m[axis][k] /= weight[axis];
    return fit;
}

/* A right-angled grid from the fit, with y on the side of x where the fit has it. A line is taken
 * as a grid with one row. */
static Grid square_up(const VolumeFile *file, const Fit *fit, double quantum_m) {
    Grid grid = file->grid;
    grid.dimensions = 3;
    const double *along_x = fit->step_m[AXIS_X], *along_y = fit->step_m[AXIS_Y];
    double side = along_x[0] * along_y[1] - along_x[1] * along_y[0] < 0 ? -1 : 1;
    double cells[2] = {(double)(grid.shape[AXIS_X] - 1), (double)(grid.shape[AXIS_Y] - 1)};
    /* Both sides of the rectangle vote on the angle, the longer for more. */
    double east_m = cells[0] * along_x[0] + side * cells[1] * along_y[1];
    double north_m = cells[0] * along_x[1] - side * cells[1] * along_y[0];
    double length_m = hypot(east_m, north_m);
    grid.is_rotated = side < 0 || east_m <= 0 || fabs(cells[0] * along_x[1]) > quantum_m / 2 ||
                      fabs(cells[1] * along_y[0]) > quantum_m / 2;
    grid.direction[AXIS_X][0] = east_m / length_m;
    grid.direction[AXIS_X][1] = north_m / length_m;
    grid.direction[AXIS_Y][0] = -side * north_m / length_m;
    grid.direction[AXIS_Y][1] = side * east_m / length_m;
    for (int axis = 0; axis < 2; axis++) {
        double spacing_m = hypot(fit->step_m[axis][0], fit->step_m[axis][1]);
        /* A whole number of quanta is exact. Any other is known to a quantum over the side. */
        bool is_exact = fabs(remainder(spacing_m, quantum_m)) < 1e-5 * quantum_m;
        grid.spacing_m[axis] =
            snap(spacing_m, quantum_m * (is_exact ? 1e-5 : 0.75 / fmax(cells[axis], 1)));
        grid.origin_m[axis] = fit->first_m[axis];
    }
    return grid;
}

/* The trace that lies farthest from its node. */
static int64_t find_stray(const VolumeFile *file, const Traces *traces, const Grid *grid,
                          double *distance_m) {
    int64_t farthest = 0;
    double most_m2 = 0;
    for (int64_t i = 0; i < traces->count; i++) {
        double node[AXES], position_m[AXES];
        trace_node(file, i, node);
        grid_position(grid, node, position_m);
        double east_m = position_m[AXIS_X] - traces->places[i].position_m[AXIS_X];
        double north_m = position_m[AXIS_Y] - traces->places[i].position_m[AXIS_Y];
        if (!(east_m * east_m + north_m * north_m <= most_m2)) {
            most_m2 = east_m * east_m + north_m * north_m;
            farthest = i;
        }
    }
    *distance_m = sqrt(most_m2);
    return farthest;
}

/* A line that bends is unrolled, if its traces are evenly spaced along it. Returns 0 if not. */
static double unrolled_spacing_m(const VolumeFile *file, const Traces *traces) {
    double least_m = INFINITY, most_m = 0, sum_m = 0;
    for (int64_t i = 1; i < traces->count; i++) {
        if (llabs(volume_file_column(file, i) - volume_file_column(file, i - 1)) != 1)
            return 0;
        const double *a = traces->places[i - 1].position_m, *b = traces->places[i].position_m;
        double step_m = hypot(b[AXIS_X] - a[AXIS_X], b[AXIS_Y] - a[AXIS_Y]);
        least_m = fmin(least_m, step_m);
        most_m = fmax(most_m, step_m);
        sum_m += step_m;
    }
    double mean_m = sum_m / (double)(traces->count - 1);
    bool is_even = most_m - least_m <= 3 * traces->quantum_m + MAX_STRAY_CELLS * mean_m;
    return is_even ? snap(mean_m, 1e-3 * mean_m) : 0;
}

static void take_line(VolumeFile *file, const Grid *fitted, double spacing_m, bool runs_east) {
    file->has_spacing[AXIS_X] = true;
    file->grid.spacing_m[AXIS_X] = spacing_m;
    file->has_origin[AXIS_X] = runs_east;
    if (runs_east)
        file->grid.origin_m[AXIS_X] = fitted->origin_m[AXIS_X];
    else
        notes_tell(&file->notes, NULL,
                   "x is the distance along the line, which starts at (%.10g, %.10g) on the map",
                   fitted->origin_m[AXIS_X], fitted->origin_m[AXIS_Y]);
}

void trace_frame_fit(VolumeFile *file, const Traces *traces) {
    Fit fit = fit_steps(file, traces);
    Grid fitted = square_up(file, &fit, traces->quantum_m);
    bool is_line = file->grid.dimensions == 2;
    double cell_m = fmin(fitted.spacing_m[AXIS_X], fitted.spacing_m[is_line ? AXIS_X : AXIS_Y]);
    double stray_m;
    int64_t stray = find_stray(file, traces, &fitted, &stray_m);
    bool is_regular = cell_m > 1e-6 && stray_m <= 2 * traces->quantum_m + MAX_STRAY_CELLS * cell_m;

    if (is_regular && is_line) {
        take_line(file, &fitted, cell_m, !fitted.is_rotated);
    } else if (is_regular) {
        file->grid = fitted;
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            file->has_spacing[axis] = file->has_origin[axis] = true;
    } else if (is_line && unrolled_spacing_m(file, traces) > 0) {
        take_line(file, &fitted, unrolled_spacing_m(file, traces), false);
    } else {
        for (int axis = AXIS_X; axis <= (is_line ? AXIS_X : AXIS_Y); axis++)
            snprintf(file->doubt[axis], sizeof file->doubt[axis],
                     "its coordinates form no regular grid: trace %" PRId64 " is at (%.10g, %.10g)",
                     stray + 1, traces->places[stray].position_m[AXIS_X],
                     traces->places[stray].position_m[AXIS_Y]);
    }
}
