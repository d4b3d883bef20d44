/* Chooses a geometry's reader, and fits what it read to the grid's dimensions. */
#include "config/text.h"
#include "coordinator/formats/geometry/readers.h"
#include "coordinator/formats/geometry/sps_record.h"
#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/formats/table/table.h"
#include "proto/file.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_BYTES = 1 << 15, MOST_COMPARED_NAMES = 1000 };

static bool is_named(const char *path, const char *pattern) {
    return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static Status find_format(const char *path, const char *key, GeometryFormat *format, Error *error) {
    *format = is_named(path, "*.@(sgy|segy)")                  ? GEOMETRY_SEGY
              : is_named(path, "*.su")                         ? GEOMETRY_SU
              : is_named(path, "*.@([srx]ps|[srx][0-9][0-9])") ? GEOMETRY_SPS
                                                               : GEOMETRY_AUTO;
    if (*format != GEOMETRY_AUTO)
        return STATUS_OK;
    unsigned char start[START_BYTES];
    int fd;
    int64_t size;
    TRY(input_open(path, NULL, &fd, &size, error));
    size = min_i64(size, START_BYTES);
    Status status = file_read_at(fd, path, start, size, 0, error);
    close(fd);
    TRY(status);
    Text text;
    if (text_decode(path, start, size, &text, error) == STATUS_OK) {
        *format = sps_recognise(text.bytes) ? GEOMETRY_SPS : GEOMETRY_TABLE;
        text_destroy(&text);
    } else if (trace_file_is_segy(start, size)) {
        *format = GEOMETRY_SEGY;
    } else {
        return error_hint(error,
                          "a geometry is SEG-Y, SU, SPS or a text table, not compressed; "
                          "for SU under another name than .su, set %s.format",
                          key);
    }
    return STATUS_OK;
}

GeometryFormat geometry_guess_format(const char *path) {
    GeometryFormat format;
    Error unused;
    return find_format(path, "geometry", &format, &unused) == STATUS_OK ? format : GEOMETRY_AUTO;
}

static Status check_company(const Geometry *geometry, const GeometryFile *file, Error *error) {
    const GeometryFile *first = geometry->files;
    if (file->format != first->format && !(geometry_format_has_samples(file->format) &&
                                           geometry_format_has_samples(first->format))) {
        error_set(error, STATUS_INPUT, "%s is read as %s, but %s as %s", first->path,
                  geometry_format_name(first->format), file->path,
                  geometry_format_name(file->format));
        return error_hint(error, "give files of one kind; %s.format says which they are",
                          settings_geometry_key(geometry->spec));
    }
    return STATUS_OK;
}

/* Its shots would get each trace twice. */
static Status check_once(const Geometry *geometry, const GeometryFile *file, Error *error) {
    const GeometryFile *other = file - min_i64(file - geometry->files, MOST_COMPARED_NAMES);
    while (other < file && strcmp(other->path, file->path) != 0)
        other++;
    return other == file ? STATUS_OK
                         : error_set(error, STATUS_INPUT, "%s is listed twice", file->path);
}

static Status list_files(Geometry *geometry, Error *error) {
    const GeometrySpec *spec = geometry->spec;
    if (spec->files.count == 1 && results_is_folder(spec->files.items[0].path))
        return results_list_shots(geometry, error);
    geometry->files = calloc((size_t)spec->files.count, sizeof *geometry->files);
    if (!geometry->files)
        return error_no_memory(error, "the geometry's files");
    for (int64_t i = 0; i < spec->files.count; i++) {
        const PointsItem *item = &spec->files.items[i];
        GeometryFile *file = &geometry->files[geometry->file_count++];
        *file = (GeometryFile){
            .path = item->path, .format = spec->format, .places_before = MAX_GEOMETRY_TRACES};
        if (results_is_folder(item->path)) {
            error_set(error, STATUS_INPUT, "%s is a folder, in a list of several", item->path);
            return error_hint(error, "give one results folder alone, or a list of files");
        }
        if (npy_is_meant(item->path, item->array))
            file->format = GEOMETRY_TABLE;
        if (file->format == GEOMETRY_AUTO)
            TRY(find_format(file->path, settings_geometry_key(spec), &file->format, error));
        TRY(check_once(geometry, file, error));
        TRY(check_company(geometry, file, error));
    }
    return STATUS_OK;
}

/* A key that the format has no use for is refused, since ignoring it would hide a mistake. */
static Status check_keys(const GeometrySpec *spec, const GeometryFile *file, int dimensions,
                         Error *error) {
    static const GatherHeaderSpec STANDARD;
    bool is_table = file->format == GEOMETRY_TABLE;
    bool has_depths = is_table || file->format == GEOMETRY_RESULTS;
    const char *key = NULL;
    if (!geometry_format_has_headers(file->format) &&
        memcmp(&spec->headers, &STANDARD, sizeof STANDARD) != 0)
        key = "headers";
    else if (file->format != GEOMETRY_SU && spec->endian != ENDIAN_AUTO)
        key = "endian";
    else if (has_depths && (spec->elevations != ELEVATIONS_UP || spec->datum_m != 0))
        key = spec->datum_m != 0 ? "datum" : "elevations";
    else if (has_depths && spec->unit != LENGTH_AUTO)
        key = "unit";
    if (key) {
        error_set(error, STATUS_INPUT, "`%s` does not apply to %s, which is read as %s", key,
                  file->path, geometry_format_name(file->format));
        return error_hint(error, "remove it%s",
                          is_table ? "; a table holds depths, with units as in \"sx (ft)\"" : "");
    }
    if (dimensions == 3 && spec->line_from_m.count > 0)
        return error_set(error, STATUS_INPUT,
                         "line_from and line_to are for 2D, but the grid is 3D");
    return STATUS_OK;
}

static Status check_positions(const Geometry *geometry, const Extent extents[TRACE_ENDS],
                              Error *error) {
    if (!geometry_format_has_headers(geometry->files[0].format))
        return STATUS_OK;
    /* A well at the origin has positions too. */
    if (extents[END_RECEIVER].least_m[AXIS_Z] != extents[END_RECEIVER].most_m[AXIS_Z])
        return STATUS_OK;
    for (int end = 0; end < TRACE_ENDS; end++)
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            if (extents[end].least_m[axis] != 0 || extents[end].most_m[axis] != 0)
                return STATUS_OK;
    error_set(error, STATUS_INPUT, "the trace headers of %s give no positions",
              geometry->files[0].path);
    error_detail(error, "%s and %s of the sources are zero, and so are %s and %s of the receivers",
                 geometry->origins[END_SOURCE][AXIS_X], geometry->origins[END_SOURCE][AXIS_Y],
                 geometry->origins[END_RECEIVER][AXIS_X], geometry->origins[END_RECEIVER][AXIS_Y]);
    return error_hint(error,
                      "if other bytes hold them, name those as %s.headers.sx, sy, gx "
                      "and gy; or give the survey's SPS files",
                      settings_geometry_key(geometry->spec));
}

/* Returns how far the point lay from the line. */
static double project(const GeometrySpec *spec, const double along[2], double position_m[AXES]) {
    double east_m = position_m[AXIS_X] - spec->line_from_m.value[AXIS_X];
    double north_m = position_m[AXIS_Y] - spec->line_from_m.value[AXIS_Z];
    position_m[AXIS_X] = round((east_m * along[0] + north_m * along[1]) * 1e6) / 1e6;
    position_m[AXIS_Y] = 0;
    return fabs(north_m * along[0] - east_m * along[1]);
}

static void project_all(Geometry *geometry) {
    const GeometrySpec *spec = geometry->spec;
    double east_m = spec->line_to_m.value[AXIS_X] - spec->line_from_m.value[AXIS_X];
    double north_m = spec->line_to_m.value[AXIS_Z] - spec->line_from_m.value[AXIS_Z];
    const double along[] = {east_m / hypot(east_m, north_m), north_m / hypot(east_m, north_m)};
    double furthest_m = 0;
    for (int64_t i = 0; i < geometry->shot_count; i++)
        furthest_m = fmax(furthest_m, project(spec, along, geometry->shots[i].source_m));
    for (int64_t i = 0; i < geometry->trace_count; i++) {
        double aside_m = project(spec, along, geometry->traces[i].receiver_m);
        furthest_m = geometry->traces[i].is_dead ? furthest_m : fmax(furthest_m, aside_m);
    }
    for (int end = 0; end < TRACE_ENDS; end++)
        snprintf(geometry->origins[end][AXIS_X], sizeof geometry->origins[end][AXIS_X],
                 "the distance past %s.line_from", settings_geometry_key(spec));
    notes_tell(&geometry->notes, NULL, "points are moved onto the line, by up to %.1f m",
               furthest_m);
}

static Status drop_y(Geometry *geometry, const Extent extents[TRACE_ENDS], Error *error) {
    double least_m =
        fmin(extents[END_SOURCE].least_m[AXIS_Y], extents[END_RECEIVER].least_m[AXIS_Y]);
    double most_m = fmax(extents[END_SOURCE].most_m[AXIS_Y], extents[END_RECEIVER].most_m[AXIS_Y]);
    if (least_m != most_m) {
        error_set(error, STATUS_INPUT, "y in %s runs from %.12g to %.12g m, but the grid is 2D",
                  geometry->files[0].path, least_m, most_m);
        error_detail(error, "the sources' y is from %s, and the receivers' from %s",
                     geometry->origins[END_SOURCE][AXIS_Y],
                     geometry->origins[END_RECEIVER][AXIS_Y]);
        const char *key = settings_geometry_key(geometry->spec);
        return error_hint(error,
                          "give %s.line_from, the [east, north] of the model's x = 0, "
                          "and %s.line_to, a point further along it",
                          key, key);
    }
    for (int64_t i = 0; i < geometry->shot_count; i++)
        geometry->shots[i].source_m[AXIS_Y] = 0;
    for (int64_t i = 0; i < geometry->trace_count; i++)
        geometry->traces[i].receiver_m[AXIS_Y] = 0;
    return STATUS_OK;
}

static void tell_depths(Geometry *geometry, int end, const Extent *extent) {
    char *origin = geometry->origins[end][AXIS_Z], range[40] = "";
    const char *noun = end == END_SOURCE ? "source" : "receiver";
    if (geometry->spec->has_depth[end])
        snprintf(origin, sizeof geometry->origins[end][AXIS_Z], "%s.%s_depth",
                 settings_geometry_key(geometry->spec), noun);
    if (extent->least_m[AXIS_Z] != extent->most_m[AXIS_Z])
        snprintf(range, sizeof range, "%.9g to ", extent->least_m[AXIS_Z]);
    notes_tell(&geometry->notes, NULL, "%s depth %s%.9g m, from %s", noun, range,
               extent->most_m[AXIS_Z], origin);
}

/* Files that each count from 1 are usual. Within one, the numbers or the positions are wrong. */
static void warn_of_namesakes(const GeometryBuilder *builder) {
    Geometry *geometry = builder->geometry;
    if (builder->namesake == 0 || !geometry->has_records)
        return;
    const GeometryShot *shot = &geometry->shots[builder->namesake - 1];
    const GeometryFile *file = geometry_file_at(geometry, shot->place);
    const char *key = settings_geometry_key(geometry->spec);
    if (geometry->shots[builder->earlier_namesake - 1].place > file->places_before)
        notes_warn(&geometry->notes, NULL,
                   "record %d of %s has another source from trace %" PRId64 " on; each position "
                   "makes a shot\n  hint: %s.headers names other bytes, and "
                   "%s.source_depth settles the depth",
                   shot->record, file->path, shot->place - file->places_before, key, key);
}

static Status check_samples(const Geometry *geometry, Error *error) {
    const GeometryFile *file = geometry->files;
    if (!geometry->spec->is_observed || geometry_format_has_samples(file->format))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "%s is read as %s, and so holds no recorded traces", file->path,
              geometry_format_name(file->format));
    return error_hint(error, "observed takes SEG-Y or SU files, or the whole folder of a run's "
                             "results; positions alone go in geometry");
}

static Status build(GeometryBuilder *builder, int dimensions, Error *error) {
    Geometry *geometry = builder->geometry;
    TRY(list_files(geometry, error));
    TRY(check_samples(geometry, error));
    TRY(check_keys(geometry->spec, geometry->files, dimensions, error));
    GeometryFormat format = geometry->files[0].format;
    TRY(format == GEOMETRY_SPS       ? sps_read(builder, error)
        : format == GEOMETRY_RESULTS ? results_read(builder, dimensions, error)
        : format == GEOMETRY_TABLE   ? trace_table_read(builder, dimensions, error)
                                     : gather_headers_read(builder, error));
    TRY(geometry_builder_finish(builder, error));
    const Extent extents[] = {geometry_extent(geometry, END_SOURCE),
                              geometry_extent(geometry, END_RECEIVER)};
    TRY(check_positions(geometry, extents, error));
    warn_of_namesakes(builder);
    for (int end = 0; end < TRACE_ENDS; end++)
        tell_depths(geometry, end, &extents[end]);
    if (geometry->spec->line_from_m.count > 0)
        project_all(geometry);
    else if (dimensions == 2)
        return drop_y(geometry, extents, error);
    return STATUS_OK;
}

Status geometry_read(const GeometrySpec *spec, int dimensions, Geometry *geometry, Error *error) {
    *geometry = (Geometry){.spec = spec};
    GeometryBuilder builder = {.geometry = geometry};
    Status status = build(&builder, dimensions, error);
    geometry_builder_destroy(&builder);
    if (status == STATUS_OK)
        return STATUS_OK;
    for (int64_t i = 0; i < geometry->file_count; i++) {
        size_t length = strlen(geometry->files[i].path);
        if (strncmp(error->fact, geometry->files[i].path, length) == 0 &&
            error->fact[length] == ':')
            return status;
    }
    error_locate(error, spec->where);
    return status;
}
