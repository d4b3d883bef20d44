/* What a run may take from a disk and from a process, and what it must leave alone. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <stdlib.h>

static void write_job(void) {
    scratch_write("run.yaml", "grid: {shape: [24, 12], spacing: 10}\n"
                              "model: {velocity: 2000}\n"
                              "time: {steps: 30, dt: 0.001}\n"
                              "boundary: {type: none}\n"
                              "source: {wavelet: {frequency: 12}}\n"
                              "shots: [[103, 52], [125, 52], [147, 52]]\n"
                              "receivers: [{line: {from: [1, 33], to: [222, 34], count: 300}}]\n"
                              "run: {workers: 1, threads: 1}\n");
}

TestSuite(safety, .init = write_job);

static const char *slices_setting(int count, const char *frames) {
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = scratch_format("%s{name: s%d, %s}, ", text, i, frames);
    return scratch_format("output.slices=[%s]", text);
}

Test(safety, a_preview_replaces_an_earlier_one_and_nothing_else) {
    coord_ok("run.yaml", "--preview", ".");
    coord_ok("run.yaml", "--preview", ".", "--set", "model.velocity=1800");
    cr_assert_eq(tensor_load("velocity-xz.npy").values[0], 1800);
    /* The second time round, no preview.json is there. */
    for (int i = 0; i < 2; i++) {
        Tensor mine = tensor_load("velocity-xz.npy");
        mine.values[0] = 1234;
        tensor_save("velocity-xz.npy", mine);
        assert_said(program_expect(coord_start("run.yaml", "--preview", "."), 2),
                    "velocity-xz.npy would be replaced");
        cr_assert_eq(tensor_load("velocity-xz.npy").values[0], 1234);
        scratch_remove("preview.json");
    }
    scratch_write("other/preview.json", "{}");
    program_expect(coord_start("run.yaml", "--preview", "other"), 2);
}

Test(safety, overwrite_keeps_earlier_results_when_the_workers_cannot_start) {
    coord_ok("run.yaml");
    const char *record = scratch_read("out/shot-0001/shot.json", NULL);
    setenv("ISOFD_INJECT", "i-am-testing:phase=load,action=kill", 1);
    assert_said(program_expect(coord_start("run.yaml", "--overwrite"), 3), "are kept");
    unsetenv("ISOFD_INJECT");
    assert_said(coord_ok("run.yaml", "--resume"), "finished already");
    cr_assert_str_eq(scratch_read("out/shot-0001/shot.json", NULL), record);
}

Test(safety, the_plans_disk_is_an_upper_bound) {
    const char *density = "model.density={layers: [{top: 0, value: 1000}, {top: 55, value: 2000}]}";
    Program *run = coord_ok("run.yaml", "--set", slices_setting(9, "every: 0.001"), "--set",
                            density, "--set", "output.traces.formats=[npy, segy]");
    char *unit;
    double planned = strtod(strstr(run->err, "  disk ") + strlen("  disk "), &unit);
    cr_assert(strncmp(unit, " MiB", 4) == 0, "%s", unit);
    double used =
        strtod(program_expect(program_start(ARGUMENTS("du", "-sk", "out")), 0)->out, NULL);
    cr_assert(used / 1024 <= planned && planned < 1.5 * used / 1024, "%g KiB of %g MiB", used,
              planned);
}

Test(safety, slices_hold_no_descriptors) {
    const char *command =
        scratch_format("ulimit -n 64; exec '%s' run.yaml --set run.backend=cpu "
                       "--set '%s'",
                       program_path("isofd-coord"), slices_setting(70, "steps: [30]"));
    program_expect(program_start(ARGUMENTS("sh", "-c", command)), 0);
    assert_same_npy("out/shot-0003/slice-s69.npy", "out/shot-0003/slice-s0.npy");
}

Test(safety, frames_that_fall_unevenly_get_a_notice_whose_hint_evens_them) {
    const char *slices = slices_setting(1, "every: 0.0025");
    Program *run = coord_ok("run.yaml", "--check", "--set", slices);
    assert_said(run, "0.002 or 0.003 s apart");
    assert_said(run, "set time.dt to 0.000833333333");
    run = coord_ok("run.yaml", "--check", "--set", slices, "--set", "time.dt=0.000833333333");
    cr_assert(!program_has_said(run, "unevenly") && !strstr(run->out, "unevenly"));
    run = coord_ok("run.yaml", "--check", "--set", slices_setting(1, "every: 0.0143"));
    cr_assert(!program_has_said(run, "unevenly") && strstr(run->out, "0.014 to 0.015 s apart"));
}
