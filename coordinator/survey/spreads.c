#include "coordinator/survey/spreads.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/log/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One that cannot be read is left for the list of points to refuse. */
static bool is_array_by_shot(const PointsItem *item) {
    if (item->kind != POINTS_FILE || !npy_is_meant(item->path, item->array))
        return false;
    int fd;
    int64_t size;
    NpyHeader header;
    Error ignored;
    if (input_open(item->path, item->array, &fd, &size, &ignored) != STATUS_OK)
        return false;
    Status status = npy_read_header(fd, item->path, item->array, &header, &ignored);
    close(fd);
    return status == STATUS_OK && header.rank == 3;
}

static Status check_shape(const PointsItem *item, const int64_t *shape, int64_t shots,
                          int dimensions, Error *error) {
    if (shape[0] == shots && shape[1] >= 1 && shape[1] <= MAX_RECEIVERS && shape[2] == dimensions)
        return STATUS_OK;
    error_at(error, item->where,
             "%s has the shape (%" PRId64 ", %" PRId64 ", %" PRId64 "), but the job has %s in %dD",
             item->path, shape[0], shape[1], shape[2], wording_count(shots, "shot").text,
             dimensions);
    return error_hint(error,
                      "give each shot its receivers as (%" PRId64 ", n, %d), or all shots "
                      "the same as (n, %d)",
                      shots, dimensions, dimensions);
}

static bool is_padding(const double *row, int width) {
    return isnan(row[0]) && isnan(row[1]) && isnan(row[width - 1]);
}

static Status add_shot(const PointsItem *item, const double *rows, int64_t count, int width,
                       Geometry *geometry, Error *error) {
    while (count > 1 && is_padding(rows + (count - 1) * width, width))
        count--;
    GeometryShot *shot = &geometry->shots[geometry->shot_count];
    shot->first = geometry->trace_count;
    shot->count = count;
    for (int64_t i = 0; i < count; i++, rows += width) {
        if (!isfinite(rows[0]) || !isfinite(rows[1]) || !isfinite(rows[width - 1])) {
            error_at(error, item->where, "%s[%" PRId64 ", %" PRId64 "] is not a finite position",
                     item->path, geometry->shot_count, i);
            return error_hint(error, "rows of NaN may only follow a shot's receivers");
        }
        geometry->traces[geometry->trace_count++] =
            (GeometryTrace){.receiver_m = {rows[0], width == 3 ? rows[1] : 0, rows[width - 1]},
                            .channel = (int32_t)i + 1};
    }
    geometry->shot_count++;
    geometry->most_traces = max_i64(geometry->most_traces, count);
    return STATUS_OK;
}

static Status add_shots(const PointsItem *item, const NpyHeader *header, const double *values,
                        const PointList *shots, int dimensions, Geometry *geometry, Error *error) {
    TRY(check_shape(item, header->shape, shots->count, dimensions, error));
    int64_t rows = header->shape[1];
    geometry->shots = calloc((size_t)shots->count, sizeof *geometry->shots);
    geometry->traces = calloc((size_t)(shots->count * rows), sizeof *geometry->traces);
    if (!geometry->shots || !geometry->traces)
        return input_no_memory(error, item->path);
    for (int64_t i = 0; i < shots->count; i++) {
        memcpy(geometry->shots[i].source_m, shots->points[i].position_m, sizeof(double[AXES]));
        TRY(add_shot(item, values + i * rows * dimensions, rows, dimensions, geometry, error));
    }
    return STATUS_OK;
}

Status spreads_read(const PointsSpec *receivers, const PointList *shots, int dimensions,
                    Geometry *geometry, Error *error) {
    if (receivers->count != 1 || !is_array_by_shot(receivers->items))
        return STATUS_OK;
    const PointsItem *item = receivers->items;
    NpyHeader header;
    double *values;
    Status status = npy_load(item->path, item->array, MAX_GEOMETRY_TRACES, &header, &values, error);
    if (status == STATUS_OK)
        status = add_shots(item, &header, values, shots, dimensions, geometry, error);
    else
        error_locate(error, item->where);
    free(values);
    return status;
}
