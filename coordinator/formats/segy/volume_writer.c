#include "coordinator/formats/segy/volume_writer.h"

#include "coordinator/formats/segy/gather.h"
#include "coordinator/formats/segy/text_header.h"
#include "proto/file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SORTED_AS_STACK = 4, WRITE_BYTES = 1 << 20, MOST_DELAY_DIVISOR = 10000 };

static bool is_whole(double value) {
    return fabs(value - round(value)) <= 1e-6;
}

/* By which the first depth becomes a whole number of 16 bits; 0 if there is none. */
static int delay_divisor(double top_m) {
    for (int divisor = 1; divisor <= MOST_DELAY_DIVISOR; divisor *= 10)
        if (is_whole(top_m * divisor) && fabs(top_m * divisor) <= INT16_MAX)
            return divisor;
    return 0;
}

static void place_column(const Grid *grid, int64_t column, double position_m[AXES]) {
    int64_t x = column / grid->shape[AXIS_Y], y = column % grid->shape[AXIS_Y];
    grid_position(grid, (double[]){(double)x, (double)y, 0}, position_m);
}

/* Of the corners, and of their neighbours, which show the digits that the spacing needs. */
static SegyExtent measure_grid(const Grid *grid) {
    int64_t row = grid->shape[AXIS_Y], last = grid->shape[AXIS_X] * row - 1;
    const int64_t columns[] = {0, 1, row - 1, row, last - row + 1, last};
    SegyExtent extent = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        SegyTrace trace = {0};
        place_column(grid, min_i64(columns[i], last), trace.source_m);
        memcpy(trace.receiver_m, trace.source_m, sizeof trace.source_m);
        segy_measure(&extent, &trace);
    }
    return extent;
}

Status segy_volume_check(const Grid *grid, Error *error) {
    double step_mm = grid->spacing_m[AXIS_Z] * 1000;
    if (!is_whole(step_mm) || step_mm < 0.5 || step_mm > UINT16_MAX) {
        error_set(error, STATUS_INPUT, "SEG-Y cannot hold a depth step of %.10g m",
                  grid->spacing_m[AXIS_Z]);
        error_detail(error, "its headers take a whole number of millimetres, from 1 to %d",
                     UINT16_MAX);
        return error_hint(error, "use such a grid.spacing, or write npy alone");
    }
    if (grid->shape[AXIS_Z] > INT16_MAX || grid->shape[AXIS_X] * grid->shape[AXIS_Y] > INT32_MAX) {
        error_set(error, STATUS_INPUT, "SEG-Y cannot hold a grid of %s nodes",
                  grid_shape_text(grid).text);
        return error_hint(error, "write npy alone");
    }
    if (!delay_divisor(grid->origin_m[AXIS_Z])) {
        error_set(error, STATUS_INPUT, "SEG-Y cannot hold a first depth of %.10g m",
                  grid->origin_m[AXIS_Z]);
        return error_hint(error, "start the grid at whole metres up to %d, or write npy alone",
                          INT16_MAX);
    }
    return segy_check_position((double[]){measure_grid(grid).largest_m[0], 0, 0}, error);
}

static Status write_headers(int fd, const char *path, const Grid *grid, const char *title,
                            Error *error) {
    unsigned char header[SEGY_FILE_HEADER_BYTES] = {0};
    char body[SEGY_TEXT_BYTES];
    snprintf(body, sizeof body,
             "%s nodes. Samples are in depth: from %.9g m, every %.9g m.\n"
             "The sample interval is in millimetres, and the delay in metres.\n"
             "Trace header bytes: inline 189, crossline 193, CDP 21, counted from 1;\n"
             "  x 181, y 185 in metres, with the scalar in 71.\n%s\n",
             grid_shape_text(grid).text, grid->origin_m[AXIS_Z], grid->spacing_m[AXIS_Z],
             grid->dimensions == 3 ? "Inline numbers rise along x, and crossline numbers along y."
                                   : "The line is one inline, whose crosslines rise along x.");
    text_header_format(header, 1, title, body);
    segy_put(header, BINARY_TRACES_PER_GATHER, 1);
    segy_put(header, BINARY_INTERVAL, llround(grid->spacing_m[AXIS_Z] * 1000));
    segy_put(header, BINARY_SAMPLES, grid->shape[AXIS_Z]);
    segy_put(header, BINARY_FORMAT, SEGY_FORMAT_IEEE);
    segy_put(header, BINARY_SORTING, SORTED_AS_STACK);
    segy_put(header, BINARY_LENGTH_UNIT, SEGY_METRES);
    segy_put(header, BINARY_REVISION, SEGY_REVISION_1);
    segy_put(header, BINARY_FIXED_LENGTH, 1);
    return file_write_at(fd, path, header, sizeof header, 0, error);
}

static void format_trace(unsigned char *header, const Grid *grid, int scalar, int64_t column,
                         const float *values) {
    int64_t x = column / grid->shape[AXIS_Y], y = column % grid->shape[AXIS_Y];
    int divisor = delay_divisor(grid->origin_m[AXIS_Z]);
    double position_m[AXES];
    place_column(grid, column, position_m);
    memset(header, 0, SEGY_TRACE_HEADER_BYTES);
    segy_put(header, TRACE_NUMBER_IN_LINE, column + 1);
    segy_put(header, TRACE_NUMBER_IN_FILE, column + 1);
    segy_put(header, TRACE_CDP, column + 1);
    segy_put(header, TRACE_KIND, SEGY_LIVE);
    segy_put(header, TRACE_COORDINATE_SCALAR, scalar);
    segy_put(header, TRACE_COORDINATE_UNIT, SEGY_LENGTHS);
    segy_put(header, TRACE_DELAY, llround(grid->origin_m[AXIS_Z] * divisor));
    segy_put(header, TRACE_DELAY_SCALAR, divisor > 1 ? -divisor : 0);
    segy_put(header, TRACE_SAMPLES, grid->shape[AXIS_Z]);
    segy_put(header, TRACE_INTERVAL, llround(grid->spacing_m[AXIS_Z] * 1000));
    segy_put(header, TRACE_CDP_X, llround(position_m[AXIS_X] * abs(scalar)));
    segy_put(header, TRACE_CDP_Y, llround(position_m[AXIS_Y] * abs(scalar)));
    segy_put(header, TRACE_INLINE, grid->dimensions == 3 ? x + 1 : 1);
    segy_put(header, TRACE_CROSSLINE, grid->dimensions == 3 ? y + 1 : x + 1);
    for (int64_t z = 0; z < grid->shape[AXIS_Z]; z++) {
        uint32_t word;
        memcpy(&word, values + z, sizeof word);
        word = htobe32(word);
        memcpy(header + SEGY_TRACE_HEADER_BYTES + 4 * z, &word, sizeof word);
    }
}

Status segy_volume_write(int fd, const char *path, const Grid *grid, const char *title,
                         const float *values, Error *error) {
    TRY(segy_volume_check(grid, error));
    TRY(write_headers(fd, path, grid, title, error));
    SegyExtent extent = measure_grid(grid);
    int scalar = segy_coordinate_scalar(&extent);
    int64_t depths = grid->shape[AXIS_Z], columns = grid_nodes(grid) / depths;
    int64_t size = segy_gather_bytes(1, depths) - SEGY_FILE_HEADER_BYTES,
            batch = WRITE_BYTES / size;
    unsigned char *buffer = malloc(WRITE_BYTES);
    Status status = buffer ? STATUS_OK : file_output_error(error, "write", path);
    for (int64_t first = 0; first < columns && status == STATUS_OK; first += batch) {
        int64_t count = min_i64(batch, columns - first);
        for (int64_t i = 0; i < count; i++)
            format_trace(buffer + i * size, grid, scalar, first + i, values + (first + i) * depths);
        status =
            file_write_at(fd, path, buffer, count * size, segy_gather_bytes(first, depths), error);
    }
    free(buffer);
    return status;
}
