#include "coordinator/survey/point_list.h"

#include "coordinator/formats/npy.h"
#include "coordinator/log/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define X_NAMES "x easting east sx gx rx xcoord xpos"
#define Y_NAMES "y northing north sy gy ry ycoord ypos"
#define Z_NAMES "z depth sz gz rz zcoord zpos tvd"

/* By dimensions, from 2. */
static const TableColumn POINT_COLUMNS[2][AXES] = {
    {{"x", X_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"y", Y_NAMES, MEASURE_LENGTH, .need = COLUMN_IF_NAMED},
     {"z", Z_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED}},
    {{"x", X_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"y", Y_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"z", Z_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED}},
};

/* These could head other things, such as a row's number, so they count only where x has no better.
 */
static const TableColumn RARER_COLUMNS[2][AXES] = {
    {{"x", "e distance dist chainage", MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"y", "n " Y_NAMES, MEASURE_LENGTH, .need = COLUMN_IF_NAMED},
     {"z", Z_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED}},
    {{"x", "e", MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"y", "n", MEASURE_LENGTH, .need = COLUMN_REQUIRED},
     {"z", Z_NAMES, MEASURE_LENGTH, .need = COLUMN_REQUIRED}},
};

typedef struct {
    PointList *list;
    int dimensions;
    int64_t limit, capacity;
    int32_t item; /* the one being spelled out */
} Builder;

static const PointsItem *item_of(const Builder *builder) {
    return &builder->list->spec->items[builder->item];
}

/* `more` is a double because a grid's product may not fit an integer. */
static Status make_room(Builder *builder, double more, Error *error) {
    PointList *list = builder->list;
    double total = (double)list->count + more;
    if (total > (double)builder->limit) {
        error_at(error, item_of(builder)->where, "this makes %.0f %ss; the limit is %" PRId64,
                 total, list->noun, builder->limit);
        return error_hint(error, "use fewer, or share them among several runs");
    }
    if ((int64_t)total <= builder->capacity)
        return STATUS_OK;
    int64_t capacity = max_i64((int64_t)total, min_i64(2 * builder->capacity, builder->limit));
    Point *points = reallocarray(list->points, (size_t)capacity, sizeof *points);
    if (!points)
        return error_set(error, STATUS_INPUT, "not enough memory for %.0f %ss", total, list->noun);
    list->points = points;
    builder->capacity = capacity;
    return STATUS_OK;
}

static void add_point(Builder *builder, const double position_m[AXES], int64_t place) {
    double y_m = builder->dimensions == 3 ? position_m[AXIS_Y] : 0;
    builder->list->points[builder->list->count++] =
        (Point){{position_m[AXIS_X], y_m, position_m[AXIS_Z]}, builder->item, (int32_t)place};
}

static Status check_dimensions(const Builder *builder, Triple position, Error *error) {
    if (position.count == builder->dimensions)
        return STATUS_OK;
    error_at(error, item_of(builder)->where, "a %s has %s here, but the grid is %dD",
             builder->list->noun, wording_count(position.count, "coordinate").text,
             builder->dimensions);
    return error_hint(error, "write it as %s", builder->dimensions == 3 ? "[x, y, z]" : "[x, z]");
}

/* Point `index` of `count` along one axis. Both ends are exact, and so is a round spacing. */
static double between(const PointsItem *item, int axis, int64_t index, int64_t count) {
    double from_m = item->from_m.value[axis], to_m = item->to_m.value[axis];
    if (index == 0 || index == count - 1)
        return index == 0 ? from_m : to_m;
    return from_m + (to_m - from_m) * (double)index / (double)(count - 1);
}

static Status add_line(Builder *builder, Error *error) {
    const PointsItem *item = item_of(builder);
    int64_t count = item->counts[0];
    TRY(make_room(builder, (double)count, error));
    for (int64_t i = 0; i < count; i++) {
        double position_m[AXES];
        for (int axis = 0; axis < AXES; axis++)
            position_m[axis] = between(item, axis, i, count);
        add_point(builder, position_m, i + 1);
    }
    return STATUS_OK;
}

/* Gives the written counts to the axes: one each if there are enough; else to those along which
 * the corners differ; else to the first ones, as long as the corners agree on the others. */
static Status assign_counts(const Builder *builder, int64_t counts[AXES], Error *error) {
    const PointsItem *item = item_of(builder);
    int written = 0, spanned = 0, used = 0;
    for (int axis = 0; axis < AXES; axis++) {
        written += item->counts[axis] > 0;
        spanned += item->from_m.value[axis] != item->to_m.value[axis];
    }
    bool fits = written <= builder->dimensions;
    for (int axis = 0; axis < AXES; axis++) {
        bool spans = item->from_m.value[axis] != item->to_m.value[axis];
        bool exists = axis != AXIS_Y || builder->dimensions == 3;
        bool takes = exists && used < written && (spans || written != spanned);
        counts[axis] = takes ? item->counts[used++] : 1;
        fits = fits && (takes || !spans);
        if (fits && !spans && counts[axis] > 1) {
            error_at(error, item->where,
                     "the grid has %" PRId64 " points along %c, but `from` and "
                     "`to` are both at %c = %.12g",
                     counts[axis], axis_letter(axis), axis_letter(axis), item->from_m.value[axis]);
            return error_hint(error, "make `from` and `to` opposite corners, or that count 1");
        }
    }
    if (fits)
        return STATUS_OK;
    error_at(error, item->where, "the grid has %s, but its corners differ along %d ax%s",
             wording_count(written, "count").text, spanned, spanned == 1 ? "is" : "es");
    return error_hint(error, "give one count for each axis along which `from` and `to` differ");
}

static Status add_grid(Builder *builder, Error *error) {
    int64_t counts[AXES];
    TRY(assign_counts(builder, counts, error));
    TRY(make_room(builder, (double)counts[0] * (double)counts[1] * (double)counts[2], error));
    for (int64_t i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
        double position_m[AXES];
        int64_t rest = i;
        for (int axis = AXES - 1; axis >= 0; axis--) {
            position_m[axis] = between(item_of(builder), axis, rest % counts[axis], counts[axis]);
            rest /= counts[axis];
        }
        add_point(builder, position_m, i + 1);
    }
    return STATUS_OK;
}

static Status add_rows(Builder *builder, const Table *table, Error *error) {
    TRY(make_room(builder, (double)table->row_count, error));
    for (int64_t row = 0; row < table->row_count; row++) {
        const double *position_m = &table->values[row * AXES];
        if (builder->dimensions == 2 && position_m[AXIS_Y] != table->values[AXIS_Y]) {
            error_at(error, ((Where){item_of(builder)->path, table->lines[row], 0}),
                     "y changes from %.12g to %.12g, but the grid is 2D", table->values[AXIS_Y],
                     position_m[AXIS_Y]);
            return error_hint(error, "give the distance along the line as x, and remove y");
        }
        add_point(builder, position_m, table->lines[row]);
    }
    return STATUS_OK;
}

static Status add_file(Builder *builder, Error *error) {
    const PointsItem *item = item_of(builder);
    TableRequest request = {POINT_COLUMNS[builder->dimensions - 2],
                            AXES,
                            builder->list->noun,
                            builder->limit,
                            RARER_COLUMNS[builder->dimensions - 2],
                            item->counts[0] ? item->counts : NULL};
    if (request.places &&
        (item->counts[1] == 0 || (item->counts[2] > 0) != (builder->dimensions == 3)))
        return error_at(error, item->where,
                        "`columns` must give the numbers of %s, as the grid is %dD",
                        builder->dimensions == 3 ? "x, y and z" : "x and z", builder->dimensions);
    Table table;
    ModelNotes notes = {0};
    Status status = table_read(item->path, &request, &table, &notes, error);
    notes_log_warnings(&notes);
    notes_destroy(&notes);
    if (status == STATUS_OK)
        status = add_rows(builder, &table, error);
    else
        table_locate_error(error, item->path, item->where);
    table_destroy(&table);
    return status;
}

Status points_read_more(const PointsItem *item, int dimensions, const TableColumn *more, int count,
                        Table *table, Error *error) {
    TableColumn usual[MAX_TABLE_COLUMNS], rarer[MAX_TABLE_COLUMNS];
    memcpy(usual, POINT_COLUMNS[dimensions - 2], sizeof POINT_COLUMNS[0]);
    memcpy(rarer, RARER_COLUMNS[dimensions - 2], sizeof RARER_COLUMNS[0]);
    for (int c = 0; c < count; c++)
        usual[AXES + c] = rarer[AXES + c] = more[c];
    TableRequest request = {usual, AXES + count, "point", INT32_MAX, rarer, NULL};
    ModelNotes told_before = {0};
    Status status = table_read(item->path, &request, table, &told_before, error);
    notes_destroy(&told_before);
    return status;
}

static Status add_values(Builder *builder, const NpyHeader *header, const double *values,
                         Error *error) {
    const PointsItem *item = item_of(builder);
    int width = builder->dimensions;
    if (header->rank < 1 || header->rank > 2 || header->shape[header->rank - 1] != width ||
        header->count == 0) {
        error_at(error, item->where, "%s does not have the shape (n, %d) of %ss in %dD", item->path,
                 width, builder->list->noun, width);
        return error_hint(error, "give each a row of %s", width == 3 ? "x, y, z" : "x, z");
    }
    if (item->counts[0])
        return error_at(error, item->where, "`columns` is for tables, but %s is an array",
                        item->path);
    int64_t rows = header->count / width;
    TRY(make_room(builder, (double)rows, error));
    for (int64_t row = 0; row < rows; row++, values += width) {
        if (!isfinite(values[0]) || !isfinite(values[1]) || !isfinite(values[width - 1]))
            return error_at(error, item->where, "%s[%" PRId64 "] is not a finite position",
                            item->path, row);
        add_point(builder, (double[]){values[0], values[1], values[width - 1]}, 0);
    }
    return STATUS_OK;
}

static Status add_array(Builder *builder, Error *error) {
    const PointsItem *item = item_of(builder);
    NpyHeader header;
    double *values;
    Status status =
        npy_load(item->path, item->array, AXES * builder->limit, &header, &values, error);
    if (status == STATUS_OK)
        status = add_values(builder, &header, values, error);
    else
        error_locate(error, item->where);
    free(values);
    return status;
}

static Status add_item(Builder *builder, Error *error) {
    const PointsItem *item = item_of(builder);
    if (item->kind == POINTS_FILE)
        return npy_is_meant(item->path, item->array) ? add_array(builder, error)
                                                     : add_file(builder, error);
    TRY(check_dimensions(builder, item->from_m, error));
    if (item->kind == POINTS_ONE) {
        TRY(make_room(builder, 1, error));
        add_point(builder, item->from_m.value, 1);
        return STATUS_OK;
    }
    TRY(check_dimensions(builder, item->to_m, error));
    return item->kind == POINTS_LINE ? add_line(builder, error) : add_grid(builder, error);
}

Status points_create(const PointsSpec *spec, int dimensions, const char *noun, int64_t limit,
                     PointList *list, Error *error) {
    *list = (PointList){.spec = spec, .noun = noun};
    Builder builder = {.list = list, .dimensions = dimensions, .limit = limit};
    Status status = STATUS_OK;
    for (; status == STATUS_OK && builder.item < spec->count; builder.item++)
        status = add_item(&builder, error);
    if (status != STATUS_OK)
        points_destroy(list);
    return status;
}

void points_destroy(PointList *list) {
    free(list->points);
    *list = (PointList){0};
}

Where points_where(const PointList *list, int64_t index) {
    const Point *point = &list->points[index];
    const PointsItem *item = &list->spec->items[point->item];
    return item->kind == POINTS_FILE ? (Where){item->path, point->place, 0} : item->where;
}

PointName points_name(const PointList *list, int64_t index, int dimensions) {
    const Point *point = &list->points[index];
    PointsKind kind = list->spec->items[point->item].kind;
    char origin[40] = "", y[24] = "";
    if ((kind == POINTS_LINE || kind == POINTS_GRID) && point->place != index + 1)
        snprintf(origin, sizeof origin, " (point %d of the %s)", (int)point->place,
                 kind == POINTS_LINE ? "line" : "grid");
    if (dimensions == 3)
        snprintf(y, sizeof y, "%.12g, ", point->position_m[AXIS_Y]);
    PointName name;
    snprintf(name.text, sizeof name.text, "%.30s %" PRId64 "%s at [%.12g, %s%.12g]", list->noun,
             index + 1, origin, point->position_m[AXIS_X], y, point->position_m[AXIS_Z]);
    return name;
}
