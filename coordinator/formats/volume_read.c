#include "coordinator/formats/volume_read.h"

#include "coordinator/formats/input.h"
#include "proto/file.h"

#include <stdlib.h>
#include <string.h>

/* A batch of whole traces stays in a core's cache from the read to the hash. Where z is not the
 * fastest axis, a batch takes a read for each depth, so it is larger to keep the reads long. */
enum { TRACE_BATCH_BYTES = 1 << 18, ACROSS_BATCH_BYTES = 1 << 23 };
enum { BAND_DEPTHS = 16 }; /* turned at once: a cache line of each column */

typedef struct {
    const VolumeFile *file;
    double scale;
    int64_t depths, columns;
    /* The file is [columns / across][depths][across]; `across` is 1 when z is the fastest axis. */
    int64_t across;
    int64_t batch; /* columns */
} Reading;

typedef struct {
    char *bytes;
    float *band, *values;
} Buffers;

static bool x_is_slower(const VolumeFile *file) {
    int slowest = file->order[0] == AXIS_Z ? file->order[1] : file->order[0];
    return slowest == AXIS_X;
}

int64_t columns_place(const VolumeFile *file, int64_t stored) {
    if (file->columns)
        return file->columns[stored];
    const int64_t *shape = file->grid.shape;
    return x_is_slower(file) ? stored
                             : stored % shape[AXIS_X] * shape[AXIS_Y] + stored / shape[AXIS_X];
}

static int64_t stored_column_bytes(const Reading *reading) {
    const VolumeFile *file = reading->file;
    return file->trace_header_bytes + reading->depths * sample_bytes(file->encoding.type);
}

static Reading plan_reading(const VolumeFile *file, double scale) {
    const int64_t *shape = file->grid.shape;
    Reading reading = {.file = file, .scale = scale, .depths = shape[AXIS_Z], .across = 1};
    reading.columns = shape[AXIS_X] * shape[AXIS_Y];
    for (int i = AXES - 1; file->order[i] != AXIS_Z; i--)
        reading.across *= shape[file->order[i]];
    int64_t bytes = TRACE_BATCH_BYTES;
    if (reading.across > 1)
        bytes = clamp_i64(file->size / 256, TRACE_BATCH_BYTES, ACROSS_BATCH_BYTES);
    reading.batch = clamp_i64(bytes / stored_column_bytes(&reading), 1, reading.columns);
    return reading;
}

static bool buffers_create(const Reading *reading, Buffers *buffers) {
    size_t batch = (size_t)reading->batch;
    buffers->bytes = malloc(batch * (size_t)stored_column_bytes(reading));
    buffers->band = malloc(batch * BAND_DEPTHS * sizeof(float));
    buffers->values = malloc(batch * (size_t)reading->depths * sizeof(float));
    return buffers->bytes && buffers->band && buffers->values;
}

static void buffers_destroy(Buffers *buffers) {
    free(buffers->bytes);
    free(buffers->band);
    free(buffers->values);
}

static Status read_traces(const Reading *reading, const Buffers *buffers, int64_t first,
                          int64_t count, float *values, Error *error) {
    const VolumeFile *file = reading->file;
    int64_t size = stored_column_bytes(reading), offset = file->data_offset + first * size;
    if (encoding_is_native(file->encoding) && reading->scale == 1 && !file->trace_header_bytes)
        return file_read_at(file->fd, file->data_path, values, count * size, offset, error);
    TRY(file_read_at(file->fd, file->data_path, buffers->bytes, count * size, offset, error));
    for (int64_t i = 0; i < count; i++)
        samples_decode(file->encoding, buffers->bytes + i * size + file->trace_header_bytes,
                       reading->depths, reading->scale, values + i * reading->depths);
    return STATUS_OK;
}

/* Columns that lie side by side in the file, so that each depth of them is one run of bytes. */
static Status read_across(const Reading *reading, const Buffers *buffers, int64_t first,
                          int64_t count, float *values, Error *error) {
    const VolumeFile *file = reading->file;
    int64_t size = sample_bytes(file->encoding.type), depths = reading->depths;
    int64_t start = first / reading->across * reading->across * depths + first % reading->across;
    for (int64_t top = 0; top < depths; top += BAND_DEPTHS) {
        int64_t rows = min_i64(BAND_DEPTHS, depths - top);
        int64_t at_once = count == reading->across ? rows : 1;
        for (int64_t row = 0; row < rows; row += at_once)
            TRY(file_read_at(file->fd, file->data_path, buffers->bytes + row * count * size,
                             at_once * count * size,
                             file->data_offset + (start + (top + row) * reading->across) * size,
                             error));
        samples_decode(file->encoding, buffers->bytes, rows * count, reading->scale, buffers->band);
        for (int64_t i = 0; i < count; i++)
            for (int64_t row = 0; row < rows; row++)
                values[i * depths + top + row] = buffers->band[row * count + i];
    }
    return STATUS_OK;
}

static Status read_batch(const Reading *reading, const Buffers *buffers, int64_t first,
                         int64_t count, float *values, Error *error) {
    if (reading->across == 1)
        return read_traces(reading, buffers, first, count, values, error);
    for (int64_t done = 0; done < count;) {
        int64_t run = min_i64(count - done, reading->across - (first + done) % reading->across);
        TRY(read_across(reading, buffers, first + done, run, values + done * reading->depths,
                        error));
        done += run;
    }
    return STATUS_OK;
}

static bool is_stored_in_order(const Reading *reading) {
    for (int64_t i = 0; i < reading->columns; i++)
        if (columns_place(reading->file, i) != i)
            return false;
    return true;
}

static Status load_batch(const Reading *reading, const Buffers *buffers, int64_t first,
                         bool is_in_order, const Volume *volume, VolumeDigest *digest,
                         Error *error) {
    int64_t count = min_i64(reading->batch, reading->columns - first), depths = reading->depths;
    float *values = is_in_order ? volume->values + first * depths : buffers->values;
    if (is_in_order)
        volume_prepare(volume, first * depths, count * depths);
    TRY(read_batch(reading, buffers, first, count, values, error));
    for (int64_t i = 0; i < count; i++) {
        int64_t column = columns_place(reading->file, first + i);
        digest_add_column(digest, column, values + i * depths, depths);
        if (!is_in_order)
            memcpy(volume->values + column * depths, values + i * depths,
                   (size_t)depths * sizeof *values);
    }
    return STATUS_OK;
}

Status columns_load(const VolumeFile *file, double scale, const char *name, Volume *volume,
                    Error *error) {
    TRY(volume_create(&file->grid, false, name, volume, error));
    Reading reading = plan_reading(file, scale);
    bool is_in_order = is_stored_in_order(&reading);
    VolumeDigest total = DIGEST_EMPTY;
    Status status = STATUS_OK;
#pragma omp parallel num_threads(volume_threads(volume->count))
    {
        if (!is_in_order) {
#pragma omp for schedule(static)
            for (int64_t first = 0; first < volume->count; first += ACROSS_BATCH_BYTES)
                volume_prepare(volume, first, min_i64(ACROSS_BATCH_BYTES, volume->count - first));
        }
        Buffers buffers;
        VolumeDigest digest = DIGEST_EMPTY;
        Error failure;
        Status own = buffers_create(&reading, &buffers)
                         ? STATUS_OK
                         : input_no_memory(&failure, file->data_path);
#pragma omp for schedule(dynamic, reading.across == 1 ? 32 : 1)
        for (int64_t first = 0; first < reading.columns; first += reading.batch)
            if (own == STATUS_OK)
                own = load_batch(&reading, &buffers, first, is_in_order, volume, &digest, &failure);
        buffers_destroy(&buffers);
#pragma omp critical
        {
            digest_merge(&total, &digest);
            if (own != STATUS_OK) {
                status = own;
                *error = failure;
            }
        }
    }
    volume_seal(volume, &total);
    return status;
}

Status columns_visit(const VolumeFile *file, ColumnVisitor *visit, void *context, Error *error) {
    Reading reading = plan_reading(file, 1);
    Buffers buffers;
    Status status =
        buffers_create(&reading, &buffers) ? STATUS_OK : input_no_memory(error, file->data_path);
    for (int64_t first = 0; first < reading.columns && status == STATUS_OK;
         first += reading.batch) {
        int64_t count = min_i64(reading.batch, reading.columns - first);
        status = read_batch(&reading, &buffers, first, count, buffers.values, error);
        if (status == STATUS_OK)
            visit(context, buffers.values, count * reading.depths);
    }
    buffers_destroy(&buffers);
    return status;
}
