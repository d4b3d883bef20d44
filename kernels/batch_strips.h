/* How a 2D shot is cut into strips of planes, each of which a block keeps in shared memory.
 *
 * Both axes are counted in quads of four cells. The last quad of either may pass the domain's end,
 * where a speed of zero holds the field at zero. */
#ifndef ISOFD_KERNELS_BATCH_STRIPS_H
#define ISOFD_KERNELS_BATCH_STRIPS_H

#include "proto/domain.h"

enum {
    STRIP_HEADER_BYTES = 128, /* of shared memory, before the arrays */
    STRIP_PATCH_PLANES = 8,   /* that a thread advances at a time, one quad wide */
    SEGMENT_QUADS = 6,
    SEGMENT_LINES = 32
};

/* What a plan must fit. */
typedef struct {
    int multiprocessors;
    int shared_bytes, reserved_bytes; /* of a multiprocessor; what each block takes of it unasked */
    int most_threads;                 /* on a multiprocessor, as the kernel's registers allow */
    int strips, threads, most_chains; /* 0 for any */
    int receiver_reach;               /* in planes, from a receiver's home plane */
    int64_t shots;
} StripDemands;

/* A strip lies in columns, one for each quad along z and a rim of zeros on both sides, so that the
 * stride along x is a constant. A column has two levels of the field, each with `ghosts` planes a
 * side, then the speed, and with density the centre weights. */
typedef struct {
    int strips, threads, shared_bytes;
    int chains;               /* shots in flight */
    int end_quads;            /* along x in the first strip and the last; others share the rest */
    int most_planes, ghosts;  /* multiples of 4 */
    int pitch;                /* floats from column to column */
    int lanes;                /* threads across a plane */
    bool layers_cross_strips; /* so that absorbing reads the ghost planes */
} StripPlan;

/* One warp's piece of up to 32 neighbouring lines across the absorbing layers. A thread keeps the
 * memory fields of SEGMENT_QUADS quads of its line, which are all that the quads it corrects depend
 * on: in a wide layer, or one that crosses strips, segments overlap and psi is computed twice. Bit
 * q of a mask is the quad q - rim from the first, where the rim is the radius in whole quads. */
typedef struct {
    int32_t first_line, lines; /* along the other axis; x is counted from the strip's first plane */
    int32_t first;             /* the cell where the memory fields start, in the domain */
    uint16_t reads, writes;    /* the quads whose field it needs, and those that it corrects */
    uint8_t axis, damped;      /* the quads up to the last that is in a layer */
} LayerSegment;

/* Finds the quickest plan. Returns false if a shot cannot be held on the chip. */
bool strips_plan(const Domain *domain, const StripDemands *demands, StripPlan *plan);

/* A multiple of 4. `strip` may be plan->strips, for the end of the last. */
int strips_first_plane(const Domain *domain, const StripPlan *plan, int strip);

/* Fills in a segment for each of a strip's warps. Spare ones write nothing. */
void strips_list_segments(const Domain *domain, const StripPlan *plan, int strip,
                          LayerSegment *segments);

#endif
