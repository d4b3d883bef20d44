#include "coordinator/signal/retiming.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <math.h>

static double tone(double hz, double time_s) {
    return sin(2 * M_PI * hz * time_s + 0.7);
}

static float *retime_tone(double hz, SampleTimes from, SampleTimes to, Retiming *retiming) {
    float *input = scratch_alloc(from.count, sizeof *input);
    float *output = scratch_alloc(to.count, sizeof *output);
    for (int64_t k = 0; k < from.count; k++)
        input[k] = (float)tone(hz, from.first_s + (double)k * from.interval_s);
    Error error;
    cr_assert_eq(retiming_plan(retiming, from, to, &error), STATUS_OK);
    retiming_apply(retiming, input, output);
    return output;
}

Test(retiming, a_tone_within_both_bands_keeps_its_phase_at_any_interval_and_delay) {
    const SampleTimes to = {501, 0.004, 0};
    const SampleTimes inputs[] = {
        {4001, 0.0005, 0}, {2858, 0.0007, -0.0103}, {500, 0.004, 0.0013}, {401, 0.005, 0.1}};
    Retiming retiming = {0};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const float *output = retime_tone(79, inputs[i], to, &retiming);
        for (int k = 80; k < 420; k++)
            cr_assert(fabs(output[k] - tone(79, k * to.interval_s)) < 1e-4, "input %zu, %d", i, k);
    }
    retiming_destroy(&retiming);
}

Test(retiming, a_tone_over_the_new_nyquist_frequency_does_not_alias) {
    Retiming retiming = {0};
    const float *output =
        retime_tone(126, (SampleTimes){2001, 0.001, 0}, (SampleTimes){501, 0.004, 0}, &retiming);
    for (int k = 40; k < 460; k++)
        cr_assert(fabsf(output[k]) < 1e-4F, "sample %d is %g", k, output[k]);
    retiming_destroy(&retiming);
}

Test(retiming, a_trace_that_stops_in_mid_wave_does_not_ring) {
    Retiming retiming = {0};
    const float *output =
        retime_tone(10, (SampleTimes){1001, 0.001, 0}, (SampleTimes){300, 0.004, 0}, &retiming);
    cr_assert(retiming.first == 0 && retiming.end == 251);
    for (int k = 0; k < 300; k++)
        cr_assert(fabs(output[k] - (k < 251 ? tone(10, k * 0.004) : 0)) < 2e-3, "sample %d", k);
    retiming_destroy(&retiming);
}

Test(retiming, samples_whose_times_stay_are_copied_and_the_rest_are_zero) {
    const SampleTimes to = {20, 0.004, 0};
    Retiming retiming = {0};
    for (int shift = -12; shift <= 24; shift += 3) {
        SampleTimes from = {10, 0.004, shift * 0.004};
        const float *output = retime_tone(110, from, to, &retiming);
        for (int k = 0; k < to.count; k++) {
            bool is_recorded = k >= shift && k < shift + from.count;
            float wanted = (float)tone(110, from.first_s + (k - shift) * from.interval_s);
            cr_assert_eq(k >= retiming.first && k < retiming.end, is_recorded);
            cr_assert_eq(output[k], is_recorded ? wanted : 0, "shift %d, sample %d", shift, k);
        }
    }
    retiming_destroy(&retiming);
}
