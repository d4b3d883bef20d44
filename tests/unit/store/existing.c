#include "coordinator/store/start.h"
#include "tests/unit/store/mock.h"

#include <unistd.h>

static void run_shots(const char *shots) {
    mock_end(mock_run(mock_open(mock_plain(shots), EXISTING_REFUSE)), OUTCOME_OK);
}

static const Error *refusal(Mock *mock, ExistingPolicy policy, Status status) {
    cr_assert_eq(mock_try_open(mock, policy), status);
    mock_destroy(mock);
    return &mock->error;
}

Test(existing, results_of_a_chosen_shot_are_refused_and_untouched) {
    run_shots("2");
    const char *report = scratch_read("out/report.json", NULL);
    const Error *error = refusal(mock_plain(NULL), EXISTING_REFUSE, STATUS_INPUT);
    assert_has(error->fact, "shot-0002");
    assert_has(error->hint, "--overwrite");
    assert_mock_results(2);
    cr_assert(!scratch_exists("out/shot-0001"));
    cr_assert_str_eq(scratch_read("out/report.json", NULL), report);
    run_shots("1,3");
}

Test(existing, overwrite_removes_isofds_own_files_of_the_chosen_shots_and_nothing_else) {
    static const char *const users[] = {
        "notes.txt",           "slice-mine.npy",    "slice-field.png",  "traces.npy.bak",
        "traces-2.npy",        "checkpoint-1.bin",  "slice-field2.npy", "mine.tmp",
        "velocity-field.json", "folder/traces.npy", "traces.sgy",       "density-field.npy"};
    static const char *const own[] = {"shot.json",       "traces.npy",       "traces.json",
                                      "slice-field.npy", "slice-field.json", "velocity-field.npy"};
    run_shots("1-2");
    for (size_t i = 0; i < COUNT_OF(users); i++)
        scratch_write(scratch_format(MOCK_SHOT "%s", users[i]), "mine");
    Mock *mock = mock_open(mock_create("1", "output.slices=[]"), EXISTING_OVERWRITE);
    cr_assert(scratch_exists(MOCK_SHOT "traces.npy") && scratch_exists("out/report.json"));
    assert_ok(mock, store_start(&mock->store, &mock->error));
    for (size_t i = 0; i < COUNT_OF(users); i++)
        cr_assert(scratch_exists(scratch_format(MOCK_SHOT "%s", users[i])), "%s", users[i]);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        cr_assert(!scratch_exists(scratch_format(MOCK_SHOT "%s", own[i])), "%s", own[i]);
    cr_assert(!scratch_exists("out/report.json"), "the old report would speak for a killed run");
    mock_destroy(mock);
    assert_mock_results(2);
}

Test(existing, a_users_own_report_json_is_never_replaced) {
    scratch_write("out/report.json", "{\"sales\": 3}");
    assert_has(refusal(mock_plain(NULL), EXISTING_OVERWRITE, STATUS_INPUT)->fact, "report.json");
    cr_assert_str_eq(scratch_read("out/report.json", NULL), "{\"sales\": 3}");
}

Test(existing, resume_keeps_finished_shots_whatever_the_workers) {
    run_shots("2");
    Mock *mock = mock_open(mock_create(NULL, "run.workers=1", "run.team_size=1"), EXISTING_RESUME);
    for (int64_t id = 1; id <= 3; id++)
        cr_assert_eq(MOCK_SINK(mock)->is_kept(&mock->store.sink, id), id == 2);
    mock_destroy(mock);
}

Test(existing, resume_names_whatever_has_changed_since_a_finished_shot) {
    static const char *const changes[][2] = {
        {"model.velocity=1800", "model.velocity was 1500 to 2500 m/s"},
        {"time.dt=0.0005", "time.dt was 0.001 s, and is now 0.0005 s"},
        {"time.steps=25", "time.steps"},
        {"grid.order=2", "grid.order was 4, and is now 2"},
        {"source.wavelet.frequency=11", "source.wavelet"},
        {"boundary.free_surface=true", "boundary.free_surface"},
        {"shots=[[1110, 50]]", "1110"},
        {"receivers=[[1600, 20], [1010, 30], [1020, 20], [1320, 40]]", "receivers"},
        {"output.traces.interval=0.002", "output.traces"},
        {"output.traces.formats=[npy, segy]", "output.traces"},
        {"output.slices=[{name: field, every: 0.01}]", "output.slices"},
    };
    run_shots("1");
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_has(refusal(mock_create("1", changes[i][0]), EXISTING_RESUME, STATUS_INPUT)->detail,
                   changes[i][1]);
    assert_mock_results(1);
}

Test(existing, resume_runs_a_finished_shot_again_when_a_result_is_lost) {
    run_shots("1-2");
    scratch_remove(MOCK_SHOT "slice-field.npy");
    cr_assert_eq(truncate(scratch_path("out/shot-0002/traces.npy"), 130), 0);
    mock_destroy(mock_run(mock_open(mock_plain("1-2"), EXISTING_RESUME)));
    cr_assert(has_warned("its slice-field.npy is missing") && has_warned("its traces.npy"));
    assert_mock_results(1);
    assert_mock_results(2);
}

Test(existing, resume_neither_trusts_nor_removes_results_that_have_no_record) {
    run_shots("1");
    scratch_remove(MOCK_SHOT "shot.json");
    assert_has(refusal(mock_plain("1"), EXISTING_RESUME, STATUS_INPUT)->detail, "shot.json");
    assert_mock_results(1);
}

Test(existing, results_that_cannot_fit_are_refused_before_anything_is_made_or_removed) {
    Mock *mock = mock_plain("1");
    mock->store.need.result_bytes = 1LL << 60;
    assert_has(refusal(mock, EXISTING_REFUSE, STATUS_OUTPUT)->fact, "not enough disk space");
    cr_assert(!scratch_exists("out"));
    run_shots("1");
    mock = mock_plain("1");
    mock->store.need.spool_bytes = 1LL << 60;
    refusal(mock, EXISTING_OVERWRITE, STATUS_OUTPUT);
    assert_mock_results(1);
}

Test(existing, checkpoints_that_cannot_fit_are_only_a_warning) {
    Mock *mock = mock_plain("1");
    mock->store.need.checkpoint_bytes = 1LL << 60;
    mock_destroy(mock_open(mock, EXISTING_REFUSE));
    cr_assert(has_warned("not for checkpoints"));
}

Test(existing, a_file_in_the_place_of_the_folder_is_an_output_fault) {
    scratch_write("taken", "x");
    Mock *mock = mock_create("1", "output.directory=taken/out");
    assert_has(refusal(mock, EXISTING_REFUSE, STATUS_OUTPUT)->fact, "taken/out: Not a directory");
}

static void flip_last_bit(const char *name) {
    int64_t size;
    char *bytes = scratch_read(name, &size);
    bytes[size - 4] ^= 1;
    scratch_write_bytes(name, bytes, size);
}

Test(existing, resume_runs_a_shot_again_when_any_of_its_files_has_changed_or_gone) {
    static const char *const names[] = {"traces.npy", "traces.json", "slice-field.npy",
                                        "slice-field.json", "velocity-field.npy"};
    run_shots("1");
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        const char *name = scratch_format(MOCK_SHOT "%s", names[i / 2]);
        (i % 2 ? scratch_remove : flip_last_bit)(name);
        Mock *mock = mock_open(mock_plain("1"), EXISTING_RESUME);
        cr_assert_eq(mock->store.sink.kept_count, 0, "%s", name);
        mock_destroy(mock_run(mock));
        cr_assert(has_warned(
            scratch_format("its %s %s", names[i / 2], i % 2 ? "is missing" : "has changed")));
        assert_mock_results(1);
    }
}

Test(existing, a_record_without_checksums_is_kept_unless_a_plane_is_gone) {
    run_shots("1");
    json_t *record = document_load(MOCK_SHOT "shot.json");
    json_object_del(record, "checksums");
    json_object_del(json_object_get(record, "files"), "velocity-field.npy");
    cr_assert_eq(json_dump_file(record, scratch_path(MOCK_SHOT "shot.json"), 0), 0);
    for (int kept = 1; kept >= 0; kept--) {
        Mock *mock = mock_open(mock_plain("1"), EXISTING_RESUME);
        cr_assert_eq(mock->store.sink.kept_count, kept);
        mock_destroy(mock);
        scratch_remove(MOCK_SHOT "velocity-field.npy");
    }
}

Test(existing, no_flag_replaces_a_users_file_that_has_a_results_name) {
    run_shots("1");
    static const char *const names[] = {MOCK_SHOT "traces.sgy", "out/shot-0002/traces.npy",
                                        "out/shot-0003/velocity-field.npy", "out/report.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scratch_write(names[i], "[\"mine\"]");
        Mock *mock = mock_create(NULL, "output.traces.formats=[npy, segy]");
        assert_has(refusal(mock, EXISTING_OVERWRITE, STATUS_INPUT)->fact, names[i]);
        cr_assert_str_eq(scratch_read(names[i], NULL), "[\"mine\"]");
        scratch_remove(names[i]);
    }
    assert_mock_results(1);
    scratch_write("out/.lock", "mine");
    run_shots("2");
    cr_assert_str_eq(scratch_read("out/.lock", NULL), "mine");
}
