#include "tests/support/models.h"
#include "tests/support/program.h"

static double pulse_times_shot(int64_t x, int64_t y, int64_t z) {
    return (double)(1 + x + y) * exp(-pow((double)(z - 20) / 5, 2));
}

static void write_job(int64_t wavelets) {
    write_traces("w.sgy", (Cube){.shape = {wavelets, 1, 41}, .field = pulse_times_shot}, NULL,
                 BY_INLINE);
    scratch_write("run.yaml",
                  "grid: {shape: [21, 21], spacing: 10}\nmodel: {velocity: 2000}\n"
                  "time: {duration: 0.3}\nsource: {wavelet: {file: w.sgy}}\n"
                  "shots: [[50, 50], [50, 50]]\nreceivers: [[150, 100]]\nrun: {backend: cpu}\n");
}

Test(wavelets, each_shot_fires_its_own) {
    write_job(2);
    coord_ok("run.yaml");
    Tensor first = tensor_load("out/shot-0001/traces.npy"),
           second = tensor_load("out/shot-0002/traces.npy");
    for (int64_t i = 0; i < first.count; i++)
        first.values[i] *= 2;
    cr_assert_lt(relative_l2(second.values, first.values, first.count), 1e-6);

    patch_file("w.sgy", 3600 + 404 + 241, 4, 0x3f);
    assert_said(coord_run("run.yaml", "--resume"), "wavelet");
    write_job(3);
    assert_said(coord_run("run.yaml", "--check"), "holds 3 wavelets, but the job has 2 shots");
}

Test(wavelets, the_hints_for_a_coarse_grid_end_the_warning_and_keep_the_model) {
    write_job(1);
    write_npy("v.npy", "xz", false, (Cube){.shape = {5, 1, 5}});
    scratch_write("coarse.yaml", "grid: {spacing: 100}\nmodel: {velocity: {file: v.npy}}\n"
                                 "time: {duration: 1}\nreceivers: [[300, 300]]\n"
                                 "source: {position: [0, 0], wavelet: {file: w.sgy, delay: 3}}\n");
    Program *warned = coord_ok("coarse.yaml", "--check");
    assert_said(warned, "`spacing: [100, 100], shape: [5, 5]` beside the velocity's `file`");
    const char *band = strstr(warned->err, "`band: ");
    cr_assert(band, "%s", warned->err);
    band += strlen("`band: ");
    const char *change = scratch_format("source.wavelet.band=%.*s", (int)strcspn(band, "`"), band);
    cr_assert_not(
        program_has_said(coord_ok("coarse.yaml", "--check", "--set", change), "too coarse"));
}
