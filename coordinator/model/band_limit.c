/* A plain clip of the overshoot changes the long wavelengths, which are what reflects. So the
 * change d to the filtered values s is relaxed towards one with no long wavelengths:
 *
 *     d <- max(floor - s, d - B d),   B = [1 4 6 4 1] / 16 on each axis.
 *
 * The sweeps follow each other along x, two planes apart, so each keeps only five planes of d. */
#include "coordinator/model/band_limit.h"

#include "coordinator/grid/clones.h"

#include <stdlib.h>

enum { SWEEPS = 5, LAG = 2, TAPS = 2 * LAG + 1 };
static const double WINDOW_SHAPE = 5;
/* A velocity's overshoot shortens dt. At salt a lower cap spoils the echo. */
static const double VELOCITY_OVERSHOOT = 1.1, DENSITY_OVERSHOOT = 1.25;

Kaiser band_limit_window(void) {
    return window_kaiser(WINDOW_SHAPE);
}

double band_limit_kernel(const Kaiser *window, double cells) {
    if (fabs(cells - round(cells)) < 1e-9)
        return round(cells) == 0;
    return sin(M_PI * cells) / (M_PI * cells) * window_kaiser_at(window, cells / BAND_LIMIT_REACH);
}

float band_limit_cap(Quantity quantity, double most, double max_velocity_m_s) {
    if (quantity != QUANTITY_VELOCITY)
        return (float)(DENSITY_OVERSHOOT * most);
    double cap = VELOCITY_OVERSHOOT * most;
    return (float)((float)max_velocity_m_s >= (float)most ? fmin(cap, max_velocity_m_s) : cap);
}

typedef struct {
    float *values, floor;
    int64_t nx, ny, nz;
    float *changes; /* [SWEEPS][TAPS][y][z]: d before each sweep */
    float *along_x; /* [y][z] */
} Capping;

static float *change_row(const Capping *job, int sweep, int64_t x, int64_t y) {
    int64_t plane = (int64_t)sweep * TAPS + clamp_i64(x, 0, job->nx - 1) % TAPS;
    return job->changes + (plane * job->ny + y) * job->nz;
}

VECTOR_CLONES static void smooth_rows(const float *const rows[TAPS], int64_t count, float *out) {
    const float *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3], *e = rows[4];
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        out[z] = (a[z] + e[z] + 4 * (b[z] + d[z]) + 6 * c[z]) * (1.0F / 16);
}

/* `row` has LAG spare values at each end. The last sweep changes the values themselves. */
VECTOR_CLONES static void relax_row(const Capping *job, int sweep, int64_t x, int64_t y,
                                    float *row) {
    const float *rows[TAPS], *before = change_row(job, sweep, x, y);
    for (int i = 0; i < TAPS; i++)
        rows[i] = job->along_x + clamp_i64(y + i - LAG, 0, job->ny - 1) * job->nz;
    smooth_rows(rows, job->nz, row);
    row[-2] = row[-1] = row[0];
    row[job->nz + 1] = row[job->nz] = row[job->nz - 1];
    float *values = job->values + (x * job->ny + y) * job->nz, floor = job->floor;
    float *out = sweep + 1 < SWEEPS ? change_row(job, sweep + 1, x, y) : values;
    float kept = out == values ? 1.0F : 0.0F;
#pragma omp simd
    for (int64_t z = 0; z < job->nz; z++) {
        float smooth = row[z - 2] + row[z + 2] + 4 * (row[z - 1] + row[z + 1]) + 6 * row[z];
        float relaxed = before[z] - smooth * (1.0F / 16), least = floor - values[z];
        out[z] = kept * values[z] + (relaxed > least ? relaxed : least);
    }
}

VECTOR_CLONES static void clip_row(const Capping *job, int64_t x, int64_t y) {
    const float *values = job->values + (x * job->ny + y) * job->nz, floor = job->floor;
    float *out = change_row(job, 0, x, y);
#pragma omp simd
    for (int64_t z = 0; z < job->nz; z++)
        out[z] = values[z] < floor ? floor - values[z] : 0;
}

/* Every thread of a team calls it. */
static void relax_all(const Capping *job, float *row) {
    for (int64_t front = 0; front < job->nx + (int64_t)SWEEPS * LAG; front++) {
#pragma omp for schedule(static)
        for (int64_t y = 0; y < job->ny; y++)
            if (front < job->nx)
                clip_row(job, front, y);
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            int64_t x = front - (int64_t)(sweep + 1) * LAG;
            if (x < 0 || x >= job->nx)
                continue;
#pragma omp for schedule(static)
            for (int64_t y = 0; y < job->ny; y++) {
                const float *rows[TAPS];
                for (int i = 0; i < TAPS; i++)
                    rows[i] = change_row(job, sweep, x + i - LAG, y);
                smooth_rows(rows, job->nz, job->along_x + y * job->nz);
            }
#pragma omp for schedule(static)
            for (int64_t y = 0; y < job->ny; y++)
                relax_row(job, sweep, x, y, row);
        }
    }
}

static Status relax(Volume *volume, const Grid *grid, float floor, Error *error) {
    bool is_profile = volume->shared.is_profile;
    Capping job = {volume->values, floor, .nx = is_profile ? 1 : grid->shape[AXIS_X],
                   .ny = is_profile ? 1 : grid->shape[AXIS_Y], .nz = grid->shape[AXIS_Z]};
    int threads = (int)min_i64(volume_threads(volume->count), job.ny), taken = 0;
    int64_t plane = job.ny * job.nz, padded = job.nz + (int64_t)2 * LAG;
    job.along_x = malloc((size_t)((SWEEPS * TAPS + 1) * plane + threads * padded) * sizeof(float));
    if (!job.along_x)
        return error_no_memory(error, "band-limiting the model");
    job.changes = job.along_x + plane;
#pragma omp parallel num_threads(threads)
    {
        int own;
#pragma omp atomic capture
        own = taken++;
        relax_all(&job, job.changes + plane * SWEEPS * TAPS + own * padded + LAG);
    }
    free(job.along_x);
    return STATUS_OK;
}

VECTOR_CLONES static bool has_less(const float *values, int64_t count, float floor) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (int64_t z = 0; z < count; z++)
        found |= values[z] < floor;
    return found;
}

VECTOR_CLONES static void to_velocity(float *values, int64_t count, float cap) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++) {
        float value = 1 / sqrtf(values[z]);
        values[z] = value > cap ? cap : value;
    }
}

VECTOR_CLONES static void to_density(float *values, int64_t count, float cap) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++) {
        float value = 1 / (values[z] * values[z]);
        values[z] = value > cap ? cap : value;
    }
}

Status band_limit_finish(Volume *volume, const Grid *grid, Quantity quantity, float cap,
                         Error *error) {
    float floor = quantity == QUANTITY_VELOCITY ? 1 / (cap * cap) : 1 / sqrtf(cap);
    int64_t depths = grid->shape[AXIS_Z], columns = volume->count / depths;
    bool overshoots = false;
#pragma omp parallel for num_threads(volume_threads(volume->count)) reduction(|| : overshoots)
    for (int64_t column = 0; column < columns; column++)
        overshoots = overshoots || has_less(volume->values + column * depths, depths, floor);
    if (overshoots)
        TRY(relax(volume, grid, floor, error));

    VolumeDigest total = DIGEST_EMPTY;
#pragma omp parallel num_threads(volume_threads(volume->count))
    {
        VolumeDigest digest = DIGEST_EMPTY;
#pragma omp for schedule(static) nowait
        for (int64_t column = 0; column < columns; column++) {
            if (quantity == QUANTITY_VELOCITY)
                to_velocity(volume->values + column * depths, depths, cap);
            else
                to_density(volume->values + column * depths, depths, cap);
            volume_digest_column(&digest, column, volume->values + column * depths, depths);
        }
#pragma omp critical
        volume_digest_merge(&total, &digest);
    }
    volume_seal(volume, &total);
    return STATUS_OK;
}
