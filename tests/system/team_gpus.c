/* Leaving out a GPU that keeps failing, on a machine that pretends to have three.
 *
 * This test program stands in for isofd-worker. It answers the probe with made-up GPUs, and
 * otherwise switches the control block to the CPU back end and becomes the real worker. */
#include "proto/control.h"
#include "tests/system/fault_drill.h"

#include <stdlib.h>
#include <unistd.h>

enum { PRETENDED_GPUS = 3 };

static bool answer_probe(void) {
    Message message = {.type = MESSAGE_DEVICES};
    DeviceList *list = &message.devices;
    Device device = {.index = -1,
                     .kernels = 1U << KERNEL_PORTABLE,
                     .total_bytes = INT64_C(8) << 30,
                     .free_bytes = INT64_C(8) << 30,
                     .cores = 1,
                     .traits = {.one_step_kernels = 1U << KERNEL_PORTABLE},
                     .name = "Pretend"};
    *list = (DeviceList){.cpu = device, .gpu_count = PRETENDED_GPUS};
    for (device.index = 0; device.index < PRETENDED_GPUS; device.index++) {
        snprintf(device.uuid, sizeof device.uuid, "GPU-%d", 100 + device.index);
        device.multiprocessors = (int32_t[]){10, 2, 5}[device.index]; /* so the slabs differ */
        list->gpus[device.index] = device;
    }
    void *bytes;
    size_t size;
    Error error;
    return message_encode(&message, &bytes, &size, &error) == STATUS_OK &&
           write(STDOUT_FILENO, bytes, size) == (ssize_t)size;
}

/* Runs before Criterion's main. glibc passes the command line to constructors. */
__attribute__((constructor)) static void stand_in(int count, char **words) {
    const char *real_worker = getenv("ISOFD_TEST_REAL_WORKER");
    if (!real_worker)
        return;
    if (count < 5)
        _exit(!answer_probe());
    ControlBlock *control;
    Error error;
    if (control_attach((int)strtol(words[4], NULL, 10), &control, &error) == STATUS_OK) {
        control->launch.backend = BACKEND_CPU;
        execv(real_worker, words);
    }
    _exit(1);
}

static Program *run_pretending(const char *folder, const char *faults, const char *run_keys) {
    const char *script =
        scratch_format("ISOFD_INJECT='%s%s' ISOFD_TEST_REAL_WORKER='%s' exec /proc/%d/exe \"$@\"",
                       faults ? "i-am-testing:" : "", faults ? faults : "",
                       program_path("isofd-worker"), (int)getpid());
    return drill_run_beside(
        script,
        ARGUMENTS("./isofd-coord", "run.yaml", "--set",
                  scratch_format("output.directory=%s", folder), "--set",
                  scratch_format("run={threads: 1, checkpoint_interval: 1e-6, %s}", run_keys)));
}

static void assert_same_traces(int shots) {
    drill_expect(run_pretending("sound", NULL, "workers: 1"), 0);
    for (int shot = 1; shot <= shots; shot++)
        assert_same_npy(scratch_format("out/shot-%04d/traces.npy", shot),
                        scratch_format("sound/shot-%04d/traces.npy", shot));
}

Test(gpus, unequal_slabs_change_no_bit_and_a_gpu_left_out_is_named) {
    drill_prepare(1);
    assert_said(drill_expect(run_pretending("out", NULL, "workers: 3"), 0), "the largest worker");
    assert_same_traces(1);
    assert_said(drill_expect(run_pretending("auto", NULL, "retries: 0"), 0),
                "GPU 1 (Pretend) is left out: at about 20% of the speed of GPU 0");
}

Test(gpus, one_that_fails_twice_is_left_out_and_its_team_goes_on_without_it) {
    drill_prepare(1);
    Program *run =
        run_pretending("out", "device=1,step=100,action=kill", "retries: 2, devices: [0, 1, 2]");
    assert_said(drill_expect(run, 0), "rank 1 on GPU 1 (Pretend, GPU-101) was killed");
    assert_said(run, "GPU 1 (Pretend, GPU-101) has failed 2 times and is left out");
    json_t *report = drill_report("out");
    cr_assert_eq(document_length(report, "recovered"), 2);
    cr_assert_eq(document_integer(report, "recovered.1.device"), 1);
    cr_assert_eq(document_length(report, "shots.0.ranks"), 2);
    cr_assert_eq(document_integer(report, "workers.1.device"), 2);
    assert_same_traces(1);
}

Test(gpus, a_team_with_no_other_gpu_leaves_its_shots_to_the_other_teams) {
    drill_prepare(4);
    Program *run = run_pretending("out", "device=0,action=exit;device=2,action=delay",
                                  "retries: 2, devices: [0, 2], team_size: 1");
    assert_said(drill_expect(run, 0), "the other teams take over");
    cr_assert_eq(document_length(drill_report("out"), "recovered"), 2);
    assert_same_traces(4);
}

Test(gpus, the_only_one_is_tried_until_the_retries_are_used_up) {
    drill_prepare(1);
    Program *run = run_pretending("out", "action=exit,attempts=3", "retries: 3, devices: [1]");
    assert_said(drill_expect(run, 0), "has failed 2 times, but cannot be left out");
    assert_same_traces(1);
}
