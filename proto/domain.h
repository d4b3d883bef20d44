/* The box of cells that a shot steps: a window of the model, with absorbing layers around it.
 * Cells are counted from the outer corner of the layers ("domain coordinates"). */
#ifndef ISOFD_PROTO_DOMAIN_H
#define ISOFD_PROTO_DOMAIN_H

#include "proto/stencil.h"

enum {
    MAX_LAYER_WIDTH = 200,
    MAX_AXIS_NODES = 1000000,
    MAX_PML_REGIONS = 2 * AXES,
    PML_ALIGNMENT = 4 /* PML regions across z start and end on multiples of this */
};

/* Has no padding bytes, so that it can be compared and hashed as memory. */
typedef struct {
    int64_t window_first[AXES]; /* the model node where the window starts: 0 without an aperture */
    int64_t window_shape[AXES]; /* nodes; 1 along y in 2D */
    double spacing_m[AXES];     /* positive on every axis; y is not used in 2D */
    double dt_s;
    double fastest_m_s;  /* of the whole model; shapes the absorbing profile */
    double frequency_hz; /* the wavelet's dominant frequency; shapes the absorbing profile */
    /* With Q: where the model's velocity is the phase velocity, and the top of the band over which
     * Q holds. Both are 0 without it. */
    double q_frequency_hz, q_top_hz;
    WeightChanges weight_changes;
    double sinc_shape;  /* of the Kaiser window on points between nodes; 0 for the usual one */
    int32_t dimensions; /* 2 or 3 */
    int32_t order;
    int32_t layer_width; /* cells; 0 for none */
    /* The second and the last put the density on the other side of a point's taps, as forces and
     * reciprocal shots need: each node's weight is multiplied, or divided, by its density. */
    uint8_t free_surface, sources_times_density, has_density, receivers_over_density;
} Domain;

/* An absorbing layer and the cells inside it that its stencil reaches: the whole domain on two
 * axes, and a range of `axis`. Where two regions of an axis would overlap, they are one. */
typedef struct {
    int axis;
    Box box; /* across z it may pass the domain's end by less than PML_ALIGNMENT cells */
} PmlRegion;

bool domain_is_valid(const Domain *domain);

static inline int domain_radius(const Domain *domain) {
    return domain->order / 2;
}

static inline bool domain_has_q(const Domain *domain) {
    return domain->q_top_hz > 0;
}

static inline bool domain_has_axis(const Domain *domain, int axis) {
    return axis != AXIS_Y || domain->dimensions == 3;
}

/* As stencil_weight. */
static inline double domain_second_weight(const Domain *domain, int axis, int d) {
    return taylor_second(domain->order, d) + domain->weight_changes.of[axis][d - 1];
}

/* Every cell, layers included. It starts at 0. */
Box domain_box(const Domain *domain);

/* The window's nodes, in domain coordinates. */
Box domain_window(const Domain *domain);

/* Lists the PML regions by axis, x first, and returns how many there are. */
int domain_pml_regions(const Domain *domain, PmlRegion regions[MAX_PML_REGIONS]);
/* A PML region is updated across its whole width or not at all. This widens `box` to suit. */
Box domain_with_touched_regions(const Domain *domain, Box box);

#endif
