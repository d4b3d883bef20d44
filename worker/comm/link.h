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
    int chunks;     /* of each side's planes; the same in the whole team */
    float *scratch; /* one plane on the host */
    bool verifies;
};

static inline int other_side(int side) {
    return side == SIDE_LOW ? SIDE_HIGH : SIDE_LOW;
}

static inline int neighbour_on(const Halo *halo, int side) {
    return halo->member->index + (side == SIDE_LOW ? -1 : 1);
}

/* The own planes that are the neighbour's slab_ghosts. */
static inline Box edge_planes(const Slab *slab, int side, int64_t near, int64_t far) {
    int axis = slab->partition.axis;
    int64_t lo = side == SIDE_LOW ? slab->own.lo[axis] + near : slab->own.hi[axis] - far;
    return box_with(slab->own, axis, lo, lo + far - near);
}

/* The floats that each of those planes takes on its way. */
static inline int64_t halo_plane_floats(const Wavefield *wave) {
    Box plane = edge_planes(wave->slab, SIDE_LOW, 0, 1);
    return box_length(plane, AXIS_X) * box_length(plane, AXIS_Y) * wave->fields[0].row;
}

/* Every link of a team has as much room as the one that needs most. */
int64_t link_stage_floats(const Wavefield *wave);
int64_t link_staging_bytes(const Link *link);

/* Queues a copy of `box` into the neighbour's field on STREAM_OUT. Until link_end_copies, which
 * follows the drain, the control block shows that a fault may be the link's rather than the
 * device's. */
void link_copy(const Halo *halo, int side, int field, Box box, int64_t step);
void link_end_copies(const Halo *halo);

#endif
