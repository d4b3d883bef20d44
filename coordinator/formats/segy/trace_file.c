#include "coordinator/formats/segy/trace_file.h"

#include "proto/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_FORMAT_CODE = 16, SU_PROBE_SAMPLES = 256, MAX_TEXT_RECORDS = INT16_MAX };
static const double FOOT_M = 0.3048;

static bool has_format_code(const unsigned char *header, bool big) {
    int32_t code = segy_get(header, BINARY_FORMAT, big);
    return code >= 1 && code <= MAX_FORMAT_CODE;
}

bool trace_file_is_segy(const unsigned char *start, int64_t size) {
    return size >= SEGY_FILE_HEADER_BYTES &&
           (has_format_code(start, true) || has_format_code(start, false)) &&
           (segy_get(start, BINARY_SAMPLES, true) != 0 ||
            segy_get(start, BINARY_INTERVAL, true) != 0);
}

/* A format code is small, so it makes sense in one byte order only. */
static Status read_encoding(TraceFile *file, const unsigned char *header, Error *error) {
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
              file->path, code);
    return error_hint(error, has_format_code(header, big)
                                 ? "export it with IEEE or IBM floats"
                                 : "if it is not SEG-Y, give `format`: su, or raw with `axes`");
}

static int64_t trace_bytes(const TraceFile *file, int64_t samples) {
    return file->header_bytes + samples * sample_bytes(file->encoding.type);
}

static bool holds_whole_traces(const TraceFile *file, int64_t samples) {
    int64_t held = file->end - file->data_offset;
    return samples > 0 && held > 0 && held % trace_bytes(file, samples) == 0;
}

static Status refuse_length(const TraceFile *file, int64_t samples, Error *error) {
    if (samples <= 0)
        return error_set(error, STATUS_INPUT, "the headers of %s give no count of samples",
                         file->path);
    int64_t size = trace_bytes(file, samples), whole = (file->end - file->data_offset) / size;
    error_set(error, STATUS_INPUT, "%s ends inside trace %" PRId64, file->path, whole + 1);
    error_detail(error,
                 "it has %" PRId64 " bytes, but with %" PRId64 " samples of %s that trace would "
                 "end at %" PRId64,
                 file->size, samples, sample_name(file->encoding.type),
                 file->data_offset + (whole + 1) * size);
    return error_hint(error, "if it was cut short, copy it again; traces must be of one length");
}

static Status read_first_header(const TraceFile *file, unsigned char *trace, Error *error) {
    if (file->end - file->data_offset < SEGY_TRACE_HEADER_BYTES)
        return error_set(error, STATUS_INPUT, "%s holds no traces: it has only %" PRId64 " bytes",
                         file->path, file->size);
    return file_read_at(file->fd, file->path, trace, SEGY_TRACE_HEADER_BYTES, file->data_offset,
                        error);
}

static double get_wide(const TraceFile *file, const unsigned char *header, int byte,
                       SampleType type) {
    return sample_decode((Encoding){type, file->encoding.is_big_endian}, header + byte - 1);
}

/* Whether the 3200 bytes at `offset` hold a stanza's name, in either code and any letter case. */
static bool has_text(const TraceFile *file, int64_t offset, const char *ascii, const char *ebcdic) {
    unsigned char text[SEGY_TEXT_BYTES];
    Error unread;
    if (file_read_at(file->fd, "", text, sizeof text, offset, &unread) != STATUS_OK)
        return false;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = text[i] >= 0x81 ? text[i] | 0x40 : (unsigned char)toupper(text[i]);
    return memmem(text, sizeof text, ascii, strlen(ascii)) ||
           memmem(text, sizeof text, ebcdic, strlen(ebcdic));
}

/* A count of -1 means that the last text header says so itself. */
static int64_t count_extra_texts(const TraceFile *file, const unsigned char *header) {
    int64_t count = segy_get(header, BINARY_EXTRA_TEXTS, file->encoding.is_big_endian);
    for (int64_t i = 0; count == -1 && i < min_i64(file->size / SEGY_TEXT_BYTES, MAX_TEXT_RECORDS);
         i++)
        if (has_text(file, SEGY_FILE_HEADER_BYTES + i * SEGY_TEXT_BYTES, "ENDTEXT",
                     "\xc5\xd5\xc4\xe3\xc5\xe7\xe3"))
            return i + 1;
    return max_i64(count, 0);
}

/* Revision 2.0 has four bytes for the count of a trace's extra headers, and 2.1 the first two. */
static void take_revision_2(TraceFile *file, const unsigned char *header) {
    bool big = file->encoding.is_big_endian;
    int64_t extensions = segy_get(header, BINARY_EXTENSIONS, big);
    if (extensions == 0 && header[BINARY_REVISION.byte] == 0)
        extensions = segy_get(header, BINARY_EXTENSIONS_2_0, big);
    file->header_bytes = SEGY_TRACE_HEADER_BYTES * (1 + clamp_i64(extensions, 0, UINT16_MAX));
    double first = get_wide(file, header, BINARY_FIRST_TRACE_BYTE, SAMPLE_UINT64);
    if (first >= SEGY_FILE_HEADER_BYTES && first < (double)file->size)
        file->data_offset = (int64_t)first;
    file->end -= max_i64(segy_get(header, BINARY_TRAILERS, big), 0) * SEGY_TEXT_BYTES;
}

/* With a count of -1, trailers start after so many traces, or else with a stanza's brackets. */
static void find_trailers(TraceFile *file, const unsigned char *header, int64_t samples) {
    double count = get_wide(file, header, BINARY_TRACE_COUNT_BYTE, SAMPLE_UINT64);
    double bytes = count * (double)trace_bytes(file, samples);
    file->end = file->size;
    if (count > 0 && bytes <= (double)(file->size - file->data_offset)) {
        file->end = file->data_offset + (int64_t)bytes;
        return;
    }
    for (int i = 0; i < MAX_TEXT_RECORDS && file->end > file->data_offset;
         i++, file->end -= SEGY_TEXT_BYTES)
        if (holds_whole_traces(file, samples) &&
            (i == 0 || has_text(file, file->end, "((", "\x4d\x4d")))
            return;
    file->end = file->size;
}

/* Either header's count may be stale after a crop, so the one that fits the size is taken. */
static Status measure_traces(TraceFile *file, const unsigned char *header, bool is_revision_2,
                             ModelNotes *notes, Error *error) {
    bool big = file->encoding.is_big_endian;
    TRY(read_first_header(file, file->first_header, error));
    int64_t extended = segy_get(header, BINARY_LONG_SAMPLES, big);
    int64_t counts[] = {is_revision_2 && extended > 0 ? extended
                                                      : segy_get(header, BINARY_SAMPLES, big),
                        segy_get(file->first_header, TRACE_SAMPLES, big), extended};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (is_revision_2 && counts[i] > 0 && segy_get(header, BINARY_TRAILERS, big) == -1)
            find_trailers(file, header, counts[i]);
        if (!holds_whole_traces(file, counts[i]))
            continue;
        file->samples = counts[i];
        file->count = (file->end - file->data_offset) / trace_bytes(file, file->samples);
        if (i > 0 && counts[0] > 0)
            notes_tell(notes, NULL,
                       "traces have %" PRId64 " samples, not the binary header's %" PRId64,
                       counts[i], counts[0]);
        return STATUS_OK;
    }
    return refuse_length(file, counts[0] ? counts[0] : counts[1], error);
}

/* Old files may have anything in the bytes that later revisions use, so the layout that the header
 * claims is tried first, and then the older ones. */
static Status find_layout(TraceFile *file, const unsigned char *header, ModelNotes *notes,
                          Error *error) {
    const unsigned char *revision = header + BINARY_REVISION.byte - 1;
    bool is_revision_2 = revision[0] == 2 || (!file->encoding.is_big_endian && revision[1] == 2);
    int64_t texts = count_extra_texts(file, header);
    Error later;
    for (int age = is_revision_2 ? 0 : 1; age <= 2; age++) {
        file->header_bytes = SEGY_TRACE_HEADER_BYTES;
        file->data_offset = SEGY_FILE_HEADER_BYTES + (age < 2 ? texts * SEGY_TEXT_BYTES : 0);
        file->end = file->size;
        if (age == 0)
            take_revision_2(file, header);
        bool is_claimed = age == (is_revision_2 ? 0 : 1);
        if (measure_traces(file, header, age == 0, notes, is_claimed ? error : &later) != STATUS_OK)
            continue;
        double exact_us =
            age == 0 ? get_wide(file, header, BINARY_EXACT_INTERVAL_BYTE, SAMPLE_FLOAT64) : 0;
        file->interval_us = exact_us > 1e-6 && exact_us < 1e12
                                ? exact_us
                                : segy_get(header, BINARY_INTERVAL, file->encoding.is_big_endian);
        return STATUS_OK;
    }
    return error_status(error);
}

Status trace_file_read_segy(TraceFile *file, ModelNotes *notes, Error *error) {
    if (file->size < SEGY_FILE_HEADER_BYTES)
        return error_set(error, STATUS_INPUT,
                         "%s has %" PRId64 " bytes, fewer than the %d of a SEG-Y file's headers",
                         file->path, file->size, SEGY_FILE_HEADER_BYTES);
    unsigned char header[SEGY_FILE_HEADER_BYTES];
    TRY(file_read_at(file->fd, file->path, header, sizeof header, 0, error));
    TRY(read_encoding(file, header, error));
    TRY(find_layout(file, header, notes, error));
    bool big = file->encoding.is_big_endian;
    file->metres = segy_get(header, BINARY_LENGTH_UNIT, big) == SEGY_FEET ? FOOT_M : 1;
    if (file->interval_us == 0)
        file->interval_us = segy_get(file->first_header, TRACE_INTERVAL, big);
    return STATUS_OK;
}

/* How well an SU file reads in one byte order: -1 if not at all, else how many of its first
 * samples are of a believable size. */
static int64_t rate_su_order(const TraceFile *file, const unsigned char *first, bool big) {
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

Status trace_file_read_su(TraceFile *file, Endian endian, Error *error) {
    file->is_su = true;
    file->header_bytes = SEGY_TRACE_HEADER_BYTES;
    file->end = file->size;
    file->metres = 1;
    const unsigned char *trace = file->first_header;
    TRY(read_first_header(file, file->first_header, error));
    int64_t as_big = rate_su_order(file, trace, true),
            as_little = rate_su_order(file, trace, false);
    bool big = endian == ENDIAN_AUTO ? as_big > as_little : endian == ENDIAN_BIG;
    file->encoding = (Encoding){SAMPLE_FLOAT32, big};
    if ((big ? as_big : as_little) < 0) {
        error_set(error, STATUS_INPUT, "%s is not a whole number of SU traces", file->path);
        error_detail(error,
                     "it has %" PRId64 " bytes, and its first header gives %d samples if it is "
                     "little-endian, or %d if big-endian",
                     file->size, segy_get(trace, TRACE_SAMPLES, false),
                     segy_get(trace, TRACE_SAMPLES, true));
        return error_hint(error, "if it was cut short, copy it again; check `format` and `endian`");
    }
    file->samples = segy_get(trace, TRACE_SAMPLES, big);
    file->count = file->size / trace_bytes(file, file->samples);
    file->interval_us = segy_get(trace, TRACE_INTERVAL, big);
    return STATUS_OK;
}

double trace_file_delay_ms(const TraceFile *file, const unsigned char *trace) {
    bool big = file->encoding.is_big_endian;
    /* Before revision 1 the scalar's bytes were free for any use. */
    int32_t scalar = segy_get(trace, TRACE_DELAY_SCALAR, big);
    bool is_scalar = !file->is_su && scalar != 0 && fmod(log10(fabs((double)scalar)), 1) == 0;
    return segy_scaled(segy_get(trace, TRACE_DELAY, big), is_scalar ? scalar : 1);
}
