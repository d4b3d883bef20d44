#include "tests/unit/store/mock.h"

#include <fcntl.h>
#include <unistd.h>

static Fault killed(int64_t shot) {
    return (Fault){.kind = FAULT_SIGNAL,
                   .rank = 2,
                   .device = {.index = 1, .name = "a \"card\"", .uuid = "GPU-1"},
                   .shot = shot,
                   .step = 8,
                   .phase = PHASE_STEPPING,
                   .error = {STATUS_WORKER, "caf\xe9 \\ </script>\n\x01", "", "retry"},
                   .consequences = "one\ntwo\n"};
}

static void fail_shot(Mock *mock, int64_t id) {
    Fault fault = killed(id);
    mock_begin(mock, id);
    mock_save(mock, 6);
    mock_step(mock, 8);
    mock_stop(mock, &fault);
}

Test(report, it_sums_the_shots_and_each_workers_time) {
    json_t *report = mock_end(mock_run(mock_open(mock_plain(NULL), EXISTING_REFUSE)), OUTCOME_OK);
    cr_assert_eq(document_integer(report, "format"), 1);
    cr_assert_str_eq(document_text(report, "status"), "ok");
    cr_assert_str_eq(document_text(report, "backend"), "cpu");
    cr_assert_eq(document_number(report, "dt"), 0.001);
    cr_assert_eq(document_integer(report, "steps"), MOCK_STEPS);
    cr_assert_eq(document_number(report, "loop_seconds"), 6);
    cr_assert_eq(document_number(report, "gpoints_per_second"), 1.5);
    cr_assert_eq(document_length(report, "workers"), 3);
    cr_assert_eq(document_integer(report, "workers.2.pid"), 502);
    cr_assert_eq(document_integer(report, "workers.2.device"), -1);
    cr_assert_eq(document_number(report, "workers.2.seconds.barrier"), 0.75);
    cr_assert_eq(document_length(report, "halo"), 2);
    cr_assert_str_eq(document_text(report, "halo.0"), "direct");
    cr_assert_str_eq(document_text(report, "halo.1"), "staged");
    cr_assert_eq(document_integer(report, "shots.2.id"), 3);
    cr_assert_eq(document_integer(report, "shots.2.resumed_from_step"), 0);
    cr_assert(json_is_null(document_find(report, "fault")));
    cr_assert_eq(document_length(report, "recovered"), 0);
    cr_assert_gt(document_length(report, "plan.text"), 3);
}

Test(report, loops_that_ran_side_by_side_count_their_wall_time_once) {
    static const double loops[3][2] = {{10, 14}, {11, 12}, {13, 15}};
    Mock *mock = mock_open(mock_plain(NULL), EXISTING_REFUSE);
    for (int i = 0; i < 3; i++) {
        mock_begin(mock, i + 1);
        mock->work.loop_start_s = loops[i][0];
        mock->work.loop_end_s = loops[i][1];
        mock_finish(mock);
    }
    json_t *report = mock_end(mock, OUTCOME_OK);
    cr_assert_float_eq(document_number(report, "loop_seconds"), 5, 1e-5);
}

Test(report, a_fault_keeps_its_text_whatever_bytes_that_holds) {
    Mock *mock = mock_open(mock_plain(NULL), EXISTING_REFUSE);
    Fault first = killed(1), second = killed(2);
    fail_shot(mock, 1);
    MOCK_SINK(mock)->note_fault(&mock->store.sink, &first, false);
    MOCK_SINK(mock)->note_fault(&mock->store.sink, &second, false);
    json_t *report = mock_end(mock, OUTCOME_FAILED);
    cr_assert_str_eq(document_text(report, "status"), "failed");
    cr_assert_str_eq(document_text(report, "fault.kind"), "signal");
    cr_assert_eq(document_integer(report, "fault.rank"), 2);
    cr_assert_eq(document_integer(report, "fault.device"), 1);
    cr_assert_eq(document_integer(report, "fault.shot"), 1);
    cr_assert_eq(document_integer(report, "fault.step"), 8);
    cr_assert_str_eq(document_text(report, "fault.message"), "caf\xef\xbf\xbd \\ </script>\n\x01");
    cr_assert_str_eq(document_text(report, "fault.device_name"), "a \"card\"");
    cr_assert_str_eq(document_text(report, "fault.consequences.1"), "two");
    cr_assert_eq(document_length(report, "shots"), 1);
}

Test(report, a_retry_goes_on_from_the_checkpoint_and_counts_both_tries) {
    Mock *mock = mock_open(mock_plain("1"), EXISTING_REFUSE);
    Fault fault = killed(1);
    fail_shot(mock, 1);
    mock_run(mock);
    MOCK_SINK(mock)->note_fault(&mock->store.sink, &fault, true);
    json_t *report = mock_end(mock, OUTCOME_OK);
    assert_mock_results(1);
    cr_assert_str_eq(document_text(report, "status"), "ok");
    cr_assert_eq(document_integer(report, "shots.0.resumed_from_step"), 6);
    cr_assert_eq(document_number(report, "shots.0.loop_seconds"), 4);
    cr_assert_eq(document_integer(report, "recovered.0.rank"), 2);
    cr_assert(json_is_null(document_find(report, "fault")));
}

Test(report, another_runs_failed_shot_keeps_the_folder_failed_until_it_is_mended) {
    Mock *mock = mock_open(mock_plain("3"), EXISTING_REFUSE);
    fail_shot(mock, 3);
    mock_end(mock, OUTCOME_FAILED);
    json_t *report = mock_end(mock_run(mock_open(mock_plain("1"), EXISTING_REFUSE)), OUTCOME_OK);
    cr_assert_str_eq(document_text(report, "status"), "failed");
    cr_assert_eq(document_integer(report, "fault.shot"), 3);
    cr_assert_str_eq(document_text(report, "shots.0.status"), "ok");

    mock = mock_create(NULL, "run.workers=2", "run.team_size=2");
    report = mock_end(mock_run(mock_open(mock, EXISTING_RESUME)), OUTCOME_OK);
    cr_assert_str_eq(document_text(report, "status"), "ok");
    cr_assert_eq(document_length(report, "shots"), 3);
    cr_assert(document_length(report, "workers") == 2 && document_length(report, "halo") == 1);
}

Test(report, a_resume_with_nothing_to_do_keeps_the_workers_and_the_rate) {
    mock_end(mock_run(mock_open(mock_plain(NULL), EXISTING_REFUSE)), OUTCOME_OK);
    json_t *report = mock_end(mock_run(mock_open(mock_plain(NULL), EXISTING_RESUME)), OUTCOME_OK);
    cr_assert_eq(document_length(report, "workers"), 3);
    cr_assert_eq(document_number(report, "gpoints_per_second"), 1.5);
}

Test(report, shots_of_another_job_are_marked_and_not_summed) {
    mock_end(mock_run(mock_open(mock_plain(NULL), EXISTING_REFUSE)), OUTCOME_OK);
    Mock *mock = mock_create("1", "model.velocity=1800", "shots=[[1100, 50], [1200, 50]]");
    json_t *report = mock_end(mock_run(mock_open(mock, EXISTING_OVERWRITE)), OUTCOME_OK);
    cr_assert_eq(document_length(report, "shots"), 2);
    cr_assert(json_is_true(document_find(report, "shots.1.other_job")));
    cr_assert_eq(document_number(report, "loop_seconds"), 2);
    cr_assert(has_warned("results of another job, in 2"));
}

Test(report, coordinators_of_one_launch_add_to_each_others) {
    const char *const none[] = {NULL};
    Mock *first = mock_open(mock_create_list(NULL, 0, 2, none), EXISTING_REFUSE);
    Mock *second = mock_open(mock_create_list(NULL, 1, 2, none), EXISTING_REFUSE);
    Fault at_start = killed(0);
    MOCK_SINK(second)->note_worker(&second->store.sink, &(WorkerInfo){.rank = 0, .pid = 77});
    MOCK_SINK(second)->note_fault(&second->store.sink, &at_start, false);
    mock_end(second, OUTCOME_FAILED);
    json_t *report = mock_end(mock_run(first), OUTCOME_OK);
    cr_assert_str_eq(document_text(report, "status"), "failed");
    cr_assert(json_is_null(document_find(report, "fault.shot")));
    cr_assert_eq(document_length(report, "coordinators"), 2);
    cr_assert_eq(document_length(report, "workers"), 4);
    cr_assert_eq(document_integer(report, "workers.3.pid"), 77);
}

Test(report, after_a_second_signal_it_is_written_even_while_another_run_has_the_turn) {
    Mock *mock = mock_run(mock_open(mock_plain("1"), EXISTING_REFUSE));
    /* A lock on an open file stands in the way of this process's own record locks too. */
    int other = open(scratch_path("out/.lock"), O_RDWR);
    cr_assert_eq(fcntl(other, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}), 0);
    mock->store.sink.finisher.is_cancelled = true;
    json_t *report = mock_end(mock, OUTCOME_INTERRUPTED);
    close(other);
    cr_assert_str_eq(document_text(report, "status"), "interrupted");
    cr_assert_str_eq(document_text(report, "shots.0.status"), "ok");
}
