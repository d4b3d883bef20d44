/* A results folder as a geometry with samples: each shot's traces.json, and traces.npy or .sgy. */
#include "coordinator/formats/geometry/readers.h"
#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/log/wording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESULTS_FORMAT = 1 };

typedef struct {
    char text[PATH_MAX];
} ResultPath;

static ResultPath path_of(const char *folder, const char *shot, const char *name) {
    ResultPath path;
    snprintf(path.text, sizeof path.text, "%s/%s%s%s", folder, shot, shot[0] ? "/" : "", name);
    return path;
}

static bool is_file(ResultPath path) {
    struct stat status;
    return stat(path.text, &status) == 0 && S_ISREG(status.st_mode);
}

bool results_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* NULL where there is none, or it is damaged. */
static json_t *load_json(ResultPath path) {
    return is_file(path) ? json_load_file(path.text, 0, NULL) : NULL;
}

static int is_shot(const struct dirent *entry) {
    return fnmatch("shot-+([0-9])", entry->d_name, FNM_EXTMATCH) == 0;
}

static int64_t number_of(const struct dirent *entry) {
    return strtoll(entry->d_name + strlen("shot-"), NULL, 10);
}

static int compare_shots(const struct dirent **a, const struct dirent **b) {
    return (number_of(*a) > number_of(*b)) - (number_of(*a) < number_of(*b));
}

/* The plan names the launch of each shot that an earlier job left behind. */
static bool is_of_other_job(const json_t *plan, const char *folder, const struct dirent *shot) {
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, number_of(shot));
    const json_t *launch = json_object_get(json_object_get(plan, "other_jobs"), number);
    json_t *record = launch ? load_json(path_of(folder, shot->d_name, "shot.json")) : NULL;
    bool is_other = json_equal(launch, json_object_get(record, "launch"));
    json_decref(record);
    return is_other;
}

/* `shot` is "" where the folder is itself a shot's. */
static Status add_file(Geometry *geometry, const char *folder, const char *shot, Error *error) {
    ResultPath path = path_of(folder, shot, "traces.npy");
    if (!is_file(path))
        path = path_of(folder, shot, "traces.sgy");
    if (!is_file(path) || !is_file(path_of(folder, shot, "traces.json")))
        return STATUS_OK;
    char *own = strdup(path.text);
    geometry->files[geometry->file_count++] = (GeometryFile){.path = own ? own : folder,
                                                             .own_path = own,
                                                             .format = GEOMETRY_RESULTS,
                                                             .places_before = MAX_GEOMETRY_TRACES};
    return own ? STATUS_OK : input_no_memory(error, folder);
}

static Status add_files(Geometry *geometry, const char *folder, struct dirent **shots, int count,
                        Error *error) {
    geometry->files = calloc((size_t)count + 1, sizeof *geometry->files);
    if (!geometry->files)
        return input_no_memory(error, folder);
    json_t *plan = load_json(path_of(folder, "", "plan.json"));
    Status status = count == 0 ? add_file(geometry, folder, "", error) : STATUS_OK;
    const char *left_out = NULL;
    for (int i = 0; i < count && status == STATUS_OK; i++) {
        if (!is_of_other_job(plan, folder, shots[i]))
            status = add_file(geometry, folder, shots[i]->d_name, error);
        if (!left_out && geometry->file_count <= i)
            left_out = shots[i]->d_name;
    }
    json_decref(plan);
    if (left_out)
        notes_warn(&geometry->notes, NULL,
                   "%s of %s left out, first %s: unfinished, another job's, or without pressure\n"
                   "  hint: finish that run with --resume",
                   wording_count(count - geometry->file_count, "shot").text, folder, left_out);
    return status;
}

Status results_list_shots(Geometry *geometry, Error *error) {
    const char *folder = geometry->spec->files.items[0].path;
    struct dirent **shots;
    int count = scandir(folder, &shots, is_shot, compare_shots);
    if (count < 0)
        return error_set(error, STATUS_INPUT, "cannot read %s: %s", folder, strerror(errno));
    Status status = add_files(geometry, folder, shots, count, error);
    for (int i = 0; i < count; i++)
        free(shots[i]);
    free(shots);
    if (status != STATUS_OK || geometry->file_count > 0)
        return status;
    if (is_file(path_of(folder, "", "stack.json"))) {
        error_set(error, STATUS_INPUT, "%s holds the traces of a stack of models", folder);
        return error_hint(error, "give the results of a run in one model");
    }
    error_set(error, STATUS_INPUT, "the folder %s holds no finished shot's traces", folder);
    return error_hint(error, "name the output.directory of a run that recorded pressure, or list "
                             "SEG-Y or SU files of the pressure");
}

/* One shot's sidecar, on its way into the geometry. */
typedef struct {
    GeometryBuilder *builder;
    GeometryFile *file;
    ResultPath path;
    json_t *root;
    int dimensions; /* of the grid, or 0 for any */
} TraceSidecar;

static Status refuse_sidecar(const TraceSidecar *sidecar, const char *part, Error *error) {
    error_set(error, STATUS_INPUT, "%s is damaged: %s is not as isofd writes it",
              sidecar->path.text, part);
    return error_hint(error, "run that shot again");
}

static Status read_position(const TraceSidecar *sidecar, const json_t *list, int end,
                            double position_m[AXES], Error *error) {
    size_t count = json_array_size(list);
    if (count != 2 && count != 3)
        return refuse_sidecar(sidecar, "a position", error);
    if (sidecar->dimensions == 3 && count == 2)
        return error_set(error, STATUS_INPUT, "%s is of a 2D run, but the grid is 3D",
                         sidecar->path.text);
    position_m[AXIS_Y] = 0;
    for (size_t i = 0; i < count; i++) {
        if (!json_is_number(json_array_get(list, i)))
            return refuse_sidecar(sidecar, "a position", error);
        position_m[i + 1 == count ? AXIS_Z : i] = json_number_value(json_array_get(list, i));
    }
    const GeometrySpec *spec = sidecar->builder->geometry->spec;
    position_m[AXIS_Z] = spec->has_depth[end] ? spec->depth_m[end] : position_m[AXIS_Z];
    return STATUS_OK;
}

/* A turned grid has its own frame. The first release gave a shot's sources, but not its position.
 */
static const json_t *find_shot_position(const json_t *root) {
    bool is_turned = json_object_get(root, "world_sources");
    const json_t *position = json_object_get(root, is_turned ? "world_position" : "position");
    return position
               ? position
               : json_array_get(json_object_get(root, is_turned ? "world_sources" : "sources"), 0);
}

static Status read_layout(TraceFile *layout, Error *error) {
    if (!npy_is_meant(layout->path, NULL)) {
        ModelNotes unused = {0};
        Status status = trace_file_read_segy(layout, &unused, error);
        notes_destroy(&unused);
        return status;
    }
    NpyHeader header;
    TRY(npy_read_header(layout->fd, layout->path, NULL, &header, error));
    if (header.rank != 2 || header.is_fortran_order) {
        error_set(error, STATUS_INPUT, "%s is not [receivers, samples] in C order", layout->path);
        return error_hint(error, "save it in that shape, through numpy.ascontiguousarray");
    }
    layout->encoding = header.encoding;
    layout->data_offset = header.data_offset;
    layout->count = header.shape[0];
    layout->samples = header.shape[1];
    return STATUS_OK;
}

static Status describe_samples(const TraceSidecar *sidecar, int64_t traces, Error *error) {
    TraceFile *layout = &sidecar->file->layout;
    double interval_s = json_number_value(json_object_get(sidecar->root, "interval"));
    int64_t samples = json_integer_value(json_object_get(sidecar->root, "samples"));
    if (!(interval_s > 0) || samples < 1 || traces < 1)
        return refuse_sidecar(sidecar, "its sampling or its list of receivers", error);
    layout->path = sidecar->file->path;
    TRY(input_open(layout->path, NULL, &layout->fd, &layout->size, error));
    Status status = read_layout(layout, error);
    close(layout->fd);
    layout->fd = -1;
    TRY(status);
    layout->interval_us = decimal_round(interval_s * 1e6, 15);
    sidecar->file->delay_s = json_number_value(json_object_get(sidecar->root, "time_zero"));
    sidecar->file->lacks_direct_wave =
        json_is_true(json_object_get(sidecar->root, "direct_subtracted"));
    if (layout->count == traces && layout->samples == samples)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "%s has %" PRId64 " traces of %" PRId64 " samples, but its traces.json says %" PRId64
              " of %" PRId64,
              layout->path, layout->count, layout->samples, traces, samples);
    return error_hint(error, "make the two agree, or run that shot again");
}

static Status check_kind(const TraceSidecar *sidecar, Error *error) {
    int64_t format = json_integer_value(json_object_get(sidecar->root, "format"));
    if (format < 1)
        return refuse_sidecar(sidecar, "its text", error);
    if (format > RESULTS_FORMAT) {
        error_set(error, STATUS_INPUT,
                  "%s has format %" PRId64 ", but isofd %s reads only up to %d", sidecar->path.text,
                  format, ISOFD_VERSION, RESULTS_FORMAT);
        return error_hint(error, "use the later release that wrote it");
    }
    if (!json_is_true(json_object_get(sidecar->root, "reciprocal")))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "%s is of a run with reciprocity", sidecar->path.text);
    return error_hint(error, "write its traces as SEG-Y with output.traces.merge, and name that");
}

static Status add_shot(const TraceSidecar *sidecar, Error *error) {
    GeometryBuilder *builder = sidecar->builder;
    const json_t *root = sidecar->root, *receivers = json_object_get(root, "world_receivers"), *row;
    receivers = receivers ? receivers : json_object_get(root, "receivers");
    int64_t count = (int64_t)json_array_size(receivers);
    TRY(check_kind(sidecar, error));
    TRY(describe_samples(sidecar, count, error));
    TRY(geometry_builder_pass_file(builder, sidecar->file, count, error));
    /* Copied folders may share a number, and are still shots of their own. */
    GeometryShot shot = {.number = (double)(sidecar->file - builder->geometry->files) + 1,
                         .record = (int32_t)json_integer_value(json_object_get(root, "shot")),
                         .delay_s = sidecar->file->delay_s,
                         .place = sidecar->file->places_before + 1};
    TRY(read_position(sidecar, find_shot_position(root), END_SOURCE, shot.source_m, error));
    const json_t *dead = json_object_get(root, "dead"); /* ascending */
    size_t index, next_dead = 0;
    json_array_foreach (receivers, index, row) {
        const json_t *listed = json_array_get(dead, next_dead);
        GeometryTrace trace = {.place = (uint32_t)(shot.place + (int64_t)index),
                               .is_dead =
                                   listed && json_integer_value(listed) == (json_int_t)index};
        next_dead += trace.is_dead;
        TRY(read_position(sidecar, row, END_RECEIVER, trace.receiver_m, error));
        TRY(geometry_builder_add(builder, &shot, trace, error));
    }
    return STATUS_OK;
}

Status results_read(GeometryBuilder *builder, int dimensions, Error *error) {
    Geometry *geometry = builder->geometry;
    for (int end = 0; end < TRACE_ENDS; end++)
        for (int axis = 0; axis < AXES; axis++)
            strcpy(geometry->origins[end][axis], "traces.json");
    for (int64_t i = 0; i < geometry->file_count; i++) {
        TraceSidecar sidecar = {builder, &geometry->files[i], .dimensions = dimensions};
        const char *path = sidecar.file->path;
        snprintf(sidecar.path.text, sizeof sidecar.path.text, "%.*s.json",
                 (int)(strrchr(path, '.') - path), path);
        sidecar.root = load_json(sidecar.path);
        Status status = add_shot(&sidecar, error);
        json_decref(sidecar.root);
        TRY(status);
    }
    return STATUS_OK;
}
