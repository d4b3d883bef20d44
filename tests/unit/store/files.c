#include "coordinator/store/preview.h"
#include "tests/unit/store/mock.h"

#include <unistd.h>

enum { HEADER_BYTES = 128 };

Test(files, the_members_pieces_land_in_the_users_order) {
    mock_destroy(mock_run(mock_open(mock_plain(NULL), EXISTING_REFUSE)));
    for (int shot = 1; shot <= 3; shot++)
        assert_mock_results(shot);
}

Test(files, sidecars_place_the_arrays_in_space_and_time) {
    mock_destroy(mock_run(mock_open(mock_plain("2"), EXISTING_REFUSE)));
    json_t *slice = document_load("out/shot-0002/slice-field.json");
    cr_assert_eq(document_integer(slice, "format"), 1);
    cr_assert_str_eq(document_text(slice, "axes.1"), "z");
    cr_assert_eq(document_number(slice, "origin.0"), 1000);
    cr_assert_eq(document_number(slice, "spacing.1"), 10);
    cr_assert_eq(document_length(slice, "times"), MOCK_FRAMES);
    cr_assert_eq(document_integer(slice, "steps.3"), 15);
    cr_assert_eq(document_number(slice, "times.3"), 15 * 0.001);
    cr_assert_eq(document_length(slice, "seams"), 2);
    cr_assert_float_eq(document_number(slice, "seams.0"), 1210, 10);
    Tensor plane =
        tensor_load(scratch_format("out/shot-0002/%s", document_text(slice, "velocity")));
    cr_assert(plane.shape[0] == 64 && plane.values[12 + 5] == 1500 && plane.values[12 + 6] == 2500);

    json_t *traces = document_load("out/shot-0002/traces.json");
    cr_assert_eq(document_number(traces, "interval"), 0.001);
    cr_assert_eq(document_integer(traces, "samples"), MOCK_STEPS + 1);
    cr_assert_eq(document_number(traces, "sources.0.0"), 1200);
    cr_assert_eq(document_length(traces, "receivers"), MOCK_RECEIVERS);
    cr_assert_eq(document_number(traces, "receivers.2.0"), 1320);
    cr_assert_eq(document_number(traces, "receivers.2.1"), 40);
}

Test(files, a_stopped_shot_leaves_what_it_had_under_partial_names_alone) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    mock_step(mock, 12);
    cr_assert_eq(mock_stop(mock, NULL), 0);
    mock_destroy(mock);
    cr_assert(!scratch_exists(MOCK_SHOT "traces.npy") &&
              !scratch_exists(MOCK_SHOT "slice-field.npy"));
    Tensor frames = tensor_load(MOCK_SHOT "partial-slice-field.npy");
    cr_assert_eq(frames.shape[0], 3);
    cr_assert_eq(frames.values[frames.count - 1], mock_cell(1, 10, 63, 11));

    const char *traces = scratch_read(MOCK_SHOT "partial-traces.npy", NULL);
    assert_has(traces + 10, "'fortran_order': True");
    assert_has(traces + 10, "(4, 13");
    float last;
    memcpy(&last, traces + HEADER_BYTES + (12 * MOCK_RECEIVERS + 2) * sizeof last, sizeof last);
    cr_assert_eq(last, mock_sample(1, 12, 2));
    json_t *sidecar = document_load(MOCK_SHOT "partial-traces.json");
    cr_assert(json_is_true(document_find(sidecar, "partial")));
    cr_assert(json_is_false(document_find(sidecar, "dispersion_corrected")));
}

Test(files, a_frame_counts_only_once_every_row_has_come) {
    static Record record = {.kind = RECORD_SLICE, .first_row = 30, .rows = 34, .columns = 12};
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    assert_ok(mock, MOCK_SINK(mock)->take(mock->files, 1, &record, &mock->error));
    assert_has(scratch_read(MOCK_SHOT "partial-slice-field.npy", NULL) + 10, "(0, 64, 12");
    record.first_row = 0;
    record.rows = 30;
    assert_ok(mock, MOCK_SINK(mock)->take(mock->files, 0, &record, &mock->error));
    assert_has(scratch_read(MOCK_SHOT "partial-slice-field.npy", NULL) + 10, "(1, 64, 12");
    mock_stop(mock, NULL);
    mock_destroy(mock);
}

Test(files, a_record_that_is_no_part_of_the_job_is_a_workers_fault) {
    /* kind, slice, frame, first_row, rows, first_column, columns */
    static const int64_t heads[][7] = {
        {7, 0, 0, 0, 1, 0, 12},
        {RECORD_SLICE, 1, 0, 0, 1, 0, 12},
        {RECORD_SLICE, -1, 0, 0, 1, 0, 12},
        {RECORD_SLICE, 0, MOCK_FRAMES, 0, 1, 0, 12},
        {RECORD_SLICE, 0, 0, 60, 5, 0, 12},
        {RECORD_SLICE, 0, 0, 1, INT64_MAX, 0, 12},
        {RECORD_SLICE, 0, 0, 0, 1, 0, 13},
        {RECORD_TRACES, 0, 0, 1, 1, 0, 2},
        {RECORD_TRACES, 0, 0, 0, MOCK_STEPS + 2, 0, 2},
        {RECORD_TRACES, 0, 0, 0, 1, 1, 2},
        {RECORD_TRACES, 0, 0, 0, 1, -1, 2},
    };
    static Record record;
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        memcpy(&record, heads[i], sizeof heads[i]);
        cr_assert_eq(MOCK_SINK(mock)->take(mock->files, 0, &record, &mock->error), STATUS_WORKER,
                     "case %zu", i);
    }
    mock_finish(mock);
    mock_destroy(mock);
    assert_mock_results(1);
}

Test(files, a_shot_with_records_missing_gets_no_final_names) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    Fault fault;
    mock_begin(mock, 1);
    mock_step(mock, MOCK_STEPS - 1);
    cr_assert_eq(mock_try_finish(mock, &fault), STATUS_WORKER);
    mock_destroy(mock);
    cr_assert(!scratch_exists(MOCK_SHOT "traces.npy") &&
              !scratch_exists(MOCK_SHOT "slice-field.npy"));
}

Test(files, a_failure_while_finishing_names_the_path_and_can_be_resumed) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    Fault fault;
    mock_begin(mock, 1);
    mock_save(mock, 10);
    mock_step(mock, MOCK_STEPS);
    scratch_write(MOCK_SHOT "traces.npy/in-the-way", "x");
    cr_assert_eq(mock_try_finish(mock, &fault), STATUS_OUTPUT);
    cr_assert(fault.kind == FAULT_IO && fault.shot == 1);
    assert_has(fault.error.fact, MOCK_SHOT "traces.npy");
    cr_assert_str_eq(document_text(mock_end(mock, OUTCOME_FAILED), "shots.0.status"), "failed");

    scratch_remove(MOCK_SHOT "traces.npy");
    json_t *report = mock_end(mock_run(mock_open(mock_plain("1"), EXISTING_RESUME)), OUTCOME_OK);
    cr_assert_eq(document_integer(report, "shots.0.resumed_from_step"), 10);
    assert_mock_results(1);
}

Test(files, receivers_outside_the_grid_give_zero_traces_marked_dead) {
    Mock *mock = mock_create("1,3", "receivers=[]", "streamer=[[-250, 20], [-200, 20]]");
    mock_destroy(mock_run(mock_open(mock, EXISTING_REFUSE)));
    Tensor traces = tensor_load(MOCK_SHOT "traces.npy");
    cr_assert(traces.count == 2LL * (MOCK_STEPS + 1) && tensor_peak(traces) == 0);
    cr_assert_eq(document_integer(document_load(MOCK_SHOT "traces.json"), "dead.1"), 1);
    cr_assert_eq(document_length(document_load("out/shot-0003/traces.json"), "dead"), 0);
}

Test(files, a_link_in_the_way_is_replaced_and_its_target_left_alone) {
    const char *precious = scratch_write("precious", "mine");
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    mock_begin(mock, 1);
    cr_assert_eq(symlink(precious, scratch_path(MOCK_SHOT "traces.npy.tmp")), 0);
    cr_assert_eq(symlink(precious, scratch_path(MOCK_SHOT "slice-field.npy")), 0);
    mock_finish(mock);
    mock_destroy(mock);
    assert_mock_results(1);
    cr_assert_str_eq(scratch_read("precious", NULL), "mine");
}

Test(files, a_preview_has_a_plane_across_each_axis_through_the_first_chosen_shot) {
    Mock *mock = mock_create("2", "grid={shape: [64, 9, 12], spacing: 10}",
                             "shots=[[10, 10, 10], [200, 40, 70]]", "receivers=[[5, 6, 7]]",
                             "output.slices=[]");
    assert_ok(mock, preview_write(&mock->task, mock->solver.plan_text, scratch_path("a/b"),
                                  &mock->error));
    mock_destroy(mock);
    json_t *preview = document_load("a/b/preview.json");
    cr_assert_eq(document_length(preview, "planes"), 3);
    cr_assert_eq(document_number(preview, "planes.0.at"), 40);
    cr_assert_eq(document_number(preview, "shots.1.2"), 70);
    cr_assert_eq(document_number(preview, "receivers.0.1"), 6);
    Tensor map = tensor_load("a/b/velocity-xy.npy");
    cr_assert(map.shape[0] == 64 && map.shape[1] == 9 && map.values[map.count - 1] == 2500);
    cr_assert(!scratch_exists("out"));
}
