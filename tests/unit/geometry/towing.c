#include "tests/support/results.h"
#include "tests/unit/geometry/made_up.h"

#include <math.h>

Test(towing, a_streamer_follows_each_sail_line) {
    assert_survey(3,
                  "heading: follow\nstreamer: [-50, 5, 8]\nshots:\n"
                  "- line: {from: [100, 100, 5], to: [130, 140, 5], count: 2}\n"
                  "- line: {from: [500, 500, 5], to: [500, 400, 5], count: 1}",
                  "1 at 100 100 5: 1 at 66 63 8 | 2 at 130 140 5: 1 at 96 103 8 | "
                  "3 at 500 500 5: 1 at 505 550 8");
    assert_survey(2, "heading: follow\nstreamer: [-50, 8]\nshots: [[300, 5], [200, 5]]",
                  "1 at 300 0 5: 1 at 350 0 8 | 2 at 200 0 5: 1 at 250 0 8");
    assert_has(refusal_with(2, "heading: follow\nstreamer: [-50, 8]\nshots: [300, 5]"),
               "no heading");
}

Test(towing, the_step_between_sail_lines_in_one_table_is_no_heading) {
    const char *const tables[] = {
        "100 100 5\n125 100 5\n150 100 5\n150 125 5\n125 125 5\n100 125 5\n",
        "100 100 5\n125 100 5\n150 100 5\n500 300 5\n525 300 5\n550 300 5\n"};
    for (int t = 0; t < 2; t++) {
        scratch_write("s.txt", "%s", tables[t]);
        const Survey *survey =
            &plan_with(3, "heading: follow\nstreamer: [-50, 0, 8]\nshots: {file: s.txt}")->survey;
        for (int i = 0; i < 6; i++)
            cr_assert_eq(survey->courses[i].east, t == 0 && i >= 3 ? -1 : 1, "%d, %d", t, i);
    }
}

Test(towing, the_aperture_and_the_array_turn_too) {
    const Solver *solver =
        plan_with(3, "heading: follow\nstreamer: [[-50, 0, 8], [-300, 0, 8]]\nmodel: {velocity: "
                     "2000, aperture: 100}\n"
                     "source: {wavelet: {frequency: 10}, array: [[10, 0, 1]]}\n"
                     "shots: [{line: {from: [500, 500, 5], to: [600, 500, 5], count: 1}},\n"
                     "        {line: {from: [500, 500, 5], to: [500, 0, 5], count: 1}}]");
    Domain window = aperture_window(&solver->scheme.aperture, &solver->survey, 2);
    cr_assert(window.window_shape[AXIS_X] == 21 && window.window_first[AXIS_Y] == 39 &&
              window.window_shape[AXIS_Y] == 52);
    double position_m[AXES];
    survey_place_source(&solver->survey, 2, 0, position_m);
    cr_assert_arr_eq(position_m, ((double[]){500, 490, 6}), sizeof position_m);
}

static const Solver *plan_array(const char *wavelet, const char *array) {
    return plan_with(
        2,
        scratch_format("receivers: [5, 5]\nsource: {position: [500, 50], wavelet: %s, array: %s}",
                       wavelet, array));
}

Test(towing, an_array_takes_lines_and_files) {
    scratch_write("guns.csv", "x,z,delay (ms),weight\n1,2,4,0.5\n3,4,0,-1\n");
    const SourceArray *array =
        &plan_array("{frequency: 10}",
                    "[{line: {from: [-10, 0], to: [10, 0], count: 3}, amplitude: 3},"
                    " {file: guns.csv, delay: 0.5, amplitude: 2}]")
             ->survey.array;
    const double wanted[][4] = {
        {-10, 0, 0, 3}, {0, 0, 0, 3}, {10, 0, 0, 3}, {1, 2, 0.504, 1}, {3, 4, 0.5, -2}};
    cr_assert_eq(array->count, 5);
    for (int i = 0; i < 5; i++) {
        const SourceElement *element = &array->elements[i];
        const double got[] = {element->offset_m[AXIS_X], element->offset_m[AXIS_Z],
                              element->delay_s, element->amplitude};
        cr_assert_arr_eq(got, wanted[i], sizeof got, "element %d", i);
    }
}

Test(towing, each_element_may_fire_its_own_wavelet) {
    const Solver *solver = plan_array("{frequency: 20}", "[[0, 0]]");
    int64_t levels = solver->scheme.timing.steps + 1;
    float *alone = scratch_alloc(levels, sizeof *alone);
    memcpy(alone, solver->scheme.wavelets, (size_t)levels * sizeof *alone);
    solver = plan_array("{frequency: 10}", "[[0, 0], {offset: [9, 0], wavelet: {frequency: 20}}]");
    cr_assert_eq(solver->survey.wavelet.dominant_hz, 20);
    cr_assert_eq(relative_l2(solver->scheme.wavelets + levels, alone, levels), 0);
    cr_assert_gt(relative_l2(solver->scheme.wavelets, alone, levels), 0.5);
    uint64_t hash = source_array_hash_wavelets(&solver->survey.array);
    solver = plan_array("{frequency: 10}", "[[0, 0], {offset: [9, 0], wavelet: {frequency: 19}}]");
    cr_assert_neq(source_array_hash_wavelets(&solver->survey.array), hash);

    tensor_save("w.npy", (Tensor){2, {2, 3, 1}, 6, (float[]){0, 1, 0, 0, 2, 0}});
    const Survey *survey =
        &plan_array("{frequency: 10}", "{line: {from: [0, 0], to: [9, 0], count: 2}, "
                                       "wavelet: {file: w.npy, dt: 0.02}}")
             ->survey;
    cr_assert_eq(survey_source_wavelet(survey, 1, 1)->samples[1], 2);
}
