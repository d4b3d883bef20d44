/* What halo.c and link.c share. */
#ifndef ISOFD_WORKER_COMM_LINK_H
#define ISOFD_WORKER_COMM_LINK_H

#include "worker/comm/halo.h"

typedef struct {
    int64_t depth; /* planes; 0 where there is no neighbour */
    bool is_direct;

    Wavefield imported; /* the neighbour's; its block is zeroed unless it was opened */

    float *staging;       /* [towards which side][parity][stage_floats], shared by the pair */
    int64_t stage_floats; /* room for one exchange */
} Link;

struct Halo {
    Member *member;
    const Slab *slab;
    const Wavefield *wave;
    Link links[SIDES];
    int parity;     /* of the exchange under way */
    float *scratch; /* one plane on the host */
    bool verifies;
};

static inline int other_side(int side) {
    return side == SIDE_LOW ? SIDE_HIGH : SIDE_LOW;
}

static inline int neighbour_on(const Halo *halo, int side) {
    return halo->member->index + (side == SIDE_LOW ? -1 : 1);
}

/* The `depth` own planes beside a seam, and the ghost planes across it. */
static inline Box edge_planes(const Slab *slab, int side, int64_t depth) {
    int64_t lo = side == SIDE_LOW ? slab->own.lo[AXIS_X] : slab->own.hi[AXIS_X] - depth;
    return box_with(slab->own, AXIS_X, lo, lo + depth);
}

static inline Box ghost_planes(const Slab *slab, int side, int64_t depth) {
    int64_t lo = side == SIDE_LOW ? slab->own.lo[AXIS_X] - depth : slab->own.hi[AXIS_X];
    return box_with(slab->own, AXIS_X, lo, lo + depth);
}

static inline float *first_plane_of(const Array *array, Box planes) {
    return array_cell(array, planes.lo[AXIS_X], 0, 0);
}

/* Queues a copy into the neighbour's memory on STREAM_EDGE. Until link_end_copies, which follows
 * the drain, the control block shows that a fault may be the link's rather than the device's. */
void link_copy(const Halo *halo, int side, void *to, const void *from, int64_t bytes, int64_t step);
void link_end_copies(const Halo *halo);

#endif
