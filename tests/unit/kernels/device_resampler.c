#include "tests/unit/kernels/harness.h"

#include <math.h>

enum { SHOTS = 3, COLUMNS = 6, OVERFLOWING_SHOT = 1 };

/* Noise, an impulse, -0, denormals, and a pulse whose tails underflow. */
static float sample_at(Dice *dice, int64_t column, int64_t level, int64_t levels) {
    double noise = dice_real(dice, -1, 1), from_middle = ((double)level - (double)levels / 2) / 9;
    const double values[COLUMNS] = {
        noise,      level == 1, -0.0, 1e-38 * noise, noise * exp(-from_middle * from_middle),
        1e4 * noise};
    return (float)values[column];
}

static void check_timing(TraceTiming timing, int64_t levels) {
    const Backend *backend = harness_backend();
    int64_t shot_floats = levels * COLUMNS, trace_floats = COLUMNS * timing.samples;
    float *samples = scratch_alloc(SHOTS * shot_floats, sizeof *samples);
    Dice dice = {8};
    for (int64_t i = 0; i < SHOTS * shot_floats; i++)
        samples[i] = sample_at(&dice, i % COLUMNS, i / COLUMNS % levels, levels);
    samples[OVERFLOWING_SHOT * shot_floats] = INFINITY;

    Resampler *host;
    DeviceResampler *device;
    Block raw, traces;
    int64_t raw_bytes = SHOTS * shot_floats * 4, trace_bytes = SHOTS * trace_floats * 4;
    assert_ok(resampler_create(timing, levels, &host, &error));
    assert_ok(backend->resampler->create(host, &device, &error));
    assert_ok(backend->device.allocate(raw_bytes, false, &raw, &error));
    assert_ok(backend->device.allocate(trace_bytes, false, &traces, &error));
    backend->device.copy(STREAM_MAIN, raw.base, samples, raw_bytes);
    assert_ok(backend->resampler->run(
        device, (RawGathers){raw.base, traces.base, 0, SHOTS, levels, COLUMNS}, &error));
    const float *got = harness_fetch(traces.base, trace_bytes);

    float *wanted = scratch_alloc(trace_floats, sizeof *wanted);
    for (int64_t shot = 0; shot < SHOTS; shot++) {
        cr_assert_eq(backend->resampler->has_overflowed(device, shot), shot == OVERFLOWING_SHOT);
        assert_ok(
            resampler_run(host, samples + shot * shot_floats, COLUMNS, COLUMNS, 1, wanted, &error));
        for (int64_t i = shot == OVERFLOWING_SHOT ? timing.samples : 0; i < trace_floats; i++)
            if (!same_bits(got[shot * trace_floats + i], wanted[i]))
                cr_assert_fail("%d samples every %g s, receiver %d: %.9g, not %.9g",
                               (int)timing.samples, timing.interval_s, (int)(i / timing.samples),
                               got[shot * trace_floats + i], wanted[i]);
    }
    backend->device.release(&raw);
    backend->device.release(&traces);
    backend->resampler->destroy(device);
    resampler_destroy(host);
}

Test(device_resampler, traces_have_the_hosts_bits_at_any_length_and_interval) {
    if (harness_backend() == &cpu_backend)
        cr_skip_test("this back end resamples on the host");
    static const double INTERVALS_S[] = {0.001, 0.004, 0.0007, 0.001};
    for (int64_t samples = 1; samples < 40000; samples += 1 + samples / 3)
        for (int i = 0; i < 4; i++) {
            TraceTiming timing = {0.001, INTERVALS_S[i], samples, i < 2};
            int64_t levels = resample_steps_needed(timing) + 1;
            check_timing(timing, samples % 5 == 0 ? levels / 2 + 1 : levels + samples % 3);
        }
}

static void *to_device(const void *values, int64_t bytes, Block *block) {
    assert_ok(harness_backend()->device.allocate(bytes, false, block, &error));
    if (values)
        harness_backend()->device.copy(STREAM_MAIN, block->base, values, bytes);
    return block->base;
}

static void check_transpose(TraceTiming timing) {
    const Backend *backend = harness_backend();
    int64_t levels = resample_steps_needed(timing) + 1, floats = COLUMNS * timing.samples;
    float *samples = scratch_alloc(levels * COLUMNS, sizeof *samples);
    float *data = scratch_alloc(floats, sizeof *data),
          *traces = scratch_alloc(floats, sizeof *data);
    Dice dice = {9};
    for (int64_t i = 0; i < levels * COLUMNS; i++)
        samples[i] = (float)dice_real(&dice, -1, 1);
    for (int64_t i = 0; i < floats; i++)
        data[i] = (float)dice_real(&dice, -1, 1);
    TraceWindow windows[COLUMNS];
    TraceMix mixes[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        windows[i] = (TraceWindow){0, (int32_t)timing.samples};
        mixes[i] = (TraceMix){0, 1};
    }

    Resampler *host;
    DeviceResampler *device;
    Block blocks[4];
    assert_ok(resampler_create(timing, levels, &host, &error));
    assert_ok(resampler_add_transpose(host, &error));
    assert_ok(resampler_run(host, samples, COLUMNS, COLUMNS, 1, traces, &error));
    assert_ok(backend->resampler->create(host, &device, &error));
    TracePairs pairs = {NULL, to_device(data, floats * 4, &blocks[0]),
                        to_device(windows, sizeof windows, &blocks[1]), COLUMNS, 0};
    backend->resampler->run_transposed(device, pairs, to_device(mixes, sizeof mixes, &blocks[2]),
                                       to_device(NULL, levels * COLUMNS * 4, &blocks[3]));
    const float *back = harness_fetch(blocks[3].base, levels * COLUMNS * 4);
    double difference = 0;
    for (int64_t i = 0; i < floats; i++)
        difference += (double)traces[i] * data[i];
    for (int64_t i = 0; i < levels * COLUMNS; i++)
        difference -= (double)samples[i] * back[i];
    cr_assert_leq(fabs(difference), 1e-6 * sqrt((double)floats), "%d samples every %g s: %g",
                  (int)timing.samples, timing.interval_s, difference);
    for (int i = 0; i < 4; i++)
        backend->device.release(&blocks[i]);
    backend->resampler->destroy(device);
    resampler_destroy(host);
}

Test(device_resampler, the_way_back_to_the_levels_is_the_transpose) {
    static const double INTERVALS_S[] = {0.001, 0.004, 0.0007, 0.001};
    for (int64_t samples = 1; samples < 30000; samples += 1 + 2 * samples)
        for (int i = 0; i < 4; i++)
            check_transpose((TraceTiming){0.001, INTERVALS_S[i], samples, i < 2});
}
