/* The plain step, written once for every family, order and dimension. */
#ifndef ISOFD_KERNELS_CPU_SWEEP_H
#define ISOFD_KERNELS_CPU_SWEEP_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"

/* The vectors on each side of a cell's own that its stencil can reach along z. */
enum { SIDE_VECTORS = (MAX_RADIUS + LANES_PER_VECTOR - 1) / LANES_PER_VECTOR };

/* The vector at `z` < 0 of a row that starts on a free surface: u(-z) = -u(z). */
INLINE Vector mirrored(const float *row, int64_t z) {
    Vector image = {0};
    UNROLLED for (int lane = 0; lane < LANES_PER_VECTOR; lane++) image[lane] = row[-z - lane];
    return 0.0F - image;
}

/* Adds the terms along z. An unaligned load often spans two cache lines, so the neighbours are
 * shifted out of aligned vectors instead. */
INLINE Vector add_along_z(Vector sum, const Vector *weights, const float *cell, int64_t z,
                          bool near_surface, int radius) {
    Vector line[2 * SIDE_VECTORS + 2] = {0};
    int reach = (radius + LANES_PER_VECTOR - 1) / LANES_PER_VECTOR;
    UNROLLED for (int i = -reach; i <= reach; i++) {
        int64_t offset = (int64_t)i * LANES_PER_VECTOR;
        bool above = __builtin_expect(near_surface && i < 0 && z + offset < 0, 0);
        line[SIDE_VECTORS + i] =
            above ? mirrored(cell - z, z + offset) : vector_load(cell + offset);
    }
    UNROLLED for (int d = 1; d <= radius; d++) {
        int low = SIDE_VECTORS * LANES_PER_VECTOR - d, high = low + 2 * d;
        const Vector *before = line + low / LANES_PER_VECTOR;
        const Vector *after = line + high / LANES_PER_VECTOR;
        Vector pair = vector_shift(before[0], before[1], low % LANES_PER_VECTOR) +
                      vector_shift(after[0], after[1], high % LANES_PER_VECTOR);
        sum = vector_fma(weights[d], pair, sum);
    }
    return sum;
}

typedef struct {
    Vector centre, second[AXES][MAX_RADIUS + 1];
} VectorWeights;

/* One vector of each plane. The order of this sum is what makes every family round alike. */
INLINE void update(const VectorWeights *weights, const Sweep *sweep, int64_t at, int64_t z,
                   int radius, int planes, bool flat) {
    const float *const *current = sweep->current + radius;
    Vector sum[SWEEP_PLANES];
    UNROLLED for (int p = 0; p < planes; p++) {
        Vector centre = sweep->centre[0] ? vector_load(sweep->centre[p] + at) : weights->centre;
        sum[p] = centre * vector_load(current[p] + at);
    }
    UNROLLED for (int d = 1; d <= radius; d++) {
        UNROLLED for (int p = 0; p < planes; p++) {
            Vector pair = vector_load(current[p - d] + at) + vector_load(current[p + d] + at);
            sum[p] = vector_fma(weights->second[AXIS_X][d], pair, sum[p]);
        }
    }
    int y_radius = flat ? 0 : radius;
    UNROLLED for (int d = 1; d <= y_radius; d++) {
        UNROLLED for (int p = 0; p < planes; p++) {
            const float *cell = current[p] + at;
            Vector pair = vector_load(cell - d * sweep->row) + vector_load(cell + d * sweep->row);
            sum[p] = vector_fma(weights->second[AXIS_Y][d], pair, sum[p]);
        }
    }
    UNROLLED for (int p = 0; p < planes; p++) {
        sum[p] = add_along_z(sum[p], weights->second[AXIS_Z], current[p] + at, z,
                             sweep->under_surface, radius);
        Vector u = vector_load(current[p] + at);
        Vector coasting = (u + u) - vector_load(sweep->previous[p] + at);
        Vector next = vector_fma(vector_load(sweep->speed[p] + at), sum[p], coasting);
        if (sweep->copy[0]) {
            vector_stream(sweep->copy[p] + at, u);
            vector_stream(sweep->next[p] + at, next);
        } else {
            vector_store(sweep->next[p] + at, next);
        }
    }
}

INLINE void sweep_rows(const VectorWeights *weights, const Sweep *shared, int radius, int planes,
                       bool flat) {
    /* A copy, which the compiler knows that no store changes. */
    const Sweep sweep = *shared;
    for (int64_t y = 0; y < sweep.rows; y++)
        for (int64_t z = 0; z < sweep.length; z += LANES_PER_VECTOR)
            update(weights, &sweep, y * sweep.row + z, z, radius, planes, flat);
}

INLINE void sweep_with_radius(const Sweep *sweep, int radius) {
    const Weights *weights = sweep->weights;
    VectorWeights wide;
    wide.centre = vector_all(weights->centre);
    for (int axis = 0; axis < AXES; axis++)
        for (int d = 1; d <= radius; d++)
            wide.second[axis][d] = vector_all(weights->second[axis][d]);
    if (sweep->flat)
        sweep_rows(&wide, sweep, radius, 1, true);
    else if (sweep->planes == 1)
        sweep_rows(&wide, sweep, radius, 1, false);
    else
        sweep_rows(&wide, sweep, radius, SWEEP_PLANES, false);
}

static FAMILY_TARGET void sweep_planes(const Sweep *sweep) {
    WITH_CONSTANT_RADIUS(sweep->weights->radius, sweep_with_radius, sweep);
    if (sweep->copy[0])
        vector_end_streaming();
}

#endif
