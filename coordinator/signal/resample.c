#include "coordinator/signal/resample.h"

#include "coordinator/signal/warp.h"
#include "coordinator/signal/window.h"
#include "proto/box.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_COLUMNS = 32,    /* gathered together, so that whole cache lines of the spool are used */
    BLOCK_FLOATS = 1 << 20 /* fewer columns are, where they would be more than this */
};

/* A recording that simply stopped would ring back into the trace. So it goes on past the last
 * sample, and is then faded out. */
typedef struct {
    int64_t whole, fading; /* levels */
} LevelSpan;

struct Resampler {
    LevelSpan span;
    int64_t samples, recorded; /* `recorded` levels of the span are in the spool */
    float *fade;               /* [span.fading] */
    Warp *warp;                /* NULL when the levels are the samples */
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
    warp_destroy(resampler->warp);
    free(resampler->fade);
    free(resampler);
}

/* rows[column * pitch + level] = spool[level * stride + column], a few levels at a time. */
static void gather(const float *spool, int64_t stride, int64_t levels, int64_t columns,
                   int64_t pitch, float *rows) {
    enum { TILE = 8 };
    for (int64_t first = 0; first < levels; first += TILE) {
        int64_t end = min_i64(first + TILE, levels);
        for (int64_t level = end; level < min_i64(end + TILE, levels); level++) {
            __builtin_prefetch(&spool[level * stride]);
            __builtin_prefetch(&spool[level * stride + columns / 2]);
            __builtin_prefetch(&spool[level * stride + columns - 1]);
        }
        for (int64_t column = 0; column < columns; column++)
            for (int64_t level = first; level < end; level++)
                rows[column * pitch + level] = spool[level * stride + column];
    }
}

/* Turning the recording about its last point keeps its value and its slope. */
static void extrapolate(float *row, int64_t recorded, int64_t levels) {
    int64_t last = recorded - 1;
    for (int64_t level = recorded; level < levels; level++)
        row[level] = 2 * row[last] - row[max_i64(2 * last - level, 0)];
}

static bool is_silent(const float *row, int64_t levels) {
    for (int64_t level = levels - 1; level >= 0; level--)
        if (row[level] != 0)
            return false;
    return true;
}

static void make_trace(const Resampler *resampler, WarpSpace *space, float *row, float *trace) {
    LevelSpan span = resampler->span;
    size_t trace_bytes = (size_t)resampler->samples * sizeof *trace;
    if (is_silent(row, resampler->recorded)) {
        memset(trace, 0, trace_bytes);
        return;
    }
    extrapolate(row, resampler->recorded, span.whole + span.fading);
    for (int64_t i = 0; i < span.fading; i++)
        row[span.whole + i] *= resampler->fade[i];
    if (resampler->warp)
        warp_apply(resampler->warp, space, row, trace);
    else
        memcpy(trace, row, trace_bytes);
}

Status resampler_run(const Resampler *resampler, const float *spool, int64_t stride,
                     int64_t receivers, int threads, float *traces, Error *error) {
    if (receivers == 0)
        return STATUS_OK;
    int64_t levels = resampler->span.whole + resampler->span.fading;
    /* An odd number of cache lines apart, rows do not crowd into one set of the cache. */
    int64_t pitch = round_up(levels, 32) + 16;
    int64_t columns = clamp_i64(BLOCK_FLOATS / pitch, 1, min_i64(BLOCK_COLUMNS, receivers));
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
            for (int64_t i = 0; i < count; i++)
                make_trace(resampler, space, rows + i * pitch,
                           traces + (first + i) * resampler->samples);
        }
        warp_space_destroy(space);
        free(rows);
    }
    return lacks_memory ? refuse_memory(levels, error) : STATUS_OK;
}
