#include "coordinator/model/load.h"

#include "coordinator/formats/volume_reader.h"
#include "coordinator/model/quantity.h"

#include <math.h>
#include <string.h>

enum { PREPARED_VALUES = 1 << 23 };

static int64_t column_of(const VolumeFile *file, int64_t stored) {
    const int64_t *shape = file->grid.shape;
    int64_t column = volume_file_column(file, stored);
    if (file->is_reversed[AXIS_X])
        column += (shape[AXIS_X] - 1 - 2 * (column / shape[AXIS_Y])) * shape[AXIS_Y];
    if (file->is_reversed[AXIS_Y])
        column += shape[AXIS_Y] - 1 - 2 * (column % shape[AXIS_Y]);
    return column;
}

static void finish_column(const VolumeFile *file, Unit unit, float *values, int64_t depths) {
    for (int64_t z = 0; file->is_reversed[AXIS_Z] && z < depths / 2; z++) {
        float value = values[z];
        values[z] = values[depths - 1 - z];
        values[depths - 1 - z] = value;
    }
    if (quantity_is_slowness(unit))
        for (int64_t z = 0; z < depths; z++)
            values[z] = values[z] > 0 ? (float)quantity_convert(unit, values[z]) : values[z];
}

static bool is_stored_in_order(const VolumeReader *reader) {
    for (int64_t i = 0; i < reader->columns; i++)
        if (column_of(reader->file, i) != i)
            return false;
    return true;
}

static Status load_batch(const VolumeReader *reader, Unit unit, int64_t first, bool is_in_order,
                         const Volume *volume, VolumeDigest *digest, Error *error) {
    int64_t count = min_i64(reader->batch, reader->columns - first), depths = reader->depths;
    float *values = is_in_order ? volume->values + first * depths : reader->values;
    if (is_in_order)
        volume_prepare(volume, first * depths, count * depths);
    TRY(volume_reader_read(reader, first, count, values, error));
    for (int64_t i = 0; i < count; i++) {
        int64_t column = column_of(reader->file, first + i);
        finish_column(reader->file, unit, values + i * depths, depths);
        volume_digest_column(digest, column, values + i * depths, depths);
        if (!is_in_order)
            memcpy(volume->values + column * depths, values + i * depths,
                   (size_t)depths * sizeof *values);
    }
    return STATUS_OK;
}

Status load_volume(const VolumeFile *file, Unit unit, const char *name, Volume *volume,
                   Error *error) {
    TRY(volume_create(&file->grid, false, name, volume, error));
    VolumeReader reader =
        volume_reader_plan(file, quantity_is_slowness(unit) ? 1 : quantity_scale(unit));
    bool is_in_order = is_stored_in_order(&reader);
    VolumeDigest total = DIGEST_EMPTY;
    Status status = STATUS_OK;
#pragma omp parallel num_threads(volume_threads(volume->count)) firstprivate(reader)
    {
        if (!is_in_order) {
#pragma omp for schedule(static)
            for (int64_t first = 0; first < volume->count; first += PREPARED_VALUES)
                volume_prepare(volume, first, min_i64(PREPARED_VALUES, volume->count - first));
        }
        VolumeDigest digest = DIGEST_EMPTY;
        Error failure;
        Status own = volume_reader_allocate(&reader, &failure);
#pragma omp for schedule(dynamic, reader.across == 1 ? 32 : 1)
        for (int64_t first = 0; first < reader.columns; first += reader.batch)
            if (own == STATUS_OK)
                own = load_batch(&reader, unit, first, is_in_order, volume, &digest, &failure);
        volume_reader_destroy(&reader);
#pragma omp critical
        {
            volume_digest_merge(&total, &digest);
            if (own != STATUS_OK) {
                status = own;
                *error = failure;
            }
        }
    }
    volume_seal(volume, &total);
    return status;
}

static Status weigh_batch(const VolumeReader *reader, int64_t first, Volume *volume, Error *error) {
    int64_t count = min_i64(reader->batch, reader->columns - first), depths = reader->depths;
    TRY(volume_reader_read(reader, first, count, reader->values, error));
    for (int64_t i = 0; i < count; i++) {
        float *density = reader->values + i * depths;
        float *values = volume->values + column_of(reader->file, first + i) * depths;
        finish_column(reader->file, UNIT_DEFAULT, density, depths);
#pragma omp simd
        for (int64_t z = 0; z < depths; z++)
            values[z] *= sqrtf(density[z]);
    }
    return STATUS_OK;
}

Status load_times_root(const VolumeFile *file, Unit unit, Volume *volume, Error *error) {
    VolumeReader reader = volume_reader_plan(file, quantity_scale(unit));
    Status status = STATUS_OK;
#pragma omp parallel num_threads(volume_threads(volume->count)) firstprivate(reader)
    {
        Error failure;
        Status own = volume_reader_allocate(&reader, &failure);
#pragma omp for schedule(dynamic, reader.across == 1 ? 32 : 1)
        for (int64_t first = 0; first < reader.columns; first += reader.batch)
            if (own == STATUS_OK)
                own = weigh_batch(&reader, first, volume, &failure);
        volume_reader_destroy(&reader);
#pragma omp critical
        if (own != STATUS_OK) {
            status = own;
            *error = failure;
        }
    }
    return status;
}
