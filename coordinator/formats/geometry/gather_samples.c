#include "coordinator/formats/geometry/gather_samples.h"

#include "coordinator/formats/input.h"
#include "proto/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

GatherSampling gather_sampling(const Geometry *geometry, int64_t id) {
    if (geometry->file_count == 0)
        return (GatherSampling){0};
    const GeometryShot *shot = &geometry->shots[id - 1];
    const TraceFile *file = &geometry_file_at(geometry, shot->place)->layout;
    return (GatherSampling){file->samples, file->interval_us / 1e6, shot->delay_s};
}

void gather_cursor_close(TraceCursor *cursor) {
    if (cursor->file)
        close(cursor->fd);
    free(cursor->bytes);
    free(cursor->values);
    *cursor = (TraceCursor){.geometry = cursor->geometry};
}

static int64_t trace_bytes(const TraceFile *file) {
    return trace_file_offset(file, 1) - trace_file_offset(file, 0);
}

static Status open_file(TraceCursor *cursor, const GeometryFile *file, Error *error) {
    gather_cursor_close(cursor);
    int64_t size;
    TRY(input_open(file->path, NULL, &cursor->fd, &size, error));
    cursor->file = file;
    if (size != file->layout.size)
        return error_set(error, STATUS_INPUT, "%s has changed since its headers were read",
                         file->path);
    cursor->bytes = malloc((size_t)trace_bytes(&file->layout));
    cursor->values = malloc((size_t)file->layout.samples * sizeof *cursor->values);
    return cursor->bytes && cursor->values ? STATUS_OK : input_no_memory(error, file->path);
}

static Status check_finite(const TraceCursor *cursor, int64_t trace, Error *error) {
    const float *values = cursor->values;
    int is_bad = 0;
#pragma omp simd reduction(| : is_bad)
    for (int64_t k = 0; k < cursor->sampling.samples; k++)
        is_bad |= !isfinite(values[k]);
    if (!is_bad)
        return STATUS_OK;
    int64_t k = 0;
    while (isfinite(values[k]))
        k++;
    error_set(error, STATUS_INPUT, "sample %" PRId64 " of trace %" PRId64 " of %s is %s", k + 1,
              trace, cursor->file->path, isnan(values[k]) ? "nan" : "inf");
    return error_hint(error, "replace NaN and infinite samples%s",
                      geometry_format_has_headers(cursor->file->format)
                          ? ", or mark the trace dead with a 2 in byte 29"
                          : ", or fill the trace with zeros");
}

Status gather_trace_read(TraceCursor *cursor, int64_t place, Error *error) {
    const GeometryFile *file = geometry_file_at(cursor->geometry, place);
    const TraceFile *layout = &file->layout;
    if (!cursor->bytes || !cursor->values || file->path != cursor->file->path)
        TRY(open_file(cursor, file, error));
    int64_t trace = place - file->places_before;
    TRY(file_read_at(cursor->fd, file->path, cursor->bytes, trace_bytes(layout),
                     trace_file_offset(layout, trace - 1), error));
    cursor->sampling = (GatherSampling){layout->samples, layout->interval_us / 1e6,
                                        geometry_format_has_headers(file->format)
                                            ? trace_file_delay_ms(layout, cursor->bytes) / 1000
                                            : file->delay_s};
    samples_decode(layout->encoding, cursor->bytes + layout->header_bytes, layout->samples, 1,
                   cursor->values);
    return check_finite(cursor, trace, error);
}

static Status read_row(TraceCursor *cursor, int64_t place, GatherSampling wanted, float *row,
                       Error *error) {
    TRY(gather_trace_read(cursor, place, error));
    GatherSampling found = cursor->sampling;
    if (found.samples != wanted.samples || found.interval_s != wanted.interval_s ||
        found.delay_s != wanted.delay_s) {
        error_set(error, STATUS_INPUT,
                  "trace %" PRId64 " of %s has %" PRId64 " samples at %g s from %g s, but its shot "
                  "has %" PRId64 " at %g s from %g s",
                  place - cursor->file->places_before, cursor->file->path, found.samples,
                  found.interval_s, found.delay_s, wanted.samples, wanted.interval_s,
                  wanted.delay_s);
        return error_hint(error, "give a shot's traces the same times");
    }
    memcpy(row, cursor->values, (size_t)wanted.samples * sizeof *row);
    return STATUS_OK;
}

Status gather_samples_read(const Geometry *geometry, int64_t id, float *values, Error *error) {
    GatherSampling sampling = gather_sampling(geometry, id);
    if (sampling.samples == 0)
        return error_set(error, STATUS_INPUT, "only SEG-Y and SU files hold samples");
    const GeometryTrace *traces = geometry_traces(geometry, id);
    TraceCursor cursor = {.geometry = geometry};
    Status status = STATUS_OK;
    for (int64_t i = 0; i < geometry->shots[id - 1].count && status == STATUS_OK; i++) {
        float *row = values + i * sampling.samples;
        if (traces[i].is_dead)
            memset(row, 0, (size_t)sampling.samples * sizeof *row);
        else
            status = read_row(&cursor, traces[i].place, sampling, row, error);
    }
    gather_cursor_close(&cursor);
    return status;
}
