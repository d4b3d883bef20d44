#include "coordinator/survey/spreads.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/log/log.h"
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
    geometry->list_path = item->path;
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

enum { SHOT = AXES, RECORD, COLUMNS };

static bool numbers_shots(const Table *table, int64_t shots) {
    bool *is_seen = calloc((size_t)shots, sizeof *is_seen);
    int64_t seen = 0, row = 0;
    for (; is_seen && row < table->row_count; row++) {
        double id = table->values[row * COLUMNS + SHOT];
        if (id < 1 || id > (double)shots || id != floor(id))
            break;
        seen += !is_seen[(int64_t)id - 1];
        is_seen[(int64_t)id - 1] = true;
    }
    free(is_seen);
    return row == table->row_count && seen == shots;
}

static Status share_rows(const Table *table, const PointList *receivers, const PointList *shots,
                         Geometry *geometry, Error *error) {
    geometry->shots = calloc((size_t)shots->count, sizeof *geometry->shots);
    geometry->traces = calloc((size_t)receivers->count, sizeof *geometry->traces);
    if (!geometry->shots || !geometry->traces)
        return error_no_memory(error, "the shots' receivers");
    for (int64_t row = 0; row < receivers->count; row++)
        geometry->shots[(int64_t)table->values[row * COLUMNS + SHOT] - 1].count++;
    for (; geometry->shot_count < shots->count; geometry->shot_count++) {
        GeometryShot *shot = &geometry->shots[geometry->shot_count];
        memcpy(shot->source_m, shots->points[geometry->shot_count].position_m,
               sizeof shot->source_m);
        geometry->most_traces = max_i64(geometry->most_traces, shot->count);
        shot->first = geometry->trace_count;
        geometry->trace_count += shot->count;
        shot->count = 0;
    }
    for (int64_t row = 0; row < receivers->count; row++) {
        GeometryShot *shot = &geometry->shots[(int64_t)table->values[row * COLUMNS + SHOT] - 1];
        GeometryTrace *trace = &geometry->traces[shot->first + shot->count++];
        *trace =
            (GeometryTrace){.channel = (int32_t)shot->count, .place = (uint32_t)table->lines[row]};
        memcpy(trace->receiver_m, receivers->points[row].position_m, sizeof trace->receiver_m);
    }
    geometry->list_path = receivers->spec->items->path;
    notes_tell(&geometry->notes, NULL, "each shot has the rows of %s with its number",
               geometry->list_path);
    return STATUS_OK;
}

static Status refuse_column(const PointsItem *item, const PointList *shots, Error *error) {
    error_at(error, item->where, "%s has a shot column, but every shot would get every row",
             item->path);
    error_detail(error,
                 "rows go to their shots only from the one table of `receivers`, and if that "
                 "column has the numbers 1 to %" PRId64,
                 shots->count);
    return error_hint(error,
                      "give a table of shot, sx, sy, sz, gx, gy, gz as geometry: {file: ...}; "
                      "if all rows are for every shot, remove the column");
}

static Status judge_column(const PointsItem *item, const Table *table, const PointList *receivers,
                           const PointList *shots, Geometry *geometry, Error *error) {
    int column = table->has[SHOT] ? SHOT : RECORD;
    bool varies = false;
    for (int64_t row = 1; row < table->row_count; row++)
        varies |= table->values[row * COLUMNS + column] != table->values[column];
    if (!varies && table->has[column] && shots->count > 1)
        log_warning("the rows of %s are all of shot %.12g, but every shot gets them\n"
                    "  hint: if that is meant, remove the column",
                    item->path, table->values[column]);
    if (!varies)
        return STATUS_OK;
    if (geometry && table->row_count == receivers->count && numbers_shots(table, shots->count))
        return share_rows(table, receivers, shots, geometry, error);
    return refuse_column(item, shots, error);
}

Status spreads_from_column(const PointList *receivers, const PointList *shots, int dimensions,
                           Geometry *geometry, Error *error) {
    static const TableColumn SHOT_COLUMNS[] = {SHOT_COLUMN(COLUMN_IF_NAMED), RECORD_COLUMN};
    for (int64_t i = 0; i < receivers->spec->count; i++) {
        const PointsItem *item = &receivers->spec->items[i];
        if (item->kind != POINTS_FILE || npy_is_meant(item->path, item->array))
            continue;
        Table table;
        Status status = STATUS_OK;
        /* The second reading tells a column of names from a table that needs `columns`. */
        if (points_read_more(item, dimensions, SHOT_COLUMNS, 2, &table, error) == STATUS_OK)
            status = judge_column(item, &table, receivers, shots, geometry, error);
        else if (points_read_more(item, dimensions, NULL, 0, &table, error) != STATUS_OK)
            continue;
        else if (shots->count > 1)
            status = refuse_column(item, shots, error);
        else
            log_warning("%s has a shot column, but the one shot gets all of its rows", item->path);
        table_destroy(&table);
        TRY(status);
    }
    return STATUS_OK;
}
