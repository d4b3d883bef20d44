/* SEG-Y and SU files as volumes: byte order, sample type, trace length and the depth axis. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/segy/fields.h"
#include "coordinator/formats/segy/trace_headers.h"
#include "proto/file.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MAX_FORMAT_CODE = 16, SU_PROBE_SAMPLES = 256 };
/* Where SU has floats of its own, from 0. */
enum { SU_D1 = 180, SU_F1 = 184, SU_D2 = 188, SU_F2 = 192 };
static const double FOOT_M = 0.3048;

static bool has_format_code(const unsigned char *header, bool big) {
    int32_t code = segy_get(header, BINARY_FORMAT, big);
    return code >= 1 && code <= MAX_FORMAT_CODE;
}

bool segy_recognise(const unsigned char *start, int64_t size) {
    return size >= SEGY_FILE_HEADER_BYTES &&
           (has_format_code(start, true) || has_format_code(start, false)) &&
           (segy_get(start, BINARY_SAMPLES, true) != 0 ||
            segy_get(start, BINARY_INTERVAL, true) != 0);
}

/* A format code is small, so it makes sense in one byte order only. */
static Status read_encoding(VolumeFile *file, const unsigned char *header, Error *error) {
    static const struct {
        int code;
        SampleType type;
    } TYPES[] = {{1, SAMPLE_IBM32},   {2, SAMPLE_INT32},   {3, SAMPLE_INT16}, {5, SAMPLE_FLOAT32},
                 {6, SAMPLE_FLOAT64}, {8, SAMPLE_INT8},    {9, SAMPLE_INT64}, {10, SAMPLE_UINT32},
                 {11, SAMPLE_UINT16}, {12, SAMPLE_UINT64}, {16, SAMPLE_UINT8}};
    bool big = !has_format_code(header, false);
    int32_t code = segy_get(header, BINARY_FORMAT, big);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (TYPES[i].code == code) {
            file->encoding = (Encoding){TYPES[i].type, big};
            return STATUS_OK;
        }
    error_set(error, STATUS_INPUT, "%s has the SEG-Y sample format %d, which isofd does not read",
              file->data_path, code);
    return error_hint(error, has_format_code(header, big)
                                 ? "export it with IEEE or IBM floats"
                                 : "if it is not SEG-Y, give `format`: su, or raw with `axes`");
}

static int64_t trace_bytes(const VolumeFile *file, int64_t samples) {
    return SEGY_TRACE_HEADER_BYTES + samples * sample_bytes(file->encoding.type);
}

static bool holds_whole_traces(const VolumeFile *file, int64_t samples) {
    int64_t held = file->size - file->data_offset;
    return samples > 0 && held > 0 && held % trace_bytes(file, samples) == 0;
}

static Status refuse_length(const VolumeFile *file, int64_t samples, Error *error) {
    if (samples <= 0)
        return error_set(error, STATUS_INPUT, "the headers of %s give no count of samples",
                         file->data_path);
    int64_t size = trace_bytes(file, samples), whole = (file->size - file->data_offset) / size;
    error_set(error, STATUS_INPUT, "%s ends inside trace %" PRId64, file->data_path, whole + 1);
    error_detail(error,
                 "it has %" PRId64 " bytes, but with %" PRId64 " samples of %s that trace would "
                 "end at %" PRId64,
                 file->size, samples, sample_name(file->encoding.type),
                 file->data_offset + (whole + 1) * size);
    return error_hint(error, "if it was cut short, copy it again; traces must be of one length");
}

static Status read_first_header(const VolumeFile *file, unsigned char *trace, Error *error) {
    if (file->size - file->data_offset < SEGY_TRACE_HEADER_BYTES)
        return error_set(error, STATUS_INPUT, "%s holds no traces: it has only %" PRId64 " bytes",
                         file->data_path, file->size);
    return file_read_at(file->fd, file->data_path, trace, SEGY_TRACE_HEADER_BYTES,
                        file->data_offset, error);
}

/* Either header's count may be stale after a crop, so the one that fits the size is taken. */
static Status measure_traces(VolumeFile *file, const unsigned char *header, int64_t extra_texts,
                             unsigned char *trace, Error *error) {
    bool big = file->encoding.is_big_endian;
    file->data_offset = SEGY_FILE_HEADER_BYTES + extra_texts * SEGY_TEXT_BYTES;
    TRY(read_first_header(file, trace, error));
    int64_t counts[] = {segy_get(header, BINARY_SAMPLES, big), segy_get(trace, TRACE_SAMPLES, big),
                        segy_get(header, BINARY_LONG_SAMPLES, big)};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (holds_whole_traces(file, counts[i])) {
            file->grid.shape[AXIS_Z] = counts[i];
            if (i > 0 && counts[0] > 0)
                notes_tell(&file->notes, NULL,
                           "traces have %" PRId64 " samples, not the binary header's %" PRId64,
                           counts[i], counts[0]);
            return STATUS_OK;
        }
    return refuse_length(file, counts[0] ? counts[0] : counts[1], error);
}

/* In depth, the fields for microseconds hold millimetres, and those for milliseconds metres. */
static void set_depth_axis(VolumeFile *file, int32_t interval, double delay, double metres) {
    file->has_spacing[AXIS_Z] = interval > 0;
    file->has_origin[AXIS_Z] = interval > 0 || delay != 0;
    file->grid.spacing_m[AXIS_Z] = interval / 1000.0 * metres;
    file->grid.origin_m[AXIS_Z] = delay * metres;
}

static double read_delay(const unsigned char *trace, bool big) {
    /* Before revision 1 the scalar's bytes were free for any use. */
    int32_t scalar = segy_get(trace, TRACE_DELAY_SCALAR, big);
    bool is_scalar = scalar != 0 && fmod(log10(fabs((double)scalar)), 1) == 0;
    return segy_scaled(segy_get(trace, TRACE_DELAY, big), is_scalar ? scalar : 1);
}

Status segy_open(VolumeFile *file, const Triple *shape, Error *error) {
    if (file->size < SEGY_FILE_HEADER_BYTES)
        return error_set(error, STATUS_INPUT,
                         "%s has %" PRId64 " bytes, fewer than the %d of a SEG-Y file's headers",
                         file->data_path, file->size, SEGY_FILE_HEADER_BYTES);
    unsigned char header[SEGY_FILE_HEADER_BYTES], trace[SEGY_TRACE_HEADER_BYTES];
    TRY(file_read_at(file->fd, file->data_path, header, sizeof header, 0, error));
    TRY(read_encoding(file, header, error));
    bool big = file->encoding.is_big_endian;

    /* Old files may have anything in the count of extra text headers. */
    int64_t extra_texts = max_i64(segy_get(header, BINARY_EXTRA_TEXTS, big), 0);
    Error without_texts;
    if (measure_traces(file, header, extra_texts, trace, error) != STATUS_OK &&
        measure_traces(file, header, 0, trace, &without_texts) != STATUS_OK)
        return error_status(error);

    double metres = segy_get(header, BINARY_LENGTH_UNIT, big) == SEGY_FEET ? FOOT_M : 1;
    if (metres != 1)
        notes_warn(&file->notes, NULL,
                   "the header says feet, so coordinates and depths are converted to metres; "
                   "values are converted only with `unit: ft/s`");
    int32_t interval = segy_get(header, BINARY_INTERVAL, big);
    set_depth_axis(file, interval ? interval : segy_get(trace, TRACE_INTERVAL, big),
                   read_delay(trace, big), metres);
    return traces_arrange(file, shape, metres, error);
}

/* How well an SU file reads in one byte order: -1 if not at all, else how many of its first
 * samples are of a believable size. */
static int64_t rate_su_order(const VolumeFile *file, const unsigned char *first, bool big) {
    int64_t samples = segy_get(first, TRACE_SAMPLES, big);
    int64_t count = min_i64(samples, SU_PROBE_SAMPLES);
    unsigned char last[SEGY_TRACE_HEADER_BYTES + 4 * SU_PROBE_SAMPLES];
    Error unread;
    if (!holds_whole_traces(file, samples) ||
        file_read_at(file->fd, "", last, trace_bytes(file, count),
                     file->size - trace_bytes(file, samples), &unread) != STATUS_OK ||
        segy_get(last, TRACE_SAMPLES, big) != samples)
        return -1;
    int64_t believable = 0;
    for (int64_t i = 0; i < count; i++) {
        double size =
            fabs(sample_decode((Encoding){SAMPLE_FLOAT32, big}, last + trace_bytes(file, i)));
        believable += size > 1e-10 && size < 1e10;
    }
    return believable;
}

/* SU's floats for the spacing and the first value of an axis, as they were typed. Whole numbers
 * left there by SEG-Y read as floats of no believable size. */
static void take_su_axis(VolumeFile *file, int axis, const unsigned char *spacing,
                         const unsigned char *origin) {
    double spacing_m = sample_decode(file->encoding, spacing);
    double origin_m = sample_decode(file->encoding, origin);
    if (!(spacing_m > 1e-6 && spacing_m < 1e6 && fabs(origin_m) < 1e9))
        return;
    file->has_spacing[axis] = file->has_origin[axis] = true;
    file->grid.spacing_m[axis] = decimal_round(spacing_m, FLT_DIG + 1);
    file->grid.origin_m[axis] = decimal_round(origin_m, FLT_DIG + 1);
}

Status su_open(VolumeFile *file, const Triple *shape, Error *error) {
    unsigned char trace[SEGY_TRACE_HEADER_BYTES];
    TRY(read_first_header(file, trace, error));
    int64_t as_big = rate_su_order(file, trace, true),
            as_little = rate_su_order(file, trace, false);
    Endian endian = file->spec->endian;
    bool big = endian == ENDIAN_AUTO ? as_big > as_little : endian == ENDIAN_BIG;
    file->encoding = (Encoding){SAMPLE_FLOAT32, big};
    if ((big ? as_big : as_little) < 0) {
        error_set(error, STATUS_INPUT, "%s is not a whole number of SU traces", file->data_path);
        error_detail(error,
                     "it has %" PRId64 " bytes, and its first header gives %d samples if it is "
                     "little-endian, or %d if big-endian",
                     file->size, segy_get(trace, TRACE_SAMPLES, false),
                     segy_get(trace, TRACE_SAMPLES, true));
        return error_hint(error, "if it was cut short, copy it again; check `format` and `endian`");
    }
    file->grid.shape[AXIS_Z] = segy_get(trace, TRACE_SAMPLES, big);
    set_depth_axis(file, segy_get(trace, TRACE_INTERVAL, big), segy_get(trace, TRACE_DELAY, big),
                   1);
    TRY(traces_arrange(file, shape, 1, error));
    if (file->lines[0].count == 0)
        take_su_axis(file, AXIS_Z, trace + SU_D1, trace + SU_F1);
    if (file->grid.dimensions == 2 && !file->has_spacing[AXIS_X] && !file->doubt[AXIS_X][0])
        take_su_axis(file, AXIS_X, trace + SU_D2, trace + SU_F2);
    return STATUS_OK;
}
