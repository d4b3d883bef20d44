/* Cuts the absorbing zones into sheets, each of which one thread updates while it is in cache. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <string.h>

enum {
    /* The thickest zone is two layers that have met, with their reach. */
    MAX_ACROSS = 2 * (MAX_LAYER_WIDTH + MAX_RADIUS + 2 * ZONE_ALIGNMENT) + 2 * MAX_RADIUS,
    MAX_LENGTH = 1024,
    SHEET_FLOATS = 16 * 1024,
    ROWS_ACROSS_Z = 32
};
_Static_assert(ROWS_ACROSS_Z *MAX_ACROSS <= SHEET_FLOATS && MAX_ACROSS <= MAX_LENGTH,
               "a sheet must fit its scratch");

typedef struct {
    const Slab *slab;
    const Absorber *absorber;
    int field;
    Target target;
    Box box;
    int row_axis;         /* along which a sheet's rows follow each other */
    int64_t size[AXES];   /* of a sheet */
    int64_t sheets[AXES]; /* along each axis */
    int64_t count;
} Absorption;

static Rows rows_of(const Array *array, Box box, int row_axis) {
    return (Rows){array_cell(array, box.lo[AXIS_X], box.lo[AXIS_Y], box.lo[AXIS_Z]),
                  row_axis == AXIS_X ? array->plane : array->row};
}

static Sheet describe_sheet(const Absorption *work, Box box) {
    const Slab *slab = work->slab;
    const Absorber *absorber = work->absorber;
    int axis = absorber->zone.axis;
    int64_t depth = box.lo[axis] - absorber->zone.box.lo[axis];
    Sheet sheet = {.radius = slab->weights.radius,
                   .across_z = axis == AXIS_Z,
                   .decay = absorber->decay + depth,
                   .gain = absorber->gain + depth,
                   .rows = box_length(box, work->row_axis),
                   .length = box_length(box, AXIS_Z),
                   .psi_end = box_length(box, work->row_axis),
                   .u = rows_of(&slab->fields[work->field], box, work->row_axis),
                   .speed = rows_of(&slab->speed, box, work->row_axis),
                   .psi = rows_of(&absorber->psi, box, work->row_axis),
                   .zeta = rows_of(&absorber->zeta, box, work->row_axis),
                   .sign = work->target.sign};
    memcpy(sheet.first, slab->weights.first[axis], sizeof sheet.first);
    memcpy(sheet.second, slab->weights.second[axis], sizeof sheet.second);
    if (axis == AXIS_X) {
        sheet.psi_first = absorber->psi.box.lo[AXIS_X] - box.lo[AXIS_X];
        sheet.psi_end = absorber->psi.box.hi[AXIS_X] - box.lo[AXIS_X];
    }
    return sheet;
}

/* Lays padded_psi out in `scratch`, and zeroes what the update of psi will not write. */
static void pad_psi(Sheet *sheet, float *scratch) {
    int64_t radius = sheet->radius;
    if (sheet->across_z) {
        int64_t stride = sheet->length + MAX_RADIUS;
        sheet->padded_psi = (Rows){scratch + MAX_RADIUS, stride};
        for (int64_t row = 0; row <= sheet->rows; row++)
            memset(scratch + row * stride, 0, MAX_RADIUS * sizeof(float));
    } else {
        int64_t stride = round_up(sheet->length, BOX_ALIGNMENT);
        sheet->padded_psi = (Rows){scratch + (radius - sheet->psi_first) * stride, stride};
        memset(scratch, 0, radius * stride * sizeof(float));
        memset(rows_at(sheet->padded_psi, sheet->psi_end), 0, radius * stride * sizeof(float));
    }
}

/* In a model a few cells deep, the bottom zone's stencil reaches over the free surface. */
static void mirror_rows(Sheet *sheet, int64_t z, float *scratch) {
    int64_t radius = sheet->radius;
    Rows copy = {scratch + radius, sheet->length + 2 * radius};
    for (int64_t row = 0; row < sheet->rows; row++) {
        const float *top = rows_at(sheet->u, row) - z;
        for (int64_t k = -radius; k < sheet->length + radius; k++)
            rows_at(copy, row)[k] = z + k < 0 ? 0 - top[-(z + k)] : top[z + k];
    }
    sheet->u = copy;
}

static void absorb_one(const Absorption *work, int64_t number) {
    const Slab *slab = work->slab;
    const Tiling *tiling = slab->prepared;
    Box box = work->box;
    for (int axis = AXIS_Z; axis >= AXIS_X; axis--) {
        int64_t lo = box.lo[axis] + number % work->sheets[axis] * work->size[axis];
        box = box_cut(box, axis, lo, lo + work->size[axis]);
        number /= work->sheets[axis];
    }
    _Alignas(64) float padded[SHEET_FLOATS], mirrored[SHEET_FLOATS], unwanted[MAX_LENGTH];
    Sheet sheet = describe_sheet(work, box);
    pad_psi(&sheet, padded);
    if (sheet.across_z && slab->partition.domain.free_surface && box.lo[AXIS_Z] < sheet.radius)
        mirror_rows(&sheet, box.lo[AXIS_Z], mirrored);
    if (work->target.field == NO_FIELD)
        sheet.target = (Rows){memset(unwanted, 0, sheet.length * sizeof(float)), 0};
    else
        sheet.target = rows_of(&slab->fields[work->target.field], box, work->row_axis);
    tiling->family->absorb(&sheet);
}

/* The two zones of an axis take turns. Across z, the end of one row lies beside the start of the
 * next, so they are fetched from memory together. */
static void absorb_sheets(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Absorption *zones = context;
    for (int64_t item = first; item < end; item++)
        if (item / SIDES < zones[item % SIDES].count)
            absorb_one(&zones[item % SIDES], item / SIDES);
}

static void cut_into_sheets(Absorption *work) {
    int axis = work->absorber->zone.axis;
    int64_t rows = ROWS_ACROSS_Z, length = MAX_LENGTH;
    work->row_axis = box_length(work->box, AXIS_Y) > 1 ? AXIS_Y : AXIS_X;
    if (axis != AXIS_Z) {
        int64_t across = box_length(work->absorber->psi.box, axis) + 2 * (int64_t)MAX_RADIUS;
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

void cpu_absorb(const Slab *slab, Lane lane, int field, Target target, Box box) {
    (void)lane;
    for (int i = 0; i < slab->absorber_count;) {
        Absorption zones[SIDES] = {0};
        int axis = slab->absorbers[i].zone.axis;
        int64_t most_sheets = 0, cells = 0;
        for (int side = 0; i < slab->absorber_count && slab->absorbers[i].zone.axis == axis; i++) {
            Absorption *zone = &zones[side++];
            *zone = (Absorption){slab, &slab->absorbers[i], field, target,
                                 .box = box_intersect(box, slab->absorbers[i].psi.box)};
            cut_into_sheets(zone);
            most_sheets = max_i64(most_sheets, zone->count);
            cells += box_cells(zone->box);
        }
        threads_run(threads_for_work(4 * cells), SIDES * most_sheets, absorb_sheets, zones);
    }
}
