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

static FourFloats quad_at(const Array *array, int64_t x, int64_t y, int64_t z) {
    FourFloats quad;
    memcpy(&quad, array_cell(array, x, y, z), sizeof quad);
    return quad;
}

/* The sums over x and y for four depths from `z`. Those past the last tap are of the row's later
 * cells or its padding, and are not used. */
static FourFloats sum_columns(const Array *field, const Array *scale, const Taps *taps, int64_t z) {
    FourFloats sum = {0};
    for (int i = 0; i < taps->count[AXIS_X]; i++) {
        FourFloats plane = {0};
        for (int j = 0; j < taps->count[AXIS_Y]; j++) {
            int64_t x = taps->first[AXIS_X] + i, y = taps->first[AXIS_Y] + j;
            FourFloats pressure = quad_at(field, x, y, z);
            if (scale->data)
                pressure *= quad_at(scale, x, y, z);
            plane += taps->weight[AXIS_Y][j] * pressure;
        }
        sum += taps->weight[AXIS_X][i] * plane;
    }
    return sum;
}

typedef struct {
    const Wavefield *wave;
    const Array *field;
    float *row;
} RowSampling;

/* A receiver's rows lie far apart, and have mostly left the caches since they were made. As a
 * function of its own, this would be found to do nothing, and be dropped. */
static inline __attribute__((always_inline)) void prefetch_rows(const Array *field,
                                                                const Taps *taps) {
    for (int i = 0; i < taps->count[AXIS_X]; i++)
        for (int j = 0; j < taps->count[AXIS_Y]; j++) {
            const float *row = array_cell(field, taps->first[AXIS_X] + i, taps->first[AXIS_Y] + j,
                                          taps->first[AXIS_Z]);
            __builtin_prefetch(row);
            __builtin_prefetch(row + taps->count[AXIS_Z] - 1);
        }
}

static void sample_receivers(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const RowSampling *work = context;
    for (int64_t i = first; i < end; i++) {
        const Taps *taps = &work->wave->points.receivers.taps[i];
        if (i + 1 < end && taps[1].count[AXIS_Y] > 1)
            prefetch_rows(work->field, taps + 1);
        float sum = 0;
        for (int k = 0; k < taps->count[AXIS_Z]; k += 4) {
            FourFloats columns = sum_columns(work->field, &work->wave->slab->medium.root_density,
                                             taps, taps->first[AXIS_Z] + k);
            for (int lane = 0; lane < 4 && k + lane < taps->count[AXIS_Z]; lane++)
                sum += taps->weight[AXIS_Z][k + lane] * columns[lane];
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
