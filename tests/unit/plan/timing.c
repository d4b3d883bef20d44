#include "coordinator/plan/sampling.h"
#include "tests/support/scratch.h"
#include "tests/unit/plan/planning.h"

#include <math.h>
#include <string.h>

#define RECEIVER "receivers=[[600, 500, 500]]"

Test(timing, the_automatic_dt_is_whole_microseconds_under_the_limit_of_each_order) {
    static const struct {
        int order;
        double courant;
    } LIMITS[] = {{2, 0.5774}, {4, 0.5}, {6, 0.4697}, {8, 0.4529}, {12, 0.4342}, {16, 0.4237}};
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        const char *order = scratch_format("grid.order=%d", LIMITS[i].order);
        double dt_s = planned(order)->scheme.domain.dt_s, limit_s = LIMITS[i].courant * 10 / 2000;
        cr_assert(dt_s < 0.91 * limit_s && dt_s > 0.89 * limit_s, "%s: %g", order, dt_s);
        cr_assert_eq(dt_s, round(dt_s * 1e6) / 1e6);
        planned(order, scratch_format("time.dt=%.9g", 0.999 * limit_s));
        refusal(order, scratch_format("time.dt=%.9g", 1.001 * limit_s));
    }
}

Test(timing, a_laboratory_grid_gets_a_dt_under_a_microsecond) {
    const Solver *solver = planned("grid.spacing=0.001", "source.position=[0.05, 0.05, 0.05]",
                                   "source.wavelet.frequency=1e5", "time.duration=1e-4");
    cr_assert_float_eq(solver->scheme.domain.dt_s, 2.03e-7, 1e-15);
}

Test(timing, an_unstable_dt_is_refused_with_the_limit_and_a_dt_that_works) {
    const char *message = refusal("time.dt=0.004");
    assert_has(message, "time.dt is 0.004 s, but the scheme is stable only up to 0.002264 s");
    assert_has(message, "2000 m/s");
    assert_has(message, "or use 0.002037");
}

Test(timing, max_velocity_gives_every_model_the_same_dt_and_absorbing_profile) {
    Domain fast = planned("model.velocity=3000")->scheme.domain;
    Domain slow = planned("model.max_velocity=3000")->scheme.domain;
    cr_assert(slow.dt_s == fast.dt_s && slow.fastest_m_s == 3000);

    const char *density = "model.density={layers: [{top: 0, value: 300}, {top: 305, value: 2600}]}";
    fast = planned("model.max_velocity=3000", "model.velocity=3000", density)->scheme.domain;
    slow = planned("model.max_velocity=3000", density)->scheme.domain;
    cr_assert(slow.dt_s == fast.dt_s &&
              slow.dt_s < planned("model.velocity=3000")->scheme.domain.dt_s);
}

Test(timing, a_model_or_a_dt_that_passes_max_velocity_is_refused) {
    const char *message = refusal("model.max_velocity=1999");
    assert_has(message,
               "reaches 2000 m/s at node x 0, y 0, z 0, but model.max_velocity is 1999 m/s");
    assert_has(message, "of 2000 or more");
    planned("model.velocity=2000.1", "model.max_velocity=2000.1");
    assert_has(refusal("model.max_velocity=4000", "time.dt=0.002"), "model.max_velocity is 4000");
}

Test(timing, a_duration_of_whole_steps_gets_no_extra_one_from_rounding) {
    cr_assert_eq(planned("time.dt=0.001", "time.duration=0.7")->scheme.timing.asked_steps, 700);
    cr_assert_eq(planned("time.dt=0.0007", "time.duration=0.35")->scheme.timing.asked_steps, 500);
    cr_assert_eq(planned("time.dt=0.001", "time.duration=0.7001")->scheme.timing.asked_steps, 701);
    cr_assert_eq(planned("time.duration=1e-12")->scheme.timing.asked_steps, 1);
}

Test(timing, a_second_at_four_milliseconds_has_251_samples_whatever_the_dt) {
    const Solver *solver = planned("time.dt=0.0007", "output.traces.interval=0.004", RECEIVER);
    cr_assert_eq(solver->scheme.timing.traces.samples, 251);
    cr_assert_eq(solver->scheme.timing.asked_steps, 1429);
    cr_assert_gt(solver->scheme.timing.steps, solver->scheme.timing.asked_steps);
}

Test(timing, the_correction_needs_receivers_and_sources_that_add) {
    cr_assert(planned(RECEIVER)->scheme.timing.traces.correct_dispersion);
    cr_assert_not(planned(RECEIVER, "time.dispersion_correction=no")
                      ->scheme.timing.traces.correct_dispersion);
    cr_assert_not(planned(RECEIVER, "source.mode=set")->scheme.timing.traces.correct_dispersion);
    const Solver *solver = planned("time.dispersion_correction=yes");
    cr_assert_not(solver->scheme.timing.traces.correct_dispersion);
    cr_assert_eq(solver->scheme.timing.steps, solver->scheme.timing.asked_steps);
    planned(RECEIVER, "source.mode=set", "time.dispersion_correction=yes");
    assert_has(warnings(), "has no effect with source.mode set");
}

Test(timing, each_source_of_an_array_fires_with_its_own_delay_and_amplitude) {
    const Solver *solver = planned("time.dt=0.001", "source.array=[[0, 0, 0], {offset: [10, 0, 0], "
                                                    "delay: 0.02, amplitude: -2}]");
    cr_assert_float_eq(solver->scheme.wavelets[150], 1, 1e-6);
    cr_assert_float_eq(solver->scheme.wavelets[solver->scheme.timing.steps + 1 + 170], -2, 1e-6);
}

Test(timing, runs_and_traces_past_the_limits_are_refused) {
    assert_has(refusal("time.duration=1e7"), "the limit is 100000000");
    assert_has(refusal(RECEIVER, "output.traces.interval=1e-9"), "samples a trace");
}

Test(timing, what_segy_cannot_hold_is_refused_only_when_segy_is_asked_for) {
    planned(RECEIVER, "output.traces.interval=0.0000125");
    assert_has(refusal(RECEIVER, "output.traces={interval: 0.0000125, formats: segy}"), "SEG-Y");
    assert_has(refusal(RECEIVER, "output.traces={interval: 0.00001, formats: segy}"), "SEG-Y");
}

Test(timing, a_coarse_grid_is_warned_of_with_a_spacing_and_a_frequency_that_do) {
    planned(RECEIVER);
    cr_assert_str_eq(warnings(), "");
    planned(RECEIVER, "source.wavelet.frequency=40");
    const char *warned = warnings(), *hint = strstr(warned, "hint: ");
    assert_has(warned, "points per wavelength, where order 8 needs 3.8");
    char *end;
    double spacing_m = strtod(hint + strlen("hint: use a spacing of "), &end);
    double frequency_hz = strtod(end + strlen(" m or less, or a frequency of "), NULL);
    cr_assert(spacing_m > 5 && frequency_hz > 20, "%s", hint);
    planned(RECEIVER, scratch_format("source.wavelet.frequency=%g", frequency_hz));
    planned(RECEIVER, "source.wavelet.frequency=40", "grid.shape=[201, 201, 201]",
            scratch_format("grid.spacing=%g", spacing_m));
    cr_assert_str_eq(warnings(), warned);
}

/* At order 2 a wave is slowed by about (pi / points)^2 / 6. */
Test(timing, order_two_needs_eighteen_points_per_wavelength) {
    cr_assert_float_eq(sampling_points_needed(2), M_PI / sqrt(6 * 0.005), 0.1);
}

Test(timing, an_interval_that_cuts_the_wavelets_band_is_warned_of) {
    planned(RECEIVER, "output.traces.interval=0.04");
    assert_has(warnings(), "lose what is above 10 Hz");
}

Test(slices, frames_fall_on_the_nearest_step_and_the_plane_on_the_nearest_node) {
    const Slice *slice =
        planned("time.dt=0.0007", "output.slices={name: a, axis: z, at: 26, every: 0.25}")
            ->scheme.slices.items;
    const int64_t steps[] = {0, 357, 714, 1071, 1429};
    cr_assert_eq(slice->nodes.first[AXIS_Z], 3);
    cr_assert_eq(slice->step_count, 5);
    cr_assert_arr_eq(slice->steps, steps, sizeof steps);
}

Test(slices, steps_are_put_in_order_and_frames_are_never_closer_than_steps) {
    const Solver *solver =
        planned("time={steps: 9}", "output.slices=[{name: a, axis: x, at: 0, steps: "
                                   "[9, 0, 4, 4]}, {name: b, axis: x, at: 0, every: 1e-9}]");
    const int64_t steps[] = {0, 4, 9};
    cr_assert_eq(solver->scheme.slices.items[0].step_count, 3);
    cr_assert_arr_eq(solver->scheme.slices.items[0].steps, steps, sizeof steps);
    cr_assert_eq(solver->scheme.slices.items[1].step_count, 10);
    assert_has(warnings(), "ascending order");
    assert_has(warnings(), "gets one every step");
}

Test(slices, an_interval_longer_than_the_run_is_warned_of) {
    planned("output.slices={name: a, axis: x, at: 0, every: 1}");
    cr_assert_str_eq(warnings(), "");
    planned("output.slices={name: a, axis: x, at: 0, every: 100}");
    assert_has(warnings(), "only its frame at t = 0");
}

Test(slices, a_step_past_an_automatic_end_becomes_the_last_with_a_warning) {
    const Solver *solver =
        planned("output.slices={name: a, axis: x, at: 0, steps: [3, 9000, 9001]}");
    cr_assert_eq(solver->scheme.slices.items[0].step_count, 2);
    cr_assert_eq(solver->scheme.slices.items[0].steps[1], solver->scheme.timing.asked_steps);
    assert_has(warnings(), "gets that one instead");
}

Test(slices, a_slice_that_cannot_be_taken_is_refused) {
    assert_has(refusal("output.slices={name: a, axis: y, at: 1001, every: 1}"), "0 to 1000 m");
    assert_has(refusal("output.slices={name: a, every: 1}"), "has no axis");
    assert_has(refusal(FLAT, "output.slices={name: a, axis: z, at: 0, every: 1}"), "grid is 2D");
    assert_has(refusal("time={steps: 9}", "output.slices={name: a, axis: y, at: 0, steps: [10]}"),
               "the run ends at step 9");
    assert_has(
        refusal("time.duration=1e4", "output.slices={name: a, axis: y, at: 0, every: 0.005}"),
        "2000001 frames");
}

Test(volumes, a_window_runs_between_the_nearest_nodes_whichever_corner_comes_first) {
    const Solver *solver = planned("output.volumes={name: a, every: 0.5, stride: [1, 2, 7],"
                                   " from: [26, 1000, 0], to: [54, 950, 1000]}");
    const Lattice wanted = {{3, 95, 0}, {3, 3, 15}, {1, 2, 7}};
    cr_assert_arr_eq(&solver->scheme.slices.items[0].nodes, &wanted, sizeof wanted);
    assert_has(solver->plan_text,
               "a: 3 frames of 3 x 3 x 15 nodes, [10, 20, 70] m apart from [30, 950, 0]");
}

Test(volumes, a_volume_that_cannot_be_taken_is_refused) {
    assert_has(refusal("output.volumes={name: a, every: 1, to: [5, 1001, 5]}"),
               "volume a at y = 1001 m is outside the grid");
    assert_has(refusal("output.volumes={name: a, every: 1, from: [5, 5]}"), "give [x, y, z]");
    assert_has(refusal(FLAT, "output.volumes={name: a, every: 1, stride: [2, 2, 2]}"),
               "give [x, z]");
    assert_has(refusal("output.volumes={name: a, every: 1}",
                       "output.slices={name: a, axis: y, at: 0, every: 1}"),
               "both named 'a'");
}
