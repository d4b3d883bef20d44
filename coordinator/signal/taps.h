/* A point between nodes as Kaiser-windowed sinc weights on the nodes around it. */
#ifndef ISOFD_COORDINATOR_SIGNAL_TAPS_H
#define ISOFD_COORDINATOR_SIGNAL_TAPS_H

#include "proto/job.h"

/* Positions here are in nodes of the whole model: (position - origin) / spacing, 0 for y in 2D. */

/* The nearest whole number if `node` is within a millionth of it, else `node`. Snap a position
 * before asking whether it is on a node, on the free surface or inside the grid. */
double taps_snap(double node);

/* Half the number of taps on an axis: Partition.receiver_reach. */
int taps_reach(int order);

/* The taps of a point in the domain's window. It snaps the position itself. A point on a free
 * surface gets one tap of weight zero. Unused weights are zero. */
Taps taps_place(const Domain *domain, const double node[AXES]);

/* One axis's taps of a point `fraction` of a cell past a node. `shape` is Domain.sinc_shape. */
typedef struct {
    int count;
    double first_cells, weight[MAX_TAPS];
} SincTaps;
SincTaps taps_along_axis(int order, double shape, double fraction);

/* What they make of a wave of `angle` radians a cell, which should be 1. */
_Complex double taps_response(const SincTaps *taps, double angle);

/* The density between the model's nodes `node` and `node` + 1 of one axis, at a point's place on
 * the others. */
typedef double DensityBetween(const void *context, int64_t node);

/* The taps that give the derivative along `axis` at the point, over the density. With `density`
 * NULL that is 1. On that axis they reach as far as a sinc's. */
Taps taps_place_slope(const Domain *domain, const double node[AXES], int axis,
                      DensityBetween *density, const void *context);

#endif
