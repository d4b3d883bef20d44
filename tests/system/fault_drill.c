#include "tests/system/fault_drill.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const char UNBROKEN[] = "unbroken";
static int shot_count;

void drill_prepare(int shots) {
    shot_count = shots;
    scratch_write("run.yaml",
                  "grid: {shape: [56, 6, 10], spacing: 10}\n"
                  "model:\n"
                  "  velocity: {layers: [{top: 0, value: 1800}, {top: 55, value: 2400}]}\n"
                  "time: {steps: %d}\n"
                  "boundary: {width: 3, free_surface: true}\n"
                  "source: {wavelet: {type: ricker, frequency: 14}}\n"
                  "shots:\n"
                  "  - line: {from: [172, 23, 36], to: [381, 23, 36], count: %d}\n"
                  "receivers:\n"
                  "  - line: {from: [4, 32, 27], to: [545, 32, 27], count: 13}\n"
                  "output:\n"
                  "  slices:\n"
                  "    - {name: along, axis: y, at: 20, every: 0.015}\n"
                  "    - {name: across, axis: x, at: 300, steps: [1, 99, 100, 101, %d]}\n"
                  "run: {workers: 3, team_size: 3, threads: 1}\n",
                  DRILL_STEPS, shots, DRILL_STEPS);
    /* Relative to the scratch folder, in which programs run, so that it is never too long. */
    cr_assert_eq(mkdir(scratch_path("tmp"), 0700), 0);
    cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    setenv("TMPDIR", "tmp", 1);
}

Program *drill_start_list(const char *folder, const char *faults, const char *const *arguments) {
    const char *all[32] = {"run.yaml", "--set", scratch_format("output.directory=%s", folder)};
    for (size_t i = 0; arguments && arguments[i]; i++) {
        cr_assert_lt(i + 4, COUNT_OF(all));
        all[i + 3] = arguments[i];
    }
    if (faults)
        setenv("ISOFD_INJECT", scratch_format("i-am-testing:%s", faults), 1);
    Program *run = coord_start_list(all);
    unsetenv("ISOFD_INJECT");
    return run;
}

int drill_stall_timeout_s(void) {
    return test_backend_is_cuda() ? 10 : 2;
}

const char *drill_stall_setting(void) {
    return scratch_format("run.stall_timeout=%d", drill_stall_timeout_s());
}

json_t *drill_report(const char *folder) {
    return document_load(scratch_format("%s/report.json", folder));
}

int64_t drill_checkpoint_step(const char *folder, int shot) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/%s/shot-%04d/checkpoint-*[0-9].json", scratch_folder(),
             folder, shot);
    glob_t found;
    int64_t step = 0;
    if (glob(pattern, 0, NULL, &found) == 0)
        step = strtoll(strrchr(found.gl_pathv[found.gl_pathc - 1], '-') + 1, NULL, 10);
    globfree(&found);
    return step;
}

pid_t drill_await_worker(Program *run, int rank) {
    pid_t pid = 0;
    WAIT_UNTIL((pid = program_worker(run, rank)) != 0 || program_has_ended(run));
    cr_assert_neq(pid, 0, "the run ended early; it said:\n%s", run->err);
    return pid;
}

bool drill_freeze(pid_t pid) {
    kill(pid, SIGSTOP);
    WAIT_UNTIL(pid_is_stopped(pid) || !pid_is_alive(pid));
    return pid_is_stopped(pid);
}

bool drill_is_all_gone(const Program *run) {
    /* Its orphans are this process's children now. */
    while (waitpid(-run->pid, NULL, WNOHANG) > 0)
        continue;
    return kill(-run->pid, 0) != 0 && errno == ESRCH;
}

int drill_count_files(const char *pattern) {
    glob_t found;
    int count = glob(scratch_path(pattern), 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    globfree(&found);
    return count;
}

int drill_socket_folders(void) {
    return drill_count_files("tmp/isofd-*");
}

Program *drill_run_beside(const char *script, const char *const *arguments) {
    if (!scratch_exists("isofd-coord"))
        program_expect(program_start(ARGUMENTS("cp", program_path("isofd-coord"), ".")), 0);
    if (script)
        cr_assert_eq(chmod(scratch_write("isofd-worker", "#!/bin/sh\n%s\n", script), 0700), 0);
    return program_wait(program_start(arguments));
}

Program *drill_expect(Program *run, int status) {
    program_expect(run, status);
    /* Not even a zombie: the coordinator has seen each worker end. */
    pid_t left = process_find_in_group(run->pid);
    cr_assert_eq(left, 0, "%s left process %d; it said:\n%s", run->command, (int)left, run->err);
    return run;
}

json_t *drill_expect_blame(Program *run, const char *folder, int rank, const char *kind) {
    drill_expect(run, strcmp(kind, "numerical") == 0 ? 4 : strcmp(kind, "io") == 0 ? 5 : 3);
    json_t *report = drill_report(folder);
    cr_assert_str_eq(document_text(report, "status"), "failed");
    json_t *fault = document_find(report, "fault");
    cr_assert_eq(document_integer(fault, "rank"), rank, "%s said:\n%s", run->command, run->err);
    cr_assert_str_eq(document_text(fault, "kind"), kind, "%s said:\n%s", run->command, run->err);

    assert_said(run, document_text(fault, "message"));
    assert_said(run,
                scratch_format("rank %d on %s", rank, test_backend_is_cuda() ? "GPU " : "the CPU"));
    assert_said(run,
                scratch_format("shot %" PRId64 " at step %" PRId64 " (phase: %s)",
                               document_integer(fault, "shot"), document_integer(fault, "step"),
                               document_text(fault, "phase")));
    assert_said(run, scratch_format("hint: %s", document_text(fault, "hint")));
    if (test_backend_is_cuda()) {
        assert_said(run, document_text(fault, "device_name"));
        assert_said(run, document_text(fault, "device_uuid"));
    }
    return fault;
}

void drill_assert_whole(const char *folder) {
    if (!scratch_exists(UNBROKEN))
        drill_expect(
            drill_start(UNBROKEN, NULL, "--set", "run.workers=1", "--set", "run.team_size=1"), 0);
    cr_assert_str_eq(document_text(drill_report(folder), "status"), "ok");
    const char *names[] = {"traces.npy", "slice-along.npy", "slice-across.npy"};
    for (int shot = 1; shot <= shot_count; shot++) {
        cr_assert_eq(drill_checkpoint_step(folder, shot), 0);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            assert_same_npy(scratch_format("%s/shot-%04d/%s", folder, shot, names[i]),
                            scratch_format("%s/shot-%04d/%s", UNBROKEN, shot, names[i]));
    }
}
