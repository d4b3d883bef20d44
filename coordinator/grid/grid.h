/* The model's nodes, and where they lie in the world.
 *
 * A position is what users write and read back: metres east (x), north (y) and down (z). In 2D,
 * x runs along the line and y is 0. In the grid's own frame, node i of an axis lies at
 * origin + i * spacing. The two are the same unless the grid is turned about its first node, as a
 * SEG-Y cube may be. Slices are placed and labelled in the grid's frame. */
#ifndef ISOFD_COORDINATOR_GRID_GRID_H
#define ISOFD_COORDINATOR_GRID_GRID_H

#include "proto/box.h"

typedef struct {
    int dimensions;         /* 2 or 3 */
    int64_t shape[AXES];    /* 1 along y in 2D */
    double spacing_m[AXES]; /* positive on every axis; in 2D, y repeats x */
    double origin_m[AXES];  /* the first node, in either frame */
    bool is_rotated;
    /* When rotated: the grid's x and y axes as unit vectors (east, north). They are at right
     * angles, but y may lie on either side of x. */
    double direction[2][2];
} Grid;

static inline bool grid_has_axis(const Grid *grid, int axis) {
    return axis != AXIS_Y || grid->dimensions == 3;
}

static inline int64_t grid_nodes(const Grid *grid) {
    return grid->shape[AXIS_X] * grid->shape[AXIS_Y] * grid->shape[AXIS_Z];
}

static inline Box grid_box(const Grid *grid) {
    return (Box){{0}, {grid->shape[AXIS_X], grid->shape[AXIS_Y], grid->shape[AXIS_Z]}};
}

/* The fewest nodes of an axis that span at least this length. */
double grid_nodes_covering(double length_m, double spacing_m);

/* From the first node to the last. */
static inline double grid_length_m(const Grid *grid, int axis) {
    return (double)(grid->shape[axis] - 1) * grid->spacing_m[axis];
}

/* Where a node lies on one axis of the grid's frame. */
static inline double grid_coordinate(const Grid *grid, int axis, int64_t node) {
    return grid->origin_m[axis] + (double)node * grid->spacing_m[axis];
}

/* A position as node numbers with fractions, which may lie outside the grid. y is 0 in 2D. */
void grid_locate(const Grid *grid, const double position_m[AXES], double node[AXES]);

/* The inverse of grid_locate. */
void grid_position(const Grid *grid, const double node[AXES], double position_m[AXES]);

/* The angle from east to the grid's x axis, anticlockwise, in (-180, 180]. */
double grid_rotation_degrees(const Grid *grid);

/* Whether y lies to the right of x, seen from above. */
bool grid_is_mirrored(const Grid *grid);

/* Text for messages, which leaves y out in 2D: "201 x 161 x 101", "x 3, y 0, z 12" and
 * "[25, 25, 12.5]". */
typedef struct {
    char text[100];
} GridText;
GridText grid_shape_text(const Grid *grid);
GridText grid_node_text(const Grid *grid, const int64_t node[AXES]);
GridText grid_values_text(const Grid *grid, const double values[AXES]);
/* The same with every digit that a run file can have given. Stored facts depend on its form. */
GridText grid_exact_text(const Grid *grid, const double values[AXES]);

#endif
