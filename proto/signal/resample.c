#include "proto/signal/resample.h"

#include "proto/box.h"
#include "proto/signal/window.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_COLUMNS = 32,    /* gathered together, so that whole cache lines of the spool are used */
    BLOCK_FLOATS = 1 << 20 /* fewer columns are, where they would be more than this */
};

int64_t resample_sample_count(double duration_s, double interval_s) {
    double intervals = floor(duration_s / interval_s * (1 + 1e-12) + 1e-9);
    return intervals < MAX_TRACE_SAMPLES ? (int64_t)intervals + 1 : MAX_TRACE_SAMPLES + 1;
}

static bool is_plain_copy(TraceTiming timing) {
    return !timing.correct_dispersion && fabs(timing.interval_s / timing.dt_s - 1) < 1e-12;
}

static WarpKind kind_of(TraceTiming timing) {
    return timing.correct_dispersion ? WARP_FROM_STEPS : WARP_NONE;
}

static LevelSpan span_of(TraceTiming timing) {
    if (is_plain_copy(timing))
        return (LevelSpan){timing.samples, 0};
    double ratio = timing.interval_s / timing.dt_s;
    double last = ceil((double)(timing.samples - 1) * ratio);
    /* The correction looks ahead by an Airy function's tail, which widens as this root. */
    double ahead = timing.correct_dispersion ? ceil(2 * cbrt(last)) : 0;
    /* A fade over 8 cycles of the cutoff moves little across it. The bound keeps a very coarse
     * interval from lengthening the run by much. */
    double fading = fmin(ceil(8 / warp_cutoff(kind_of(timing), ratio)), 256 + floor(last / 8));
    return (LevelSpan){(int64_t)(last + ahead) + 1, (int64_t)fading};
}

int64_t resample_steps_needed(TraceTiming timing) {
    LevelSpan span = span_of(timing);
    return span.whole + span.fading - 1;
}

static Status refuse_memory(int64_t levels, Error *error) {
    return error_set(error, STATUS_OUTPUT,
                     "there is not enough memory to resample traces of %" PRId64 " steps", levels);
}

static Status prepare_warp(Resampler *resampler, TraceTiming timing, Error *error) {
    LevelSpan span = resampler->span;
    resampler->fade = calloc((size_t)span.fading + 1, sizeof *resampler->fade);
    if (!resampler->fade)
        return refuse_memory(span.whole, error);
    for (int64_t i = 0; i < span.fading; i++)
        resampler->fade[i] = (float)window_fade((double)(i + 1) / (double)(span.fading + 1));
    WarpShape shape = {kind_of(timing), span.whole + span.fading, timing.samples,
                       timing.interval_s / timing.dt_s};
    return warp_create(shape, &resampler->warp, error);
}

Status resampler_create(TraceTiming timing, int64_t levels, Resampler **resampler, Error *error) {
    *resampler = NULL;
    Resampler *made = calloc(1, sizeof *made);
    if (!made)
        return refuse_memory(levels, error);
    made->span = span_of(timing);
    made->samples = timing.samples;
    made->recorded = min_i64(levels, made->span.whole + made->span.fading);
    Status status = is_plain_copy(timing) ? STATUS_OK : prepare_warp(made, timing, error);
    if (status == STATUS_OK)
        *resampler = made;
    else
        resampler_destroy(made);
    return status;
}

void resampler_destroy(Resampler *resampler) {
    if (!resampler)
        return;
    warp_transpose_destroy(&resampler->transpose);
    warp_destroy(resampler->warp);
    free(resampler->fade);
    free(resampler);
}

Status resampler_add_transpose(Resampler *resampler, Error *error) {
    if (resampler->recorded < resampler->span.whole + resampler->span.fading)
        return error_set(error, STATUS_WORKER, "a run is too short for its traces");
    if (!resampler->warp || resampler->transpose.first_readers)
        return STATUS_OK;
    return warp_transpose_create(resampler->warp, &resampler->transpose, error);
}

/* Takes columns in groups of WARP_LANES, rows[group][level][lane]. */
static void gather(const float *spool, int64_t stride, int64_t levels, int64_t columns,
                   int64_t pitch, float *rows) {
    enum { LEVELS_AHEAD = 8 };
    for (int64_t level = 0; level < levels; level++) {
        const float *from = &spool[level * stride];
        if (level + LEVELS_AHEAD < levels)
            for (int64_t column = 0; column < columns; column += 16)
                __builtin_prefetch(from + LEVELS_AHEAD * stride + column);
        int64_t column = 0;
        for (; column + WARP_LANES <= columns; column += WARP_LANES)
            memcpy(&rows[column * pitch + level * WARP_LANES], from + column,
                   WARP_LANES * sizeof *from);
        for (int lane = 0; column < columns && lane < WARP_LANES; lane++)
            rows[column * pitch + level * WARP_LANES + lane] =
                column + lane < columns ? from[column + lane] : 0;
    }
}

/* These two take one lane of a group. Turning the recording about its last point keeps its value
 * and its slope. */
static void extend_and_fade(const Resampler *resampler, float *lane) {
    LevelSpan span = resampler->span;
    int64_t last = resampler->recorded - 1;
    for (int64_t level = last + 1; level < span.whole + span.fading; level++)
        lane[level * WARP_LANES] =
            2 * lane[last * WARP_LANES] - lane[max_i64(2 * last - level, 0) * WARP_LANES];
    for (int64_t i = 0; i < span.fading; i++)
        lane[(span.whole + i) * WARP_LANES] *= resampler->fade[i];
}

static bool is_silent(const float *lane, int64_t levels) {
    for (int64_t level = levels - 1; level >= 0; level--)
        if (lane[level * WARP_LANES] != 0)
            return false;
    return true;
}

static void make_traces(const Resampler *resampler, WarpSpace *space, float *group, int64_t count,
                        float *traces) {
    bool sounds[WARP_LANES], any_sounds = false;
    for (int lane = 0; lane < count; lane++) {
        any_sounds |= sounds[lane] = !is_silent(group + lane, resampler->recorded);
        extend_and_fade(resampler, group + lane);
    }
    const float *samples =
        any_sounds && resampler->warp ? warp_apply_lanes(resampler->warp, space, group) : group;
    for (int lane = 0; lane < count; lane++)
        for (int64_t k = 0; k < resampler->samples; k++)
            *traces++ = sounds[lane] ? samples[k * WARP_LANES + lane] : 0;
}

Status resampler_run(const Resampler *resampler, const float *spool, int64_t stride,
                     int64_t receivers, int threads, float *traces, Error *error) {
    if (receivers == 0)
        return STATUS_OK;
    int64_t levels = resampler->span.whole + resampler->span.fading;
    /* An odd number of cache lines apart, groups do not crowd into one set of the cache. */
    int64_t pitch = round_up(levels, 8) + 4;
    int64_t columns =
        round_up(clamp_i64(BLOCK_FLOATS / pitch, 1, min_i64(BLOCK_COLUMNS, receivers)), WARP_LANES);
    int64_t blocks = divide_up(receivers, columns);
    bool lacks_memory = false;

#pragma omp parallel num_threads((int)clamp_i64(threads, 1, blocks)) reduction(|| : lacks_memory)
    {
        float *rows = calloc((size_t)(columns * pitch), sizeof *rows);
        WarpSpace *space = resampler->warp ? warp_space_create(resampler->warp) : NULL;
        lacks_memory = !rows || (resampler->warp && !space);
#pragma omp for schedule(dynamic)
        for (int64_t block = 0; block < blocks; block++) {
            if (lacks_memory)
                continue;
            int64_t first = block * columns, count = min_i64(columns, receivers - first);
            gather(spool + first, stride, resampler->recorded, count, pitch, rows);
            for (int64_t i = 0; i < count; i += WARP_LANES)
                make_traces(resampler, space, rows + i * pitch, min_i64(WARP_LANES, count - i),
                            traces + (first + i) * resampler->samples);
        }
        warp_space_destroy(space);
        free(rows);
    }
    return lacks_memory ? refuse_memory(levels, error) : STATUS_OK;
}
