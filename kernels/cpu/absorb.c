/* Cuts the PML regions into sheets, each of which one thread updates while it is in cache. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <string.h>

enum {
    /* The thickest PML region is two layers that have met, with their reach. */
    MAX_ACROSS = 2 * (MAX_LAYER_WIDTH + MAX_RADIUS + 2 * PML_ALIGNMENT) + 2 * MAX_RADIUS,
    MAX_LENGTH = 1024,
    SHEET_FLOATS = 16 * 1024,
    MOST_ROWS_ACROSS_Z = 96, /* a sheet starts cold, so one should hold a tile's rows */
    MOST_ROWS_IN_2D = 32,
    ROWS_AHEAD = 2
};
_Static_assert(2 * (MAX_ACROSS + 2 * LINE_FLOATS) <= SHEET_FLOATS && MAX_ACROSS <= MAX_LENGTH,
               "a sheet must fit its scratch");

typedef struct {
    const Wavefield *wave;
    const Absorber *absorber;
    const Array *psi, *zeta;
    int field;
    Target target;
    int row_axis; /* along which a sheet's rows follow each other */
    Box box;
    int64_t size[AXES];   /* of a sheet */
    int64_t sheets[AXES]; /* along each axis */
    int64_t count;
} RegionSheets;

/* What comes soon is a row a little further on. Across z it is the same row of the next sheet,
 * which is on the next plane when a plane has few. */
static Rows rows_of(const RegionSheets *work, const Array *array, Box box) {
    int64_t stride = work->row_axis == AXIS_X ? array->plane : array->row,
            soon = ROWS_AHEAD * stride;
    if (work->absorber->region.axis == AXIS_Z)
        soon =
            work->sheets[work->row_axis] > 2 ? work->size[work->row_axis] * stride : array->plane;
    return (Rows){array_cell(array, box.lo[AXIS_X], box.lo[AXIS_Y], box.lo[AXIS_Z]), stride, soon};
}

static Sheet describe_sheet(const RegionSheets *work, Box box) {
    const Wavefield *wave = work->wave;
    const Absorber *absorber = work->absorber;
    int axis = absorber->region.axis;
    int64_t depth = box.lo[axis] - absorber->region.box.lo[axis];
    Sheet sheet = {.radius = wave->slab->weights.radius,
                   .across_z = axis == AXIS_Z,
                   .decay = absorber->decay + depth,
                   .gain = absorber->gain + depth,
                   .rows = box_length(box, work->row_axis),
                   .length = box_length(box, AXIS_Z),
                   .psi_end = box_length(box, work->row_axis),
                   .u = rows_of(work, &wave->fields[work->field], box),
                   .speed = rows_of(work, &wave->slab->medium.speed, box),
                   .psi = rows_of(work, work->psi, box),
                   .zeta = rows_of(work, work->zeta, box),
                   .sign = work->target.sign};
    memcpy(sheet.first, wave->slab->weights.first[axis], sizeof sheet.first);
    memcpy(sheet.second, wave->slab->weights.second[axis], sizeof sheet.second);
    if (axis != AXIS_Z)
        sheet.u.soon += sheet.radius * sheet.u.stride;
    if (axis == AXIS_X) {
        sheet.psi_first = work->psi->box.lo[AXIS_X] - box.lo[AXIS_X];
        sheet.psi_end = work->psi->box.hi[AXIS_X] - box.lo[AXIS_X];
    }
    return sheet;
}

/* Lays out padded_psi and curve, and zeroes the rows that the update of psi will not write. */
static void lay_out_scratch(Sheet *sheet, float *padded, float *curve) {
    int64_t radius = sheet->radius, stride = round_up(sheet->length, LINE_FLOATS);
    sheet->curve = (Rows){curve - sheet->psi_first * stride, .stride = stride};
    if (sheet->across_z) {
        sheet->padded_psi = (Rows){padded + LINE_FLOATS, .stride = stride + LINE_FLOATS};
    } else {
        sheet->padded_psi = (Rows){padded + (radius - sheet->psi_first) * stride, .stride = stride};
        memset(padded, 0, radius * stride * sizeof(float));
        memset(rows_at(sheet->padded_psi, sheet->psi_end), 0, radius * stride * sizeof(float));
    }
}

/* In a model a few cells deep, the bottom PML region's stencil reaches over the free surface. */
static void mirror_rows(Sheet *sheet, int64_t z, float *scratch) {
    int64_t radius = sheet->radius;
    Rows copy = {scratch + LINE_FLOATS, .stride = sheet->length + 2 * radius};
    for (int64_t row = 0; row < sheet->rows; row++) {
        const float *top = rows_at(sheet->u, row) - z;
        for (int64_t k = -radius; k < sheet->length + radius; k++)
            rows_at(copy, row)[k] = z + k < 0 ? 0 - top[-(z + k)] : top[z + k];
    }
    sheet->u = copy;
}

static void absorb_one(const RegionSheets *work, int64_t number) {
    const Wavefield *wave = work->wave;
    const CpuTiles *tiling = wave->slab->prepared;
    Box box = work->box;
    for (int axis = AXIS_Z; axis >= AXIS_X; axis--) {
        int64_t lo = box.lo[axis] + number % work->sheets[axis] * work->size[axis];
        box = box_cut(box, axis, lo, lo + work->size[axis]);
        number /= work->sheets[axis];
    }
    _Alignas(64) float padded[SHEET_FLOATS], curve[SHEET_FLOATS];
    _Alignas(64) float mirrored[SHEET_FLOATS], unwanted[MAX_LENGTH];
    Sheet sheet = describe_sheet(work, box);
    lay_out_scratch(&sheet, padded, curve);
    if (sheet.across_z && wave->slab->partition.domain.free_surface &&
        box.lo[AXIS_Z] < sheet.radius)
        mirror_rows(&sheet, box.lo[AXIS_Z], mirrored);
    if (work->target.field == NO_FIELD)
        sheet.target = (Rows){memset(unwanted, 0, sheet.length * sizeof(float)), .stride = 0};
    else
        sheet.target = rows_of(work, &wave->fields[work->target.field], box);
    tiling->family->absorb(&sheet);
}

/* The two PML regions of an axis alternate. Across z, the end of one row lies beside the start of
 * the next, so they are fetched from memory together. */
static void absorb_sheets(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const RegionSheets *regions = context;
    for (int64_t item = first; item < end; item++)
        if (item / SIDES < regions[item % SIDES].count)
            absorb_one(&regions[item % SIDES], item / SIDES);
}

static void cut_into_sheets(RegionSheets *work) {
    int axis = work->absorber->region.axis;
    int64_t padded_row = round_up(box_length(work->box, AXIS_Z), LINE_FLOATS) + LINE_FLOATS;
    work->row_axis = box_length(work->box, AXIS_Y) > 1 ? AXIS_Y : AXIS_X;
    int64_t most_rows = work->row_axis == AXIS_Y ? MOST_ROWS_ACROSS_Z : MOST_ROWS_IN_2D;
    int64_t rows = min_i64(SHEET_FLOATS / padded_row - 1, most_rows), length = MAX_LENGTH;
    if (axis != AXIS_Z) {
        int64_t across = box_length(work->psi->box, axis) + 2 * (int64_t)MAX_RADIUS;
        work->row_axis = axis;
        rows = MAX_ACROSS;
        length = clamp_i64(SHEET_FLOATS / across / LINE_FLOATS, 1, MAX_LENGTH / LINE_FLOATS) *
                 LINE_FLOATS;
    }
    work->size[AXIS_X] = work->row_axis == AXIS_X ? rows : 1;
    work->size[AXIS_Y] = work->row_axis == AXIS_Y ? rows : 1;
    work->size[AXIS_Z] = length;
    work->count = 1;
    for (int each = 0; each < AXES; each++) {
        work->sheets[each] = divide_up(box_length(work->box, each), work->size[each]);
        work->count *= work->sheets[each];
    }
}

/* Fills in the PML regions across one axis, and returns how many threads they are worth. */
static int find_regions(const Wavefield *wave, int axis, int field, Target target, Box box,
                        RegionSheets regions[SIDES]) {
    int64_t cells = 0;
    for (int i = 0, side = 0; i < wave->slab->medium.absorber_count; i++) {
        const Absorber *absorber = &wave->slab->medium.absorbers[i];
        if (absorber->region.axis != axis)
            continue;
        RegionSheets *region = &regions[side++];
        *region = (RegionSheets){wave,
                                 absorber,
                                 &wave->psi[i],
                                 &wave->zeta[i],
                                 field,
                                 target,
                                 .box = box_intersect(box, wave->psi[i].box)};
        cut_into_sheets(region);
        cells += box_cells(region->box);
    }
    return threads_for_work(4 * cells);
}

static int64_t most_sheets(const RegionSheets regions[SIDES]) {
    return max_i64(regions[SIDE_LOW].count, regions[SIDE_HIGH].count);
}

static void absorb_axis(const Wavefield *wave, int axis, int field, Target target, Box box) {
    RegionSheets regions[SIDES] = {0};
    int threads = find_regions(wave, axis, field, target, box, regions);
    threads_run(threads, SIDES * most_sheets(regions), absorb_sheets, regions);
}

/* Corrections are added across x, y and z, and subtracted in the reverse order. That brings the
 * two visits to the z PML regions together in cpu_absorb_between. */
void cpu_absorb(const Wavefield *wave, Stream stream, int field, Target target, Box box) {
    (void)stream;
    for (int i = 0; i < AXES; i++)
        absorb_axis(wave, target.sign > 0 ? i : AXIS_Z - i, field, target, box);
}

void cpu_absorb_block(const Wavefield *wave, int field, Target target, Box box) {
    for (int i = 0; i < AXES && wave->slab->medium.absorber_count > 0; i++) {
        RegionSheets regions[SIDES] = {0};
        find_regions(wave, target.sign > 0 ? i : AXIS_Z - i, field, target, box, regions);
        absorb_sheets(regions, 0, SIDES * most_sheets(regions), 0);
    }
}

/* Across z a sheet depends on no other rows, so the second visit finds it in cache. */
static void absorb_sheets_twice(const void *context, int64_t first, int64_t end, int thread) {
    const RegionSheets *visits = context;
    for (int64_t sheet = first; sheet < end; sheet++) {
        absorb_sheets(visits, SIDES * sheet, SIDES * (sheet + 1), thread);
        absorb_sheets(visits + SIDES, SIDES * sheet, SIDES * (sheet + 1), thread);
    }
}

void cpu_absorb_between(const Wavefield *wave, int older, int newer, Box box) {
    Target forward = {newer, 1}, backward = {older, -1};
    absorb_axis(wave, AXIS_X, older, forward, box);
    absorb_axis(wave, AXIS_Y, older, forward, box);
    RegionSheets visits[2 * SIDES] = {0};
    find_regions(wave, AXIS_Z, older, forward, box, visits);
    int threads = find_regions(wave, AXIS_Z, newer, backward, box, visits + SIDES);
    threads_run(threads, most_sheets(visits), absorb_sheets_twice, visits);
    absorb_axis(wave, AXIS_Y, newer, backward, box);
    absorb_axis(wave, AXIS_X, newer, backward, box);
}
