#include "coordinator/formats/segy/gather.h"

#include "coordinator/formats/segy/text_header.h"
#include "proto/file.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A trace's header has 16 bits for each, and many readers take the interval as signed. */
enum { MAX_SAMPLES = UINT16_MAX, MAX_INTERVAL_US = INT16_MAX, MAX_DIVISOR = 10000 };
enum { WRITE_BYTES = 1 << 20 };
/* Keeps every coordinate, and the distance between any two points, within 32 bits. */
static const double MAX_COORDINATE_M = 5e8;

Status segy_check_sampling(int64_t samples, double interval_s, Error *error) {
    double interval_us = interval_s * 1e6;
    if (!(interval_us > 0.5 && interval_us < MAX_INTERVAL_US + 0.5) ||
        fabs(interval_us - round(interval_us)) > 1e-6) {
        error_set(error, STATUS_INPUT, "SEG-Y cannot hold a trace interval of %.10g s", interval_s);
        error_detail(error, "its headers take a whole number of microseconds, from 1 to %d",
                     MAX_INTERVAL_US);
        /* A longer interval would lose the highest frequencies. */
        if (!(interval_us >= 1))
            return error_hint(error, "write npy alone");
        return error_hint(error, "set output.traces.interval to %g, or write npy alone",
                          fmin(floor(interval_us), 32000) * 1e-6);
    }
    if (samples > MAX_SAMPLES) {
        error_set(error, STATUS_INPUT,
                  "SEG-Y cannot hold traces of %" PRId64 " samples: its limit is %d", samples,
                  MAX_SAMPLES);
        double needed_us = ceil(interval_us * (double)samples / MAX_SAMPLES);
        if (needed_us > MAX_INTERVAL_US)
            return error_hint(error, "shorten the run, or write npy alone");
        return error_hint(error,
                          "shorten the run, or write npy alone; an output.traces.interval of %g "
                          "would fit, but holds only what is under %.3g Hz",
                          needed_us * 1e-6, 0.4e6 / needed_us);
    }
    unsigned char text[SEGY_TEXT_BYTES];
    return text_header_format(text, 1, "", "", error);
}

Status segy_check_position(const double position_m[AXES], Error *error) {
    for (int axis = 0; axis < AXES; axis++)
        if (!(fabs(position_m[axis]) <= MAX_COORDINATE_M)) {
            error_set(error, STATUS_INPUT,
                      "SEG-Y cannot hold the position %c = %.10g m: the limit is %g m either way",
                      axis_letter(axis), position_m[axis], MAX_COORDINATE_M);
            return error_hint(error, "move grid.origin nearer to zero, or write npy alone");
        }
    return STATUS_OK;
}

int segy_revision(int64_t samples) {
    return samples > INT16_MAX ? 2 : 1;
}

static int64_t trace_bytes(int64_t samples) {
    return SEGY_TRACE_HEADER_BYTES + samples * (int64_t)sizeof(float);
}

int64_t segy_gather_bytes(int64_t receiver_count, int64_t samples) {
    return SEGY_FILE_HEADER_BYTES + receiver_count * trace_bytes(samples);
}

/* The source is point -1. */
static const double *point_m(const SegyGather *gather, int64_t point) {
    return point < 0 ? gather->source_m : gather->receivers_m + point * AXES;
}

/* The coarsest scalar that holds the positions on these axes exactly, or else the finest with which
 * they fit in 32 bits. */
static int choose_scalar(const SegyGather *gather, int first_axis, int last_axis) {
    int divisor = 1;
    double largest_m = 0;
    for (int64_t point = -1; point < gather->receiver_count; point++)
        for (int axis = first_axis; axis <= last_axis; axis++) {
            double value_m = point_m(gather, point)[axis];
            largest_m = fmax(largest_m, fabs(value_m));
            while (divisor < MAX_DIVISOR &&
                   fabs(value_m - round(value_m * divisor) / divisor) > 1e-7)
                divisor *= 10;
        }
    while (largest_m * divisor > INT32_MAX)
        divisor /= 10;
    return divisor == 1 ? 1 : -divisor;
}

static Status format_text(unsigned char *text, const SegyGather *gather, Error *error) {
    char head[SEGY_TEXT_BYTES];
    snprintf(head, sizeof head,
             "Synthetic pressure gather from isofd " ISOFD_VERSION ", shot %" PRId64 "\n"
             "Source at x %.3f, y %.3f, depth %.3f m\n"
             "%" PRId64 " traces of %" PRId64 " samples, %g ms apart from time 0, IEEE float32\n"
             "\n"
             "Trace header bytes, with lengths in metres:\n"
             "  shot 9 and 17, channel 13, live (1) or dead (2) 29\n"
             "  horizontal offset 37, to the nearest metre\n"
             "  receiver elevation (minus its depth) 41, source depth 49; scalar 69\n"
             "  source x 73, y 77; receiver x 81, y 85; midpoint x 181, y 185; scalar 71\n"
             "\n",
             gather->shot_id, gather->source_m[AXIS_X], gather->source_m[AXIS_Y],
             gather->source_m[AXIS_Z], gather->receiver_count, gather->samples,
             gather->interval_s * 1e3);
    return text_header_format(text, segy_revision(gather->samples), head,
                              gather->description ? gather->description : "", error);
}

Status segy_begin(SegyWriter *writer, int fd, const char *path, const SegyGather *gather,
                  Error *error) {
    TRY(segy_check_sampling(gather->samples, gather->interval_s, error));
    for (int64_t point = -1; point < gather->receiver_count; point++)
        TRY(segy_check_position(point_m(gather, point), error));
    *writer = (SegyWriter){
        .fd = fd,
        .path = path,
        .gather = gather,
        .coordinate_scalar = choose_scalar(gather, AXIS_X, AXIS_Y),
        .depth_scalar = choose_scalar(gather, AXIS_Z, AXIS_Z),
    };

    unsigned char header[SEGY_FILE_HEADER_BYTES] = {0};
    TRY(format_text(header, gather, error));
    /* A count that 16 bits cannot hold is left as 0, which means unknown. */
    if (gather->receiver_count <= INT16_MAX)
        segy_put(header, BINARY_TRACES_PER_GATHER, gather->receiver_count);
    segy_put(header, BINARY_INTERVAL, llround(gather->interval_s * 1e6));
    segy_put(header, BINARY_FIELD_INTERVAL, llround(gather->interval_s * 1e6));
    segy_put(header, BINARY_SAMPLES, gather->samples);
    segy_put(header, BINARY_FIELD_SAMPLES, gather->samples);
    segy_put(header, BINARY_FORMAT, SEGY_FORMAT_IEEE);
    segy_put(header, BINARY_SORTING, SEGY_SORTED_AS_RECORDED);
    segy_put(header, BINARY_LENGTH_UNIT, SEGY_METRES);
    segy_put(header, BINARY_REVISION, SEGY_REVISION_1);
    if (segy_revision(gather->samples) == 2) {
        segy_put(header, BINARY_REVISION, SEGY_REVISION_2);
        /* An older reader would take these for negative, and segyio 1.8 would abort. */
        segy_put(header, BINARY_SAMPLES, 0);
        segy_put(header, BINARY_FIELD_SAMPLES, 0);
        segy_put(header, BINARY_LONG_SAMPLES, gather->samples);
        segy_put(header, BINARY_BYTE_ORDER, SEGY_BYTE_ORDER);
    }
    segy_put(header, BINARY_FIXED_LENGTH, 1);
    return file_write_at(fd, path, header, sizeof header, 0, error);
}

static void put_length(unsigned char *header, SegyField field, double value_m, int scalar) {
    segy_put(header, field, llround(value_m * abs(scalar)));
}

static void put_positions(unsigned char *header, const SegyWriter *writer,
                          const double *receiver_m) {
    const double *source_m = writer->gather->source_m;
    double east_m = receiver_m[AXIS_X] - source_m[AXIS_X];
    double north_m = receiver_m[AXIS_Y] - source_m[AXIS_Y];
    put_length(header, TRACE_OFFSET,
               writer->gather->dimensions == 2 ? east_m : hypot(east_m, north_m), 1);

    segy_put(header, TRACE_DEPTH_SCALAR, writer->depth_scalar);
    put_length(header, TRACE_RECEIVER_ELEVATION, -receiver_m[AXIS_Z], writer->depth_scalar);
    put_length(header, TRACE_SOURCE_DEPTH, source_m[AXIS_Z], writer->depth_scalar);

    int scalar = writer->coordinate_scalar;
    segy_put(header, TRACE_COORDINATE_SCALAR, scalar);
    segy_put(header, TRACE_COORDINATE_UNIT, SEGY_LENGTHS);
    put_length(header, TRACE_SOURCE_X, source_m[AXIS_X], scalar);
    put_length(header, TRACE_SOURCE_Y, source_m[AXIS_Y], scalar);
    put_length(header, TRACE_RECEIVER_X, receiver_m[AXIS_X], scalar);
    put_length(header, TRACE_RECEIVER_Y, receiver_m[AXIS_Y], scalar);
    put_length(header, TRACE_CDP_X, source_m[AXIS_X] + east_m / 2, scalar);
    put_length(header, TRACE_CDP_Y, source_m[AXIS_Y] + north_m / 2, scalar);
}

static void format_trace(unsigned char *trace, const SegyWriter *writer, int64_t receiver,
                         const float *samples) {
    const SegyGather *gather = writer->gather;
    memset(trace, 0, SEGY_TRACE_HEADER_BYTES);
    segy_put(trace, TRACE_NUMBER_IN_LINE, receiver + 1);
    segy_put(trace, TRACE_NUMBER_IN_FILE, receiver + 1);
    segy_put(trace, TRACE_RECORD, gather->shot_id);
    segy_put(trace, TRACE_CHANNEL, receiver + 1);
    segy_put(trace, TRACE_SHOT_POINT, gather->shot_id);
    segy_put(trace, TRACE_KIND,
             gather->is_dead && gather->is_dead[receiver] ? SEGY_DEAD : SEGY_LIVE);
    segy_put(trace, TRACE_SAMPLES, gather->samples);
    segy_put(trace, TRACE_INTERVAL, llround(gather->interval_s * 1e6));
    put_positions(trace, writer, point_m(gather, receiver));

    unsigned char *data = trace + SEGY_TRACE_HEADER_BYTES;
    for (int64_t k = 0; k < gather->samples; k++) {
        uint32_t word;
        memcpy(&word, samples + k, sizeof word);
        word = htobe32(word);
        memcpy(data + 4 * k, &word, sizeof word);
    }
}

Status segy_write_traces(const SegyWriter *writer, int64_t first, int64_t count,
                         const float *traces, Error *error) {
    int64_t samples = writer->gather->samples, size = trace_bytes(samples);
    int64_t batch = clamp_i64(count, 1, WRITE_BYTES / size);
    unsigned char *buffer = malloc((size_t)(batch * size));
    if (!buffer)
        return file_output_error(error, "write", writer->path);
    Status status = STATUS_OK;
    for (int64_t done = 0; done < count && status == STATUS_OK; done += batch) {
        int64_t now = min_i64(batch, count - done);
        for (int64_t i = 0; i < now; i++)
            format_trace(buffer + i * size, writer, first + done + i,
                         traces + (done + i) * samples);
        status = file_write_at(writer->fd, writer->path, buffer, now * size,
                               segy_gather_bytes(first + done, samples), error);
    }
    free(buffer);
    return status;
}
