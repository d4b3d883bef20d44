#include "coordinator/model/grid_choice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A seismic model's spacing under this is more likely a slip of units. */
static const double SUSPECT_SPACING_M = 0.2;
/* Rounded coordinates must not cost the grid its last node. */
static const double EDGE_SLACK_CELLS = 0.01;

typedef enum { FROM_KEYS, FROM_FILE, FROM_GRID } Provenance;

/* What is known of a file's spacing or origin on one axis without the run's grid. */
typedef struct {
    Provenance source;
    double value;
} Known;

static Status error_placed(Error *error, Where where) {
    error_locate(error, where);
    return error_status(error);
}

static double triple_at(const Triple *triple, int axis) {
    return triple->value[triple->count == 1 ? 0 : axis];
}

static Known know(const Triple *keys, int axis, bool file_has_it, double in_file) {
    if (keys->count)
        return (Known){FROM_KEYS, triple_at(keys, axis)};
    return file_has_it ? (Known){FROM_FILE, in_file} : (Known){FROM_GRID, 0};
}

static Known known_spacing(const VolumeFile *file, int axis) {
    if (!file)
        return (Known){FROM_GRID, 0};
    return know(&file->spec->grid.spacing_m, axis, file->has_spacing[axis],
                file->grid.spacing_m[axis]);
}

static Known known_origin(const VolumeFile *file, int axis) {
    if (!file)
        return (Known){FROM_GRID, 0};
    return know(&file->spec->grid.origin_m, axis, file->has_origin[axis],
                file->grid.origin_m[axis]);
}

/* An `origin` beside `file` that puts the cube elsewhere says that its coordinates are not wanted,
 * and its rotation goes with them. */
static bool keeps_coordinates(const VolumeFile *file) {
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
        if (!file->has_origin[axis] || fabs(known_origin(file, axis).value -
                                            file->grid.origin_m[axis]) > file->grid.spacing_m[axis])
            return false;
    return true;
}

static void copy_rotation(Grid *to, const Grid *from) {
    to->is_rotated = from->is_rotated;
    memcpy(to->direction, from->direction, sizeof to->direction);
}

static Status check_entries(const GridSpec *spec, int dimensions, const char *prefix,
                            Error *error) {
    const Triple *triples[] = {&spec->shape, &spec->spacing_m, &spec->origin_m};
    const char *names[] = {"shape", "spacing", "origin"};
    for (size_t i = 0; i < COUNT_OF(triples); i++)
        if (triples[i]->count > 1 && triples[i]->count != dimensions) {
            error_set(error, STATUS_INPUT, "%s%s has %d entries, but the run is %dD", prefix,
                      names[i], triples[i]->count, dimensions);
            return error_hint(error, "give %s", dimensions == 2 ? "[x, z]" : "[x, y, z]");
        }
    return STATUS_OK;
}

static Status check_file_shape(const VolumeFile *file, const Grid *run, Error *error) {
    const VolumeSpec *spec = file->spec;
    if (file->grid.dimensions != run->dimensions &&
        (file->grid.shape[AXIS_Y] > 1 || run->shape[AXIS_Y] > 1)) {
        error_set(error, STATUS_INPUT, "%s is a %dD model of %s nodes, but the grid is %dD",
                  spec->path, file->grid.dimensions, grid_shape_text(&file->grid).text,
                  run->dimensions);
        if (file->trace_header_bytes && file->grid.dimensions == 2)
            return error_hint(error, "if it is a cube, say where its line numbers are with "
                                     "`headers`, or give its `shape` beside `file`");
        return error_hint(error, "give grid.shape or size %d entries, or use another file",
                          file->grid.dimensions);
    }
    TRY(check_entries(&spec->grid, run->dimensions, "the file's ", error));
    for (int axis = 0; axis < AXES && spec->grid.shape.count; axis++)
        if (spec->grid.shape.value[axis] != (double)file->grid.shape[axis]) {
            error_set(error, STATUS_INPUT, "`shape` gives %.0f nodes along %c, but %s holds %s",
                      spec->grid.shape.value[axis], axis_letter(axis), spec->path,
                      grid_shape_text(&file->grid).text);
            return error_hint(error, "remove `shape`%s",
                              file->has_axes ? "" : ", or correct `axes`");
        }
    return STATUS_OK;
}

static Status settle_spacing(const Settings *settings, const VolumeFile *file, Grid *grid,
                             Error *error) {
    const Triple *given = &settings->grid.spacing_m;
    for (int axis = 0; axis < AXES; axis++) {
        Known known = known_spacing(file, axis);
        grid->spacing_m[axis] = given->count ? triple_at(given, axis) : known.value;
        if (!grid_has_axis(grid, axis))
            grid->spacing_m[axis] = grid->spacing_m[AXIS_X];
        if (grid->spacing_m[axis] > 0)
            continue;
        if (file && settings->accuracy > 0) {
            error_at(error, file->spec->where,
                     "%s gives no spacing along %c, which grid.accuracy needs to pick the grid's",
                     file->spec->path, axis_letter(axis));
            return error_hint(error, "give the file's own `spacing`, in metres, beside `file`");
        }
        error_at(error, settings_where(settings, "grid.spacing"), "grid.spacing is missing");
        if (file)
            error_detail(error, "%s gives no spacing along %c%s%s", file->spec->path,
                         axis_letter(axis), file->doubt[axis][0] ? ", since " : "",
                         file->doubt[axis]);
        return error_hint(error, "give it in metres, such as `spacing: 10`%s",
                          settings->grid.size_m.count ? ", or have grid.accuracy pick it" : "");
    }
    return STATUS_OK;
}

/* As many nodes as the file's extent holds, from the grid's origin on. A band-limited grid has one
 * more where that loses the file's last values, which are what the absorbing layers repeat. */
static Status cover_file(const Settings *settings, const Grid *stored, Grid *grid, Error *error) {
    double first[AXES];
    grid_locate(stored, grid->origin_m, first);
    for (int axis = 0; axis < AXES; axis++) {
        double left_m = ((double)(stored->shape[axis] - 1) - first[axis]) * stored->spacing_m[axis];
        double slack_m = EDGE_SLACK_CELLS * fmin(stored->spacing_m[axis], grid->spacing_m[axis]);
        double nodes = floor((left_m + slack_m) / grid->spacing_m[axis]) + 1;
        if (!(nodes >= 1)) {
            error_at(error, settings_where(settings, "grid.origin"),
                     "grid.origin lies past the end of %s along %c", settings->velocity.path,
                     axis_letter(axis));
            return error_hint(error, "remove grid.origin to start where the file does");
        }
        if (settings->sampling == SAMPLING_BAND_LIMITED)
            nodes = fmax(nodes, grid_nodes_covering(left_m - slack_m, grid->spacing_m[axis]));
        if (nodes > MAX_AXIS_NODES) {
            error_at(error, settings_where(settings, "grid.spacing"),
                     "it takes %.0f nodes along %c to cover %s, but the limit is %d", nodes,
                     axis_letter(axis), settings->velocity.path, MAX_AXIS_NODES);
            return error_hint(error, "check grid.spacing and grid.origin, which are in metres");
        }
        grid->shape[axis] = (int64_t)nodes;
    }
    return STATUS_OK;
}

static Status cover_size(const Settings *settings, Grid *grid, Error *error) {
    for (int axis = 0; axis < AXES; axis++) {
        double nodes =
            grid_nodes_covering(settings->grid.size_m.value[axis], grid->spacing_m[axis]);
        if (nodes > MAX_AXIS_NODES) {
            error_at(error, settings_where(settings, "grid.size"),
                     "it takes %.0f nodes along %c to cover grid.size, but the limit is %d", nodes,
                     axis_letter(axis), MAX_AXIS_NODES);
            return error_hint(error, "check grid.size and grid.spacing, which are in metres");
        }
        grid->shape[axis] = (int64_t)nodes;
    }
    return STATUS_OK;
}

Status grid_choice_of_run(const Settings *settings, const VolumeFile *velocity, Grid *grid,
                          ModelNotes *notes, Error *error) {
    const GridSpec *spec = &settings->grid;
    int entries = spec->shape.count ? spec->shape.count : spec->size_m.count;
    if (!entries && !velocity && settings_picks_spacing(settings)) {
        error_at(error, settings_where(settings, "grid.size"), "grid.size is missing");
        return error_hint(error, "give the metres along x, y and z, such as [2000, 1600, 1000]");
    }
    if (!entries && !velocity) {
        error_at(error, settings_where(settings, "grid.shape"), "grid.shape is missing");
        return error_hint(
            error,
            "give the nodes along x, y and z, such as [201, 161, 101], or grid.size in metres");
    }
    *grid = (Grid){.dimensions = entries ? entries : velocity->grid.dimensions};
    if (check_entries(spec, grid->dimensions, "grid.", error) != STATUS_OK)
        return error_placed(error, settings_where(settings, "grid"));
    for (int axis = 0; axis < AXES; axis++) {
        bool has_axis = grid_has_axis(grid, axis);
        double origin_m = spec->origin_m.count ? triple_at(&spec->origin_m, axis)
                                               : known_origin(velocity, axis).value;
        grid->origin_m[axis] = has_axis ? origin_m : 0;
        grid->shape[axis] = has_axis ? (int64_t)spec->shape.value[axis] : 1;
    }
    if (velocity && check_file_shape(velocity, grid, error) != STATUS_OK)
        return error_placed(error, settings->velocity.where);
    TRY(settle_spacing(settings, velocity, grid, error));
    if (spec->size_m.count)
        TRY(cover_size(settings, grid, error));
    if (velocity && grid->dimensions == 3 && keeps_coordinates(velocity))
        copy_rotation(grid, &velocity->grid);
    if (grid->is_rotated)
        notes_tell(notes, "grid",
                   "in the frame of the rotated cube: x points %.6g degrees anticlockwise from "
                   "east, and y to its %s; positions are world coordinates",
                   grid_rotation_degrees(grid), grid_is_mirrored(grid) ? "right" : "left");
    if (entries)
        return STATUS_OK;

    Grid stored;
    ModelNotes told_later = {.count = 0};
    Status status = grid_choice_of_file(velocity, grid, "velocity", &stored, &told_later, error);
    notes_destroy(&told_later);
    if (status == STATUS_OK)
        return cover_file(settings, &stored, grid, error);
    return error_placed(error, settings->velocity.where);
}

/* "[10, 10, 4] m (x and y from grid, z from the file)" */
typedef struct {
    char text[200];
} Sourced;

static Sourced describe(const Grid *grid, const double values[AXES],
                        const Provenance sources[AXES]) {
    static const char *const NAMES[] = {"the keys beside it", "the file", "grid"};
    Sourced out;
    GridText list = grid_values_text(grid, values);
    const char *x = NAMES[sources[AXIS_X]], *z = NAMES[sources[AXIS_Z]];
    if (grid->dimensions == 3 && sources[AXIS_Y] != sources[AXIS_X])
        snprintf(out.text, sizeof out.text, "%s m (x from %s, y from %s, z from %s)", list.text, x,
                 NAMES[sources[AXIS_Y]], z);
    else if (sources[AXIS_Z] != sources[AXIS_X])
        snprintf(out.text, sizeof out.text, "%s m (%s from %s, z from %s)", list.text,
                 grid->dimensions == 3 ? "x and y" : "x", x, z);
    else
        snprintf(out.text, sizeof out.text, "%s m from %s", list.text, x);
    return out;
}

static void tell_file(const VolumeFile *file, const Grid *grid, const char *name,
                      ModelNotes *notes) {
    notes_tell(notes, name, "%s is %s, %s-endian %s, with %s nodes", file->spec->path,
               volume_file_format_name(file), file->encoding.is_big_endian ? "big" : "little",
               sample_name(file->encoding.type), grid_shape_text(grid).text);
    const LineNumbers *lines = file->lines;
    if (lines[AXIS_X].count)
        notes_tell(notes, name,
                   "inlines %" PRId64 " to %" PRId64 " along x, crosslines %" PRId64 " to %" PRId64
                   " along y",
                   lines[AXIS_X].first, line_numbers_last(&lines[AXIS_X]), lines[AXIS_Y].first,
                   line_numbers_last(&lines[AXIS_Y]));
    for (int i = 0; i < file->notes.count; i++)
        notes_add(notes, file->notes.items[i].is_warning, name, "%s", file->notes.items[i].text);
}

/* Writers fill in a sample interval, often 4000, whether or not they were given one. */
static void warn_of_placeholder(const VolumeFile *file, const Grid *run, const Grid *grid,
                                const Provenance sources[AXES], const char *name,
                                ModelNotes *notes) {
    int assumed = -1, disputed = -1;
    for (int axis = 0; axis < AXES; axis++) {
        if (grid_has_axis(grid, axis) && sources[axis] == FROM_GRID)
            assumed = axis;
        if (sources[axis] == FROM_FILE &&
            fabs(grid->spacing_m[axis] / run->spacing_m[axis] - 1) > 1e-6)
            disputed = axis;
    }
    if (assumed >= 0 && disputed >= 0)
        notes_warn(notes, name,
                   "%s gives no spacing along %c, so its %g m along %c, where the grid has %g m, "
                   "may be a placeholder; the model is resampled by it\n  hint: give the file's "
                   "true `spacing` beside `file`: %s if its nodes are the grid's",
                   file->spec->path, axis_letter(assumed), grid->spacing_m[disputed],
                   axis_letter(disputed), run->spacing_m[disputed],
                   grid_values_text(run, run->spacing_m).text);
}

/* One warning is enough, since the remedy is the same for every axis. */
static void warn_of_spacing(const VolumeFile *file, const Grid *grid,
                            const Provenance sources[AXES], const char *name, ModelNotes *notes) {
    for (int axis = 0; axis < AXES; axis++) {
        if (grid_has_axis(grid, axis) && sources[axis] == FROM_GRID && file->doubt[axis][0]) {
            notes_warn(notes, name,
                       "the spacing of %s along %c is taken from grid, since %s\n"
                       "  hint: check the file; `spacing` beside `file` settles it",
                       file->spec->path, axis_letter(axis), file->doubt[axis]);
            return;
        }
        if (sources[axis] == FROM_FILE && grid->spacing_m[axis] < SUSPECT_SPACING_M) {
            notes_warn(notes, name,
                       "%s gives a spacing of only %g m along %c\n"
                       "  hint: if its unit is another, give `spacing` in metres beside `file`",
                       file->spec->path, grid->spacing_m[axis], axis_letter(axis));
            return;
        }
    }
}

Status grid_choice_of_file(const VolumeFile *file, const Grid *run, const char *name, Grid *grid,
                           ModelNotes *notes, Error *error) {
    TRY(check_file_shape(file, run, error));
    *grid = *run;
    Provenance spacings[AXES], origins[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        Known unused = {FROM_GRID, 0};
        Known spacing = grid_has_axis(run, axis) ? known_spacing(file, axis) : unused;
        Known origin = grid_has_axis(run, axis) ? known_origin(file, axis) : unused;
        spacings[axis] = spacing.source;
        origins[axis] = origin.source;
        grid->shape[axis] = file->grid.shape[axis];
        grid->spacing_m[axis] = spacing.source == FROM_GRID ? run->spacing_m[axis] : spacing.value;
        grid->origin_m[axis] = origin.source == FROM_GRID ? run->origin_m[axis] : origin.value;
    }
    if (run->dimensions == 3 && keeps_coordinates(file))
        copy_rotation(grid, &file->grid);

    tell_file(file, grid, name, notes);
    notes_tell(notes, name, "spacing %s; origin %s", describe(grid, grid->spacing_m, spacings).text,
               describe(grid, grid->origin_m, origins).text);
    if (file->grid.is_rotated && !keeps_coordinates(file))
        notes_tell(notes, name, "`origin` replaces the file's coordinates, and its rotation too");
    warn_of_spacing(file, grid, spacings, name, notes);
    warn_of_placeholder(file, run, grid, spacings, name, notes);
    return STATUS_OK;
}
