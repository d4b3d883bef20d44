/* Passes over the cells of a box, row by row: reading, writing and scanning. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <math.h>
#include <string.h>

static int64_t count_rows(Box box) {
    return box_is_empty(box) ? 0 : box_length(box, AXIS_X) * box_length(box, AXIS_Y);
}

static int64_t row_x(Box box, int64_t row) {
    return box.lo[AXIS_X] + row / (box.hi[AXIS_Y] - box.lo[AXIS_Y]);
}

static int64_t row_y(Box box, int64_t row) {
    return box.lo[AXIS_Y] + row % (box.hi[AXIS_Y] - box.lo[AXIS_Y]);
}

static float *row_start(const Array *array, Box box, int64_t row) {
    return array_cell(array, row_x(box, row), row_y(box, row), box.lo[AXIS_Z]);
}

static void for_rows(Box box, ThreadBody *task, const void *context) {
    threads_run(threads_for_work(box_cells(box) / 2), count_rows(box), task, context);
}

typedef struct {
    const Array *array, *scale;
    Box box;
    const float *from;
    float *to;
} Transfer;

static void write_rows(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Transfer *work = context;
    int64_t length = box_length(work->box, AXIS_Z);
    for (int64_t row = first; row < end; row++)
        memcpy(row_start(work->array, work->box, row), work->from + row * length,
               length * sizeof(float));
}

Status cpu_write(const Array *array, Box box, const float *from, Error *error) {
    (void)error;
    for_rows(box, write_rows, &(Transfer){.array = array, .box = box, .from = from});
    return STATUS_OK;
}

static void read_rows(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Transfer *work = context;
    int64_t length = box_length(work->box, AXIS_Z);
    for (int64_t row = first; row < end; row++) {
        float *to = work->to + row * length;
        memcpy(to, row_start(work->array, work->box, row), length * sizeof(float));
        if (!work->scale)
            continue;
        const float *scale = row_start(work->scale, work->box, row);
        for (int64_t z = 0; z < length; z++)
            to[z] *= scale[z];
    }
}

Status cpu_read(const Array *array, const Array *scale, Box box, float *to, Error *error) {
    (void)error;
    for_rows(box, read_rows, &(Transfer){.array = array, .scale = scale, .box = box, .to = to});
    return STATUS_OK;
}

typedef uint32_t __attribute__((may_alias)) FloatBits;

typedef struct {
    const Array *field;
    Box box, skip, domain;
    Scan *scan;
} RowScan;

static void merge_scan(Scan *scan, Scan part) {
    scan->nonzero = box_join(scan->nonzero, part.nonzero);
    /* By their bits, since these threads take denormals for zero. */
    if (*(const FloatBits *)&part.peak > *(const FloatBits *)&scan->peak)
        scan->peak = part.peak;
    if (part.bad_cell >= 0 && (scan->bad_cell < 0 || part.bad_cell < scan->bad_cell))
        scan->bad_cell = part.bad_cell;
}

/* Looks at cells [lo, hi) of a row. */
static void scan_run(const RowScan *work, int64_t x, int64_t y, int64_t lo, int64_t hi,
                     Scan *scan) {
    const float *values = array_cell(work->field, x, y, 0);
    const FloatBits *bits = (const FloatBits *)values;
    uint32_t any = 0;
    int32_t most = 0; /* magnitudes are in the order of their bits, with infinity and NaN on top */
#pragma omp simd reduction(| : any) reduction(max : most)
    for (int64_t z = lo; z < hi; z++) {
        int32_t magnitude = (int32_t)(bits[z] & INT32_MAX);
        any |= bits[z];
        most = magnitude > most ? magnitude : most;
    }
    if (!any)
        return;
    while (!bits[lo])
        lo++;
    while (!bits[hi - 1])
        hi--;
    Scan run = {{{x, y, lo}, {x + 1, y + 1, hi}}, .bad_cell = -1};
    memcpy(&run.peak, &most, sizeof run.peak);
    if (!isfinite(run.peak)) {
        while (isfinite(values[lo]))
            lo++;
        run.bad_cell = (x * work->domain.hi[AXIS_Y] + y) * work->domain.hi[AXIS_Z] + lo;
    }
    merge_scan(scan, run);
}

static void scan_rows(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const RowScan *work = context;
    Box box = work->box, skip = work->skip;
    Scan found = {.bad_cell = -1};
    for (int64_t row = first; row < end; row++) {
        int64_t x = row_x(box, row), y = row_y(box, row);
        if (box_contains(skip, box_of_cell(x, y, skip.lo[AXIS_Z]))) {
            scan_run(work, x, y, box.lo[AXIS_Z], skip.lo[AXIS_Z], &found);
            scan_run(work, x, y, skip.hi[AXIS_Z], box.hi[AXIS_Z], &found);
        } else {
            scan_run(work, x, y, box.lo[AXIS_Z], box.hi[AXIS_Z], &found);
        }
    }
#pragma omp critical
    merge_scan(work->scan, found);
}

Status cpu_scan(const Wavefield *wave, const int *fields, int field_count, Box box, Box skip,
                Scan *scan, Error *error) {
    (void)error;
    *scan = (Scan){.bad_cell = -1};
    for (int i = 0; i < field_count; i++) {
        RowScan work = {&wave->fields[fields[i]], box, box_intersect(skip, box),
                        domain_box(&wave->slab->partition.domain), scan};
        for_rows(box, scan_rows, &work);
    }
    return STATUS_OK;
}

typedef struct {
    const Array *a, *b, *speed;
} Streaming;

static void triad_rows(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Streaming *work = context;
    Box box = work->b->box;
    int64_t length = box_length(box, AXIS_Z);
    for (int64_t row = first; row < end; row++) {
        const float *a = row_start(work->a, box, row), *speed = row_start(work->speed, box, row);
        float *b = row_start(work->b, box, row);
#pragma omp simd
        for (int64_t z = 0; z < length; z++)
            b[z] = a[z] * speed[z] - b[z];
    }
}

void cpu_triad(const Wavefield *wave, int a, int b) {
    Streaming work = {&wave->fields[a], &wave->fields[b], &wave->slab->medium.speed};
    for_rows(work.b->box, triad_rows, &work);
}
