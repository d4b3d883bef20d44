/* Geometry from the trace headers of SEG-Y and SU files. No sample is read. */
#include "coordinator/formats/geometry/readers.h"
#include "coordinator/formats/input.h"
#include "coordinator/formats/segy/text_header.h"
#include "coordinator/log/wording.h"
#include "proto/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_TRACES = 8192, BLOCK_BYTES = 1 << 16, SHORT_TRACE_BYTES = 8192 };
enum { SOURCE_ELEVATION_BYTE = 45, SEGY_DUMMY = 3, SEGY_DEGREES = 3 };

typedef unsigned char TraceHeader[SEGY_TRACE_HEADER_BYTES];

/* What the live traces of a file show. Offsets are those that are not zero. */
typedef struct {
    int64_t auxiliary, offsets, fitting_offsets;
    int64_t doubled_depths; /* of sources whose elevation is minus their depth */
    int32_t angle_unit;
    double largest; /* coordinate */
    bool has_position[TRACE_ENDS], has_depth;
} HeaderTally;

typedef struct {
    GeometryBuilder *builder;
    const GeometrySpec *spec;
    SegyField record, channel, scalar, depth_scalar;
    SegyField position[TRACE_ENDS][AXES], elevation[TRACE_ENDS]; /* byte 0 stands for none */
    TraceHeader *headers;                                        /* [BATCH_TRACES] */
    HeaderTally tally;
    bool has_told; /* of the first file; what goes for the others too is not said again */
} HeaderReader;

static Status move_field(SegyField *field, int64_t byte, Error *error) {
    if (byte + segy_field_bytes(*field) - 1 > SEGY_TRACE_HEADER_BYTES)
        return error_set(error, STATUS_INPUT,
                         "`headers` gives byte %" PRId64 ", where a field of four bytes would "
                         "pass the end of a trace header",
                         byte);
    field->byte = byte ? (int)byte : field->byte;
    return STATUS_OK;
}

static void name_origins(const HeaderReader *reader, int end) {
    Geometry *geometry = reader->builder->geometry;
    char *depth = geometry->origins[end][AXIS_Z], below[16], elevation[16];
    for (int axis = 0; axis < AXES; axis++)
        snprintf(geometry->origins[end][axis], sizeof geometry->origins[end][axis], "byte %d",
                 reader->position[end][axis].byte);
    snprintf(below, sizeof below, "%.15s", depth);
    snprintf(elevation, sizeof elevation, "byte %d", reader->elevation[end].byte);
    if (reader->elevation[end].byte)
        geometry_name_depth(geometry, end, reader->position[end][AXIS_Z].byte ? below : NULL,
                            elevation);
}

/* A depth whose byte is named stands alone, unless an elevation's is named too. */
static Status place_fields(HeaderReader *reader, Error *error) {
    const GatherHeaderSpec *given = &reader->spec->headers;
    TRY(move_field(&reader->record, given->record_byte, error));
    TRY(move_field(&reader->channel, given->channel_byte, error));
    TRY(move_field(&reader->scalar, given->scalar_byte, error));
    TRY(move_field(&reader->depth_scalar, given->depth_scalar_byte, error));
    for (int end = 0; end < TRACE_ENDS; end++) {
        for (int axis = 0; axis < AXES; axis++)
            TRY(move_field(&reader->position[end][axis], given->position_bytes[end][axis], error));
        if (given->position_bytes[end][AXIS_Z])
            reader->elevation[end].byte = 0;
        TRY(move_field(&reader->elevation[end], given->elevation_bytes[end], error));
        name_origins(reader, end);
    }
    return STATUS_OK;
}

/* Time breaks, upholes, sweeps, gun signatures, vibrator signals and the like. */
static bool is_auxiliary(int32_t kind) {
    return (kind >= 4 && kind <= 10) || (kind >= 18 && kind <= 22);
}

static double length_at(const TraceFile *file, const TraceHeader header, SegyField field,
                        SegyField scalar) {
    bool big = file->encoding.is_big_endian;
    if (field.byte == 0)
        return 0;
    return file->metres * segy_scaled(segy_get(header, field, big), segy_get(header, scalar, big));
}

static void read_position(const HeaderReader *reader, const TraceFile *file,
                          const TraceHeader header, int end, double position_m[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        position_m[axis] = length_at(file, header, reader->position[end][axis],
                                     axis == AXIS_Z ? reader->depth_scalar : reader->scalar);
    if (reader->elevation[end].byte || reader->spec->has_depth[end])
        position_m[AXIS_Z] =
            geometry_depth_m(reader->spec, end, position_m[AXIS_Z],
                             length_at(file, header, reader->elevation[end], reader->depth_scalar));
}

static void count_trace(HeaderTally *tally, const TraceFile *file, const TraceHeader header,
                        const double *const ends_m[TRACE_ENDS]) {
    bool big = file->encoding.is_big_endian;
    int32_t unit = segy_get(header, TRACE_COORDINATE_UNIT, big);
    if (unit >= SEGY_ARC_SECONDS && unit <= SEGY_DEGREES_MINUTES_SECONDS)
        tally->angle_unit = unit;
    for (int end = 0; end < TRACE_ENDS; end++) {
        double size = fabs(ends_m[end][AXIS_X]) + fabs(ends_m[end][AXIS_Y]);
        tally->has_position[end] |= size > 0;
        tally->has_depth |= ends_m[end][AXIS_Z] != 0;
        tally->largest = size > tally->largest ? size : tally->largest;
    }
    double offset_m = fabs(file->metres * segy_get(header, TRACE_OFFSET, big));
    double east_m = ends_m[END_RECEIVER][AXIS_X] - ends_m[END_SOURCE][AXIS_X];
    double north_m = ends_m[END_RECEIVER][AXIS_Y] - ends_m[END_SOURCE][AXIS_Y];
    double distance_m = sqrt(east_m * east_m + north_m * north_m);
    tally->offsets += offset_m > 0;
    tally->fitting_offsets += offset_m > 0 && fabs(distance_m - offset_m) <= 1 + 0.1 * offset_m;
}

static Status take_trace(HeaderReader *reader, const TraceFile *file, const TraceHeader header,
                         int64_t place, Error *error) {
    bool big = file->encoding.is_big_endian;
    int32_t kind = segy_get(header, TRACE_KIND, big);
    if (is_auxiliary(kind)) {
        reader->tally.auxiliary++;
        return STATUS_OK;
    }
    GeometryShot shot = {.record = segy_get(header, reader->record, big),
                         .point = segy_get(header, TRACE_SHOT_POINT, big),
                         .place = place};
    shot.number = shot.record;
    if (segy_get(header, TRACE_DELAY, big) != 0)
        shot.delay_s = trace_file_delay_ms(file, header) / 1000;
    GeometryTrace trace = {.channel = segy_get(header, reader->channel, big),
                           .place = (uint32_t)place,
                           .is_dead = kind == SEGY_DEAD || kind == SEGY_DUMMY};
    read_position(reader, file, header, END_SOURCE, shot.source_m);
    read_position(reader, file, header, END_RECEIVER, trace.receiver_m);
    if (reader->elevation[END_SOURCE].byte && !reader->spec->has_depth[END_SOURCE])
        reader->tally.doubled_depths +=
            shot.source_m[AXIS_Z] != 0 &&
            shot.source_m[AXIS_Z] == 2 * length_at(file, header,
                                                   reader->position[END_SOURCE][AXIS_Z],
                                                   reader->depth_scalar);
    if (!trace.is_dead)
        count_trace(&reader->tally, file, header,
                    (const double *[]){shot.source_m, trace.receiver_m});
    return geometry_builder_add(reader->builder, &shot, trace, error);
}

/* Headers of short traces are read in blocks, with the samples between them. */
static Status read_batch(const TraceFile *file, int64_t first, int64_t count, TraceHeader *headers,
                         Error *error) {
    int64_t stride = trace_file_offset(file, 1) - trace_file_offset(file, 0);
    int64_t block = stride < SHORT_TRACE_BYTES ? BLOCK_BYTES / stride : 1;
    Status status = STATUS_OK;
#pragma omp parallel for schedule(static) if (block == 1 && count == BATCH_TRACES)
    for (int64_t i = 0; i < count; i += block) {
        unsigned char bytes[BLOCK_BYTES];
        int64_t held = min_i64(block, count - i);
        Error failure;
        if (file_read_at(file->fd, file->path, bytes, (held - 1) * stride + SEGY_TRACE_HEADER_BYTES,
                         trace_file_offset(file, first + i), &failure) == STATUS_OK) {
            for (int64_t k = 0; k < held; k++)
                memcpy(headers[i + k], bytes + k * stride, sizeof *headers);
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

/* Files often claim angles and hold lengths, which their offsets then bear out. */
static Status check_angles(const HeaderReader *reader, const TraceFile *file, Error *error) {
    const HeaderTally *tally = &reader->tally;
    if (tally->angle_unit == 0 || reader->spec->unit != LENGTH_AUTO)
        return STATUS_OK;
    bool do_offsets_fit = 10 * tally->fitting_offsets > 9 * tally->offsets;
    if (do_offsets_fit || (tally->angle_unit == SEGY_DEGREES && tally->largest > 360 + 90)) {
        if (!reader->has_told)
            notes_tell(&reader->builder->geometry->notes, NULL,
                       "byte 89 calls the coordinates angles, but %s, so they are taken as lengths",
                       do_offsets_fit ? "they fit the offsets" : "they are too large");
        return STATUS_OK;
    }
    error_set(error, STATUS_INPUT, "the coordinates in %s are angles, by the code %d in byte 89",
              file->path, tally->angle_unit);
    return error_hint(error,
                      "project them to metres; only if they are lengths already, set "
                      "%s.unit to m or ft",
                      settings_geometry_key(reader->spec));
}

static Status judge_file(HeaderReader *reader, const TraceFile *file, Error *error) {
    const HeaderTally *tally = &reader->tally;
    Geometry *geometry = reader->builder->geometry;
    if (tally->auxiliary == file->count)
        return error_set(error, STATUS_INPUT, "byte 29 calls every trace of %s auxiliary",
                         file->path);
    bool has_both = tally->has_position[END_SOURCE] && tally->has_position[END_RECEIVER];
    bool has_either = tally->has_position[END_SOURCE] || tally->has_position[END_RECEIVER];
    geometry->are_gathers |= has_both || (has_either && tally->fitting_offsets > 0) ||
                             (tally->has_depth && file->count > 1);
    TRY(check_angles(reader, file, error));
    if (!reader->has_told && 2 * tally->fitting_offsets < tally->offsets && has_either)
        notes_warn(&geometry->notes, NULL,
                   "most offsets in byte 37 of %s are not the distances between its sources and "
                   "receivers, which are what counts\n  hint: check the coordinates and their "
                   "scalar in byte %d; %s.headers names other bytes",
                   file->path, reader->scalar.byte, settings_geometry_key(reader->spec));
    if (!reader->has_told && 2 * tally->doubled_depths > file->count)
        notes_warn(
            &geometry->notes, NULL,
            "%s seems to give its sources' depth twice, also as an elevation, and the two add up\n"
            "  hint: to take it once, set %s.headers.sz: %d",
            file->path, settings_geometry_key(reader->spec),
            reader->position[END_SOURCE][AXIS_Z].byte);
    if (!reader->has_told && file->metres != 1)
        notes_tell(&geometry->notes, NULL, "lengths are converted from feet");
    reader->has_told = true;
    return STATUS_OK;
}

static Status read_file(HeaderReader *reader, GeometryFile *source, Error *error) {
    TraceFile *file = &source->layout;
    ModelNotes unused = {0};
    Status status = source->format == GEOMETRY_SU
                        ? trace_file_read_su(file, reader->spec->endian, error)
                        : trace_file_read_segy(file, &unused, error);
    notes_destroy(&unused);
    TRY(status);
    if (source->format == GEOMETRY_SEGY) {
        unsigned char text[SEGY_TEXT_BYTES];
        TRY(file_read_at(file->fd, file->path, text, sizeof text, 0, error));
        source->lacks_direct_wave =
            text_header_has(text, TEXT_DIRECT_SUBTRACTED) || text_header_has(text, "task: born");
    }
    file->metres = geometry_unit_m(reader->spec, file->metres);
    TRY(geometry_builder_pass_file(reader->builder, source, file->count, error));
    TRY(geometry_builder_reserve(reader->builder, file->count, error));
    /* Reading ahead would fetch the samples too. */
    if (trace_file_offset(file, 1) - trace_file_offset(file, 0) > BLOCK_BYTES / 4)
        posix_fadvise(file->fd, 0, 0, POSIX_FADV_RANDOM);
    reader->tally = (HeaderTally){0};
    for (int64_t first = 0; first < file->count; first += BATCH_TRACES) {
        int64_t count = min_i64(BATCH_TRACES, file->count - first);
        TRY(read_batch(file, first, count, reader->headers, error));
        for (int64_t i = 0; i < count; i++)
            TRY(take_trace(reader, file, reader->headers[i], source->places_before + first + i + 1,
                           error));
    }
    return judge_file(reader, file, error);
}

static Status read_files(HeaderReader *reader, Error *error) {
    Geometry *geometry = reader->builder->geometry;
    int64_t auxiliary = 0;
    TRY(place_fields(reader, error));
    for (int64_t i = 0; i < geometry->file_count; i++) {
        TraceFile *file = &geometry->files[i].layout;
        file->path = geometry->files[i].path;
        TRY(input_open(file->path, NULL, &file->fd, &file->size, error));
        Status status = read_file(reader, &geometry->files[i], error);
        close(file->fd);
        file->fd = -1;
        TRY(status);
        auxiliary += reader->tally.auxiliary;
    }
    if (auxiliary > 0)
        notes_tell(&geometry->notes, NULL, "%s left out, by the codes in byte 29",
                   wording_count(auxiliary, "auxiliary trace").text);
    return STATUS_OK;
}

Status gather_headers_read(GeometryBuilder *builder, Error *error) {
    HeaderReader reader = {
        .builder = builder,
        .spec = builder->geometry->spec,
        .record = TRACE_RECORD,
        .channel = TRACE_CHANNEL,
        .scalar = TRACE_COORDINATE_SCALAR,
        .depth_scalar = TRACE_DEPTH_SCALAR,
        .position = {{TRACE_SOURCE_X, TRACE_SOURCE_Y, TRACE_SOURCE_DEPTH},
                     {TRACE_RECEIVER_X, TRACE_RECEIVER_Y, {0, FIELD_INT32}}},
        .elevation = {{SOURCE_ELEVATION_BYTE, FIELD_INT32}, TRACE_RECEIVER_ELEVATION},
        .headers = malloc(BATCH_TRACES * sizeof *reader.headers)};
    Status status =
        reader.headers ? read_files(&reader, error) : error_no_memory(error, "the trace headers");
    free(reader.headers);
    return status;
}
