#include "coordinator/cli/file_commands.h"

#include "coordinator/formats/geometry/description.h"
#include "coordinator/formats/inspect.h"
#include "coordinator/survey/shot_list.h"

#include <stdlib.h>
#include <string.h>

/* The least that a run file can be, to which --set adds the keys of `geometry`. */
static const char RUN_FILE_STUB[] = "{model: {velocity: 1}, time: {steps: 1}, "
                                    "source: {wavelet: {frequency: 1}}, geometry: {file: none}}";

static Status export(const Arguments *arguments, const Geometry *geometry, Error *error) {
    ShotList shots;
    TRY(shot_list_create(arguments->shots, geometry->shot_count, &shots, error));
    Status status =
        geometry_export(geometry, shots.ids, shots.count, arguments->with_samples, stdout, error);
    shot_list_destroy(&shots);
    return status;
}

/* One file with no keys may be a volume. RSF headers are text, and models are often SEG-Y. */
static Status inspect_either(const char *path, const Geometry *geometry, Status read,
                             Error *error) {
    GeometryFormat format = geometry_guess_format(path);
    if (format == GEOMETRY_SPS)
        return read == STATUS_OK ? geometry_describe(geometry, stdout, error) : read;
    if (read == STATUS_OK && format != GEOMETRY_AUTO &&
        (format == GEOMETRY_TABLE || geometry_is_prestack(geometry)))
        return geometry_describe(geometry, stdout, error);
    Error as_geometry = *error;
    if (inspect_file(path, stdout, error) == STATUS_OK)
        return STATUS_OK;
    if (read == STATUS_OK && format != GEOMETRY_AUTO && geometry->are_gathers &&
        geometry->most_traces > 1)
        return geometry_describe(geometry, stdout, error);
    if (format == GEOMETRY_TABLE && !strcasestr(path, ".rsf"))
        error_write_detail(error, "as a table of geometry: %.600s", as_geometry.fact);
    return error_status(error);
}

static Status obey(const Arguments *arguments, const GeometrySpec *spec, Error *error) {
    bool may_be_volume = arguments->command == COMMAND_INSPECT && arguments->file_count == 1 &&
                         arguments->override_count == 0;
    if (may_be_volume && geometry_guess_format(arguments->path) == GEOMETRY_AUTO)
        return inspect_file(arguments->path, stdout, error);
    Geometry geometry;
    Status status = geometry_read(spec, 0, &geometry, error);
    if (may_be_volume)
        status = inspect_either(arguments->path, &geometry, status, error);
    else if (status == STATUS_OK && arguments->command == COMMAND_INSPECT)
        status = geometry_describe(&geometry, stdout, error);
    else if (status == STATUS_OK)
        status = export(arguments, &geometry, error);
    geometry_destroy(&geometry);
    return status;
}

Status file_commands_run(const Arguments *arguments, Error *error) {
    Settings *settings;
    TRY(settings_parse("--set", RUN_FILE_STUB, sizeof RUN_FILE_STUB - 1, arguments->overrides,
                       arguments->override_count, &settings, error));
    GeometrySpec spec = settings->geometry;
    spec.where = (Where){0};
    spec.files.count = arguments->file_count;
    spec.files.items = calloc((size_t)arguments->file_count, sizeof *spec.files.items);
    for (int i = 0; spec.files.items && i < arguments->file_count; i++)
        spec.files.items[i] = (PointsItem){.kind = POINTS_FILE, .path = arguments->files[i]};
    Status status =
        spec.files.items ? obey(arguments, &spec, error) : error_no_memory(error, "the files");
    free(spec.files.items);
    settings_destroy(settings);
    return status;
}
