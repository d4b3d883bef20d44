/* Sources and receivers. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <string.h>

/* The first source cell on row `y` of plane `x`, or a later one. */
static int64_t first_cell_from(const Sources *sources, int64_t x, int64_t y) {
    int64_t low = 0, high = sources->cell_count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        const int32_t *at = sources->cells[middle].at;
        if (at[AXIS_X] < x || (at[AXIS_X] == x && at[AXIS_Y] < y))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static float sum_terms(const Sources *sources, const SourceCell *cell, int64_t step) {
    const float *now = sources->wavelets + step * max_i64(sources->columns, 1);
    int64_t stride = sources->columns ? 1 : sources->samples;
    float sum = 0;
    for (int32_t i = 0; i < cell->term_count; i++) {
        const SourceTerm *term = &sources->terms[cell->first_term + i];
        sum += term->weight * now[term->source * stride];
    }
    return sum;
}

static void apply_source(const Sources *sources, const SourceCell *cell, int64_t step, float sign,
                         const Array *array) {
    float sum = sum_terms(sources, cell, step);
    float *value = array_cell(array, cell->at[AXIS_X], cell->at[AXIS_Y], cell->at[AXIS_Z]);
    *value = sources->mode == SOURCE_SET ? sum : *value + sign * sum;
}

static void apply_in_box(const Sources *sources, int64_t step, float sign, const Array *array,
                         Box box) {
    for (int64_t x = box.lo[AXIS_X]; x < box.hi[AXIS_X]; x++) {
        int64_t end = first_cell_from(sources, x, box.hi[AXIS_Y]);
        for (int64_t i = first_cell_from(sources, x, box.lo[AXIS_Y]); i < end; i++) {
            int64_t z = sources->cells[i].at[AXIS_Z];
            if (box.lo[AXIS_Z] <= z && z < box.hi[AXIS_Z])
                apply_source(sources, &sources->cells[i], step, sign, array);
        }
    }
}

void cpu_hold_sources(const Sources *sources, int64_t step, const Array *array, Box box) {
    if (sources->mode == SOURCE_SET)
        apply_in_box(sources, step, 1, array, box);
}

void cpu_add_sources(const Sources *sources, int64_t step, float sign, const Array *array,
                     Box box) {
    if (sources->mode == SOURCE_ADD)
        apply_in_box(sources, step, sign, array, box);
}

typedef struct {
    const Sources *sources;
    const SourceCell *cells;
    const Array *field;
    int64_t step;
    float sign;
    Box box;
} CellInjection;

static void inject_cells(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const CellInjection *work = context;
    for (int64_t i = first; i < end; i++)
        if (box_has_cell(work->box, work->cells[i].at))
            apply_source(work->sources, &work->cells[i], work->step, work->sign, work->field);
}

void cpu_inject(const Wavefield *wave, Stream stream, int64_t step, Target target, Box box) {
    (void)stream;
    const Sources *sources = &wave->points.sources;
    int64_t first = first_cell_from(sources, box.lo[AXIS_X], 0);
    int64_t count = first_cell_from(sources, box.hi[AXIS_X], 0) - first;
    if (count <= 0 || target.field == NO_FIELD)
        return;
    CellInjection work = {
        sources, sources->cells + first, &wave->fields[target.field], step, target.sign, box};
    threads_run(threads_for_work(4 * count), count, inject_cells, &work);
}

typedef float FourFloats __attribute__((vector_size(4 * sizeof(float))));

enum { DEPTHS = 8, RECEIVERS_AHEAD = 2 };

/* Values at neighbouring depths. */
typedef struct {
    FourFloats quads[DEPTHS / 4];
} Depths;

static FourFloats quad_at(const float *cells) {
    FourFloats quad;
    memcpy(&quad, cells, sizeof quad);
    return quad;
}

typedef struct {
    const Wavefield *wave;
    const Array *field;
    float *row;
} RowSampling;

static int64_t first_tap(const Array *field, const Taps *taps) {
    return array_cell(field, taps->first[AXIS_X], taps->first[AXIS_Y], taps->first[AXIS_Z]) -
           field->data;
}

/* The sums over x and y, from the cell `first` floats into the field. Those past the last tap are
 * of later cells or padding, and are not used. The rows lie far apart and have mostly left the
 * caches, so those `ahead` floats further on are prefetched. */
static Depths sum_columns(const RowSampling *work, const Taps *taps, int64_t first, int64_t ahead) {
    const Array *field = work->field;
    const float *scale = work->wave->slab->medium.root_density.data;
    FourFloats upper = {0}, lower = {0};
    for (int i = 0; i < taps->count[AXIS_X]; i++) {
        FourFloats plane_upper = {0}, plane_lower = {0};
        for (int j = 0; j < taps->count[AXIS_Y]; j++) {
            int64_t at = first + i * field->plane + j * field->row;
            __builtin_prefetch(field->data + at + ahead);
            __builtin_prefetch(field->data + at + ahead + DEPTHS - 1);
            FourFloats above = quad_at(field->data + at), below = quad_at(field->data + at + 4);
            if (scale) {
                above *= quad_at(scale + at);
                below *= quad_at(scale + at + 4);
            }
            plane_upper += taps->weight[AXIS_Y][j] * above;
            plane_lower += taps->weight[AXIS_Y][j] * below;
        }
        upper += taps->weight[AXIS_X][i] * plane_upper;
        lower += taps->weight[AXIS_X][i] * plane_lower;
    }
    return (Depths){{upper, lower}};
}

static void sample_receivers(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const RowSampling *work = context;
    const Taps *all = work->wave->points.receivers.taps;
    for (int64_t i = first; i < end; i++) {
        const Taps *taps = &all[i];
        int64_t at = first_tap(work->field, taps);
        int64_t ahead = first_tap(work->field, &all[min_i64(i + RECEIVERS_AHEAD, end - 1)]) - at;
        float sum = 0;
        for (int k = 0; k < taps->count[AXIS_Z]; k += DEPTHS) {
            Depths columns = sum_columns(work, taps, at + k, ahead);
            for (int d = 0; d < DEPTHS && k + d < taps->count[AXIS_Z]; d++)
                sum += taps->weight[AXIS_Z][k + d] * columns.quads[d / 4][d % 4];
        }
        work->row[i] = sum;
    }
}

void cpu_sample(const Wavefield *wave, Stream stream, int field, int64_t row) {
    (void)stream;
    const Receivers *receivers = &wave->points.receivers;
    if (receivers->count == 0)
        return;
    RowSampling work = {wave, &wave->fields[field], receivers->block + row * receivers->count};
    int64_t cost = wave->slab->partition.domain.dimensions == 3 ? 256 : 32; /* in cell updates */
    threads_run(threads_for_work(receivers->count * cost), receivers->count, sample_receivers,
                &work);
}

void cpu_inject_and_sample(const Wavefield *wave, int64_t step, Target target, Box box, int field,
                           int64_t row) {
    cpu_inject(wave, STREAM_MAIN, step, target, box);
    cpu_sample(wave, STREAM_MAIN, field, row);
}
