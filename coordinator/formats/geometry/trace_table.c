/* Geometry from tables, or arrays, that have a row for each trace. */
#include "coordinator/formats/geometry/readers.h"
#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/formats/table/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOT, SX, SY, SZ, GX, GY, GZ, RECORD, CHANNEL, COLUMNS };

#define SOURCE "source src sou shot s"
#define RECEIVER "receiver rec recv rcv group geophone station g r"

static const TableColumn TRACE_COLUMNS[COLUMNS] = {
    SHOT_COLUMN(COLUMN_OPTIONAL),
    {"sx", "sx xs srcx xsrc sourcex", MEASURE_LENGTH, COLUMN_REQUIRED, SOURCE, "x easting east"},
    {"sy", "sy ys srcy ysrc sourcey", MEASURE_LENGTH, COLUMN_REQUIRED, SOURCE, "y northing north"},
    {"sz", "sz zs srcz zsrc sourcez sdepth", MEASURE_LENGTH, COLUMN_REQUIRED, SOURCE, "z depth"},
    {"gx", "gx rx xr xg recx xrec groupx receiverx", MEASURE_LENGTH, COLUMN_REQUIRED, RECEIVER,
     "x easting east"},
    {"gy", "gy ry yr yg recy yrec groupy receivery", MEASURE_LENGTH, COLUMN_REQUIRED, RECEIVER,
     "y northing north"},
    {"gz", "gz rz zr zg recz zrec groupz receiverz gdepth", MEASURE_LENGTH, COLUMN_REQUIRED,
     RECEIVER, "z depth"},
    RECORD_COLUMN,
    {"channel", "channel chan tracf", MEASURE_ANY, COLUMN_IF_NAMED, "trace", NUMBER_WORDS},
};

/* Under a header, a depth that the run file gives needs no column. */
static Status read_text(const GeometrySpec *spec, const char *path, int dimensions, Table *table,
                        ModelNotes *notes, Error *error) {
    TableColumn columns[COLUMNS];
    memcpy(columns, TRACE_COLUMNS, sizeof columns);
    bool needs_y = dimensions == 3 || spec->line_from_m.count > 0;
    columns[SY].need = columns[GY].need = needs_y ? COLUMN_REQUIRED : COLUMN_IF_NAMED;
    TableRequest request = {columns, COLUMNS, "trace", MAX_GEOMETRY_TRACES, NULL, NULL};
    if (table_read(path, &request, table, notes, error) == STATUS_OK)
        return STATUS_OK;
    columns[SY].need = columns[SZ].need = columns[GY].need = columns[GZ].need = COLUMN_IF_NAMED;
    Error later;
    if (table_read(path, &request, table, notes, &later) != STATUS_OK || !table->has_header) {
        table_destroy(table);
        return error_status(error);
    }
    for (int c = SX; c <= GZ; c++) {
        bool is_depth = c == SZ || c == GZ;
        if (table->has[c] ||
            (is_depth ? spec->has_depth[c == SZ ? END_SOURCE : END_RECEIVER] : !needs_y))
            continue;
        table_destroy(table);
        error_at(error, ((Where){path, 0, 0}), "the header has no column for %s", columns[c].name);
        if (!is_depth)
            return error_hint(error, "add sy and gy, which only a 2D grid can do without");
        return error_hint(error, "add it as depth, positive down, or set geometry.%s_depth",
                          c == SZ ? "source" : "receiver");
    }
    return STATUS_OK;
}

static Status spread_array(const char *path, const NpyHeader *header, const double *values,
                           Table *table, Error *error) {
    int64_t width = header->rank == 2 ? header->shape[1] : 0, rows = header->shape[0];
    if ((width != 5 && width != 7) || rows == 0) {
        error_set(error, STATUS_INPUT, "%s does not have the shape (traces, 7 or 5)", path);
        return error_hint(error, "give rows of shot, sx, sy, sz, gx, gy, gz; in 2D, without y");
    }
    *table = (Table){.values = calloc((size_t)rows, sizeof(double[COLUMNS])), .row_count = rows};
    if (!table->values)
        return input_no_memory(error, path);
    for (int c = SHOT; c <= GZ; c++)
        table->has[c] = width == 7 || (c != SY && c != GY);
    for (int64_t row = 0; row < rows; row++)
        for (int c = SHOT; c <= GZ; c++) {
            table->values[row * COLUMNS + c] = table->has[c] ? *values++ : 0;
            if (!isfinite(table->values[row * COLUMNS + c]))
                return error_set(error, STATUS_INPUT, "%s[%" PRId64 "] is not finite", path, row);
        }
    return STATUS_OK;
}

static Status read_table(Geometry *geometry, const PointsItem *item, int dimensions, Table *table,
                         Error *error) {
    if (!npy_is_meant(item->path, item->array)) {
        Error as_3d;
        Status status =
            read_text(geometry->spec, item->path, dimensions, table, &geometry->notes, error);
        if (status != STATUS_OK && dimensions == 0 &&
            read_text(geometry->spec, item->path, 3, table, &geometry->notes, &as_3d) == STATUS_OK)
            return STATUS_OK;
        return status;
    }
    NpyHeader header;
    double *values;
    TRY(npy_load(item->path, item->array, MAX_GEOMETRY_TRACES, &header, &values, error));
    Status status = spread_array(item->path, &header, values, table, error);
    free(values);
    if (status == STATUS_OK && dimensions == 3 && !table->has[SY])
        return error_set(error, STATUS_INPUT, "%s has 5 columns, but a 3D grid needs 7",
                         item->path);
    return status;
}

static int32_t whole_or_zero(double value) {
    return value == floor(value) && fabs(value) <= INT32_MAX ? (int32_t)value : 0;
}

static void take_position(const GeometrySpec *spec, int end, const double *cells,
                          double position_m[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        position_m[axis] = cells[axis];
    if (spec->has_depth[end])
        position_m[AXIS_Z] = spec->depth_m[end];
}

static Status refuse_moved(const GeometryBuilder *builder, const GeometryShot *shot, Error *error) {
    const Geometry *geometry = builder->geometry;
    const GeometryShot *earlier = &geometry->shots[builder->earlier_namesake - 1];
    int axis = AXIS_X;
    while (axis < AXIS_Z && earlier->source_m[axis] == shot->source_m[axis])
        axis++;
    error_at(error, geometry_where(geometry, shot->place),
             "shot %.12g has s%c = %.12g here, but %.12g on line %d", shot->number,
             axis_letter(axis), shot->source_m[axis], earlier->source_m[axis],
             geometry_where(geometry, earlier->place).line);
    return error_hint(error, "give all of a shot's rows one source, and each shot its own number");
}

static Status take_rows(GeometryBuilder *builder, GeometryFile *file, const Table *table,
                        Error *error) {
    const GeometrySpec *spec = builder->geometry->spec;
    int64_t rows = table->row_count;
    if (table->has[SY] != table->has[GY])
        return error_at(error, ((Where){file->path, 0, 0}), "the table has %s, but no %s",
                        table->has[SY] ? "sy" : "gy", table->has[SY] ? "gy" : "sy");
    TRY(geometry_builder_pass_file(builder, file, table->lines ? table->lines[rows - 1] : rows,
                                   error));
    TRY(geometry_builder_reserve(builder, rows, error));
    for (int64_t row = 0; row < rows; row++) {
        const double *cells = &table->values[row * COLUMNS];
        int64_t place = file->places_before + (table->lines ? table->lines[row] : row + 1);
        GeometryShot shot = {.number = cells[table->has[SHOT] ? SHOT : RECORD],
                             .record = whole_or_zero(cells[table->has[RECORD] ? RECORD : SHOT]),
                             .point = whole_or_zero(cells[SHOT]),
                             .place = place};
        GeometryTrace trace = {.channel = whole_or_zero(cells[CHANNEL]), .place = (uint32_t)place};
        take_position(spec, END_SOURCE, cells + SX, shot.source_m);
        take_position(spec, END_RECEIVER, cells + GX, trace.receiver_m);
        TRY(geometry_builder_add(builder, &shot, trace, error));
        /* Each file may count its shots from 1. */
        if (builder->namesake && (table->has[SHOT] || table->has[RECORD]) &&
            builder->geometry->shots[builder->earlier_namesake - 1].place > file->places_before)
            return refuse_moved(builder, &shot, error);
        builder->namesake = 0;
    }
    return STATUS_OK;
}

Status trace_table_read(GeometryBuilder *builder, int dimensions, Error *error) {
    Geometry *geometry = builder->geometry;
    geometry->are_gathers = true;
    for (int end = 0; end < TRACE_ENDS; end++)
        for (int axis = 0; axis < AXES; axis++)
            snprintf(geometry->origins[end][axis], sizeof geometry->origins[end][axis],
                     "the column %s", TRACE_COLUMNS[SX + end * AXES + axis].name);
    for (int64_t i = 0; i < geometry->file_count; i++) {
        Table table = {0};
        Status status =
            read_table(geometry, &geometry->spec->files.items[i], dimensions, &table, error);
        if (status == STATUS_OK)
            status = take_rows(builder, &geometry->files[i], &table, error);
        table_destroy(&table);
        TRY(status);
    }
    return STATUS_OK;
}
