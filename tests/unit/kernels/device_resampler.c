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
    backend->resampler->run(device, (RawGathers){raw.base, traces.base, 0, SHOTS, levels, COLUMNS});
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
    if (!harness_backend()->resampler)
        cr_skip_test("this back end resamples on the host");
    static const double INTERVALS_S[] = {0.001, 0.004, 0.0007, 0.001};
    for (int64_t samples = 1; samples < 40000; samples += 1 + samples / 3)
        for (int i = 0; i < 4; i++) {
            TraceTiming timing = {0.001, INTERVALS_S[i], samples, i < 2};
            int64_t levels = resample_steps_needed(timing) + 1;
            check_timing(timing, samples % 5 == 0 ? levels / 2 + 1 : levels + samples % 3);
        }
}
