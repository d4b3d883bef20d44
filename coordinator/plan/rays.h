/* The few straight paths from a source to a receiver on which a survey's errors are largest. */
#ifndef ISOFD_COORDINATOR_PLAN_RAYS_H
#define ISOFD_COORDINATOR_PLAN_RAYS_H

#include "coordinator/grid/grid.h"
#include "coordinator/survey/survey.h"

/* Positions are in the grid's frame, from its first node. */
typedef struct {
    double end_m[TRACE_ENDS][AXES], length_m;
} Ray;

enum { LONG_RAYS = 4, SIDE_RAYS = 3 };

typedef struct {
    Ray longest[LONG_RAYS]; /* the longest, and three that are long and near an axis */
    /* Those whose echo from a side is strongest: where it grazes, is oblique, and is steep. */
    Ray by_side[2 * AXES][SIDE_RAYS];
    double nearest_echo_m[2 * AXES]; /* the shortest path by way of each side */
    double nearest_m; /* the least offset of any trace, on the axis where that is longest */
    bool are_found;
    /* Of all sources, and all receivers, the one that is farthest from a node: 0 to 0.5 cells. */
    double off_node[TRACE_ENDS][AXES];
} Rays;

/* Among the paths no longer than `reach_m`. Of a survey with millions of traces, only some of the
 * shots are looked at; which ones depends on the survey alone. */
Rays rays_choose(const Survey *survey, const Grid *grid, double reach_m, double wavelength_m);

/* How far an end is from a side: 2 axis for the low one, and one more for the high. */
double rays_clearance_m(const Ray *ray, int end, int side, const double size_m[AXES]);

/* How far the ray runs along that side. */
double rays_run_m(const Ray *ray, int side);

/* How much farther than `length_m` it is to the receiver from the source's image in the top. */
double rays_ghost_m(const Ray *ray, double length_m);

#endif
