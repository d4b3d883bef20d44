/* GPUs that differ, hang or keep failing, on a machine that pretends to have three. */
#include "tests/system/fault_drill.h"
#include "tests/system/pretend_gpus.h"

#include <stdlib.h>
#include <unistd.h>

static Program *run_pretending(const char *folder, const char *faults, const char *run_keys) {
    return drill_run_beside(
        pretend_gpus_script(faults),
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

static Program *probe_pretending(const char *troubles, const char *run_keys) {
    setenv("ISOFD_TEST_GPU_TROUBLE", troubles, 1);
    return run_pretending("out", NULL, run_keys);
}

Test(gpus, one_whose_probe_crashes_does_not_hide_the_others) {
    drill_prepare(1);
    Program *run = drill_expect(probe_pretending("-x-", "workers: 2"), 0);
    assert_said(run, "GPU 1 (unknown) is left out: isofd-worker --probe exited with status 1");
    assert_said(run, "cuda on GPU 0 (Pretend), GPU 2 (Pretend)");
}

Test(gpus, those_that_are_not_named_are_not_touched) {
    drill_prepare(1);
    assert_said(drill_expect(probe_pretending("---", "devices: [0, 3]"), 2), "shows 3 GPUs");
    assert_said(drill_expect(probe_pretending("hh-", "devices: [2]"), 0), "cuda on GPU 2");
}

Test(gpus, one_that_hangs_does_not_hide_the_others_or_their_links) {
    Program *run =
        program_start(ARGUMENTS("cp", scratch_format("/proc/%d/exe", getpid()), "prober"));
    program_expect(run, 0);
    setenv("ISOFD_TEST_GPU_TROUBLE", "h--", 1);
    run = drill_run_beside(pretend_gpus_script(NULL),
                           ARGUMENTS("env", "ISOFD_TEST_PROBE=1", "./prober"));
    cr_assert_str_eq(program_expect(run, 0)->out,
                     "0: peers 0, isofd-worker --probe gave no answer in time\n"
                     "1: peers 4, \n"
                     "2: peers 2, \n");
}
