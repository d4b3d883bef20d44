#include "proto/signal/resample.h"
#include "coordinator/signal/wavelet.h"
#include "tests/support/dice.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>
#include <math.h>
#include <xxhash.h>

static float *resample(TraceTiming timing, const float *spool, int64_t levels, int64_t stride,
                       int64_t receivers, int threads) {
    Resampler *resampler;
    Error error;
    float *traces = scratch_alloc(receivers * timing.samples, sizeof *traces);
    cr_assert_eq(resampler_create(timing, levels, &resampler, &error), STATUS_OK);
    cr_assert_eq(resampler_run(resampler, spool, stride, receivers, threads, traces, &error),
                 STATUS_OK);
    resampler_destroy(resampler);
    return traces;
}

/* A tone that starts smoothly and never ends, so that a trace's last samples are tested too. */
static double tone(double frequency_hz, double time_s) {
    return 0.5 * erfc((0.3 - time_s) / 0.07) * sin(2 * M_PI * frequency_hz * time_s);
}

static double worst_miss(TraceTiming timing, int64_t levels, double frequency_hz, double gain) {
    float *spool = scratch_alloc(levels, sizeof *spool);
    for (int64_t n = 0; n < levels; n++)
        spool[n] = (float)tone(frequency_hz, (double)n * timing.dt_s);
    float *trace = resample(timing, spool, levels, 1, 1, 1);
    double worst = 0;
    for (int64_t k = 0; k < timing.samples; k++) {
        double miss = fabs(trace[k] - gain * tone(frequency_hz, (double)k * timing.interval_s));
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
    }
    return worst;
}

Test(resample, the_last_sample_is_at_or_just_before_the_end) {
    cr_assert_eq(resample_sample_count(1, 0.004), 251);
    cr_assert_eq(resample_sample_count(0.3, 0.1), 4);
    cr_assert_eq(resample_sample_count(0.999, 0.004), 250);
    cr_assert_eq(resample_sample_count(0.001, 0.004), 1);
    cr_assert_eq(resample_sample_count(1e300, 1e-300), MAX_TRACE_SAMPLES + 1);
}

Test(resample, a_tone_keeps_its_time_and_size_to_the_last_sample_at_any_interval) {
    const double intervals_s[] = {0.004, 0.0021, 0.000701, 0.00025};
    for (size_t i = 0; i < COUNT_OF(intervals_s); i++) {
        TraceTiming timing = {0.0007, intervals_s[i], resample_sample_count(1, intervals_s[i]),
                              false};
        double miss = worst_miss(timing, resample_steps_needed(timing) + 1, 60, 1);
        cr_assert_lt(miss, 1e-4, "interval %g s: %g", intervals_s[i], miss);
    }
}

Test(resample, a_tone_past_the_nyquist_frequency_is_not_aliased) {
    TraceTiming timing = {0.0007, 0.004, 251, false};
    cr_assert_lt(worst_miss(timing, resample_steps_needed(timing) + 1, 180, 0), 1e-4);
}

Test(resample, a_partial_recording_is_good_to_its_end) {
    TraceTiming timing = {0.0007, 0.004, 251, false};
    cr_assert_lt(worst_miss(timing, 1430, 12.3, 1), 0.002);
    timing.samples = 1;
    cr_assert_lt(worst_miss(timing, 1, 12.3, 1), 1e-6);
}

Test(resample, levels_that_are_the_samples_are_copied_and_need_no_more_steps) {
    const float spool[] = {0, 0, 1, -2, 3e-30F, 4};
    TraceTiming timing = {0.001, 0.001, 3, false};
    cr_assert_eq(resample_steps_needed(timing), 2);
    const float wanted[] = {0, 1, 3e-30F, 0, -2, 4};
    cr_assert_arr_eq(resample(timing, spool, 3, 2, 2, 1), wanted, sizeof wanted);
}

Test(resample, a_traces_bits_do_not_depend_on_its_neighbours_or_the_threads) {
    enum { RECEIVERS = 77, SILENT = 5 };
    TraceTiming timing = {0.001, 0.004, 60, true};
    int64_t levels = resample_steps_needed(timing) + 1;
    float *spool = scratch_alloc(levels * RECEIVERS, sizeof *spool);
    Dice dice = {1};
    for (int64_t i = 0; i < levels * RECEIVERS; i++)
        spool[i] = i % RECEIVERS == SILENT ? 0 : (float)dice_real(&dice, -1, 1);
    spool[9 * RECEIVERS + 8] = NAN;

    float *together = resample(timing, spool, levels, RECEIVERS, RECEIVERS, 3);
    for (int64_t r = 0; r < RECEIVERS; r++) {
        float *alone = resample(timing, spool + r, levels, RECEIVERS, 1, 1);
        for (int64_t k = 0; k < timing.samples && r != 8; k++) {
            cr_assert(same_bits(alone[k], together[r * timing.samples + k]));
            cr_assert_eq(same_bits(alone[k], 0), r == SILENT);
        }
    }
}

/* The hash is of what version 0.1.0 gave. The lengths reach every order of rounding in the FFT. */
Test(resample, traces_keep_their_released_bits) {
    Dice dice = {2};
    uint64_t hash = 0;
    for (int64_t samples = 1; samples < 3000; samples += 1 + samples / 16) {
        TraceTiming timing = {0.001, samples % 2 ? 0.001 : 0.004, samples, samples % 3 > 0};
        int64_t levels = resample_steps_needed(timing) + 1;
        float *spool = scratch_alloc(levels, sizeof *spool);
        for (int64_t n = 0; n < levels; n++)
            spool[n] = (float)dice_real(&dice, -1, 1);
        hash = XXH3_64bits_withSeed(resample(timing, spool, levels, 1, 1, 1),
                                    (size_t)samples * sizeof(float), hash);
    }
    cr_assert_eq(hash, UINT64_C(0xe1a91aa7d981f4a5));
}

/* One mode of a grid, u'' + w^2 u = s, stepped by leapfrog. Once the wavelet has passed, the true
 * answer is S(w) sin(w (t - delay)) / w, with S the wavelet's spectrum. */
static double mode_error(double dt_s, double interval_s, double duration_s, bool correct) {
    const double frequency_hz = 20, delay_s = 0.075, w = 2 * M_PI * 35;
    TraceTiming timing = {dt_s, interval_s, resample_sample_count(duration_s, interval_s), correct};
    int64_t steps = resample_steps_needed(timing);
    Wavelet wavelet = {.amplitude = 1, .delay_s = delay_s, .frequency_hz = frequency_hz};
    float *source = scratch_alloc(steps + 1, sizeof *source);
    float *spool = scratch_alloc(steps + 1, sizeof *spool);
    Error error;
    cr_assert_eq(wavelet_sample(&wavelet, (Firing){dt_s, steps, 0, 1, correct}, source, &error),
                 STATUS_OK);
    double now = 0, before = 0;
    for (int64_t n = 0; n < steps; n++) {
        double next = 2 * now - before + dt_s * dt_s * (source[n] - w * w * now);
        before = now;
        now = next;
        spool[n + 1] = (float)now;
    }
    float *trace = resample(timing, spool, steps + 1, 1, 1, 1);

    double x = w / (2 * M_PI * frequency_hz), worst = 0;
    double size = 2 / (sqrt(M_PI) * frequency_hz) * x * x * exp(-x * x) / w;
    for (int64_t k = (int64_t)(3 * delay_s / interval_s); k < timing.samples; k++) {
        double miss = fabs(trace[k] / size - sin(w * ((double)k * interval_s - delay_s)));
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
    }
    return worst;
}

Test(dispersion, the_correction_makes_leapfrog_exact_to_the_last_sample) {
    cr_assert_gt(mode_error(0.002, 0.004, 1, false), 1);
    const double cases[][2] = {{0.002, 0.004}, {0.002, 0.002}, {0.002, 0.0005}, {0.0003, 0.004}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        double miss = mode_error(cases[c][0], cases[c][1], 1, true);
        cr_assert_lt(miss, 1e-4, "dt %g s, interval %g s: %g", cases[c][0], cases[c][1], miss);
    }
}

Test(dispersion, the_correction_holds_over_300000_steps_with_few_extra_ones) {
    cr_assert_lt(resample_steps_needed((TraceTiming){0.001, 0.004, 75001, true}), 300300);
    double miss = mode_error(0.001, 0.004, 300, true);
    cr_assert_lt(miss, 1e-4, "%g", miss);
}
