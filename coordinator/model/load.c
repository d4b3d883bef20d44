#include "coordinator/model/load.h"

#include "coordinator/formats/volume_reader.h"

#include <string.h>

enum { PREPARED_VALUES = 1 << 23 };

static bool is_stored_in_order(const VolumeReader *reader) {
    for (int64_t i = 0; i < reader->columns; i++)
        if (volume_file_column(reader->file, i) != i)
            return false;
    return true;
}

static Status load_batch(const VolumeReader *reader, int64_t first, bool is_in_order,
                         const Volume *volume, VolumeDigest *digest, Error *error) {
    int64_t count = min_i64(reader->batch, reader->columns - first), depths = reader->depths;
    float *values = is_in_order ? volume->values + first * depths : reader->values;
    if (is_in_order)
        volume_prepare(volume, first * depths, count * depths);
    TRY(volume_reader_read(reader, first, count, values, error));
    for (int64_t i = 0; i < count; i++) {
        int64_t column = volume_file_column(reader->file, first + i);
        volume_digest_column(digest, column, values + i * depths, depths);
        if (!is_in_order)
            memcpy(volume->values + column * depths, values + i * depths,
                   (size_t)depths * sizeof *values);
    }
    return STATUS_OK;
}

Status load_volume(const VolumeFile *file, double scale, const char *name, Volume *volume,
                   Error *error) {
    TRY(volume_create(&file->grid, false, name, volume, error));
    VolumeReader reader = volume_reader_plan(file, scale);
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
                own = load_batch(&reader, first, is_in_order, volume, &digest, &failure);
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
