/* Workers that really die, stop or hang, in every phase of their lives. */
#include "tests/system/fault_drill.h"

#include <signal.h>

typedef struct {
    const char *injected; /* ISOFD_INJECT's name for it */
    const char *reported;
} Moment;

static const Moment MOMENTS[] = {
    {"startup", "start-up"},  {"load", "loading"},           {"link", "linking"},
    {"restore", "restoring"}, {"step,step=100", "stepping"}, {"checkpoint", "checkpoint"},
    {"shutdown", "shutdown"},
};

static const char KILL_AT_100[] = "rank=1,phase=step,step=100,action=kill";

static void leave_checkpoint(const char *folder) {
    drill_expect(drill_start(folder, KILL_AT_100, DRILL_CHECKPOINTS), 3);
    cr_assert_gt(drill_checkpoint_step(folder, 1), 0);
}

/* The runs go side by side, so that stalls are waited out together. */
static void strike_in_every_phase(const char *action, const char *kind) {
    drill_prepare(1);
    leave_checkpoint("restoring");
    const char *timeout =
        strcmp(kind, "stall") == 0 ? drill_stall_setting() : "run.stall_timeout=60";
    Program *runs[COUNT_OF(MOMENTS)];
    for (size_t i = 0; i < COUNT_OF(MOMENTS); i++) {
        const char *fault =
            scratch_format("rank=%zu,phase=%s,action=%s", i % 3, MOMENTS[i].injected, action);
        runs[i] = drill_start(MOMENTS[i].reported, fault, "--resume", DRILL_CHECKPOINTS, "--set",
                              timeout);
    }
    for (size_t i = 0; i < COUNT_OF(MOMENTS); i++) {
        json_t *fault = drill_expect_blame(runs[i], MOMENTS[i].reported, (int)(i % 3), kind);
        cr_assert_str_eq(document_text(fault, "phase"), MOMENTS[i].reported);
        cr_assert_eq(document_integer(fault, "shot"), 1);
        assert_said(runs[i], "--resume");
    }
    cr_assert_eq(drill_socket_folders(), 0);
}

static void resume_after_every_phase(void) {
    Program *runs[COUNT_OF(MOMENTS)];
    for (size_t i = 0; i < COUNT_OF(MOMENTS); i++)
        runs[i] = drill_start(MOMENTS[i].reported, NULL, "--resume", "--set",
                              scratch_format("run.workers=%zu", 1 + i % 3), "--set",
                              scratch_format("run.team_size=%zu", 1 + i % 3));
    for (size_t i = 0; i < COUNT_OF(MOMENTS); i++) {
        drill_expect(runs[i], 0);
        drill_assert_whole(MOMENTS[i].reported);
    }
}

Test(fault, a_worker_killed_in_any_phase_is_blamed_and_the_run_resumes_to_the_bit) {
    strike_in_every_phase("kill", "signal");
    resume_after_every_phase();
}

Test(fault, a_worker_that_exits_in_any_phase_is_blamed) {
    strike_in_every_phase("exit", "exit");
}

Test(fault, a_worker_stopped_in_any_phase_is_a_stall_and_the_run_resumes_to_the_bit) {
    strike_in_every_phase("stop", "stall");
    resume_after_every_phase();
}

Test(fault, a_worker_that_hangs_in_any_phase_is_a_stall) {
    strike_in_every_phase("hang", "stall");
}

static void assert_resumes(const char *folder) {
    int64_t saved_step = drill_checkpoint_step(folder, 1);
    drill_expect(drill_start(folder, NULL, "--resume"), 0);
    cr_assert_eq(document_integer(drill_report(folder), "shots.0.resumed_from_step"), saved_step);
    drill_assert_whole(folder);
}

Test(fault, the_message_gives_the_step_and_the_checkpoint_and_partial_files_stay) {
    drill_prepare(1);
    Program *run = drill_start("out", KILL_AT_100, DRILL_CHECKPOINTS);
    json_t *fault = drill_expect_blame(run, "out", 1, "signal");
    cr_assert_eq(document_integer(fault, "step"), 100);
    assert_said(run, "was killed by SIGKILL");
    int saved_step = (int)drill_checkpoint_step("out", 1);
    cr_assert(saved_step > 0 && saved_step <= 100);
    assert_said(run, scratch_format("--resume to go on from step %d;", saved_step));
    cr_assert_not(scratch_exists("out/shot-0001/slice-along.npy"));
    cr_assert_gt(tensor_peak(tensor_load("out/shot-0001/partial-slice-along.npy")), 0);
    assert_resumes("out");
}

/* A lone worker queues many steps at a time, and injected faults must not change that. */
Test(fault, a_lone_worker_is_blamed_at_the_step_of_its_fault_and_resumes_to_the_bit) {
    static const char *const FAULTS[][2] = {
        {"kill", "signal"}, {"hang", "stall"}, {"nan", "numerical"}};
    drill_prepare(1);
    Program *runs[COUNT_OF(FAULTS)];
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        runs[i] = drill_start(FAULTS[i][0], scratch_format("step=137,action=%s", FAULTS[i][0]),
                              "--set", "run.workers=1", "--set", "run.team_size=1", "--set",
                              drill_stall_setting());
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        bool is_nan = strcmp(FAULTS[i][0], "nan") == 0;
        json_t *fault = drill_expect_blame(runs[i], FAULTS[i][0], 0, FAULTS[i][1]);
        cr_assert_eq(document_integer(fault, "step"), is_nan ? 200 : 137, "%s", runs[i]->err);
        assert_resumes(FAULTS[i][0]);
    }
}

Test(fault, an_illegal_access_is_blamed_on_the_worker_that_made_it) {
    drill_prepare(1);
    Program *run = drill_start("out", "rank=2,phase=step,step=100,action=crash", DRILL_CHECKPOINTS);
    program_wait(run);
    /* A sanitizer catches the signal and exits. */
    const char *on_cpu = program_has_said(run, "was killed by SIG") ? "signal" : "exit";
    drill_expect_blame(run, "out", 2, test_backend_is_cuda() ? "cuda" : on_cpu);
    if (test_backend_is_cuda())
        assert_said(run, "illegal");
    assert_resumes("out");
}

Test(fault, a_failed_allocation_is_blamed_on_its_worker) {
    drill_prepare(1);
    Program *run = drill_start_list("out", "rank=1,phase=load,action=no-memory", NULL);
    json_t *fault = drill_expect_blame(run, "out", 1, test_backend_is_cuda() ? "cuda" : "exit");
    cr_assert_not_null(strstr(document_text(fault, "message"), "memory"));
    assert_resumes("out");
}

Test(fault, a_link_that_fails_or_corrupts_its_probe_falls_back_to_staged_and_says_so) {
    drill_prepare(1);
    const char *actions[] = {"no-import", "bad-probe"};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *fault = scratch_format("rank=2,phase=link,action=%s", actions[i]);
        Program *run = drill_expect(drill_start_list(actions[i], fault, NULL), 0);
        assert_said(run, "halos between ranks 1 and 2 are staged");
        cr_assert_str_eq(document_text(drill_report(actions[i]), "halo.1"), "staged");
        drill_assert_whole(actions[i]);
    }
    drill_expect(
        drill_start("forced", "rank=2,phase=link,action=no-import", "--set", "run.halo=direct"), 3);
}

Test(fault, a_corrupted_halo_fails_the_run_when_halos_are_verified) {
    drill_prepare(1);
    Program *run = drill_start("out", "rank=0,phase=step,step=100,action=bad-halo", "--set",
                               "run.verify_halos=true");
    assert_said(drill_expect(run, 3), "halo");
    assert_resumes("out");
}

Test(fault, a_field_that_goes_non_finite_stops_the_run_saying_where_and_is_not_retried) {
    drill_prepare(1);
    Program *run = drill_start("out", "phase=step,step=20,rank=1,action=nan", "--set",
                               "run.retries=3", "--set", "time.steps=100000");
    json_t *report = (drill_expect(run, 4), drill_report("out"));
    cr_assert_str_eq(document_text(report, "fault.kind"), "numerical");
    cr_assert_geq(document_integer(report, "fault.step"), 20);
    cr_assert_leq(document_integer(report, "fault.step"), 20 + 130);
    cr_assert_eq(document_length(report, "recovered"), 0);
    assert_said(run, "one such cell is at [");
    int64_t bytes;
    scratch_read("out/shot-0001/partial-traces.npy", &bytes);
    cr_assert_gt(bytes, INT64_C(20) * 13 * 4, "the 13 traces lack the steps before the fault");
}

Test(fault, traces_that_overflow_in_resampling_are_a_numerical_fault) {
    scratch_write("run.yaml", "grid: {shape: [21, 21], spacing: 10}\n"
                              "model: {velocity: 2000}\n"
                              "time: {duration: 0.5}\n"
                              "source:\n"
                              "  position: [100, 100]\n"
                              "  mode: set\n"
                              "  wavelet: {type: ricker, frequency: 5, amplitude: 3e37}\n"
                              "receivers: [[100, 100]]\n");
    assert_said(program_expect(coord_start("run.yaml"), 4), "overflow float32");
    cr_assert_not(scratch_exists("out/shot-0001/traces.npy"));
}

Test(fault, a_slow_disk_and_a_slow_load_are_not_stalls) {
    drill_prepare(1);
    leave_checkpoint("restore");
    const char *phases[] = {"load", "restore", "checkpoint"};
    Program *runs[COUNT_OF(phases)];
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        const char *fault = scratch_format("rank=1,phase=%s,action=slow,seconds=%d", phases[i],
                                           drill_stall_timeout_s() + 1);
        runs[i] = drill_start(phases[i], fault, "--resume", DRILL_CHECKPOINTS, "--set",
                              drill_stall_setting());
    }
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        drill_expect(runs[i], 0);
        drill_assert_whole(phases[i]);
    }
    assert_said(runs[2], "for the disk");
}

Test(fault, a_worker_that_alone_is_told_to_end_is_a_fault) {
    drill_prepare(1);
    Program *run = drill_start("out", "phase=step,action=delay,seconds=0.5", DRILL_CHECKPOINTS);
    WAIT_UNTIL(drill_checkpoint_step("out", 1) > 0);
    kill(drill_await_worker(run, 2), SIGTERM);
    drill_expect_blame(run, "out", 2, "signal");
    assert_said(run, "SIGTERM");
}

Test(fault, a_survivor_that_ignores_the_abort_is_killed_and_listed_apart) {
    drill_prepare(1);
    Program *run = drill_start_list("out", "rank=0,phase=startup,action=hang", NULL);
    /* Once ZeroMQ's threads have started, it does not look at the control block again before it
     * hangs. */
    const char *threads = scratch_format("/proc/%d/task/*", (int)drill_await_worker(run, 0));
    WAIT_UNTIL(drill_count_files(threads) > 1);
    kill(drill_await_worker(run, 2), SIGKILL);
    json_t *fault = drill_expect_blame(run, "out", 2, "signal");
    cr_assert_null(strstr(document_text(fault, "message"), "rank 0"));
    assert_said(run, "afterwards: rank 0 did not stop when asked, and was killed");
}
