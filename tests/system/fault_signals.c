/* Signals to the coordinator, and what it needs of its surroundings. */
#include "tests/system/fault_drill.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Makes the job last about a minute, so that no signal comes too late. */
static const char CRAWL[] = "rank=0,phase=step,action=delay,seconds=0.5";

/* Makes the job last a few seconds, though its first grant is soon used up. */
static const char AMBLE[] = "rank=0,phase=step,action=delay,seconds=0.02";

static bool has_stepped(const char *folder) {
    struct stat file;
    const char *path =
        scratch_format("%s/%s/shot-0001/partial-slice-across.npy", scratch_folder(), folder);
    return stat(path, &file) == 0 && file.st_size >= 128 + 6 * 10 * 4;
}

Test(signals, each_request_to_stop_saves_a_checkpoint_from_which_the_run_resumes_to_the_bit) {
    drill_prepare(1);
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *folder = sigabbrev_np(signals[i]);
        Program *run = drill_start(folder, AMBLE, "--set", "run.checkpoint_interval=0");
        WAIT_UNTIL(has_stepped(folder));
        /* A terminal or a scheduler signals the whole group, `kill` the coordinator alone, and a
         * limit on CPU time one worker. */
        pid_t target = signals[i] == SIGXCPU ? program_worker(run, 0) : -run->pid;
        kill(signals[i] == SIGTERM ? run->pid : target, signals[i]);
        drill_expect(run, 128 + signals[i]);
        cr_assert_str_eq(document_text(drill_report(folder), "status"), "interrupted");
        cr_assert(json_is_null(document_find(drill_report(folder), "fault")));
        int saved_step = (int)drill_checkpoint_step(folder, 1);
        cr_assert_gt(saved_step, 0);
        assert_said(run, scratch_format("--resume goes on from step %d", saved_step));

        drill_expect(drill_start(folder, NULL, "--resume", "--set", "run.workers=2", "--set",
                                 "run.team_size=2"),
                     0);
        cr_assert_eq(document_integer(drill_report(folder), "shots.0.resumed_from_step"),
                     saved_step);
        drill_assert_whole(folder);
    }
    cr_assert_eq(drill_socket_folders(), 0);
}

Test(signals, a_second_signal_does_not_wait_for_the_checkpoint) {
    drill_prepare(1);
    const char *faults = scratch_format("%s;phase=checkpoint,action=slow,seconds=1000", AMBLE);
    Program *run = drill_start_list("out", faults, NULL);
    WAIT_UNTIL(has_stepped("out"));
    kill(-run->pid, SIGINT);
    WAIT_UNTIL(program_has_said(run, "a second signal stops at once"));
    clock_sleep(0.15); /* signals that come closer together are one request */
    kill(-run->pid, SIGINT);
    program_expect(run, 128 + SIGINT);
    WAIT_UNTIL(drill_is_all_gone(run));
    cr_assert_eq(drill_checkpoint_step("out", 1), 0);
    drill_expect(drill_start("out", NULL, "--resume"), 0);
    drill_assert_whole("out");
}

Test(signals, ctrl_c_while_workers_start_or_load_blames_nobody) {
    drill_prepare(1);
    Program *run = drill_start_list("out", "phase=load,action=slow,seconds=1000", NULL);
    drill_await_worker(run, 0);
    kill(-run->pid, SIGINT);
    drill_expect(run, 128 + SIGINT);
    cr_assert(json_is_null(document_find(drill_report("out"), "fault")));
}

Test(signals, ctrl_z_for_longer_than_the_stall_timeout_is_not_a_stall) {
    drill_prepare(1);
    Program *run = drill_start("out", "rank=0,phase=step,action=delay,seconds=0.005", "--set",
                               drill_stall_setting());
    WAIT_UNTIL(has_stepped("out"));
    /* A shell's SIGTSTP would do the same, but is ignored by a group that has no shell. */
    kill(-run->pid, SIGSTOP);
    clock_sleep(drill_stall_timeout_s() + 0.5);
    kill(run->pid, SIGCONT);
    clock_sleep(0.1); /* the coordinator is awake first, and sees its workers stopped */
    kill(-run->pid, SIGCONT);
    drill_expect(run, 0);
    drill_assert_whole("out");
}

Test(signals, under_nohup_a_hangup_changes_nothing) {
    drill_prepare(1);
    setenv("ISOFD_INJECT", "i-am-testing:rank=0,phase=step,action=delay,seconds=0.008", 1);
    Program *run =
        program_start(ARGUMENTS("nohup", program_path("isofd-coord"), "run.yaml", "--set",
                                scratch_format("run.backend=%s", test_backend_name())));
    unsetenv("ISOFD_INJECT");
    WAIT_UNTIL(has_stepped("out"));
    kill(-run->pid, SIGHUP);
    drill_expect(run, 0);
    drill_assert_whole("out");
}

Test(signals, a_killed_coordinator_takes_its_workers_along_and_the_next_run_clears_its_socket) {
    drill_prepare(1);
    Program *run = drill_start("out", CRAWL, DRILL_CHECKPOINTS);
    WAIT_UNTIL(drill_checkpoint_step("out", 1) > 0);
    cr_assert(drill_freeze(drill_await_worker(run, 1)));
    kill(run->pid, SIGKILL);
    program_expect(run, -SIGKILL);
    WAIT_UNTIL(drill_is_all_gone(run));
    cr_assert_eq(drill_socket_folders(), 1);

    drill_expect(drill_start("out", NULL, "--resume"), 0);
    cr_assert_gt(document_integer(drill_report("out"), "shots.0.resumed_from_step"), 0);
    cr_assert_eq(drill_socket_folders(), 0);
    drill_assert_whole("out");
}

Test(surroundings, a_tmpdir_that_is_too_long_or_missing_is_passed_over_with_a_notice) {
    drill_prepare(1);
    const char *long_path = scratch_path(scratch_format("%0120d", 0));
    cr_assert_eq(mkdir(long_path, 0700), 0);
    const char *paths[] = {long_path, scratch_path("missing")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        setenv("TMPDIR", paths[i], 1);
        Program *run = drill_expect(drill_start("out", NULL, "--overwrite"), 0);
        assert_said(run, "the workers' socket is in /tmp, because");
        assert_said(run, paths[i]);
    }
}

static Program *run_beside(const char *script) {
    return drill_run_beside(script, ARGUMENTS("./isofd-coord", "run.yaml"));
}

Test(surroundings, a_worker_program_that_is_missing_or_foreign_is_named) {
    drill_prepare(1);
    assert_said(drill_expect(run_beside(NULL), 3), "isofd-worker must lie beside isofd-coord");
    assert_said(drill_expect(run_beside("echo hello"), 3), "the same build");
    cr_assert_not(scratch_exists("out"));
}

Test(surroundings, a_driver_that_crashes_the_probe_leaves_the_cpu_and_says_why) {
    drill_prepare(1);
    Program *run = run_beside(scratch_format("[ \"$*\" = --probe ] && kill -KILL $$\n"
                                             "exec '%s' \"$@\"",
                                             program_path("isofd-worker")));
    assert_said(drill_expect(run, 0), "--probe was killed by SIGKILL");
    cr_assert_str_eq(document_text(drill_report("out"), "backend"), "cpu");
}

Test(surroundings, a_limit_on_file_sizes_that_leaves_no_shared_memory_is_named) {
    drill_prepare(1);
    const char *script = "ulimit -f 4000; exec \"$0\" run.yaml --set run.retries=1";
    Program *run = program_start(ARGUMENTS("sh", "-c", script, program_path("isofd-coord")));
    assert_said(drill_expect(run, 5), "raise `ulimit -f`");
}
