/* A slab's medium, wavefields and points in a back end's memory. Only that back end may follow the
 * pointers to their values. */
#ifndef ISOFD_KERNELS_SLAB_H
#define ISOFD_KERNELS_SLAB_H

#include "proto/error.h"
#include "proto/job.h"
#include "proto/taylor.h"

typedef struct Backend Backend;

typedef struct {
    void *base;
    int64_t bytes;
    int64_t token; /* the back end's own */
} Block;

/* Cell (x, y, z) of `box` is data[(x - lo.x) * plane + (y - lo.y) * row + (z - lo.z)]. */
typedef struct {
    float *data;
    Box box;
    int64_t row, plane;
} Array;

static inline float *array_cell(const Array *array, int64_t x, int64_t y, int64_t z) {
    return array->data + (x - array->box.lo[AXIS_X]) * array->plane +
           (y - array->box.lo[AXIS_Y]) * array->row + (z - array->box.lo[AXIS_Z]);
}

/* Weights in units of the x spacing h: an axis of spacing g has them times (h/g)^2, or h/g. */
typedef struct {
    int radius;
    float centre;                       /* of the whole Laplacian */
    float second[AXES][MAX_RADIUS + 1]; /* [axis][distance]; [0] is that axis's own centre */
    float first[AXES][MAX_RADIUS + 1];  /* [axis][distance], from 1 */
} Weights;

typedef struct {
    PmlRegion region;
    const float *decay, *gain; /* by cell across the region; both 0 outside the layer itself */
} Absorber;

/* What a step reads of the model. Every array covers Slab.held. Through the absorbing layers,
 * `speed` must repeat the window's nearest cell. */
typedef struct {
    Array speed;        /* m = (v dt / h)^2, with Q times attenuation_speed_factor */
    Array centre;       /* with density: each cell's own Weights.centre; else data is NULL */
    Array root_density; /* with density: pressure is the field times this; else data is NULL */
    Array inverse_q;    /* with Q; else data is NULL */
    Absorber absorbers[MAX_PML_REGIONS];
    int absorber_count;
    Block block;
} Medium;

typedef struct {
    int32_t at[AXES];
    int32_t first_term, term_count;
} SourceCell;

/* Adds weight * wavelets[source][step] to its cell. */
typedef struct {
    int32_t source;
    float weight;
} SourceTerm;

typedef struct {
    int32_t mode; /* a SourceMode */
    int64_t cell_count;
    const SourceCell *cells; /* distinct, in x, y, z order, within Slab.held */
    const SourceTerm *terms;
    const float *wavelets; /* [source][samples] */
    int64_t samples;
    Box box; /* holds the cells */
    /* If not 0, `wavelets` is [samples][columns] instead, and is on the device already. */
    int64_t columns;
} Sources;

typedef struct {
    int64_t count;
    const Taps *taps;
    float *block; /* [rows][count] */
    int64_t rows;
} Receivers;

/* What drives a wavefield, and where it is recorded. */
typedef struct {
    Sources sources;
    Receivers receivers;
    Block block;
} Points;

enum { MAX_CANDIDATES = 3 };

/* One member's part of a domain. Any number of wavefields may be stepped in it. */
typedef struct {
    const Backend *backend;
    Partition partition;
    int member;
    Weights weights;
    Relaxation relaxation;
    Box own;  /* the cells that it updates */
    Box held; /* with the ghost planes */
    Medium medium;

    /* Set by the back end's `prepare`. */
    void *prepared;
    int candidate_count, candidate; /* the kernels that `advance` has for it, and the one it uses */
    bool runs_resident;
    char kernel_name[100];
} Slab;

typedef struct {
    const Slab *slab;
    /* The field is zero outside the domain; over a free surface it is u(-z) = -u(z). */
    Array fields[MAX_FIELDS];
    int field_count; /* partition_fields */
    /* The memory fields of each absorber; the box is empty when the slab holds none of it. */
    Array psi[MAX_PML_REGIONS], zeta[MAX_PML_REGIONS];
    Array relaxation[RELAXATION_FIELDS]; /* with Q; they are followed on slab_reach at most */
    Block block;                         /* shareable when there are neighbours */
    Points points;
} Wavefield;

/* The own cells and a radius of ghost planes: where memory fields are kept, and where the first of
 * two steps is taken. */
static inline Box slab_reach(const Slab *slab) {
    return box_intersect(slab->held, box_widen(slab->own, slab->weights.radius));
}

/* The planes across a seam, from `near` to `far` planes away. */
static inline Box slab_ghosts(const Slab *slab, int side, int64_t near, int64_t far) {
    int axis = slab->partition.axis;
    int64_t lo = side == SIDE_LOW ? slab->own.lo[axis] - far : slab->own.hi[axis] + near;
    return box_cut(slab->held, axis, lo, lo + far - near);
}

/* Whether its passes of two steps are made by `take_two_steps`, not by `advance`. */
static inline bool wavefield_steps_in_place(const Wavefield *wave) {
    return wave->field_count < 2 * wave->slab->partition.steps_per_pass;
}

Weights slab_weights(const Domain *domain);

/* Allocates one member's medium, all zero, and sets the weights and the absorbing profiles. After a
 * failure of this or of wavefield_create, the caller still destroys what was made. */
MUST_CHECK Status slab_create(const Backend *backend, const Partition *partition, int member,
                              Slab **slab, Error *error);
void slab_destroy(Slab *slab);

const Array *slab_medium_array(const Slab *slab, ArrayKind kind);

/* Allocates a wavefield at rest, with no points. The slab must outlive it. */
MUST_CHECK Status wavefield_create(const Slab *slab, Wavefield **wave, Error *error);
void wavefield_destroy(Wavefield *wave);

/* The arrays of any member's wavefield, given its block. */
Wavefield wavefield_in_block(const Slab *slab, int member, Block block);

const Array *wavefield_array(const Wavefield *wave, ArrayKind kind, int index);

/* Copies host `sources` (with that many terms and wavelets) and receivers' taps to the device, in
 * place of the earlier ones, and makes a block of `receivers->rows` rows. */
MUST_CHECK Status wavefield_set_points(Wavefield *wave, const Sources *sources, int64_t term_count,
                                       int64_t wavelet_count, const Receivers *receivers,
                                       Error *error);

#endif
