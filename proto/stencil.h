/* The second derivative's weights on each axis, at unit spacing. */
#ifndef ISOFD_PROTO_STENCIL_H
#define ISOFD_PROTO_STENCIL_H

#include "proto/box.h"
#include "proto/taylor.h"

/* What is added to Taylor's weight of f(i + d), at [axis][d - 1]. Zeroed, it leaves them alone. */
typedef struct {
    double of[AXES][MAX_RADIUS];
} WeightChanges;

typedef struct {
    int order;
    WeightChanges changes;
} StencilWeights;

/* For 1 <= d <= order / 2. The centre's weight is minus the sum of all the others. */
static inline double stencil_weight(const StencilWeights *stencil, int axis, int d) {
    return taylor_second(stencil->order, d) + stencil->changes.of[axis][d - 1];
}

#endif
