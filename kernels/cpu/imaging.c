/* Snapshots, and the filter along the levels. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"
#include "kernels/relaxation.h"

#include <math.h>
#include <string.h>

typedef struct {
    Snapshot snapshot;
    const Array *field;
    Box reached;
    ImageSums sums;
    const float *strength;
    SnapshotSource source;
} SnapshotWork;

/* The stored part of one column along z. */
typedef struct {
    int64_t x, y, length;
    int64_t dense; /* its first cell, in an array over the layout's box */
    float *cells;  /* of the field */
    float *values, *scale;
    int16_t *packed; /* NULL where `values` has them */
} StoredColumn;

static StoredColumn column_at(const SnapshotWork *work, int64_t index) {
    Box live = work->snapshot.live, box = work->snapshot.layout.box;
    int64_t rows = live.hi[AXIS_Y] - live.lo[AXIS_Y];
    int64_t x = live.lo[AXIS_X] + index / rows, y = live.lo[AXIS_Y] + index % rows;
    int64_t plane_cells = box_length(box, AXIS_Y) * box_length(box, AXIS_Z);
    int64_t within =
        (y - box.lo[AXIS_Y]) * box_length(box, AXIS_Z) + live.lo[AXIS_Z] - box.lo[AXIS_Z];
    char *plane = work->snapshot.data + (x - box.lo[AXIS_X]) * work->snapshot.layout.plane_bytes;
    StoredColumn column = {x,
                           y,
                           box_length(live, AXIS_Z),
                           (x - box.lo[AXIS_X]) * plane_cells + within,
                           array_cell(work->field, x, y, live.lo[AXIS_Z]),
                           NULL,
                           NULL,
                           NULL};
    column.values = (float *)plane + (work->snapshot.layout.is_packed ? 0 : within);
    if (work->snapshot.layout.is_packed) {
        column.packed = (int16_t *)plane + within;
        column.scale = (float *)(plane + 2 * plane_cells) + (y - box.lo[AXIS_Y]);
    }
    return column;
}

static void run_columns(const SnapshotWork *work, ThreadBody *body) {
    Box live = work->snapshot.live;
    if (!box_is_empty(live))
        threads_run(threads_for_work(box_cells(live)), box_cells(live) / box_length(live, AXIS_Z),
                    body, work);
}

enum { PIECE_CELLS = 256 };

/* These two take `count` cells from `first` on, which are at most PIECE_CELLS. */
static void read_momentum(const SnapshotWork *work, const StoredColumn *column, int64_t first,
                          int64_t count, float *piece) {
    const Wavefield *wave = work->source.wave;
    const float *u = column->cells + first;
    int64_t at = u - work->field->data;
    const float *before = wave->fields[work->source.previous].data + at;
    if (!wave->slab->medium.inverse_q.data) {
        for (int64_t z = 0; z < count; z++)
            piece[z] = u[z] - before[z];
        return;
    }
    Relaxation relaxation = wave->slab->relaxation;
    const float *q = wave->slab->medium.inverse_q.data + at;
    const float *slow = wave->relaxation[0].data + at, *fast = wave->relaxation[1].data + at;
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        piece[z] = relaxation_momentum(&relaxation, relaxation_loss(&relaxation, q[z]), u[z],
                                       (CellMemory){slow[z], fast[z], before[z]});
}

static const float *read_source(const SnapshotWork *work, const StoredColumn *column, int64_t first,
                                int64_t count, bool is_last_read, float *piece) {
    if (work->source.previous < 0)
        return column->cells + first;
    read_momentum(work, column, first, count, piece);
    for (int64_t z = 0; work->source.last && z < count; z++) {
        float *last = work->source.last + column->dense + first + z, momentum = piece[z];
        piece[z] -= *last;
        *last = is_last_read ? momentum : *last;
    }
    return piece;
}

/* Sets a packed column's scale, and returns what its values are to be multiplied by. */
static float choose_gain(const SnapshotWork *work, const StoredColumn *column) {
    float peak = 0, piece[PIECE_CELLS];
    for (int64_t first = 0; first < column->length; first += PIECE_CELLS) {
        int64_t count = min_i64(PIECE_CELLS, column->length - first);
        const float *values = read_source(work, column, first, count, false, piece);
#pragma omp simd reduction(max : peak)
        for (int64_t z = 0; z < count; z++)
            peak = fabsf(values[z]) > peak ? fabsf(values[z]) : peak;
    }
    bool is_kept = peak >= LEAST_PACKED_PEAK;
    *column->scale = is_kept ? peak / PACKED_PEAK : 0;
    return is_kept ? PACKED_PEAK / peak : 0;
}

/* The sum's low bits are the nearest integer, and a field that is not finite does no harm. */
static void pack(const float *values, int64_t count, float gain, int16_t *packed) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++) {
        union {
            float real;
            uint32_t bits;
        } sum = {values[z] * gain + 0x1.8p23F};
        packed[z] = (int16_t)sum.bits;
    }
}

static void store_columns(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    for (int64_t i = first; i < end; i++) {
        StoredColumn column = column_at(context, i);
        float gain = column.packed ? choose_gain(context, &column) : 1, piece[PIECE_CELLS];
        for (int64_t z = 0; z < column.length; z += PIECE_CELLS) {
            int64_t count = min_i64(PIECE_CELLS, column.length - z);
            const float *values = read_source(context, &column, z, count, true, piece);
            if (column.packed)
                pack(values, count, gain, column.packed + z);
            else
                memcpy(column.values + z, values, (size_t)count * sizeof(float));
        }
    }
}

/* `count` values from `first` on, which are at most PIECE_CELLS. */
static const float *unpack(const StoredColumn *column, int64_t first, int64_t count, float *piece) {
    if (!column->packed)
        return column->values + first;
    float scale = *column->scale;
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        piece[z] = (float)column->packed[first + z] * scale;
    return piece;
}

static void add_products(float *sums, float sign, const float *a, const float *b, int64_t count) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        sums[z] += sign * a[z] * b[z];
}

static void use_columns(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const SnapshotWork *work = context;
    for (int64_t i = first; i < end; i++) {
        StoredColumn column = column_at(work, i);
        bool is_reached =
            box_contains(work->reached, box_of_cell(column.x, column.y, work->reached.lo[AXIS_Z]));
        for (int64_t z = 0; z < column.length; z += PIECE_CELLS) {
            float piece[PIECE_CELLS];
            int64_t count = min_i64(PIECE_CELLS, column.length - z), at = column.dense + z;
            const float *values = unpack(&column, z, count, piece);
            if (work->strength)
                add_products(column.cells + z, -1, values, work->strength + at, count);
            if (is_reached)
                add_products(work->sums.image + at, 1, values, column.cells + z, count);
            if (work->sums.illumination)
                add_products(work->sums.illumination + at, 1, values, values, count);
        }
    }
}

static void store(SnapshotSource source, Snapshot snapshot) {
    run_columns(&(SnapshotWork){snapshot, &source.wave->fields[source.field], .source = source},
                store_columns);
}

static void correlate(Snapshot snapshot, const Array *field, Box reached, ImageSums sums) {
    run_columns(&(SnapshotWork){snapshot, field, reached, .sums = sums}, use_columns);
}

static void scatter(Snapshot snapshot, const float *strength, const Array *field) {
    run_columns(&(SnapshotWork){.snapshot = snapshot, .field = field, .strength = strength},
                use_columns);
}

enum { FILTER_COLUMNS = 32, FILTER_LEVELS = 256 };

/* An item is a tile of levels and columns, whose input stays in the cache. */
static void filter_tiles(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const LevelFilter *filter = context;
    int64_t columns = filter->columns, reach = filter->reach;
    int64_t down = divide_up(filter->to_levels, FILTER_LEVELS);
    int64_t across = divide_up(columns, FILTER_COLUMNS);
    for (int64_t tile = first; tile < end; tile++) {
        int64_t shot = tile / down / across, column = tile / down % across * FILTER_COLUMNS;
        int64_t width = min_i64(FILTER_COLUMNS, columns - column),
                top = tile % down * FILTER_LEVELS;
        const float *from = filter->from + shot * filter->from_levels * columns + column;
        for (int64_t n = top; n < min_i64(top + FILTER_LEVELS, filter->to_levels); n++) {
            float sums[FILTER_COLUMNS] = {0};
            int64_t level = max_i64(n - reach, 0),
                    last = min_i64(n + reach, filter->from_levels - 1);
            /* With a fixed count, the sums stay in registers. */
            for (; width == FILTER_COLUMNS && level <= last; level++)
#pragma GCC unroll 32
                for (int i = 0; i < FILTER_COLUMNS; i++)
                    sums[i] += filter->taps[level - n + reach] * from[level * columns + i];
            for (; level <= last; level++)
#pragma omp simd
                for (int64_t i = 0; i < width; i++)
                    sums[i] += filter->taps[level - n + reach] * from[level * columns + i];
            int64_t row = filter->reverses ? filter->to_levels - 1 - n : n;
            memcpy(filter->to + (shot * filter->to_levels + row) * columns + column, sums,
                   (size_t)width * sizeof(float));
        }
    }
}

static void filter_levels(LevelFilter filter) {
    int64_t tiles = filter.shots * divide_up(filter.columns, FILTER_COLUMNS) *
                    divide_up(filter.to_levels, FILTER_LEVELS);
    if (tiles > 0)
        threads_run(threads_count(), tiles, filter_tiles, &filter);
}

const ImagingOperators cpu_imaging_operators = {store, correlate, scatter, filter_levels, NULL};
