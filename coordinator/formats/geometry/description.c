#include "coordinator/formats/geometry/description.h"

#include "coordinator/formats/geometry/gather_samples.h"
#include "coordinator/formats/json_text.h"
#include "proto/file.h"

#include <math.h>
#include <stdlib.h>

enum { EXPORT_VERSION = 1 };

typedef struct {
    double least, most;
} Bounds;
static const Bounds NO_BOUNDS = {INFINITY, -INFINITY};

static void widen(Bounds *bounds, double value) {
    bounds->least = value < bounds->least ? value : bounds->least;
    bounds->most = value > bounds->most ? value : bounds->most;
}

static Bounds bound_offsets(const Geometry *geometry, bool with_depth) {
    Bounds squares = NO_BOUNDS;
    for (int64_t id = 1; id <= geometry->shot_count; id++) {
        const GeometryShot *shot = &geometry->shots[id - 1];
        const GeometryTrace *trace = geometry_traces(geometry, id);
        for (const GeometryTrace *end = trace + shot->count; trace < end; trace++) {
            double square = 0;
            for (int axis = 0; axis < (with_depth ? AXES : AXIS_Z); axis++)
                square += pow(trace->receiver_m[axis] - shot->source_m[axis], 2);
            if (!trace->is_dead)
                widen(&squares, square);
        }
    }
    return squares.most < 0 ? (Bounds){0, 0} : (Bounds){sqrt(squares.least), sqrt(squares.most)};
}

/* A stacked trace may keep the positions of one of those that went into it. */
bool geometry_is_prestack(const Geometry *geometry) {
    Bounds offsets = bound_offsets(geometry, true);
    Extent receivers = geometry_extent(geometry, END_RECEIVER);
    bool is_one_node = receivers.least_m[AXIS_X] == receivers.most_m[AXIS_X] &&
                       receivers.least_m[AXIS_Y] == receivers.most_m[AXIS_Y] &&
                       (receivers.most_m[AXIS_X] != 0 || receivers.most_m[AXIS_Y] != 0);
    return geometry->are_gathers && offsets.most > offsets.least &&
           (geometry->most_traces > 1 || is_one_node);
}

static json_t *whole_range(Bounds bounds) {
    return json_pack("{sI sI}", "min", (json_int_t)bounds.least, "max", (json_int_t)bounds.most);
}

static json_t *describe_extent(const Geometry *geometry, int end) {
    Extent extent = geometry_extent(geometry, end);
    const double *least = extent.least_m, *most = extent.most_m;
    return json_pack("{s[fff] s[fff]}", "min", least[0], least[1], least[2], "max", most[0],
                     most[1], most[2]);
}

/* One value where all shots agree, and otherwise null. */
static void add_sampling(json_t *object, const Geometry *geometry) {
    const Encoding encoding = geometry->files[0].layout.encoding;
    GatherSampling first = gather_sampling(geometry, 1);
    json_object_update_new(
        object,
        json_pack("{ss ss sI so sf}", "dtype", sample_name(encoding.type), "endian",
                  encoding.is_big_endian ? "big" : "little", "samples", (json_int_t)first.samples,
                  "interval", first.interval_s > 0 ? json_real(first.interval_s) : json_null(),
                  "delay", first.delay_s));
    for (int64_t id = 2; id <= geometry->shot_count; id++) {
        GatherSampling other = gather_sampling(geometry, id);
        if (other.samples != first.samples)
            json_object_set_new(object, "samples", json_null());
        if (other.interval_s != first.interval_s)
            json_object_set_new(object, "interval", json_null());
        if (other.delay_s != first.delay_s)
            json_object_set_new(object, "delay", json_null());
    }
}

static json_t *list_notes(const Geometry *geometry, bool only_warnings) {
    json_t *notes = json_array();
    for (int i = 0; i < geometry->notes.count; i++)
        if (geometry->notes.items[i].is_warning || !only_warnings)
            json_array_append_new(notes, json_text(geometry->notes.items[i].text));
    return notes;
}

static Status print(json_t *object, size_t flags, FILE *stream, Error *error) {
    if (!object)
        return error_no_memory(error, "the geometry's description");
    if (json_dumpf(object, stream, flags) == 0)
        fputc('\n', stream);
    json_decref(object);
    return STATUS_OK;
}

Status geometry_describe(const Geometry *geometry, FILE *stream, Error *error) {
    static const char *const FORMATS[] = {[GEOMETRY_SEGY] = "segy",
                                          [GEOMETRY_SU] = "su",
                                          [GEOMETRY_SPS] = "sps",
                                          [GEOMETRY_TABLE] = "table"};
    Bounds counts = NO_BOUNDS, records = NO_BOUNDS, offsets = bound_offsets(geometry, false);
    for (int64_t i = 0; i < geometry->shot_count; i++) {
        widen(&counts, (double)geometry->shots[i].count);
        widen(&records, geometry->shots[i].record);
    }
    json_t *files = json_array();
    for (int64_t i = 0; i < geometry->file_count; i++)
        json_array_append_new(files, json_text(geometry->files[i].path));
    json_t *object = json_pack(
        "{so so ss sI sI sI so so so so s{sf sf}}", "file", json_text(geometry->files[0].path),
        "files", files, "format", FORMATS[geometry->files[0].format], "shots",
        (json_int_t)geometry->shot_count, "traces", (json_int_t)geometry->trace_count,
        "dead_traces", (json_int_t)geometry->dead_count, "traces_per_shot", whole_range(counts),
        "records", geometry->has_records ? whole_range(records) : json_null(), "sources",
        describe_extent(geometry, END_SOURCE), "receivers", describe_extent(geometry, END_RECEIVER),
        "offsets", "min", offsets.least, "max", offsets.most);
    if (geometry_format_has_samples(geometry->files[0].format))
        add_sampling(object, geometry);
    json_object_set_new(object, "notes", list_notes(geometry, false));
    return print(object, JSON_INDENT(2) | JSON_REAL_PRECISION(15), stream, error);
}

static Status export_shot(const Geometry *geometry, int64_t id, float *values, FILE *stream,
                          Error *error) {
    const GeometryShot *shot = &geometry->shots[id - 1];
    GatherSampling sampling = gather_sampling(geometry, id);
    size_t samples = values ? (size_t)sampling.samples : 0;
    if (values)
        TRY(gather_samples_read(geometry, id, values, error));
    const double *at_m = shot->source_m;
    const double head[] = {at_m[0],
                           at_m[1],
                           at_m[2],
                           geometry->has_records ? shot->record : (double)id,
                           (double)shot->count,
                           (double)samples,
                           sampling.interval_s,
                           sampling.delay_s};
    fwrite(head, sizeof head, 1, stream);
    for (int64_t i = 0; i < shot->count; i++) {
        const GeometryTrace *trace = geometry_traces(geometry, id) + i;
        at_m = trace->receiver_m;
        const double row[] = {at_m[0], at_m[1], at_m[2], trace->channel, trace->is_dead};
        fwrite(row, sizeof row, 1, stream);
    }
    if (values)
        fwrite(values, sizeof *values, (size_t)shot->count * samples, stream);
    return ferror(stream) ? file_output_error(error, "write", "standard output") : STATUS_OK;
}

Status geometry_export(const Geometry *geometry, const int64_t *ids, int64_t count,
                       bool with_samples, FILE *stream, Error *error) {
    int64_t samples = 0;
    for (int64_t i = 0; with_samples && i < count; i++)
        samples = max_i64(samples, gather_sampling(geometry, ids[i]).samples);
    float *values =
        samples ? calloc((size_t)geometry->most_traces, (size_t)samples * sizeof *values) : NULL;
    if (samples && !values)
        return error_no_memory(error, "a shot's samples");
    Status status =
        print(json_pack("{si sI sI sI so}", "version", EXPORT_VERSION, "shots", (json_int_t)count,
                        "receivers", (json_int_t)geometry->most_traces, "samples",
                        (json_int_t)samples, "warnings", list_notes(geometry, true)),
              0, stream, error);
    for (int64_t i = 0; i < count && status == STATUS_OK; i++)
        status = export_shot(geometry, ids[i], values, stream, error);
    free(values);
    return status;
}
