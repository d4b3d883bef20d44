#include "coordinator/formats/inspect.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/json_text.h"
#include "coordinator/formats/volume_reader.h"

#include <float.h>
#include <math.h>

/* Over the finite values. */
typedef struct {
    float least, most;
    double sum;
    int64_t finite, non_finite, non_positive;
} Statistics;

static void count_values(Statistics *all, const float *values, int64_t count) {
    Statistics piece = *all;
    piece.sum = 0;
    for (int64_t i = 0; i < count; i++) {
        float value = values[i];
        if (!isfinite(value)) {
            piece.non_finite++;
            continue;
        }
        piece.least = value < piece.least ? value : piece.least;
        piece.most = value > piece.most ? value : piece.most;
        piece.sum += value;
        piece.finite++;
        piece.non_positive += value <= 0;
    }
    piece.sum += all->sum;
    *all = piece;
}

static Status measure(const VolumeFile *file, Statistics *all, Error *error) {
    VolumeReader reader = volume_reader_plan(file, 1);
    Status status = volume_reader_allocate(&reader, error);
    for (int64_t first = 0; first < reader.columns && status == STATUS_OK; first += reader.batch) {
        int64_t count = min_i64(reader.batch, reader.columns - first);
        status = volume_reader_read(&reader, first, count, reader.values, error);
        if (status == STATUS_OK)
            count_values(all, reader.values, count * reader.depths);
    }
    volume_reader_destroy(&reader);
    return status;
}

/* JSON has no NaN. */
static json_t *number_or_null(bool is_known, double value) {
    return is_known && isfinite(value) ? json_real(value) : json_null();
}

/* As a run file would give them: without y in 2D, and null where the file has none. */
static void add_geometry(json_t *object, const VolumeFile *file) {
    const Grid *grid = &file->grid;
    json_t *shape = json_array(), *spacing = json_array(), *origin = json_array();
    for (int axis = 0; axis < AXES; axis++) {
        if (!grid_has_axis(grid, axis))
            continue;
        json_array_append_new(shape, json_integer(grid->shape[axis]));
        json_array_append_new(spacing,
                              number_or_null(file->has_spacing[axis], grid->spacing_m[axis]));
        json_array_append_new(origin, number_or_null(file->has_origin[axis], grid->origin_m[axis]));
    }
    json_object_set_new(object, "axes", json_string(grid->dimensions == 2 ? "xz" : "xyz"));
    json_object_set_new(object, "shape", shape);
    json_object_set_new(object, "spacing", spacing);
    json_object_set_new(object, "origin", origin);
    if (grid->is_rotated) {
        json_object_set_new(object, "rotation_degrees", json_real(grid_rotation_degrees(grid)));
        json_object_set_new(object, "mirrored", json_boolean(grid_is_mirrored(grid)));
    }
    for (int axis = AXIS_X; axis <= AXIS_Y && file->lines[axis].count; axis++) {
        const LineNumbers *lines = &file->lines[axis];
        json_object_set_new(object, axis == AXIS_X ? "inlines" : "crosslines",
                            json_pack("{sI sI sI}", "first", (json_int_t)lines->first, "last",
                                      (json_int_t)line_numbers_last(lines), "step",
                                      (json_int_t)lines->step));
    }
}

static void add_statistics(json_t *object, const Statistics *values) {
    bool any = values->finite > 0;
    json_object_set_new(object, "min", number_or_null(any, values->least));
    json_object_set_new(object, "max", number_or_null(any, values->most));
    json_object_set_new(object, "sum", json_real(values->sum));
    json_object_set_new(object, "mean",
                        number_or_null(any, values->sum / (double)max_i64(values->finite, 1)));
    json_object_set_new(object, "non_finite", json_integer(values->non_finite));
    json_object_set_new(object, "non_positive", json_integer(values->non_positive));
}

static json_t *list_notes(const VolumeFile *file) {
    json_t *notes = json_array();
    for (int i = 0; i < file->notes.count; i++)
        json_array_append_new(notes, json_text(file->notes.items[i].text));
    for (int axis = 0; axis < AXES; axis++)
        if (file->doubt[axis][0]) {
            char text[sizeof file->doubt[axis] + 40];
            snprintf(text, sizeof text, "no spacing along %c, since %s", axis_letter(axis),
                     file->doubt[axis]);
            json_array_append_new(notes, json_text(text));
        }
    return notes;
}

static Status describe(const VolumeFile *file, json_t *object, Error *error) {
    Statistics values = {.least = FLT_MAX, .most = -FLT_MAX};
    TRY(measure(file, &values, error));
    json_object_set_new(object, "dtype", json_string(sample_name(file->encoding.type)));
    json_object_set_new(object, "endian",
                        json_string(file->encoding.is_big_endian ? "big" : "little"));
    add_geometry(object, file);
    add_statistics(object, &values);
    json_object_set_new(object, "notes", list_notes(file));
    return STATUS_OK;
}

static Status describe_datasets(const VolumeFile *first, json_t *object, Error *error) {
    json_t *all = json_object();
    json_object_set_new(object, "datasets", all);
    for (size_t i = 0; i < json_array_size(first->datasets); i++) {
        VolumeSpec spec = *first->spec;
        spec.dataset = json_string_value(json_array_get(first->datasets, i));
        json_object_set_new(all, spec.dataset, json_object());
        VolumeFile *file;
        TRY(volume_file_open(&spec, &spec.grid.shape, &file, error));
        Status status = describe(file, json_object_get(all, spec.dataset), error);
        volume_file_close(file);
        TRY(status);
    }
    return STATUS_OK;
}

Status inspect_file(const char *path, FILE *stream, Error *error) {
    VolumeSpec spec = {.kind = VOLUME_FILE, .path = path, .dataset = ""};
    VolumeFile *file;
    TRY(volume_file_open(&spec, &spec.grid.shape, &file, error));
    json_t *object =
        json_pack("{so ss}", "file", json_text(path), "format", volume_file_format_key(file));
    if (file->was_packed)
        json_object_set_new(object, "compression", json_string("gzip"));
    if (json_array_size(file->datasets) == 1)
        json_object_set(object, "dataset", json_array_get(file->datasets, 0));
    Status status = json_array_size(file->datasets) > 1 ? describe_datasets(file, object, error)
                                                        : describe(file, object, error);
    volume_file_close(file);
    if (status == STATUS_OK && !object)
        status = input_no_memory(error, path);
    if (status == STATUS_OK &&
        json_dumpf(object, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0)
        fputc('\n', stream);
    json_decref(object);
    return status;
}
