/* Which column of the volume each trace is. */
#include "coordinator/formats/segy/trace_headers.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/readers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The header fields that number the traces along x and y; a line has NO_KEY for y. */
enum { NO_KEY = -1 };
typedef struct {
    int key[2];
    LineNumbers lines[2];
} Numbering;

static const char *const KEY_NAMES[] = {"inline", "crossline", "record", "CDP"};
static const char *const HEADERS_HINT =
    "if the line numbers are in other bytes, give them beside `file`: "
    "headers: {inline: 9, crossline: 21}";

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The evenly spaced numbers that take in every trace's. */
static LineNumbers span_numbers(const Traces *traces, int key) {
    if (key == NO_KEY)
        return (LineNumbers){0, 1, 1};
    int64_t least = traces->places[0].key[key], most = least, step = 0;
    for (int64_t i = 1; i < traces->count; i++) {
        int64_t number = traces->places[i].key[key];
        least = min_i64(least, number);
        most = max_i64(most, number);
        if (step != 1)
            step = common_divisor(llabs(number - traces->places[0].key[key]), step);
    }
    step = max_i64(step, 1);
    return (LineNumbers){least, step, (most - least) / step + 1};
}

/* "inline 3, crossline 22" */
static GridText name_column(const Numbering *numbering, int64_t column) {
    GridText name = {""};
    int64_t index[2] = {column / numbering->lines[1].count, column % numbering->lines[1].count};
    for (int axis = 0; axis < 2 && numbering->key[axis] != NO_KEY; axis++) {
        const LineNumbers *lines = &numbering->lines[axis];
        size_t used = strlen(name.text);
        snprintf(name.text + used, sizeof name.text - used, "%s%s %" PRId64, axis ? ", " : "",
                 KEY_NAMES[numbering->key[axis]], lines->first + index[axis] * lines->step);
    }
    return name;
}

static Status refuse_repeat(const VolumeFile *file, const Traces *traces, const char *place,
                            int64_t first, int64_t second, Error *error) {
    int32_t offsets[2] = {traces->places[first].key[KEY_OFFSET],
                          traces->places[second].key[KEY_OFFSET]};
    if (offsets[0] == offsets[1]) {
        error_set(error, STATUS_INPUT, "%s has two traces at %s: traces %" PRId64 " and %" PRId64,
                  file->data_path, place, first + 1, second + 1);
        error_detail(error, "a model has one trace at each place, unlike prestack data");
        return error_hint(error, "%s", HEADERS_HINT);
    }
    error_set(error, STATUS_INPUT, "%s holds prestack gathers, not a model", file->data_path);
    error_detail(error, "traces %" PRId64 " and %" PRId64 " are both at %s, with offsets %d and %d",
                 first + 1, second + 1, place, offsets[0], offsets[1]);
    return error_hint(error, "use a volume with one trace at each place");
}

static Status refuse_gap(const VolumeFile *file, const Traces *traces, const Numbering *numbering,
                         int64_t column, Error *error) {
    int64_t places = numbering->lines[0].count * numbering->lines[1].count;
    error_set(error, STATUS_INPUT, "%s is missing the trace at %s", file->data_path,
              name_column(numbering, column).text);
    error_detail(error, "it has %" PRId64 " traces, but there are %" PRId64 " places from %s to %s",
                 traces->count, places, name_column(numbering, 0).text,
                 name_column(numbering, places - 1).text);
    return error_hint(error, "%s",
                      places > 2 * traces->count
                          ? HEADERS_HINT
                          : "export the model again as a full rectangle, with the gaps filled");
}

/* n traces leave at least one of the first n + 1 places empty, so only those need watching. */
static Status check_each_place_once(const VolumeFile *file, const Traces *traces,
                                    const Numbering *numbering, Error *error) {
    int64_t count = traces->count;
    int64_t *holder = calloc((size_t)count + 1, sizeof *holder); /* a trace's index + 1 */
    if (!holder)
        return input_no_memory(error, file->data_path);
    Status status = STATUS_OK;
    for (int64_t i = 0; i < count && status == STATUS_OK; i++) {
        int64_t column = min_i64(file->columns[i], count);
        if (column < count && holder[column])
            status = refuse_repeat(file, traces, name_column(numbering, column).text,
                                   holder[column] - 1, i, error);
        holder[column] = i + 1;
    }
    int64_t empty = 0;
    while (empty < count && holder[empty])
        empty++;
    free(holder);
    if (status == STATUS_OK && count < numbering->lines[0].count * numbering->lines[1].count)
        return refuse_gap(file, traces, numbering, empty, error);
    return status;
}

static void set_shape(VolumeFile *file, int64_t along_x, int64_t along_y) {
    bool is_line = along_x == 1 || along_y == 1;
    file->grid.dimensions = is_line ? 2 : 3;
    file->grid.shape[AXIS_X] = is_line ? along_x * along_y : along_x;
    file->grid.shape[AXIS_Y] = is_line ? 1 : along_y;
    file->has_shape = file->has_axes = true;
}

static Status place_by_numbers(VolumeFile *file, const Traces *traces, int key_x, int key_y,
                               Error *error) {
    Numbering numbering = {{key_x, key_y},
                           {span_numbers(traces, key_x), span_numbers(traces, key_y)}};
    const LineNumbers *lines = numbering.lines;
    for (int axis = 0; axis < 2; axis++)
        if (lines[axis].count > MAX_AXIS_NODES) {
            int key = numbering.key[axis];
            error_set(error, STATUS_INPUT,
                      "the %s numbers of %s, at byte %d, span %" PRId64 " lines; the limit is %d",
                      KEY_NAMES[key], file->data_path, traces->key_byte[key], lines[axis].count,
                      MAX_AXIS_NODES);
            return error_hint(error, "%s", HEADERS_HINT);
        }
    for (int64_t i = 0; i < traces->count; i++) {
        const int32_t *key = traces->places[i].key;
        int64_t y = key_y == NO_KEY ? 0 : (key[key_y] - lines[1].first) / lines[1].step;
        file->columns[i] = (key[key_x] - lines[0].first) / lines[0].step * lines[1].count + y;
    }
    TRY(check_each_place_once(file, traces, &numbering, error));
    set_shape(file, lines[0].count, lines[1].count);
    if (key_y != NO_KEY)
        memcpy(file->lines, lines, sizeof file->lines);
    if (key_x != KEY_INLINE && key_y != NO_KEY)
        notes_tell(&file->notes, NULL, "inline and crossline numbers are from bytes %d and %d",
                   traces->key_byte[key_x], traces->key_byte[key_y]);
    if (key_y == NO_KEY)
        notes_tell(&file->notes, NULL, "a 2D line, with x rising from %s to %s",
                   name_column(&numbering, 0).text,
                   name_column(&numbering, traces->count - 1).text);
    return STATUS_OK;
}

static int compare_positions(const void *left, const void *right, void *places) {
    const double *a = ((const TracePlace *)places)[*(const int64_t *)left].position_m;
    const double *b = ((const TracePlace *)places)[*(const int64_t *)right].position_m;
    int axis = a[AXIS_X] == b[AXIS_X] ? AXIS_Y : AXIS_X;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* The traces in a row, if those in `sorted` make rows of one x that share their values of y; or
 * else 0. */
static int64_t measure_rows(const Traces *traces, const int64_t *sorted) {
    const TracePlace *places = traces->places;
    int64_t row = 1;
    while (row < traces->count &&
           places[sorted[row]].position_m[AXIS_X] == places[sorted[0]].position_m[AXIS_X])
        row++;
    for (int64_t i = 1; i < traces->count; i++) {
        const double *here = places[sorted[i]].position_m;
        if (here[AXIS_X] != places[sorted[i - i % row]].position_m[AXIS_X] ||
            here[AXIS_Y] != places[sorted[i % row]].position_m[AXIS_Y] ||
            compare_positions(&sorted[i - 1], &sorted[i], traces->places) == 0)
            return 0;
    }
    return traces->count % row == 0 ? row : 0;
}

/* Succeeds where the positions line up with east and north. A line is left to its CDP numbers if it
 * has them, since they can name a missing trace. */
static bool place_by_positions(VolumeFile *file, const Traces *traces) {
    int64_t *sorted = traces->has_positions ? calloc((size_t)traces->count, sizeof *sorted) : NULL;
    if (!sorted)
        return false;
    for (int64_t i = 0; i < traces->count; i++)
        sorted[i] = i;
    qsort_r(sorted, (size_t)traces->count, sizeof *sorted, compare_positions, traces->places);
    int64_t row = measure_rows(traces, sorted);
    if (traces->key_varies[KEY_CDP] && (row == 1 || row == traces->count))
        row = 0;
    if (row) {
        for (int64_t i = 0; i < traces->count; i++)
            file->columns[sorted[i]] = i;
        set_shape(file, traces->count / row, row);
        notes_tell(&file->notes, NULL,
                   "traces have no line numbers, and are placed by coordinates");
    }
    free(sorted);
    return row > 0;
}

static Status place_in_file_order(VolumeFile *file, const Triple *shape, Error *error) {
    const char *axes = file->spec->axes;
    free(file->columns);
    file->columns = NULL;
    if (axes && axes[strlen(axes) - 1] != 'z')
        return error_set(error, STATUS_INPUT,
                         "`axes: %s` cannot describe %s, whose traces run along z", axes,
                         file->data_path);
    if (!axes)
        axes = shape->count == AXES ? "xyz" : "xz";
    notes_tell(&file->notes, NULL,
               "traces have no line numbers, and are taken in file order, as %s", axes);
    return arrays_set_shape(file, shape, axes, error);
}

static Status place_by_line_numbers(VolumeFile *file, const Traces *traces, Error *error) {
    const bool *varies = traces->key_varies;
    if (varies[KEY_INLINE] && varies[KEY_CROSSLINE]) {
        /* A line that cuts across a survey steps through both numbers at once. */
        LineNumbers inlines = span_numbers(traces, KEY_INLINE);
        LineNumbers crosslines = span_numbers(traces, KEY_CROSSLINE);
        if (inlines.count != traces->count || crosslines.count != traces->count)
            return place_by_numbers(file, traces, KEY_INLINE, KEY_CROSSLINE, error);
    }
    return place_by_numbers(file, traces, varies[KEY_INLINE] ? KEY_INLINE : KEY_CROSSLINE, NO_KEY,
                            error);
}

/* Without line numbers: the ways that such files are laid out, the surest first. */
static Status place_unnumbered(VolumeFile *file, const Traces *traces, const Triple *shape,
                               Error *error) {
    const bool *varies = traces->key_varies;
    Error ignored;
    if (varies[KEY_RECORD] && varies[KEY_CDP] && !varies[KEY_OFFSET] &&
        place_by_numbers(file, traces, KEY_RECORD, KEY_CDP, &ignored) == STATUS_OK)
        return STATUS_OK;
    if (place_by_positions(file, traces))
        return STATUS_OK;
    Triple stored = {2, {(double)traces->count, 1, (double)file->grid.shape[AXIS_Z]}};
    if (shape->count == AXES &&
        shape->value[AXIS_X] * shape->value[AXIS_Y] == stored.value[AXIS_X]) {
        stored = (Triple){AXES, {shape->value[AXIS_X], shape->value[AXIS_Y], stored.value[AXIS_Z]}};
        return place_in_file_order(file, &stored, error);
    }
    if (varies[KEY_CDP])
        return place_by_numbers(file, traces, KEY_CDP, NO_KEY, error);
    file->has_shape = true;
    return place_in_file_order(file, &stored, error);
}

Status trace_order_place(VolumeFile *file, const Traces *traces, const Triple *shape,
                         Error *error) {
    const VolumeSpec *spec = file->spec;
    if (traces->key_varies[KEY_INLINE] || traces->key_varies[KEY_CROSSLINE]) {
        TRY(place_by_line_numbers(file, traces, error));
    } else if ((spec->headers.inline_byte || spec->headers.crossline_byte) && traces->count > 1) {
        error_set(error, STATUS_INPUT,
                  "every trace of %s has the same line numbers at bytes %d and %d", file->data_path,
                  traces->key_byte[KEY_INLINE], traces->key_byte[KEY_CROSSLINE]);
        return error_hint(error, "correct `headers`; the file's text header may name the bytes");
    } else {
        TRY(place_unnumbered(file, traces, shape, error));
    }
    if (!spec->axes || !file->has_axes || strcmp(spec->axes, "xyz") == 0 ||
        strcmp(spec->axes, "xz") == 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "`axes: %s` does not apply to %s, whose headers place its traces", spec->axes,
              file->data_path);
    return error_hint(error, "remove `axes`; headers: {inline: 193, crossline: 189} swaps x and y");
}
