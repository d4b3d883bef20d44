#include "coordinator/model/regrid.h"

#include "coordinator/grid/clones.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Nodes this near, in cells, are the same: headers and float32 spacings are no more exact. */
static const double SAME_NODE_CELLS = 1e-3;
/* How far a turn between two frames may move the far corner, in cells. */
static const double MAX_TURN_CELLS = 0.25;

static Status check_turn(const VolumeFile *file, const Regrid *regrid, Error *error) {
    const Grid *from = regrid->from, *to = regrid->to;
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        double corner[AXES] = {0, 0, 0}, position_m[AXES], node[AXES];
        corner[axis] = (double)(to->shape[axis] - 1);
        grid_position(to, corner, position_m);
        grid_locate(from, position_m, node);
        for (int k = AXIS_X; k <= AXIS_Y; k++)
            if (fabs(node[k] - regrid->first[k] - corner[k] * regrid->step[k]) > MAX_TURN_CELLS &&
                (from->is_rotated || to->is_rotated)) {
                error_set(error, STATUS_INPUT,
                          "%s is not in the grid's frame: its x axis is %.6g degrees from east "
                          "and the grid's %.6g%s",
                          file->spec->path, grid_rotation_degrees(from), grid_rotation_degrees(to),
                          grid_is_mirrored(from) == grid_is_mirrored(to)
                              ? ""
                              : ", and their y axes lie on opposite sides");
                return error_hint(error, "the grid takes the velocity file's frame; export both "
                                         "files on one survey grid");
            }
    }
    return STATUS_OK;
}

static double last_node(const Regrid *regrid, int axis) {
    return regrid->first[axis] + (double)(regrid->to->shape[axis] - 1) * regrid->step[axis];
}

/* How far the grid reaches past the file, in the file's cells. */
static double overhang(const Regrid *regrid, int axis) {
    return fmax(-regrid->first[axis],
                last_node(regrid, axis) - (double)(regrid->from->shape[axis] - 1));
}

static bool has_swapped_shape(const Grid *from, const Grid *to) {
    int64_t a[AXES], b[AXES];
    memcpy(a, from->shape, sizeof a);
    memcpy(b, to->shape, sizeof b);
    bool is_same = memcmp(a, b, sizeof a) == 0;
    qsort(a, AXES, sizeof *a, compare_i64);
    qsort(b, AXES, sizeof *b, compare_i64);
    return !is_same && memcmp(a, b, sizeof a) == 0;
}

static Status refuse_overhang(const VolumeFile *file, const Regrid *regrid, int axis,
                              Error *error) {
    const Grid *from = regrid->from, *to = regrid->to;
    double start_m = from->origin_m[axis], cell_m = from->spacing_m[axis];
    error_set(error, STATUS_INPUT,
              "the grid spans %.10g to %.10g m along %c, but %s covers only %.10g to %.10g m",
              start_m + regrid->first[axis] * cell_m, start_m + last_node(regrid, axis) * cell_m,
              axis_letter(axis), file->spec->path, start_m,
              grid_coordinate(from, axis, from->shape[axis] - 1));
    error_detail(error, "the file's shape is %s at a spacing of %s m, and the grid's %s at %s m",
                 grid_shape_text(from).text, grid_values_text(from, from->spacing_m).text,
                 grid_shape_text(to).text, grid_values_text(to, to->spacing_m).text);
    if (memcmp(from->shape, to->shape, sizeof to->shape) == 0)
        return error_hint(
            error,
            "if the file's nodes are the grid's, give `spacing: %s` and `origin: %s` beside `file`",
            grid_values_text(to, to->spacing_m).text, grid_values_text(to, to->origin_m).text);
    if (has_swapped_shape(from, to))
        return error_hint(error, "the axes seem to be in another order: check %s",
                          file->has_axes ? "grid.shape, which is x, y, z" : "`axes` beside `file`");
    return error_hint(error, "leave out grid.shape, size and origin to use the whole file, or give "
                             "the file's true `spacing` and `origin` beside `file`");
}

static bool is_coarsened(const Regrid *regrid) {
    return fmax(fmax(regrid->step[AXIS_X], regrid->step[AXIS_Y]), regrid->step[AXIS_Z]) > 1;
}

static void tell(const VolumeFile *file, const Regrid *regrid, Quantity quantity, bool is_cut,
                 ModelNotes *notes) {
    const Grid *from = regrid->from, *to = regrid->to;
    const char *name = quantity_name(quantity), *method = "by linear interpolation";
    if (regrid->is_band_limited)
        method = "band-limited";
    else if (is_cut)
        method = "by cutting out the grid's nodes";
    else if (is_coarsened(regrid))
        method = quantity == QUANTITY_VELOCITY ? "averaging slowness"
                 : quantity == QUANTITY_Q      ? "averaging 1/Q"
                                               : "averaging over each cell";
    notes_tell(notes, name, "resampled from %s nodes at %s m to %s at %s m, %s",
               grid_shape_text(from).text, grid_values_text(from, from->spacing_m).text,
               grid_shape_text(to).text, grid_values_text(to, to->spacing_m).text, method);
    if (is_cut && !file->has_spacing[AXIS_X] && !file->spec->grid.spacing_m.count &&
        !file->spec->grid.origin_m.count)
        notes_warn(notes, name,
                   "only a corner of %s is used: it has %s nodes, and the grid %s\n"
                   "  hint: if it covers the same ground, give its `spacing` beside `file`",
                   file->spec->path, grid_shape_text(from).text, grid_shape_text(to).text);
    for (int axis = 0; axis < AXES; axis++)
        if (from->shape[axis] > 1 && regrid->step[axis] > (double)from->shape[axis] / 2) {
            notes_warn(notes, name,
                       "%s collapses along %c: it spans %g m, and the grid's spacing is %g m\n  "
                       "hint: give the file's true `spacing` in metres beside `file`",
                       file->spec->path, axis_letter(axis),
                       (double)(from->shape[axis] - 1) * from->spacing_m[axis],
                       to->spacing_m[axis]);
            break;
        }
    for (int axis = 0; axis < AXES; axis++)
        if (overhang(regrid, axis) > SAME_NODE_CELLS)
            notes_tell(notes, name, "its edge values are continued for %.4g m along %c",
                       overhang(regrid, axis) * from->spacing_m[axis], axis_letter(axis));
}

Box regrid_footprint(const Regrid *regrid) {
    Box box;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t edge = regrid->from->shape[axis] - 1;
        box.lo[axis] = clamp_i64((int64_t)floor(regrid->first[axis]), 0, edge);
        box.hi[axis] = clamp_i64((int64_t)ceil(last_node(regrid, axis)), 0, edge) + 1;
    }
    return box;
}

/* A grid that covers a size, or the file, ends up to one of its own cells past that. */
static double allowed_overhang(const Settings *settings, const Regrid *regrid, int axis) {
    const GridSpec *spec = &settings->grid;
    double spare = 0;
    if (spec->size_m.count)
        spare = last_node(regrid, axis) - regrid->first[axis] -
                spec->size_m.value[axis] / regrid->from->spacing_m[axis];
    else if (!spec->shape.count && settings->sampling == SAMPLING_BAND_LIMITED)
        spare = regrid->step[axis];
    return 1 - SAME_NODE_CELLS + (regrid->first[axis] > -1 ? fmax(spare, 0) : 0);
}

Status regrid_plan(Regrid *regrid, const Settings *settings, const VolumeFile *file,
                   const Grid *from, const Grid *to, Quantity quantity, ModelNotes *notes,
                   Error *error) {
    *regrid = (Regrid){.from = from, .to = to};
    grid_locate(from, to->origin_m, regrid->first);
    bool is_cut = true;
    for (int axis = 0; axis < AXES; axis++) {
        double *first = &regrid->first[axis], *step = &regrid->step[axis];
        *step = grid_has_axis(to, axis) ? to->spacing_m[axis] / from->spacing_m[axis] : 1;
        if (fabs(*step - 1) * (double)to->shape[axis] < SAME_NODE_CELLS)
            *step = 1;
        if (fabs(*first - round(*first)) < SAME_NODE_CELLS)
            *first = round(*first);
        is_cut &= *step == 1 && *first == round(*first);
    }
    TRY(check_turn(file, regrid, error));
    for (int axis = 0; axis < AXES; axis++)
        if (!(overhang(regrid, axis) < allowed_overhang(settings, regrid, axis)))
            return refuse_overhang(file, regrid, axis, error);
    regrid->is_same = is_cut && memcmp(from->shape, to->shape, sizeof to->shape) == 0;
    regrid->is_band_limited = !is_cut && settings->sampling == SAMPLING_BAND_LIMITED &&
                              (quantity == QUANTITY_VELOCITY || quantity == QUANTITY_DENSITY);
    if (!regrid->is_same)
        tell(file, regrid, quantity, is_cut, notes);
    return STATUS_OK;
}

/* The stretch of the file's axis that a node averages over, with cell i as [i, i + 1). It is at
 * least one cell wide, and the mean over exactly one cell is linear interpolation. */
typedef struct {
    double lo, hi;
    int64_t first, last, edge;
} CellSpan;

static CellSpan span_of(const Regrid *regrid, int axis, int64_t node) {
    double centre = regrid->first[axis] + (double)node * regrid->step[axis] + 0.5;
    double half = fmax(regrid->step[axis], 1) / 2;
    CellSpan span = {
        .lo = centre - half, .hi = centre + half, .edge = regrid->from->shape[axis] - 1};
    span.first = (int64_t)fmin(fmax(floor(span.lo), 0), (double)span.edge);
    span.last = (int64_t)fmin(fmax(ceil(span.hi) - 1, 0), (double)span.edge);
    return span;
}

/* The cells at the edges go on for ever. */
static double span_weight(const CellSpan *span, int64_t cell) {
    double lo = cell == span->first ? span->lo : (double)cell;
    double hi = cell == span->last ? span->hi : (double)(cell + 1);
    return (hi - lo) / (span->hi - span->lo);
}

typedef struct {
    const Regrid *regrid;
    const Volume *source;
    bool averages_inverse;
    const CellSpan *depths; /* for each node along z */
} Resampling;

VECTOR_CLONES static void add_column(double *sums, const float *values, int64_t count,
                                     double weight, bool is_inverse) {
    if (is_inverse) {
#pragma omp simd
        for (int64_t z = 0; z < count; z++)
            sums[z] += weight / values[z];
        return;
    }
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        sums[z] += weight * values[z];
}

/* `sums` has room for a column of the source. */
static void resample_column(const Resampling *job, int64_t x, int64_t y, double *sums, float *out) {
    const Regrid *regrid = job->regrid;
    int64_t count = regrid->to->shape[AXIS_Z];
    int64_t top = job->depths[0].first, end = job->depths[count - 1].last + 1;
    memset(sums + top, 0, (size_t)(end - top) * sizeof *sums);
    CellSpan along_x = span_of(regrid, AXIS_X, x), along_y = span_of(regrid, AXIS_Y, y);
    for (int64_t i = along_x.first; i <= along_x.last; i++)
        for (int64_t j = along_y.first; j <= along_y.last; j++) {
            double weight = span_weight(&along_x, i) * span_weight(&along_y, j);
            const float *column = volume_column(job->source, regrid->from, i, j);
            add_column(sums + top, column + top, end - top, weight, job->averages_inverse);
        }
    for (int64_t z = 0; z < count; z++) {
        const CellSpan *span = &job->depths[z];
        double mean = 0;
        for (int64_t k = span->first; k <= span->last; k++)
            mean += span_weight(span, k) * sums[k];
        out[z] = (float)(job->averages_inverse ? 1 / mean : mean);
    }
}

Status regrid_apply(const Regrid *regrid, Quantity quantity, const Volume *source, Volume *volume,
                    Error *error) {
    TRY(volume_create(regrid->to, false, quantity_name(quantity), volume, error));
    const int64_t *shape = regrid->to->shape;
    CellSpan *depths = calloc((size_t)shape[AXIS_Z], sizeof *depths);
    for (int64_t z = 0; depths && z < shape[AXIS_Z]; z++)
        depths[z] = span_of(regrid, AXIS_Z, z);
    bool has_inverse = quantity == QUANTITY_VELOCITY || quantity == QUANTITY_Q;
    Resampling job = {regrid, source, has_inverse && is_coarsened(regrid), depths};
    VolumeDigest total = DIGEST_EMPTY;
    bool has_memory = true;
#pragma omp parallel num_threads(volume_threads(source->count + volume->count))
    {
        double *sums = depths ? calloc((size_t)regrid->from->shape[AXIS_Z], sizeof *sums) : NULL;
        VolumeDigest digest = DIGEST_EMPTY;
#pragma omp for schedule(dynamic)
        for (int64_t x = 0; x < shape[AXIS_X]; x++)
            for (int64_t y = 0; sums && y < shape[AXIS_Y]; y++) {
                int64_t column = x * shape[AXIS_Y] + y;
                float *values = volume->values + column * shape[AXIS_Z];
                resample_column(&job, x, y, sums, values);
                volume_digest_column(&digest, column, values, shape[AXIS_Z]);
            }
#pragma omp critical
        {
            volume_digest_merge(&total, &digest);
            has_memory &= sums != NULL;
        }
        free(sums);
    }
    free(depths);
    volume_seal(volume, &total);
    if (!has_memory)
        return error_set(error, STATUS_INPUT, "there is not enough memory to resample the model");
    return STATUS_OK;
}
