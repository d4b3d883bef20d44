/* A thread takes a tile of the grid's columns. It filters each of the file's planes along y into a
 * ring, sums the ring along x, and filters what is left along z. */
#include "coordinator/model/low_pass.h"

#include "coordinator/grid/clones.h"
#include "coordinator/model/band_limit.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = 8, BLOCK = 4 * LANES, TILE_X = 128, MOST_TILE_Y = 32, RING_FLOATS = 1 << 18 };

/* Sums over lanes have one order, whatever instructions the CPU has. */
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* Node i of the grid takes count[i] of the file's nodes from first[i] on. Both ends only rise. */
typedef struct {
    int64_t *first, *count;
    int64_t stride; /* of `weights`: the most taps, rounded up to whole lanes with zeros */
    float *weights;
} AxisFilter;

static void weigh_node(const Regrid *regrid, int axis, bool is_mirrored, const Kaiser *window,
                       int64_t node, AxisFilter *filter) {
    double step = regrid->step[axis], top = regrid->first[axis], centre = top + (double)node * step;
    double width = fmax(step, 1), reach = BAND_LIMIT_REACH * width, total = 0;
    if (step == 1 && top == round(top))
        reach = 0.5;
    int64_t lo = (int64_t)floor(centre - reach) + 1, hi = (int64_t)ceil(centre + reach) - 1;
    Box used = regrid_footprint(regrid);
    int64_t least = used.lo[axis], most = used.hi[axis] - 1, first = clamp_i64(lo, least, most);
    bool is_edge = step > 1 && (node == 0 ? !is_mirrored : node == regrid->to->shape[axis] - 1);
    float *weights = filter->weights + node * filter->stride;
    for (int pass = 0; pass < 2; pass++) /* the first finds the total */
        for (int64_t j = lo; j <= hi; j++) {
            double at = (double)j, weight = band_limit_kernel(window, (at - centre) / width);
            if (is_edge)
                weight = fmax(1 - fabs(at - centre), 0);
            else if (is_mirrored)
                weight = (weight + band_limit_kernel(window, (2 * top - at - centre) / width)) *
                         fmin(fmax(at - top + 0.5, 0), 1);
            if (pass == 0)
                total += weight;
            else
                weights[clamp_i64(j, least, most) - first] += (float)(weight / total);
        }
    filter->first[node] = first;
    filter->count[node] = clamp_i64(hi, least, most) - first + 1;
}

static bool create_filter(const Regrid *regrid, int axis, bool is_mirrored, AxisFilter *filter) {
    int64_t nodes = regrid->to->shape[axis];
    double taps = 2 * BAND_LIMIT_REACH * fmax(regrid->step[axis], 1) + 1;
    filter->stride = round_up((int64_t)fmin(taps, (double)regrid->from->shape[axis]), LANES);
    filter->first = calloc(2 * (size_t)nodes, sizeof *filter->first);
    filter->weights = calloc((size_t)(nodes * filter->stride), sizeof *filter->weights);
    if (!filter->first || !filter->weights)
        return false;
    filter->count = filter->first + nodes;
    Kaiser window = band_limit_window();
    for (int64_t node = 0; node < nodes; node++)
        weigh_node(regrid, axis, is_mirrored, &window, node, filter);
    return true;
}

static int64_t end_of(const AxisFilter *filter, int64_t node) {
    return filter->first[node] + filter->count[node];
}

typedef struct {
    const Regrid *regrid;
    const Volume *source;
    Volume *out;
    LowPassKind kind;
    AxisFilter filters[AXES];
    int64_t top, depths, pitch; /* the part of the file's columns that is used, and a row's room */
    int64_t tile_y, most_rows;  /* a tile's width, and the most rows of the file under one */
} LowPass;

/* A thread's own memory. The rows are zero past their depths. */
typedef struct {
    float *rows; /* [most_rows][pitch] */
    float *ring; /* [tile_y][filters[AXIS_X].stride][pitch] */
    float *sum;  /* [pitch] */
    const float **terms;
} LowPassSpace;

VECTOR_CLONES static void transform(LowPassKind kind, const float *values, int64_t count,
                                    float *out) {
    if (kind == PASS_INVERSE_SQUARE) {
#pragma omp simd
        for (int64_t z = 0; z < count; z++)
            out[z] = 1 / (values[z] * values[z]);
        return;
    }
    if (kind == PASS_INVERSE_ROOT) {
#pragma omp simd
        for (int64_t z = 0; z < count; z++)
            out[z] = 1 / sqrtf(values[z]);
        return;
    }
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        out[z] = 1 / values[z];
}

VECTOR_CLONES static void add_rows(const float *const *rows, const float *weights, int64_t count,
                                   int64_t length, float *out) {
    for (int64_t z = 0; z < length; z += BLOCK) {
        Lanes a = {0}, b = {0}, c = {0}, d = {0};
        for (int64_t j = 0; j < count; j++) {
            const Lanes *row = (const Lanes *)(rows[j] + z);
            a += weights[j] * row[0];
            b += weights[j] * row[1];
            c += weights[j] * row[2];
            d += weights[j] * row[3];
        }
        Lanes *sums = (Lanes *)(out + z);
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    }
}

VECTOR_CLONES static void filter_column(const LowPass *job, const float *sum, float *out) {
    const AxisFilter *filter = &job->filters[AXIS_Z];
    float least = 0.5F / job->source->most;
    bool divides = job->kind == PASS_DIVIDE_BY_INVERSE;
    for (int64_t z = 0; z < job->regrid->to->shape[AXIS_Z]; z++) {
        const Lanes *values = (const Lanes *)(sum + filter->first[z] - job->top);
        const Lanes *weights = (const Lanes *)(filter->weights + z * filter->stride);
        Lanes all = weights[0] * values[0];
        for (int64_t j = 1; j * LANES < filter->count[z]; j++)
            all += weights[j] * values[j];
        float value =
            ((all[0] + all[4]) + (all[2] + all[6])) + ((all[1] + all[5]) + (all[3] + all[7]));
        out[z] = divides ? out[z] / (value > least ? value : least) : value;
    }
}

static float *ring_row(const LowPass *job, const LowPassSpace *space, int64_t plane, int64_t row) {
    int64_t planes = job->filters[AXIS_X].stride;
    return space->ring + (row * planes + plane % planes) * job->pitch;
}

static void take_plane(const LowPass *job, const LowPassSpace *space, Box tile, int64_t plane) {
    const AxisFilter *filter = &job->filters[AXIS_Y];
    int64_t first = filter->first[tile.lo[AXIS_Y]], next = first;
    for (int64_t y = tile.lo[AXIS_Y]; y < tile.hi[AXIS_Y]; y++) {
        for (; next < end_of(filter, y); next++)
            transform(job->kind,
                      volume_column(job->source, job->regrid->from, plane, next) + job->top,
                      job->depths, space->rows + (next - first) * job->pitch);
        for (int64_t j = 0; j < filter->count[y]; j++)
            space->terms[j] = space->rows + (filter->first[y] + j - first) * job->pitch;
        add_rows(space->terms, filter->weights + y * filter->stride, filter->count[y], job->depths,
                 ring_row(job, space, plane, y - tile.lo[AXIS_Y]));
    }
}

static void filter_tile(const LowPass *job, const LowPassSpace *space, Box tile) {
    const AxisFilter *filter = &job->filters[AXIS_X];
    const int64_t *shape = job->regrid->to->shape;
    int64_t next = filter->first[tile.lo[AXIS_X]];
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X]; x++) {
        for (; next < end_of(filter, x); next++)
            take_plane(job, space, tile, next);
        for (int64_t y = tile.lo[AXIS_Y]; y < tile.hi[AXIS_Y]; y++) {
            for (int64_t j = 0; j < filter->count[x]; j++)
                space->terms[j] = ring_row(job, space, filter->first[x] + j, y - tile.lo[AXIS_Y]);
            add_rows(space->terms, filter->weights + x * filter->stride, filter->count[x],
                     job->depths, space->sum);
            filter_column(job, space->sum,
                          job->out->values + (x * shape[AXIS_Y] + y) * shape[AXIS_Z]);
        }
    }
}

static bool filter_tiles(LowPass *job) {
    const int64_t *shape = job->regrid->to->shape;
    const AxisFilter *along_y = &job->filters[AXIS_Y], *along_z = &job->filters[AXIS_Z];
    job->top = along_z->first[0];
    job->depths = end_of(along_z, shape[AXIS_Z] - 1) - job->top;
    job->pitch = round_up(job->depths, BLOCK) + (int64_t)2 * LANES;
    int64_t planes = job->filters[AXIS_X].stride;
    job->tile_y =
        min_i64(clamp_i64(RING_FLOATS / (planes * job->pitch), 16, MOST_TILE_Y), shape[AXIS_Y]);
    for (int64_t y = 0; y < shape[AXIS_Y]; y += job->tile_y) {
        int64_t end = end_of(along_y, min_i64(y + job->tile_y, shape[AXIS_Y]) - 1);
        job->most_rows = max_i64(job->most_rows, end - along_y->first[y]);
    }
    Box all = grid_box(job->regrid->to);
    int failures = 0;
#pragma omp parallel num_threads(volume_threads(job->source->count + job->out->count)) reduction(+ : failures)
    {
        int64_t rows = 1 + job->most_rows + job->tile_y * planes;
        LowPassSpace space = {.sum = calloc((size_t)(rows * job->pitch), sizeof(float)),
                              .terms = calloc((size_t)(planes + along_y->stride), sizeof(float *))};
        failures += !space.sum || !space.terms;
        space.rows = space.sum ? space.sum + job->pitch : NULL;
        space.ring = space.sum ? space.rows + job->most_rows * job->pitch : NULL;
#pragma omp for collapse(2) schedule(dynamic)
        for (int64_t x = 0; x < shape[AXIS_X]; x += TILE_X)
            for (int64_t y = 0; y < shape[AXIS_Y]; y += job->tile_y)
                if (space.sum && space.terms)
                    filter_tile(
                        job, &space,
                        box_cut(box_cut(all, AXIS_X, x, x + TILE_X), AXIS_Y, y, y + job->tile_y));
        free(space.sum);
        free(space.terms);
    }
    return failures == 0;
}

Status low_pass_apply(const Regrid *regrid, bool has_free_surface, LowPassKind kind,
                      const Volume *source, Volume *out, Error *error) {
    LowPass job = {regrid, source, out, .kind = kind};
    bool has_memory = true;
    for (int axis = 0; axis < AXES && has_memory; axis++)
        has_memory =
            create_filter(regrid, axis, axis == AXIS_Z && has_free_surface, &job.filters[axis]);
    has_memory = has_memory && filter_tiles(&job);
    for (int axis = 0; axis < AXES; axis++) {
        free(job.filters[axis].first);
        free(job.filters[axis].weights);
    }
    return has_memory ? STATUS_OK : error_no_memory(error, "band-limiting the model");
}
