#include "coordinator/formats/segy/trace_headers.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/segy/fields.h"
#include "proto/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Headers of short traces are read in blocks, with the samples between them. */
enum { BLOCK_BYTES = 1 << 16, SHORT_TRACE_BYTES = 2048, SU_MAX_LINE_NUMBER = 1 << 23 };

typedef struct {
    const VolumeFile *file;
    int64_t trace_bytes, count;
    SegyField key[KEYS], position[2], scalar;
    bool lines_are_big_endian;
    double metres;
} TraceLayout;

static Status read_headers(const TraceLayout *layout, int64_t first, int64_t count,
                           unsigned char *bytes, Error *error) {
    const VolumeFile *file = layout->file;
    return file_read_at(file->fd, file->data_path, bytes,
                        (count - 1) * layout->trace_bytes + SEGY_TRACE_HEADER_BYTES,
                        file->data_offset + first * layout->trace_bytes, error);
}

static Status move_field(SegyField *field, int64_t byte, Error *error) {
    if (byte < 0 || byte > SEGY_TRACE_HEADER_BYTES + 1 - segy_field_bytes(*field))
        return error_set(error, STATUS_INPUT,
                         "`headers` gives byte %" PRId64 ", but a field of %d bytes there does not "
                         "lie within a trace header of %d",
                         byte, segy_field_bytes(*field), SEGY_TRACE_HEADER_BYTES);
    field->byte = byte ? (int)byte : field->byte;
    return STATUS_OK;
}

static bool field_differs(const unsigned char *first, const unsigned char *last, SegyField field) {
    return segy_get(first, field, true) != segy_get(last, field, true);
}

/* The first pair of coordinates that changes between the first trace and the last. What SU
 * keeps in place of the CDP's does not change. */
static void choose_position_fields(TraceLayout *layout, const unsigned char *first,
                                   const unsigned char *last) {
    const SegyField pairs[][2] = {{TRACE_CDP_X, TRACE_CDP_Y},
                                  {TRACE_SOURCE_X, TRACE_SOURCE_Y},
                                  {TRACE_RECEIVER_X, TRACE_RECEIVER_Y}};
    const HeaderSpec *given = &layout->file->spec->headers;
    size_t pair = 0;
    while (pair + 1 < COUNT_OF(pairs) && !given->x_byte && !given->y_byte &&
           !field_differs(first, last, pairs[pair][0]) &&
           !field_differs(first, last, pairs[pair][1]))
        pair++;
    memcpy(layout->position, pairs[pair], sizeof layout->position);
}

static bool has_small_line_numbers(const TraceLayout *layout, const unsigned char *header,
                                   bool big) {
    return llabs(segy_get(header, layout->key[KEY_INLINE], big)) < SU_MAX_LINE_NUMBER &&
           llabs(segy_get(header, layout->key[KEY_CROSSLINE], big)) < SU_MAX_LINE_NUMBER;
}

/* SU has two floats where SEG-Y has line numbers. Files converted from SEG-Y keep the numbers
 * there, and a change of byte order may have passed them by. */
static void choose_su_line_fields(TraceLayout *layout, const unsigned char *first,
                                  const unsigned char *last) {
    for (int attempt = 0; attempt < 2; attempt++) {
        if (has_small_line_numbers(layout, first, layout->lines_are_big_endian) &&
            has_small_line_numbers(layout, last, layout->lines_are_big_endian))
            return;
        layout->lines_are_big_endian = !layout->lines_are_big_endian;
    }
    layout->key[KEY_INLINE].byte = layout->key[KEY_CROSSLINE].byte = 0;
}

static Status choose_fields(TraceLayout *layout, Traces *traces, ModelNotes *notes, Error *error) {
    const VolumeFile *file = layout->file;
    const HeaderSpec *given = &file->spec->headers;
    unsigned char first[SEGY_TRACE_HEADER_BYTES], last[SEGY_TRACE_HEADER_BYTES];
    TRY(read_headers(layout, 0, 1, first, error));
    TRY(read_headers(layout, layout->count - 1, 1, last, error));
    choose_position_fields(layout, first, last);
    if (file->format == FORMAT_SU && !given->inline_byte && !given->crossline_byte)
        choose_su_line_fields(layout, first, last);
    TRY(move_field(&layout->key[KEY_INLINE], given->inline_byte, error));
    TRY(move_field(&layout->key[KEY_CROSSLINE], given->crossline_byte, error));
    TRY(move_field(&layout->position[AXIS_X], given->x_byte, error));
    TRY(move_field(&layout->position[AXIS_Y], given->y_byte, error));
    TRY(move_field(&layout->scalar, given->scalar_byte, error));

    bool big = file->encoding.is_big_endian;
    int32_t unit = segy_get(first, TRACE_COORDINATE_UNIT, big);
    if (unit >= SEGY_ARC_SECONDS && unit <= SEGY_DEGREES_MINUTES_SECONDS) {
        notes_tell(notes, NULL, "the coordinates are angles, not lengths, and are not used");
        layout->metres = 0;
    }
    traces->quantum_m = layout->metres * fmax(segy_scaled(1, segy_get(first, layout->scalar, big)),
                                              segy_scaled(1, segy_get(last, layout->scalar, big)));
    return STATUS_OK;
}

static TracePlace read_place(const TraceLayout *layout, const unsigned char *header) {
    bool big = layout->file->encoding.is_big_endian;
    TracePlace place = {0};
    for (int key = 0; key < KEYS; key++)
        if (layout->key[key].byte)
            place.key[key] = segy_get(header, layout->key[key],
                                      key <= KEY_CROSSLINE ? layout->lines_are_big_endian : big);
    int32_t scalar = segy_get(header, layout->scalar, big);
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
        place.position_m[axis] =
            layout->metres * segy_scaled(segy_get(header, layout->position[axis], big), scalar);
    return place;
}

static Status read_places(const TraceLayout *layout, TracePlace *places, Error *error) {
    int64_t block = layout->trace_bytes < SHORT_TRACE_BYTES ? BLOCK_BYTES / layout->trace_bytes : 1;
    Status status = STATUS_OK;
#pragma omp parallel for schedule(static) if (layout->count > 10000)
    for (int64_t first = 0; first < layout->count; first += block) {
        unsigned char bytes[BLOCK_BYTES];
        int64_t count = min_i64(block, layout->count - first);
        Error failure;
        if (read_headers(layout, first, count, bytes, &failure) == STATUS_OK) {
            for (int64_t i = 0; i < count; i++)
                places[first + i] = read_place(layout, bytes + i * layout->trace_bytes);
        } else {
#pragma omp critical
            {
                *error = failure;
                status = failure.status;
            }
        }
    }
    return status;
}

static void find_what_varies(Traces *traces) {
    const TracePlace *first = traces->places;
    for (const TracePlace *place = first; place < first + traces->count; place++) {
        for (int key = 0; key < KEYS; key++)
            traces->key_varies[key] |= place->key[key] != first->key[key];
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            traces->has_positions |= place->position_m[axis] != first->position_m[axis];
    }
}

static Status arrange(VolumeFile *file, TraceLayout *layout, Traces *traces, const Triple *shape,
                      Error *error) {
    if (!traces->places || !file->columns)
        return input_no_memory(error, file->data_path);
    TRY(choose_fields(layout, traces, &file->notes, error));
    for (int key = 0; key < KEYS; key++)
        traces->key_byte[key] = layout->key[key].byte;
    TRY(read_places(layout, traces->places, error));
    find_what_varies(traces);
    TRY(trace_order_place(file, traces, shape, error));
    if (traces->has_positions)
        trace_frame_fit(file, traces);
    return STATUS_OK;
}

Status trace_headers_arrange(VolumeFile *file, int64_t count, const Triple *shape, double metres,
                             Error *error) {
    TraceLayout layout = {
        .file = file,
        .trace_bytes =
            file->trace_header_bytes + file->grid.shape[AXIS_Z] * sample_bytes(file->encoding.type),
        .key = {TRACE_INLINE, TRACE_CROSSLINE, TRACE_RECORD, TRACE_CDP, TRACE_OFFSET},
        .scalar = TRACE_COORDINATE_SCALAR,
        .lines_are_big_endian = file->encoding.is_big_endian,
        .metres = metres,
        .count = count,
    };
    Traces traces = {.count = layout.count};
    traces.places = calloc((size_t)layout.count, sizeof *traces.places);
    file->columns = calloc((size_t)layout.count, sizeof *file->columns);
    for (int axis = 0; axis < AXES; axis++)
        file->order[axis] = axis;
    Status status = arrange(file, &layout, &traces, shape, error);
    free(traces.places);
    return status;
}
