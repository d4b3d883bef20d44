/* Leapfrog on q'' = -A q is stable while every eigenvalue of A lies in [0, 4 / dt^2].
 *
 * With q = p / sqrt(rho) and Laplacian weights w, a row of A is v^2 times: -w_n for each neighbour
 * n, and sum w_n sqrt(rho / rho_n) for the node itself. By Gershgorin's theorem no eigenvalue
 * exceeds the largest v^2 sum (|w_n| + w_n sqrt(rho / rho_n)). The weights alternate in sign, so
 * for a uniform density that is exactly the eigenvalue of the shortest wave.
 *
 * The negative weights also let a sharp contrast push an eigenvalue under zero, which no dt cures.
 */
#include "coordinator/model/stability.h"

#include "coordinator/grid/clones.h"
#include "coordinator/signal/dispersion.h"

#include <math.h>
#include <stdlib.h>

enum { TILE_SIDE = 32, TILE_DEPTH = 128 };
enum {
    HELD_SIDE = TILE_SIDE + 2 * MAX_RADIUS,
    HELD_FLOATS = HELD_SIDE * HELD_SIDE * (TILE_DEPTH + 2 * MAX_RADIUS)
};

typedef struct {
    int radius[AXES];                   /* 0 along y in 2D */
    float weight[AXES][MAX_RADIUS + 1]; /* in 1/m^2, by distance from 1 */
    double absolute_sum, sum;           /* over all neighbours */
} Laplacian;

static Laplacian make_stencil(const Grid *grid, const StencilWeights *weights) {
    Laplacian stencil = {0};
    for (int axis = 0; axis < AXES; axis++) {
        stencil.radius[axis] = grid_has_axis(grid, axis) ? weights->order / 2 : 0;
        for (int d = 1; d <= stencil.radius[axis]; d++) {
            double weight = stencil_weight(weights, axis, d) / pow(grid->spacing_m[axis], 2);
            stencil.weight[axis][d] = (float)weight;
            stencil.absolute_sum += 2 * fabs(weight);
            stencil.sum += 2 * weight;
        }
    }
    return stencil;
}

double stability_uniform_dt_s(const Grid *grid, const StencilWeights *weights,
                              double velocity_m_s) {
    Laplacian stencil = make_stencil(grid, weights);
    return 2 / (velocity_m_s * sqrt(stencil.absolute_sum + stencil.sum));
}

typedef struct {
    const Grid *grid;
    const Volume *velocity, *density;
    Laplacian stencil;
} DenseMedium;

/* Outside the grid the edge values go on. */
static const float *edge_column(const Volume *volume, const Grid *grid, int64_t x, int64_t y) {
    return volume_column(volume, grid, clamp_i64(x, 0, grid->shape[AXIS_X] - 1),
                         clamp_i64(y, 0, grid->shape[AXIS_Y] - 1));
}

/* Sets `roots` to 1 / sqrt(rho) over a box, as [x][y][z]. */
static void fill_roots(const DenseMedium *medium, Box box, float *roots) {
    int64_t bottom = medium->grid->shape[AXIS_Z] - 1;
    for (int64_t x = box.lo[AXIS_X]; x < box.hi[AXIS_X]; x++)
        for (int64_t y = box.lo[AXIS_Y]; y < box.hi[AXIS_Y]; y++) {
            const float *density = edge_column(medium->density, medium->grid, x, y);
            for (int64_t z = box.lo[AXIS_Z]; z < box.hi[AXIS_Z]; z++)
                *roots++ = 1 / sqrtf(density[clamp_i64(z, 0, bottom)]);
        }
}

/* sum w_n (sqrt(rho / rho_n) - 1) down a column, which is exactly 0 where the density is even. */
VECTOR_CLONES static void sum_excess(const Laplacian *stencil, const float *roots,
                                     const int64_t stride[AXES], int64_t count, float *excess) {
    for (int64_t z = 0; z < count; z++)
        excess[z] = 0;
    for (int axis = 0; axis < AXES; axis++)
        for (int d = 1; d <= stencil->radius[axis]; d++) {
            const float *before = roots - d * stride[axis], *after = roots + d * stride[axis];
            float weight = stencil->weight[axis][d];
#pragma omp simd
            for (int64_t z = 0; z < count; z++)
                excess[z] += weight * (before[z] + after[z] - 2 * roots[z]);
        }
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        excess[z] /= roots[z];
}

static Box grow(Box box, const int radius[AXES]) {
    for (int axis = 0; axis < AXES; axis++) {
        box.lo[axis] -= radius[axis];
        box.hi[axis] += radius[axis];
    }
    return box;
}

static double largest_row_sum(const DenseMedium *medium, Box tile, float *roots,
                              float *most_excess) {
    const Laplacian *stencil = &medium->stencil;
    Box held = grow(tile, stencil->radius);
    fill_roots(medium, held, roots);
    int64_t row = box_length(held, AXIS_Z), bottom = medium->grid->shape[AXIS_Z] - 1;
    int64_t stride[AXES] = {box_length(held, AXIS_Y) * row, row, 1};
    double even_sum = stencil->absolute_sum + stencil->sum, largest = 0;
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X]; x++)
        for (int64_t y = tile.lo[AXIS_Y]; y < tile.hi[AXIS_Y]; y++) {
            float excess[TILE_DEPTH];
            int64_t start = (x - held.lo[AXIS_X]) * stride[AXIS_X] +
                            (y - held.lo[AXIS_Y]) * stride[AXIS_Y] + stencil->radius[AXIS_Z];
            int64_t count = box_length(tile, AXIS_Z);
            sum_excess(stencil, roots + start, stride, count, excess);
            const float *velocity = edge_column(medium->velocity, medium->grid, x, y);
            for (int64_t k = 0; k < count; k++) {
                double speed = velocity[clamp_i64(tile.lo[AXIS_Z] + k, 0, bottom)];
                double sum = speed * speed * (even_sum + excess[k]);
                largest = sum > largest ? sum : largest;
                *most_excess = excess[k] > *most_excess ? excess[k] : *most_excess;
            }
        }
    return largest;
}

Status stability_density_dt_s(const Grid *grid, const StencilWeights *weights,
                              const Volume *velocity, const Volume *density, double *dt_s,
                              double *least_factor, Error *error) {
    DenseMedium medium = {grid, velocity, density, make_stencil(grid, weights)};
    /* The rows of absorbing cells near the grid differ from any inside it, so they count too. */
    Box all = {{0, 0, 0}, {grid->shape[AXIS_X], grid->shape[AXIS_Y], grid->shape[AXIS_Z]}};
    all = grow(all, medium.stencil.radius);
    if (velocity->shared.is_profile && density->shared.is_profile)
        all = box_with(box_with(all, AXIS_X, 0, 1), AXIS_Y, 0, 1);

    double largest = 0;
    float excess = 0;
    int failures = 0;
#pragma omp parallel num_threads(volume_threads(4 * box_cells(all))) reduction(max : largest, excess)       \
    reduction(+ : failures)
    {
        float *roots = malloc(HELD_FLOATS * sizeof *roots);
        failures += !roots;
#pragma omp for collapse(2) schedule(dynamic)
        for (int64_t x = all.lo[AXIS_X]; x < all.hi[AXIS_X]; x += TILE_SIDE)
            for (int64_t y = all.lo[AXIS_Y]; y < all.hi[AXIS_Y]; y += TILE_SIDE)
                for (int64_t z = all.lo[AXIS_Z]; roots && z < all.hi[AXIS_Z]; z += TILE_DEPTH) {
                    Box tile = {{x, y, z}, {x + TILE_SIDE, y + TILE_SIDE, z + TILE_DEPTH}};
                    largest = fmax(largest, largest_row_sum(&medium, box_intersect(tile, all),
                                                            roots, &excess));
                }
        free(roots);
    }
    if (failures)
        return error_set(error, STATUS_INPUT, "there is not enough memory to examine the density");
    *dt_s = 2 / sqrt(largest);
    *least_factor = 1 / sqrt(1 + excess / (medium.stencil.absolute_sum + medium.stencil.sum));
    return STATUS_OK;
}

/* Densities that alternate from node to node are the worst case known. They couple the waves of
 * angles t and pi - t, whose symbols are K and K', and at a ratio c both are stable while
 * K K' >= (S - K - K') S (sqrt(c) - 1)^2 / (4 sqrt(c)), where S is the symbol at pi. With Taylor's
 * weights that ends at 16.5 at order 8, 10.9 at order 12, and 8.7 at order 16. */
static double unstable_contrast(const StencilWeights *weights, int axis) {
    enum { ANGLES = 16 };
    StencilSymbol symbol = dispersion_symbol(weights, axis);
    double top = dispersion_squared(&symbol, M_PI), least = INFINITY;
    for (int i = 1; i <= ANGLES; i++) {
        double low = dispersion_squared(&symbol, i * M_PI / (2 * ANGLES));
        double high = dispersion_squared(&symbol, M_PI - i * M_PI / (2 * ANGLES));
        if (top > low + high)
            least = fmin(least, 4 * low * high / (top * (top - low - high)));
    }
    return pow(1 + least / 2 + sqrt(least + least * least / 4), 2);
}

double stability_max_contrast(const StencilWeights *weights) {
    double limit = weights->order <= 12 ? 10 : 8;
    for (int axis = 0; axis < AXES; axis++)
        if (weights->changes.of[axis][0] != 0)
            limit = fmin(limit, 0.9 * unstable_contrast(weights, axis));
    return limit;
}

static inline bool is_too_sharp(float a, float b, float limit) {
    return (a > limit * b) | (b > limit * a);
}

/* The first i at which values[i] and values[i + apart] are too far apart, or -1. */
VECTOR_CLONES static int64_t find_contrast(const float *values, int64_t count, int64_t apart,
                                           float limit) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (int64_t i = 0; i < count; i++)
        found |= is_too_sharp(values[i], values[i + apart], limit);
    for (int64_t i = 0; found && i < count; i++)
        if (is_too_sharp(values[i], values[i + apart], limit))
            return i;
    return -1;
}

static Status refuse_contrast(const Grid *grid, const StencilWeights *weights,
                              const Volume *density, int64_t first, int64_t second, Error *error) {
    double a = density->values[first], b = density->values[second];
    int64_t nodes[2][AXES];
    volume_node(grid, first, nodes[0]);
    volume_node(grid, second, nodes[1]);
    error_set(error, STATUS_INPUT,
              "the density contrast of %.3g to 1 near a depth of %g m is more than the %.3g to 1 "
              "that the scheme can hold",
              fmax(a / b, b / a), grid_coordinate(grid, AXIS_Z, nodes[1][AXIS_Z]),
              stability_max_contrast(weights));
    error_detail(error,
                 "it is %g kg/m3 at node %s and %g at %s; within one stencil of order %d, that can "
                 "be unstable at any dt",
                 a, grid_node_text(grid, nodes[0]).text, b, grid_node_text(grid, nodes[1]).text,
                 weights->order);
    if (fmax(a / b, b / a) <= stability_max_contrast(&(StencilWeights){.order = 8}))
        return error_hint(error, "use a grid.order of 8 with grid.weights: taylor, or smooth the "
                                 "density");
    return error_hint(error, "for air, start the grid at the surface and use "
                             "boundary.free_surface: true; otherwise smooth the density");
}

Status stability_check_contrast(const Grid *grid, const StencilWeights *weights,
                                const Volume *density, Error *error) {
    float limit = (float)(stability_max_contrast(weights) * (1 + 1e-6));
    if (!is_too_sharp(density->least, density->most, limit))
        return STATUS_OK;
    int64_t depths = grid->shape[AXIS_Z];
    int64_t stride[AXES] = {grid->shape[AXIS_Y] * depths, depths, 1};
    for (int64_t top = 0; top < density->count; top += depths) {
        int64_t node[AXES];
        volume_node(grid, top, node);
        for (int axis = density->shared.is_profile ? AXIS_Z : AXIS_X; axis < AXES; axis++)
            for (int d = 1; d <= weights->order / 2 && node[axis] + d < grid->shape[axis]; d++) {
                int64_t count = axis == AXIS_Z ? depths - d : depths, apart = d * stride[axis];
                int64_t z = find_contrast(density->values + top, count, apart, limit);
                if (z >= 0)
                    return refuse_contrast(grid, weights, density, top + z, top + z + apart, error);
            }
    }
    return STATUS_OK;
}
