#include "coordinator/formats/segy/gather.h"

#include "coordinator/formats/segy/text_header.h"
#include "proto/file.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A trace's header has 16 bits for each, and many readers take the interval as signed. */
enum { MAX_SAMPLES = UINT16_MAX, MAX_INTERVAL_US = INT16_MAX };
enum { SORTED_BY_RECEIVER = 6, SU_OWN_BYTE = 181 };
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
    return STATUS_OK;
}

bool segy_has_ebcdic(void) {
    unsigned char text[SEGY_TEXT_BYTES];
    return text_header_format(text, 1, "", "");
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

FileFormat segy_kind_of_name(const char *name) {
    const char *end = strrchr(name, '.');
    if (!end || end == name)
        return FORMAT_AUTO;
    if (strcasecmp(end, ".sgy") == 0 || strcasecmp(end, ".segy") == 0)
        return FORMAT_SEGY;
    return strcasecmp(end, ".su") == 0 ? FORMAT_SU : FORMAT_AUTO;
}

static const int DIVISORS[] = {1, 10, 100, 1000, 10000};
enum { ACROSS, DOWN };

static void measure(SegyExtent *extent, int kind, double value_m) {
    extent->largest_m[kind] = fmax(extent->largest_m[kind], fabs(value_m));
    for (int *digits = &extent->digits[kind]; *digits < (int)COUNT_OF(DIVISORS) - 1; ++*digits)
        if (fabs(value_m - round(value_m * DIVISORS[*digits]) / DIVISORS[*digits]) <= 1e-7)
            break;
}

void segy_measure(SegyExtent *extent, const SegyTrace *trace) {
    for (int axis = 0; axis < AXES; axis++) {
        int kind = axis == AXIS_Z ? DOWN : ACROSS;
        measure(extent, kind, trace->source_m[axis]);
        measure(extent, kind, trace->receiver_m[axis]);
        if (kind == ACROSS)
            measure(extent, kind, (trace->source_m[axis] + trace->receiver_m[axis]) / 2);
    }
}

/* The coarsest scalar that holds the positions exactly, or else the finest with which they fit in
 * 32 bits. */
static int choose_scalar(const SegyExtent *extent, int kind) {
    int divisor = DIVISORS[extent->digits[kind]];
    while (extent->largest_m[kind] * divisor > INT32_MAX)
        divisor /= 10;
    return divisor == 1 ? 1 : -divisor;
}

int segy_coordinate_scalar(const SegyExtent *extent) {
    return choose_scalar(extent, ACROSS);
}

static void format_text(unsigned char *text, const SegyWriter *writer, const char *title,
                        const char *description) {
    char head[SEGY_TEXT_BYTES];
    snprintf(head, sizeof head,
             "%s\n"
             "Trace header bytes, with lengths in metres:\n"
             "  shot 9 and 17, channel 13, live (1) or dead (2) 29\n"
             "  horizontal offset 37, to the nearest metre\n"
             "  receiver elevation (minus its depth) 41, source depth 49; scalar 69\n"
             "  source x 73, y 77; receiver x 81, y 85; midpoint x 181, y 185; scalar 71\n"
             "\n",
             title);
    text_header_format(text, segy_revision(writer->samples), head, description);
}

Status segy_begin(const SegyWriter *writer, const char *title, const char *description,
                  Error *error) {
    TRY(segy_check_sampling(writer->samples, writer->interval_s, error));
    const double *largest_m = writer->extent.largest_m;
    TRY(segy_check_position((double[]){largest_m[ACROSS], 0, largest_m[DOWN]}, error));
    if (writer->is_su)
        return STATUS_OK;
    unsigned char header[SEGY_FILE_HEADER_BYTES] = {0};
    format_text(header, writer, title, description);
    /* A count that 16 bits cannot hold is left as 0, which means unknown. */
    if (writer->gather_traces <= INT16_MAX)
        segy_put(header, BINARY_TRACES_PER_GATHER, writer->gather_traces);
    segy_put(header, BINARY_INTERVAL, llround(writer->interval_s * 1e6));
    segy_put(header, BINARY_FIELD_INTERVAL, llround(writer->interval_s * 1e6));
    segy_put(header, BINARY_SAMPLES, writer->samples);
    segy_put(header, BINARY_FIELD_SAMPLES, writer->samples);
    segy_put(header, BINARY_FORMAT, SEGY_FORMAT_IEEE);
    segy_put(header, BINARY_SORTING,
             writer->is_by_receiver ? SORTED_BY_RECEIVER : SEGY_SORTED_AS_RECORDED);
    segy_put(header, BINARY_LENGTH_UNIT, SEGY_METRES);
    segy_put(header, BINARY_REVISION, SEGY_REVISION_1);
    if (segy_revision(writer->samples) == 2) {
        segy_put(header, BINARY_REVISION, SEGY_REVISION_2);
        /* An older reader would take these for negative, and segyio 1.8 would abort. */
        segy_put(header, BINARY_SAMPLES, 0);
        segy_put(header, BINARY_FIELD_SAMPLES, 0);
        segy_put(header, BINARY_LONG_SAMPLES, writer->samples);
        segy_put(header, BINARY_BYTE_ORDER, SEGY_BYTE_ORDER);
    }
    segy_put(header, BINARY_FIXED_LENGTH, 1);
    return file_write_at(writer->fd, writer->path, header, sizeof header, 0, error);
}

static void put(unsigned char *header, const SegyWriter *writer, SegyField field, int64_t value) {
    if (!writer->is_su) {
        segy_put(header, field, value);
        return;
    }
    for (int i = 0; field.byte < SU_OWN_BYTE && i < segy_field_bytes(field); i++)
        header[field.byte - 1 + i] = (unsigned char)((uint64_t)value >> 8 * i);
}

static void put_length(unsigned char *header, const SegyWriter *writer, SegyField field,
                       double value_m, int scalar) {
    put(header, writer, field, llround(value_m * abs(scalar)));
}

static void put_positions(unsigned char *header, const SegyWriter *writer, const SegyTrace *trace) {
    const double *source_m = trace->source_m, *receiver_m = trace->receiver_m;
    double east_m = receiver_m[AXIS_X] - source_m[AXIS_X];
    double north_m = receiver_m[AXIS_Y] - source_m[AXIS_Y];
    put_length(header, writer, TRACE_OFFSET,
               writer->dimensions == 2 ? east_m : hypot(east_m, north_m), 1);

    int scalar = choose_scalar(&writer->extent, DOWN);
    put(header, writer, TRACE_DEPTH_SCALAR, scalar);
    put_length(header, writer, TRACE_RECEIVER_ELEVATION, -receiver_m[AXIS_Z], scalar);
    put_length(header, writer, TRACE_SOURCE_DEPTH, source_m[AXIS_Z], scalar);

    scalar = choose_scalar(&writer->extent, ACROSS);
    put(header, writer, TRACE_COORDINATE_SCALAR, scalar);
    put(header, writer, TRACE_COORDINATE_UNIT, SEGY_LENGTHS);
    put_length(header, writer, TRACE_SOURCE_X, source_m[AXIS_X], scalar);
    put_length(header, writer, TRACE_SOURCE_Y, source_m[AXIS_Y], scalar);
    put_length(header, writer, TRACE_RECEIVER_X, receiver_m[AXIS_X], scalar);
    put_length(header, writer, TRACE_RECEIVER_Y, receiver_m[AXIS_Y], scalar);
    put_length(header, writer, TRACE_CDP_X, source_m[AXIS_X] + east_m / 2, scalar);
    put_length(header, writer, TRACE_CDP_Y, source_m[AXIS_Y] + north_m / 2, scalar);
}

static void format_trace(unsigned char *header, const SegyWriter *writer, int64_t index,
                         const SegyTrace *trace, const float *samples) {
    memset(header, 0, SEGY_TRACE_HEADER_BYTES);
    put(header, writer, TRACE_NUMBER_IN_LINE, index + 1);
    put(header, writer, TRACE_NUMBER_IN_FILE, index + 1);
    put(header, writer, TRACE_RECORD, trace->record);
    put(header, writer, TRACE_CHANNEL, trace->channel);
    put(header, writer, TRACE_SHOT_POINT, trace->shot_point);
    put(header, writer, TRACE_CDP, trace->cdp);
    put(header, writer, TRACE_KIND, trace->is_dead ? SEGY_DEAD : SEGY_LIVE);
    put(header, writer, TRACE_SAMPLES, writer->samples);
    put(header, writer, TRACE_INTERVAL, llround(writer->interval_s * 1e6));
    put_positions(header, writer, trace);
    if (writer->dimensions == 3) {
        put(header, writer, TRACE_INLINE, trace->bin[AXIS_Y]);
        put(header, writer, TRACE_CROSSLINE, trace->bin[AXIS_X]);
    }
    if (writer->is_velocity)
        put(header, writer, TRACE_VALUE_UNIT, SEGY_METRES_A_SECOND);

    unsigned char *data = header + SEGY_TRACE_HEADER_BYTES;
    for (int64_t k = 0; k < writer->samples; k++) {
        uint32_t word;
        memcpy(&word, samples + k, sizeof word);
        word = writer->is_su ? htole32(word) : htobe32(word);
        memcpy(data + 4 * k, &word, sizeof word);
    }
}

Status segy_write_traces(const SegyWriter *writer, int64_t first, int64_t count,
                         const SegyTrace *traces, const float *samples, Error *error) {
    int64_t size = trace_bytes(writer->samples), batch = clamp_i64(count, 1, WRITE_BYTES / size);
    int64_t start = (writer->is_su ? 0 : SEGY_FILE_HEADER_BYTES) + first * size;
    unsigned char *buffer = malloc((size_t)(batch * size));
    if (!buffer)
        return file_output_error(error, "write", writer->path);
    Status status = STATUS_OK;
    for (int64_t done = 0; done < count && status == STATUS_OK; done += batch) {
        int64_t now = min_i64(batch, count - done);
        for (int64_t i = done; i < done + now; i++)
            format_trace(buffer + (i - done) * size, writer, first + i, &traces[i],
                         samples + i * writer->samples);
        status =
            file_write_at(writer->fd, writer->path, buffer, now * size, start + done * size, error);
    }
    free(buffer);
    return status;
}

Status segy_read_samples(int fd, const char *path, int64_t first, int64_t count, int64_t samples,
                         float *values, Error *error) {
    for (int64_t i = 0; i < count; i++)
        TRY(file_read_at(fd, path, values + i * samples, samples * (int64_t)sizeof *values,
                         segy_gather_bytes(first + i, samples) + SEGY_TRACE_HEADER_BYTES, error));
    for (int64_t k = 0; k < count * samples; k++) {
        uint32_t word;
        memcpy(&word, values + k, sizeof word);
        word = be32toh(word);
        memcpy(values + k, &word, sizeof word);
    }
    return STATUS_OK;
}
