#include "tests/system/survey_job.h"

static void check_every_way_of_running(const char *aperture) {
    survey_job_write();
    coord_ok("survey.yaml", "--set", aperture);

    coord_ok("survey.yaml", "--set", aperture, "--set", "output.directory=alone", "--set",
             "shots=null", "--set", "source.position=[451363, 6782060, 17]");
    assert_same_npy(survey_job_traces("alone", 1), survey_job_traces("out", 3));

    coord_ok("survey.yaml", "--set", aperture, "--set", "output.directory=teams", "--set",
             "run={workers: 4, team_size: 2, threads: 1}");
    survey_job_assert_same("teams", "out");

    Program *odd = coord_start("survey.yaml", "--set", aperture, "--set", "output.directory=parts",
                               "--shots", "1,3-4", "--set", "run.workers=3");
    coord_ok("survey.yaml", "--set", aperture, "--set", "output.directory=parts", "--shots", "2",
             "--set", "run.workers=3");
    program_expect(odd, 0);
    survey_job_assert_same("parts", "out");
}

Test(survey, a_gather_is_the_same_alone_in_a_survey_in_any_team_and_in_separate_runs) {
    check_every_way_of_running("model.aperture=null");
}

Test(survey, that_holds_under_an_aperture_too) {
    check_every_way_of_running("model.aperture=80");
}

Test(survey, a_streamer_records_what_fixed_receivers_would_and_zeros_outside_the_grid) {
    survey_job_write();
    assert_said(coord_ok("survey.yaml", "--shots", "1"), "leave the grid");
    coord_ok("survey.yaml", "--shots", "1", "--set", "output.directory=fixed", "--set",
             "streamer=null", "--set",
             "receivers=[[451043, 6782064, 12], [451023, 6782064, 12], [451003, 6782064, 12]]");
    Tensor moving = tensor_load(survey_job_traces("out", 1));
    Tensor fixed = tensor_load(survey_job_traces("fixed", 1));
    cr_assert_eq(moving.shape[0], 5);
    cr_assert_eq(relative_l2(moving.values, fixed.values, fixed.count), 0);
    for (int64_t i = fixed.count; i < moving.count; i++)
        cr_assert_eq(moving.values[i], 0);
    json_t *sidecar = document_load("out/shot-0001/traces.json");
    cr_assert_eq(document_length(sidecar, "dead"), 2);
    cr_assert_eq(document_integer(sidecar, "dead.0"), 3);
}

Test(survey, an_array_gives_the_sum_of_its_sources) {
    survey_job_write();
    coord_ok("survey.yaml", "--shots", "2");
    coord_ok("survey.yaml", "--shots", "2", "--set", "output.directory=first", "--set",
             "source.array=[[0, -7, 0]]");
    coord_ok("survey.yaml", "--shots", "2", "--set", "output.directory=second", "--set",
             "source.array={offset: [3, 7, 0], delay: 0.004}");
    Tensor both = tensor_load(survey_job_traces("out", 2));
    Tensor sum = tensor_load(survey_job_traces("first", 2));
    Tensor second = tensor_load(survey_job_traces("second", 2));
    for (int64_t i = 0; i < sum.count; i++)
        sum.values[i] += 0.5F * second.values[i];
    cr_assert_lt(relative_l2(both.values, sum.values, sum.count), 1e-4);
}

/* The velocity changes sideways, so a window that is cut from the wrong place would show. */
Test(survey, an_aperture_leaves_the_gather_and_the_slice_within_it_as_they_were) {
    Tensor velocity = tensor_create(2, 301, 41, 1);
    for (int64_t x = 0; x < 301; x++)
        for (int64_t z = 0; z < 41; z++)
            velocity.values[x * 41 + z] = (float)(1800 + 2 * x + (z > 25 ? 900 : 0));
    tensor_save("vp.npy", velocity);
    scratch_write("run.yaml", "grid: {spacing: 10}\n"
                              "model: {velocity: {file: vp.npy}}\n"
                              "time: {duration: 0.5}\n"
                              "source: {position: [1805, 50], wavelet: {frequency: 15}}\n"
                              "streamer: {line: {from: [-50, 30], to: [-400, 30], count: 8}}\n"
                              "output: {slices: {name: field, steps: [90]}}\n");
    coord_ok("run.yaml", "--set", "output.directory=whole");
    coord_ok("run.yaml", "--set", "model.aperture=300");
    Tensor cut = tensor_load(survey_job_traces("out", 1));
    Tensor whole = tensor_load(survey_job_traces("whole", 1));
    cr_assert_lt(relative_l2(cut.values, whole.values, whole.count), 2e-3);

    cut = tensor_load("out/shot-0001/slice-field.npy");
    whole = tensor_load("whole/shot-0001/slice-field.npy");
    cr_assert_eq(document_number(document_load("out/shot-0001/slice-field.json"), "origin.0"),
                 1100);
    cr_assert_eq(cut.shape[1], 102);
    cr_assert_lt(relative_l2(cut.values, whole.values + 110 * whole.shape[2], cut.count), 2e-3);
}
