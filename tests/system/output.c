#include "tests/support/program.h"
#include "tests/support/results.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHOT "out/shot-0001/"
#define EVERY_TURN "run.checkpoint_interval=0.000001"

enum { RECEIVERS = 12, NPY_BYTES = 128 };

static void write_job(void) {
    scratch_write("run.yaml",
                  "grid: {shape: [64, 40], spacing: 10}\n"
                  "model: {velocity: {layers: [{top: 0, value: 1500}, {top: 205, value: 2500}]}}\n"
                  "time: {steps: 3000, dt: 0.001}\n"
                  "boundary: {width: 8}\n"
                  "source: {wavelet: {type: ricker, frequency: 12}}\n"
                  "shots: [[203, 52], [305, 52], [407, 52]]\n"
                  "receivers: [{line: {from: [601, 33], to: [22, 33], count: 12}}]\n"
                  "output:\n"
                  "  traces: {interval: 0.004, formats: [npy, segy]}\n"
                  "  slices: [{name: field, every: 0.1}]\n"
                  "run: {workers: 1, threads: 1}\n");
}

static void inject(const char *rule) {
    if (rule)
        setenv("ISOFD_INJECT", scratch_format("i-am-testing:%s", rule), 1);
    else
        unsetenv("ISOFD_INJECT");
}

/* A run of these shots whose worker has stopped itself at step 250, until it gets SIGCONT. */
static Program *start_and_hold(const char *shots, pid_t *worker) {
    inject("phase=step,step=250,action=stop,job=1");
    Program *run = coord_start("run.yaml", "--shots", shots, "--set", "run.stall_timeout=600");
    inject(NULL);
    WAIT_UNTIL((*worker = program_worker(run, 0)) != 0);
    WAIT_UNTIL(pid_is_stopped(*worker) || !pid_is_alive(*worker));
    cr_assert(pid_is_stopped(*worker));
    return run;
}

static void assert_same_file(const char *name, const char *wanted_name) {
    int64_t size, wanted_size;
    const char *bytes = scratch_read(name, &size),
               *wanted = scratch_read(wanted_name, &wanted_size);
    cr_assert(size == wanted_size && memcmp(bytes, wanted, (size_t)size) == 0, "%s differs", name);
}

static void assert_same_as_unbroken(void) {
    inject(NULL);
    coord_ok("run.yaml", "--shots", "1", "--set", "output.directory=unbroken");
    assert_same_npy(SHOT "traces.npy", "unbroken/shot-0001/traces.npy");
    assert_same_npy(SHOT "slice-field.npy", "unbroken/shot-0001/slice-field.npy");
    assert_same_file(SHOT "traces.sgy", "unbroken/shot-0001/traces.sgy");
}

TestSuite(output, .init = write_job);

Test(output, earlier_results_need_resume_or_overwrite) {
    coord_ok("run.yaml", "--shots", "1");
    scratch_write(SHOT "notes.txt", "mine");
    const char *record = scratch_read(SHOT "shot.json", NULL);
    assert_said(program_expect(coord_start("run.yaml"), 2), "--overwrite");
    Program *changed = coord_start("run.yaml", "--resume", "--set", "model.velocity=1600");
    assert_said(program_expect(changed, 2), "model.velocity was 1500 to 2500 m/s");

    coord_ok("run.yaml", "--resume");
    cr_assert_str_eq(scratch_read(SHOT "shot.json", NULL), record);
    cr_assert_eq(document_length(document_load("out/report.json"), "shots"), 3);

    coord_ok("run.yaml", "--overwrite", "--set", "output.slices=[]");
    cr_assert(scratch_exists(SHOT "notes.txt") && !scratch_exists(SHOT "slice-field.npy"));
}

Test(output, runs_of_different_shots_share_a_folder_and_a_running_shot_is_locked) {
    pid_t worker;
    Program *held = start_and_hold("1-2", &worker);
    Program *rival = coord_start("run.yaml", "--shots", "2-3", "--overwrite");
    assert_said(program_expect(rival, 2), "shot 2 in");
    assert_said(rival, scratch_format("process %d", (int)held->pid));

    coord_ok("run.yaml", "--shots", "3");
    json_t *report = document_load("out/report.json");
    cr_assert_str_eq(document_text(report, "shots.0.status"), "running");
    cr_assert_str_eq(document_text(report, "shots.1.status"), "ok");

    kill(worker, SIGCONT);
    program_expect(held, 0);
    report = document_load("out/report.json");
    cr_assert_str_eq(document_text(report, "status"), "ok");
    for (int i = 0; i < 3; i++)
        cr_assert_str_eq(document_text(report, scratch_format("shots.%d.status", i)), "ok");
}

Test(output, frames_are_readable_during_a_run_and_a_killed_run_holds_no_lock) {
    pid_t worker;
    Program *run = start_and_hold("1", &worker);
    WAIT_UNTIL(strstr(scratch_read(SHOT "partial-slice-field.npy", NULL) + 10, "(3, 64, 40"));
    WAIT_UNTIL(scratch_exists(SHOT "partial-traces.json"));
    kill(run->pid, SIGKILL);
    program_expect(run, -SIGKILL);
    cr_assert(!scratch_exists(SHOT "slice-field.npy") && !scratch_exists("out/report.json"));
    Tensor partial = tensor_load(SHOT "partial-slice-field.npy");

    coord_ok("run.yaml", "--shots", "2");
    cr_assert_str_eq(document_text(document_load("out/report.json"), "shots.0.status"),
                     "interrupted");
    coord_ok("run.yaml", "--resume");
    cr_assert_eq(
        relative_l2(partial.values, tensor_load(SHOT "slice-field.npy").values, partial.count), 0);
}

Test(output, partial_traces_after_a_fault_are_the_uncorrected_levels_so_far) {
    const char *plain = "time.dispersion_correction=false", *fine = "output.traces.interval=0.001";
    coord_ok("run.yaml", "--shots", "1", "--set", plain, "--set", fine);
    Tensor whole = tensor_load(SHOT "traces.npy");
    inject("rank=1,phase=step,step=2900,action=kill");
    program_expect(coord_start("run.yaml", "--shots", "1", "--overwrite", "--set", plain, "--set",
                               fine, "--set", "run.workers=2"),
                   3);
    const char *bytes = scratch_read(SHOT "partial-traces.npy", NULL);
    int64_t levels = strtoll(strstr(bytes + 10, "(12, ") + strlen("(12, "), NULL, 10), wrong = 0;
    cr_assert(levels > 500 && levels <= 2902, "%d levels", (int)levels);
    for (int64_t i = 0; i < levels * RECEIVERS; i++) {
        float value;
        memcpy(&value, bytes + NPY_BYTES + i * sizeof value, sizeof value);
        wrong += value != tensor_row(whole, i % RECEIVERS)[i / RECEIVERS];
    }
    cr_assert(wrong == 0 && tensor_peak(whole) > 0);
    cr_assert(!scratch_exists(SHOT "traces.npy"));
}

Test(output, a_disk_that_takes_no_more_is_exit_5_with_the_path_and_the_run_can_be_resumed) {
    pid_t worker;
    Program *run = start_and_hold("1", &worker);
    struct rlimit limit = {100000, 100000};
    cr_assert_eq(prlimit(run->pid, RLIMIT_FSIZE, &limit, NULL), 0);
    kill(worker, SIGCONT);
    assert_said(program_expect(run, 5), SHOT "partial-");
    json_t *report = document_load("out/report.json");
    cr_assert_str_eq(document_text(report, "status"), "failed");
    cr_assert_str_eq(document_text(report, "fault.kind"), "io");
    cr_assert(!scratch_exists(SHOT "slice-field.npy") && !scratch_exists(SHOT "traces.npy"));
    coord_ok("run.yaml", "--shots", "1", "--resume");
    assert_same_as_unbroken();
}

Test(output, a_folder_that_cannot_be_made_is_exit_5) {
    Program *run = coord_start("run.yaml", "--set", "output.directory=run.yaml/out");
    assert_said(program_expect(run, 5), "run.yaml/out");
}

static int newest_checkpoint(void) {
    int step = 3000;
    while (step > 0 && !scratch_exists(scratch_format(SHOT "checkpoint-%08d.json", step)))
        step--;
    return step;
}

Test(output, a_damaged_checkpoint_falls_back_and_other_workers_reach_the_same_bits) {
    /* Each of these runs leaves at least one checkpoint. */
    for (int step = 200; step <= 300; step += 100) {
        inject(scratch_format("rank=1,phase=step,step=%d,action=kill", step));
        program_expect(coord_start("run.yaml", "--shots", "1", "--resume", "--set", EVERY_TURN,
                                   "--set", "run.workers=2"),
                       3);
    }
    int newest = newest_checkpoint();
    const char *data = scratch_format(SHOT "checkpoint-%08d.bin", newest);
    int64_t size;
    char *bytes = scratch_read(data, &size);
    bytes[size / 2] ^= 4;
    scratch_write_bytes(data, bytes, size);

    inject(NULL);
    Program *run = coord_ok("run.yaml", "--shots", "1", "--resume", "--set", "run.workers=3");
    assert_said(run, scratch_format("the checkpoint at step %d is damaged", newest));
    int64_t from = document_integer(document_load("out/report.json"), "shots.0.resumed_from_step");
    cr_assert(from > 0 && from < newest);
    assert_same_as_unbroken();
}

Test(output, memory_does_not_grow_with_the_frames) {
    if (test_backend_is_cuda())
        cr_skip_test("a GPU worker's memory would hide the coordinator's");
    scratch_write("run.yaml",
                  "grid: {shape: [256, 256], spacing: 10}\n"
                  "model: {velocity: 2000}\n"
                  "time: {steps: 400, dt: 0.001}\n"
                  "boundary: {type: none}\n"
                  "source: {position: [90, 90], wavelet: {type: ricker, frequency: 9}}\n"
                  "output: {slices: [{name: all, every: 0.001}]}\n"
                  "run: {threads: 1}\n");
    int64_t few = coord_ok("run.yaml", "--set", "time.steps=20")->peak_bytes;
    int64_t many = coord_ok("run.yaml", "--overwrite")->peak_bytes;
    cr_assert_eq(document_length(document_load(SHOT "slice-all.json"), "times"), 401);
    cr_assert_lt(many - few, 30 << 20, "105 MB of frames took %d MB", (int)((many - few) >> 20));
}

Test(output, a_terminal_gets_a_bar_and_a_log_does_not) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        cr_skip_test("this machine has no pseudo-terminals");
    setenv("TERM", "xterm", 1);
    inject("phase=step,step=100,action=slow,seconds=0.4");
    const char *command =
        scratch_format("exec '%s' run.yaml --set run.backend=%s --shots 1 2>%s",
                       program_path("isofd-coord"), test_backend_name(), ptsname(terminal));
    Program *run = program_start(ARGUMENTS("sh", "-c", command));
    static char shown[1 << 20];
    size_t used = 0;
    for (bool is_over = false; !is_over; clock_sleep(0.01)) {
        is_over = program_has_ended(run);
        for (ssize_t count; (count = read(terminal, shown + used, sizeof shown - used - 1)) > 0;)
            used += (size_t)count;
    }
    close(terminal);
    program_expect(run, 0);
    cr_assert(strstr(shown, "....] ") && strstr(shown, " GPt/s, ") && strstr(shown, " left"), "%s",
              shown);
    cr_assert_null(strpbrk(coord_ok("run.yaml", "--shots", "2")->err, "\r\033"));
}
