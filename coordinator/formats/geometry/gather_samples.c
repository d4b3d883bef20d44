#include "coordinator/formats/geometry/gather_samples.h"

#include "coordinator/formats/input.h"
#include "proto/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const GeometryFile *file; /* the one that is open */
    int fd;
    unsigned char *bytes; /* of one trace of it */
} OpenFile;

GatherSampling gather_sampling(const Geometry *geometry, int64_t id) {
    if (geometry->file_count == 0)
        return (GatherSampling){0};
    const GeometryShot *shot = &geometry->shots[id - 1];
    const TraceFile *file = &geometry_file_at(geometry, shot->place)->layout;
    return (GatherSampling){file->samples, file->interval_us / 1e6, shot->delay_s};
}

static void close_file(OpenFile *open) {
    if (open->fd >= 0)
        close(open->fd);
    free(open->bytes);
    *open = (OpenFile){.fd = -1};
}

static int64_t trace_bytes(const TraceFile *file) {
    return trace_file_offset(file, 1) - trace_file_offset(file, 0);
}

static Status open_file(OpenFile *open, const GeometryFile *file, Error *error) {
    close_file(open);
    int64_t size;
    TRY(input_open(file->path, NULL, &open->fd, &size, error));
    if (size != file->layout.size)
        return error_set(error, STATUS_INPUT, "%s has changed since its headers were read",
                         file->path);
    open->file = file;
    open->bytes = malloc((size_t)trace_bytes(&file->layout));
    return open->bytes ? STATUS_OK : input_no_memory(error, file->path);
}

static Status read_trace(const OpenFile *open, int64_t place, GatherSampling wanted, float *values,
                         Error *error) {
    const TraceFile *file = &open->file->layout;
    int64_t trace = place - open->file->places_before;
    TRY(file_read_at(open->fd, file->path, open->bytes, trace_bytes(file),
                     trace_file_offset(file, trace - 1), error));
    double interval_s = file->interval_us / 1e6;
    double delay_s = trace_file_delay_ms(file, open->bytes) / 1000;
    if (file->samples != wanted.samples || interval_s != wanted.interval_s ||
        delay_s != wanted.delay_s) {
        error_set(error, STATUS_INPUT,
                  "trace %" PRId64 " of %s has %" PRId64 " samples at %g s from %g s, but its shot "
                  "has %" PRId64 " at %g s from %g s",
                  trace, file->path, file->samples, interval_s, delay_s, wanted.samples,
                  wanted.interval_s, wanted.delay_s);
        return error_hint(error, "give a shot's traces the same times");
    }
    samples_decode(file->encoding, open->bytes + file->header_bytes, file->samples, 1, values);
    for (int64_t k = 0; k < file->samples; k++)
        if (!isfinite(values[k])) {
            error_set(error, STATUS_INPUT, "sample %" PRId64 " of trace %" PRId64 " of %s is %g",
                      k + 1, trace, file->path, values[k]);
            return error_hint(error, "mark the trace dead, with a 2 in byte 29");
        }
    return STATUS_OK;
}

Status gather_samples_read(const Geometry *geometry, int64_t id, float *values, Error *error) {
    GatherSampling sampling = gather_sampling(geometry, id);
    if (sampling.samples == 0)
        return error_set(error, STATUS_INPUT, "only SEG-Y and SU files hold samples");
    const GeometryTrace *traces = geometry_traces(geometry, id);
    OpenFile open = {.fd = -1};
    Status status = STATUS_OK;
    for (int64_t i = 0; i < geometry->shots[id - 1].count && status == STATUS_OK; i++) {
        float *row = values + i * sampling.samples;
        if (traces[i].is_dead) {
            memset(row, 0, (size_t)sampling.samples * sizeof *row);
            continue;
        }
        const GeometryFile *file = geometry_file_at(geometry, traces[i].place);
        if (!open.bytes || file != open.file)
            status = open_file(&open, file, error);
        if (status == STATUS_OK)
            status = read_trace(&open, traces[i].place, sampling, row, error);
    }
    close_file(&open);
    return status;
}
