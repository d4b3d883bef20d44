/* Finishing traces, comparing them with recorded ones, and the way back to the levels. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <math.h>
#include <stdlib.h>

/* What a DeviceResampler is on this back end. */
typedef struct {
    const Resampler *tables;
    int threads;
    /* For each thread. */
    WarpSpace **spaces;
    float *lanes; /* [thread][lane_floats] */
    int64_t lane_floats;
    bool *overflows; /* [MAX_RESAMPLED_SHOTS] */
} HostResampler;

static void destroy(DeviceResampler *device) {
    HostResampler *resampler = (HostResampler *)device;
    if (!resampler)
        return;
    for (int i = 0; resampler->spaces && i < resampler->threads; i++)
        warp_space_destroy(resampler->spaces[i]);
    free(resampler->spaces);
    free(resampler->lanes);
    free(resampler->overflows);
    free(resampler);
}

static Status create(const Resampler *tables, DeviceResampler **resampler, Error *error) {
    HostResampler *made = malloc(sizeof *made);
    *resampler = (DeviceResampler *)made;
    if (!made)
        return error_set(error, STATUS_WORKER, "no memory for a resampler");
    int threads = threads_count();
    int64_t floats = WARP_LANES * max_i64(tables->samples, tables->recorded);
    *made = (HostResampler){tables,
                            threads,
                            calloc((size_t)threads, sizeof(WarpSpace *)),
                            calloc((size_t)(threads * floats), sizeof(float)),
                            floats,
                            calloc(MAX_RESAMPLED_SHOTS, sizeof(bool))};
    bool has_memory = made->spaces && made->lanes && made->overflows;
    for (int i = 0; has_memory && tables->warp && i < threads; i++)
        has_memory = (made->spaces[i] = warp_space_create(tables->warp));
    return has_memory ? STATUS_OK : error_set(error, STATUS_WORKER, "no memory for a resampler");
}

static Status run(const DeviceResampler *device, RawGathers gathers, Error *error) {
    const HostResampler *resampler = (const HostResampler *)device;
    int64_t values = gathers.receivers * resampler->tables->samples;
    for (int64_t shot = 0; shot < gathers.shots; shot++) {
        float *traces = gathers.traces + shot * values;
        TRY(resampler_run(resampler->tables,
                          gathers.samples + shot * gathers.levels * gathers.receivers,
                          gathers.receivers, gathers.receivers, resampler->threads, traces, error));
        int overflows = 0;
#pragma omp simd reduction(| : overflows)
        for (int64_t i = 0; i < values; i++)
            overflows |= !isfinite(traces[i]);
        resampler->overflows[gathers.first_shot + shot] = overflows;
    }
    return STATUS_OK;
}

static bool has_overflowed(const DeviceResampler *device, int64_t shot) {
    const HostResampler *resampler = (const HostResampler *)device;
    return resampler->overflows[shot];
}

static void compare(const DeviceResampler *device, TracePairs pairs, TraceSums *sums) {
    const HostResampler *resampler = (const HostResampler *)device;
    int samples = (int)resampler->tables->samples;
#pragma omp parallel for num_threads(resampler->threads) if (pairs.count > 64)
    for (int64_t trace = 0; trace < pairs.count; trace++) {
        TraceSums own = {0};
        for (int k = 0; k < samples; k++)
            trace_sums_add(&own, &pairs, samples, trace, k);
        sums[trace] = own;
    }
}

typedef struct {
    const HostResampler *resampler;
    TracePairs pairs;
    const TraceMix *mixes;
    float *levels;
} Transposing;

static void transpose_groups(const void *context, int64_t first, int64_t end, int thread) {
    const Transposing *work = context;
    const Resampler *tables = work->resampler->tables;
    float *lanes = work->resampler->lanes + thread * work->resampler->lane_floats;
    int samples = (int)tables->samples;
    for (int64_t trace = first * WARP_LANES; trace < end * WARP_LANES; trace += WARP_LANES) {
        int64_t count = min_i64(WARP_LANES, work->pairs.count - trace);
        for (int lane = 0; lane < WARP_LANES; lane++)
            for (int k = 0; k < samples; k++)
                lanes[k * WARP_LANES + lane] =
                    lane < count ? trace_mix_at(&work->pairs, work->mixes, samples, trace + lane, k)
                                 : 0;
        if (tables->warp)
            warp_transpose_apply_lanes(tables->warp, &tables->transpose,
                                       work->resampler->spaces[thread], lanes, lanes);
        for (int64_t level = 0; level < tables->recorded; level++) {
            float fade = level < tables->span.whole ? 1 : tables->fade[level - tables->span.whole];
            for (int lane = 0; lane < count; lane++)
                work->levels[level * work->pairs.count + trace + lane] =
                    fade * lanes[level * WARP_LANES + lane];
        }
    }
}

static void run_transposed(const DeviceResampler *device, TracePairs pairs, const TraceMix *mixes,
                           float *levels) {
    const HostResampler *resampler = (const HostResampler *)device;
    Transposing work = {resampler, pairs, mixes, NULL};
    work.levels = levels;
    if (pairs.count > 0)
        threads_run(resampler->threads, divide_up(pairs.count, WARP_LANES), transpose_groups,
                    &work);
}

const ResamplerOperators cpu_resampler_operators = {create,         destroy, run,
                                                    has_overflowed, compare, run_transposed};
