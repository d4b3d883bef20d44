#include "tests/support/models.h"

#include "coordinator/formats/inspect.h"
#include "tests/support/dice.h"
#include "tests/support/messages.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    int size, segy_code;
    const char *npy_code;
} TYPES[] = {
    [SAMPLE_FLOAT32] = {4, 5, "f4"}, [SAMPLE_FLOAT64] = {8, 6, "f8"},
    [SAMPLE_IBM32] = {4, 1, ""},     [SAMPLE_INT8] = {1, 8, "i1"},
    [SAMPLE_INT16] = {2, 3, "i2"},   [SAMPLE_INT32] = {4, 2, "i4"},
    [SAMPLE_INT64] = {8, 9, "i8"},   [SAMPLE_UINT8] = {1, 16, "u1"},
    [SAMPLE_UINT16] = {2, 11, "u2"}, [SAMPLE_UINT32] = {4, 10, "u4"},
    [SAMPLE_UINT64] = {8, 12, "u8"},
};

double ramp(int64_t x, int64_t y, int64_t z) {
    return (double)(1500 + 100 * z + 10 * x + y);
}

void header_put(HeaderBytes header, int byte, int size, int64_t value) {
    for (int i = 0; i < size; i++)
        header.bytes[byte - 1 + (header.is_big_endian ? size - 1 - i : i)] =
            (unsigned char)((uint64_t)value >> 8 * i);
}

static double value_of(Cube cube, const int64_t node[AXES]) {
    return (cube.field ? cube.field : ramp)(node[AXIS_X], node[AXIS_Y], node[AXIS_Z]);
}

static unsigned char *put_sample(unsigned char *out, Cube cube, const int64_t node[AXES]) {
    double value = value_of(cube, node);
    float single = (float)value;
    int64_t bits = 0;
    if (cube.type == SAMPLE_FLOAT32)
        memcpy(&bits, &single, sizeof single);
    else if (cube.type == SAMPLE_FLOAT64)
        memcpy(&bits, &value, sizeof value);
    else if (cube.type == SAMPLE_IBM32) /* a fraction of 16^5, so not normalised */
        bits = 0x45000000 + (int64_t)(value * 16);
    else
        bits = (int64_t)value;
    header_put((HeaderBytes){out, cube.is_big_endian}, 1, TYPES[cube.type].size, bits);
    return out + TYPES[cube.type].size;
}

static int64_t cube_nodes(Cube cube) {
    return cube.shape[AXIS_X] * cube.shape[AXIS_Y] * cube.shape[AXIS_Z];
}

static void write_values(const char *name, const void *head, int64_t head_bytes, const char *axes,
                         Cube cube) {
    unsigned char *bytes = scratch_alloc(head_bytes + 8 * cube_nodes(cube), 1);
    memcpy(bytes, head, (size_t)head_bytes);
    unsigned char *out = bytes + head_bytes;
    for (int64_t i = 0; i < cube_nodes(cube); i++) {
        int64_t node[AXES] = {0, 0, 0}, left = i;
        for (int k = (int)strlen(axes) - 1; k >= 0; k--) {
            node[axes[k] - 'x'] = left % cube.shape[axes[k] - 'x'];
            left /= cube.shape[axes[k] - 'x'];
        }
        out = put_sample(out, cube, node);
    }
    scratch_write_bytes(name, bytes, out - bytes);
    scratch_free(bytes);
}

void write_array(const char *name, const char *head, const char *axes, Cube cube) {
    write_values(name, head, (int64_t)strlen(head), axes, cube);
}

void write_npy(const char *name, const char *axes, bool is_fortran_order, Cube cube) {
    const char *shape = "";
    char stored[AXES + 1] = "";
    size_t rank = strlen(axes);
    for (size_t i = 0; i < rank; i++) {
        shape = scratch_format("%s%" PRId64 ", ", shape, cube.shape[axes[i] - 'x']);
        stored[is_fortran_order ? rank - 1 - i : i] = axes[i];
    }
    const char *dictionary = scratch_format(
        "{'descr': '%c%s', 'fortran_order': %s, 'shape': (%s), }", cube.is_big_endian ? '>' : '<',
        TYPES[cube.type].npy_code, is_fortran_order ? "True" : "False", shape);
    write_values(name, scratch_format("\x93NUMPY\1%c%c%c%-117s\n", 0, 118, 0, dictionary), 128,
                 stored, cube);
}

void label_lines(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 189, 4, 100 + 2 * x);
    header_put(trace, 193, 4, 7 + y);
}

static int64_t *order_columns(Cube cube, Sorting sorting) {
    int64_t nx = cube.shape[AXIS_X], ny = cube.shape[AXIS_Y];
    int64_t *columns = scratch_alloc(nx * ny, sizeof *columns);
    Dice dice = {1};
    for (int64_t i = 0; i < nx * ny; i++) {
        int64_t other = sorting == SHUFFLED ? dice_integer(&dice, 0, i) : i;
        columns[i] = columns[other];
        columns[other] = sorting == BY_CROSSLINE ? i % nx * ny + i / nx
                         : sorting == BACKWARDS  ? nx * ny - 1 - i
                                                 : i;
    }
    return columns;
}

void write_traces(const char *name, Cube cube, Labeller *label, Sorting sorting) {
    int64_t count = cube.shape[AXIS_X] * cube.shape[AXIS_Y], depths = cube.shape[AXIS_Z];
    unsigned char *bytes = scratch_alloc(3600 + count * (240 + 8 * depths), 1), *out = bytes;
    if (!strstr(name, ".su")) {
        HeaderBytes file = {out, cube.is_big_endian};
        header_put(file, 3217, 2, 5000);
        header_put(file, 3221, 2, depths);
        header_put(file, 3225, 2, TYPES[cube.type].segy_code);
        out += 3600;
    }
    const int64_t *columns = order_columns(cube, sorting);
    for (int64_t i = 0; i < count; i++) {
        int64_t node[AXES] = {columns[i] / cube.shape[AXIS_Y], columns[i] % cube.shape[AXIS_Y], 0};
        HeaderBytes trace = {out, cube.is_big_endian};
        header_put(trace, 115, 2, depths);
        header_put(trace, 117, 2, 5000);
        if (label)
            label(trace, node[AXIS_X], node[AXIS_Y]);
        for (out += 240; node[AXIS_Z] < depths; node[AXIS_Z]++)
            out = put_sample(out, cube, node);
    }
    scratch_write_bytes(name, bytes, out - bytes);
    scratch_free(bytes);
}

void patch_file(const char *name, int byte, int size, int64_t value) {
    int64_t length;
    unsigned char *bytes = (unsigned char *)scratch_read(name, &length);
    header_put((HeaderBytes){bytes, true}, byte, size, value);
    scratch_write_bytes(name, bytes, length);
}

void cut_file(const char *name, int64_t offset, int64_t count) {
    int64_t length;
    const char *old = scratch_read(name, &length);
    char *bytes = scratch_alloc(length - count + 1, 1);
    int64_t rest = offset + max_i64(count, 0);
    memcpy(bytes, old, (size_t)offset);
    memcpy(bytes + rest - count, old + rest, (size_t)(length - rest));
    scratch_write_bytes(name, bytes, length - count);
}

static Model *latest;

static Status try_load(const char *grid, const char *model, Error *error) {
    const char *path = scratch_write("run.yaml",
                                     "grid: {%s}\nmodel: {%s}\ntime: {steps: 1}\n"
                                     "source: {position: [0, 0, 0],\n"
                                     "         wavelet: {type: ricker, frequency: 10}}\n"
                                     "receivers: [[0, 0, 0]]\n",
                                     grid, model);
    Settings *settings;
    cr_assert_eq(settings_load(path, NULL, 0, &settings, error), STATUS_OK, "%s", error->fact);
    model_destroy(latest);
    Status status = model_create(settings, &latest, error);
    settings_destroy(settings);
    return status;
}

const Model *load(const char *grid, const char *model) {
    Error error;
    cr_assert_eq(try_load(grid, model, &error), STATUS_OK, "%s: %s", model, whole_message(&error));
    return latest;
}

const char *refusal(const char *grid, const char *model) {
    Error error;
    cr_assert_neq(try_load(grid, model, &error), STATUS_OK, "%s was accepted", model);
    return whole_message(&error);
}

const char *notes_of(const Model *model, bool warnings) {
    const char *text = "";
    for (int i = 0; i < model->notes.count; i++)
        if (model->notes.items[i].is_warning == warnings)
            text = scratch_format("%s%s\n", text, model->notes.items[i].text);
    return text;
}

static Status try_inspect(const char *name, Error *error) {
    FILE *stream = fopen(scratch_path("inspection.json"), "w");
    cr_assert(stream);
    Status status = inspect_file(scratch_path(name), stream, error);
    fclose(stream);
    return status;
}

json_t *inspection(const char *name) {
    Error error;
    cr_assert_eq(try_inspect(name, &error), STATUS_OK, "%s", whole_message(&error));
    return document_load("inspection.json");
}

const char *inspection_refusal(const char *name) {
    Error error;
    cr_assert_neq(try_inspect(name, &error), STATUS_OK, "%s was accepted", name);
    cr_assert_str_empty(scratch_read("inspection.json", NULL));
    return whole_message(&error);
}

void assert_holds(const Model *model, Cube cube) {
    cr_assert_arr_eq(model->grid.shape, cube.shape, sizeof cube.shape, "the shape is %s",
                     grid_shape_text(&model->grid).text);
    for (int64_t i = 0; i < cube_nodes(cube); i++) {
        int64_t column = i / cube.shape[AXIS_Z];
        int64_t node[AXES] = {column / cube.shape[AXIS_Y], column % cube.shape[AXIS_Y],
                              i % cube.shape[AXIS_Z]};
        if (model->velocity.values[i] != (float)value_of(cube, node))
            cr_assert_fail("node %s is %g, not %g, after:\n%s",
                           grid_node_text(&model->grid, node).text, model->velocity.values[i],
                           value_of(cube, node), notes_of(model, false));
    }
}

void assert_words(const char *text, const char *const *words) {
    for (; *words; words++)
        assert_has(text, *words);
}
