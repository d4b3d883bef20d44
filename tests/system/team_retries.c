/* Retries, and teams side by side. */
#include "tests/system/fault_drill.h"

#include <signal.h>
#include <sys/resource.h>

#define TWO_TEAMS "--set", "run.workers=4", "--set", "run.team_size=2"

static int count_shots(json_t *report, const char *status) {
    int count = 0;
    for (int i = 0; i < document_length(report, "shots"); i++)
        count += strcmp(document_text(report, scratch_format("shots.%d.status", i)), status) == 0;
    return count;
}

Test(retries, a_run_heals_itself_from_its_last_checkpoint) {
    drill_prepare(1);
    Program *run = drill_start("out",
                               "rank=1,phase=step,step=100,action=kill,attempts=1;"
                               "rank=2,phase=step,step=200,action=exit,attempts=2",
                               DRILL_CHECKPOINTS, "--set", "run.retries=2");
    assert_said(drill_expect(run, 0), "(retry 2 of 2)");
    json_t *report = drill_report("out");
    cr_assert(json_is_null(document_find(report, "fault")));
    cr_assert_eq(document_length(report, "recovered"), 2);
    cr_assert_eq(document_integer(report, "recovered.0.rank"), 1);
    cr_assert_str_eq(document_text(report, "recovered.0.kind"), "signal");
    cr_assert_eq(document_integer(report, "recovered.1.rank"), 2);
    cr_assert_gt(document_integer(report, "shots.0.resumed_from_step"), 0);
    drill_assert_whole("out");
}

Test(retries, faults_before_any_checkpoint_and_after_the_last_step_are_overcome_too) {
    drill_prepare(1);
    Program *run = drill_start(
        "out", "rank=0,phase=link,action=kill,attempts=1;rank=2,phase=shutdown,action=kill",
        "--set", "run.retries=1");
    drill_expect(run, 0);
    cr_assert_eq(document_length(drill_report("out"), "recovered"), 2);
    drill_assert_whole("out");
}

Test(retries, a_fault_that_keeps_coming_back_ends_the_run_when_they_are_used_up) {
    drill_prepare(1);
    Program *run = drill_start("out", "rank=1,phase=load,action=kill", "--set", "run.retries=2");
    drill_expect_blame(run, "out", 1, "signal");
    assert_said(run, "(retry 2 of 2)");
    assert_said(run, "all of its retries");
    cr_assert_not(program_has_said(run, "retry 3"));
    cr_assert_eq(document_length(drill_report("out"), "recovered"), 0);
}

Test(teams, shots_side_by_side_are_those_of_one_worker_and_workers_stay_between_shots) {
    drill_prepare(5);
    /* A team that was started again for each shot would never come to a second job. */
    Program *run = drill_start("second", "phase=load,job=2,action=exit", TWO_TEAMS);
    cr_assert_eq(count_shots((drill_expect(run, 3), drill_report("second")), "ok"), 2);

    drill_expect(drill_start("out", NULL, TWO_TEAMS), 0);
    cr_assert_eq(document_length(drill_report("out"), "workers"), 4);
    drill_assert_whole("out");
}

Test(teams, the_others_go_on_when_one_fails_and_resume_does_only_what_is_missing) {
    drill_prepare(4);
    Program *run = drill_start("out", "rank=3,phase=step,step=100,action=kill", TWO_TEAMS);
    json_t *fault = drill_expect_blame(run, "out", 3, "signal");
    cr_assert_eq(document_integer(fault, "shot"), 2);
    assert_said(run, "the other teams go on");
    cr_assert_eq(count_shots(drill_report("out"), "ok"), 3);
    cr_assert_eq(count_shots(drill_report("out"), "failed"), 1);

    drill_expect(drill_start("out", "phase=load,job=2,action=kill", "--resume"), 0);
    drill_assert_whole("out");
    drill_expect(drill_start("out", "phase=startup,action=kill", "--resume"), 0);
}

Test(teams, a_failed_teams_shot_goes_back_in_the_queue) {
    drill_prepare(4);
    Program *run = drill_start("out", "rank=0,phase=step,step=100,action=kill,attempts=1",
                               TWO_TEAMS, DRILL_CHECKPOINTS, "--set", "run.retries=1");
    drill_expect(run, 0);
    cr_assert_eq(document_length(drill_report("out"), "recovered"), 1);
    cr_assert_eq(document_integer(drill_report("out"), "recovered.0.shot"), 1);
    drill_assert_whole("out");
}

Test(teams, a_signal_stops_every_team_and_starts_no_further_shot) {
    drill_prepare(3);
    Program *run =
        drill_start("out", "phase=step,action=delay,seconds=0.2", TWO_TEAMS, DRILL_CHECKPOINTS);
    WAIT_UNTIL(drill_checkpoint_step("out", 1) > 0 && drill_checkpoint_step("out", 2) > 0);
    kill(run->pid, SIGTERM);
    drill_expect(run, 128 + SIGTERM);
    cr_assert_eq(count_shots(drill_report("out"), "interrupted"), 2);
    cr_assert_not(scratch_exists("out/shot-0003"));
    drill_expect(drill_start("out", NULL, "--resume"), 0);
    drill_assert_whole("out");
}

Test(teams, a_non_finite_field_in_one_team_stops_the_others) {
    drill_prepare(3);
    Program *run = drill_start(
        "out", "rank=0,phase=step,step=20,action=nan;rank=2,phase=step,action=delay,seconds=0.2",
        TWO_TEAMS, DRILL_CHECKPOINTS);
    drill_expect(run, 4);
    cr_assert_eq(count_shots(drill_report("out"), "failed"), 1);
    cr_assert_eq(count_shots(drill_report("out"), "interrupted"), 1);
    cr_assert_not(scratch_exists("out/shot-0003"));
}

Test(retries, a_shot_whose_workers_cannot_be_started_is_never_taken_for_done) {
    drill_prepare(2);
    const char *script =
        scratch_format("rm isofd-worker; exec '%s' \"$@\"", program_path("isofd-worker"));
    Program *run =
        drill_run_beside(script, ARGUMENTS("./isofd-coord", "run.yaml", "--set", "run.retries=1"));
    assert_said(drill_expect(run, 3), "cannot start");
    assert_said(run, "shot 1 starts again");
    cr_assert(json_is_null(document_find(drill_report("out"), "fault.rank")));
}

Test(teams, a_checkpoint_that_a_worker_cannot_write_stops_every_team_and_is_not_retried) {
    drill_prepare(3);
    Program *run = drill_start("out", "phase=step,action=delay,seconds=0.2", TWO_TEAMS,
                               DRILL_CHECKPOINTS, "--set", "run.retries=1");
    WAIT_UNTIL(drill_checkpoint_step("out", 2) > 0);
    struct rlimit no_room = {0, 0};
    cr_assert_eq(prlimit(drill_await_worker(run, 3), RLIMIT_FSIZE, &no_room, NULL), 0);
    json_t *fault = drill_expect_blame(run, "out", 3, "io");
    cr_assert_not_null(strstr(document_text(fault, "message"), "out/shot-0002/"));
    cr_assert_eq(count_shots(drill_report("out"), "interrupted"), 1);
    drill_expect(drill_start("out", NULL, "--resume"), 0);
    cr_assert_gt(document_integer(drill_report("out"), "shots.1.resumed_from_step"), 0);
    drill_assert_whole("out");
}
