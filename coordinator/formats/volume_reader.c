#include "coordinator/formats/volume_reader.h"

#include "coordinator/formats/input.h"
#include "proto/file.h"

#include <stdlib.h>

/* A batch of whole traces stays in a core's cache from the read to the hash. Where z is not the
 * fastest axis, a batch takes a read for each depth, so it is larger to keep the reads long. */
enum { TRACE_BATCH_BYTES = 1 << 18, ACROSS_BATCH_BYTES = 1 << 23 };
enum { BAND_DEPTHS = 16 }; /* turned at once: a cache line of each column */

static int64_t stored_column_bytes(const VolumeReader *reader) {
    const VolumeFile *file = reader->file;
    return file->trace_header_bytes + reader->depths * sample_bytes(file->encoding.type);
}

VolumeReader volume_reader_plan(const VolumeFile *file, double scale) {
    const int64_t *shape = file->grid.shape;
    VolumeReader reader = {.file = file, .scale = scale, .depths = shape[AXIS_Z], .across = 1};
    reader.columns = shape[AXIS_X] * shape[AXIS_Y];
    for (int i = AXES - 1; file->order[i] != AXIS_Z; i--)
        reader.across *= shape[file->order[i]];
    int64_t bytes = TRACE_BATCH_BYTES;
    if (reader.across > 1)
        bytes = clamp_i64(file->size / 256, TRACE_BATCH_BYTES, ACROSS_BATCH_BYTES);
    reader.batch = clamp_i64(bytes / stored_column_bytes(&reader), 1, reader.columns);
    return reader;
}

Status volume_reader_allocate(VolumeReader *reader, Error *error) {
    size_t batch = (size_t)reader->batch;
    reader->bytes = malloc(batch * (size_t)stored_column_bytes(reader));
    reader->band = malloc(batch * BAND_DEPTHS * sizeof(float));
    reader->values = malloc(batch * (size_t)reader->depths * sizeof(float));
    return reader->bytes && reader->band && reader->values
               ? STATUS_OK
               : input_no_memory(error, reader->file->data_path);
}

void volume_reader_destroy(VolumeReader *reader) {
    free(reader->bytes);
    free(reader->band);
    free(reader->values);
}

static Status read_traces(const VolumeReader *reader, int64_t first, int64_t count, float *values,
                          Error *error) {
    const VolumeFile *file = reader->file;
    int64_t size = stored_column_bytes(reader), offset = file->data_offset + first * size;
    if (encoding_is_native(file->encoding) && reader->scale == 1 && !file->trace_header_bytes)
        return file_read_at(file->fd, file->data_path, values, count * size, offset, error);
    TRY(file_read_at(file->fd, file->data_path, reader->bytes, count * size, offset, error));
    for (int64_t i = 0; i < count; i++)
        samples_decode(file->encoding, reader->bytes + i * size + file->trace_header_bytes,
                       reader->depths, reader->scale, values + i * reader->depths);
    return STATUS_OK;
}

/* Columns that lie side by side in the file, so that each depth of them is one run of bytes. */
static Status read_across(const VolumeReader *reader, int64_t first, int64_t count, float *values,
                          Error *error) {
    const VolumeFile *file = reader->file;
    int64_t size = sample_bytes(file->encoding.type), depths = reader->depths;
    int64_t start = first / reader->across * reader->across * depths + first % reader->across;
    for (int64_t top = 0; top < depths; top += BAND_DEPTHS) {
        int64_t rows = min_i64(BAND_DEPTHS, depths - top);
        int64_t at_once = count == reader->across ? rows : 1;
        for (int64_t row = 0; row < rows; row += at_once)
            TRY(file_read_at(file->fd, file->data_path, reader->bytes + row * count * size,
                             at_once * count * size,
                             file->data_offset + (start + (top + row) * reader->across) * size,
                             error));
        samples_decode(file->encoding, reader->bytes, rows * count, reader->scale, reader->band);
        for (int64_t i = 0; i < count; i++)
            for (int64_t row = 0; row < rows; row++)
                values[i * depths + top + row] = reader->band[row * count + i];
    }
    return STATUS_OK;
}

Status volume_reader_read(const VolumeReader *reader, int64_t first, int64_t count, float *values,
                          Error *error) {
    if (reader->across == 1)
        return read_traces(reader, first, count, values, error);
    for (int64_t done = 0; done < count;) {
        int64_t run = min_i64(count - done, reader->across - (first + done) % reader->across);
        TRY(read_across(reader, first + done, run, values + done * reader->depths, error));
        done += run;
    }
    return STATUS_OK;
}
