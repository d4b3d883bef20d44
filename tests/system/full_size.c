/* Jobs of the sizes that GPUs are for. They skip on the CPU back end. */
#include "tests/support/devices.h"
#include "tests/support/results.h"

static void need_gpu(void) {
    if (!test_backend_is_cuda())
        cr_skip_test("needs a GPU: set ISOFD_TEST_BACKEND=cuda");
}

/* A shot in the last corner of a grid, which the wave cannot leave in so few steps. */
static const char *corner_job(int nx, int ny, int nz) {
    return scratch_write("run.yaml",
                         "grid: {shape: [%d, %d, %d], spacing: 10, origin: [%d, %d, %d]}\n"
                         "model: {velocity: 2000}\n"
                         "time: {steps: 30, dt: 0.002, dispersion_correction: false}\n"
                         "boundary: {width: 4}\n"
                         "source:\n"
                         "  position: [-52, -47, -33]\n"
                         "  wavelet: {type: ricker, frequency: 15, delay: 0.02}\n"
                         "receivers: [[0, 0, 0], [-14, -95, -61]]\n"
                         "run: {skip_quiet: false}\n",
                         nx, ny, nz, 10 - 10 * nx, 10 - 10 * ny, 10 - 10 * nz);
}

Test(full_size, a_grid_of_over_two_billion_cells_is_right_in_its_last_corner) {
    need_gpu();
    need_two_steps();
    if (test_device()->free_bytes < INT64_C(48000000000))
        cr_skip_test("needs a GPU with 48 GB free");
    coord_ok(corner_job(140, 140, 140), "--set", "output.directory=small");
    const char *job = corner_job(1400, 1300, 1210);
    const char *const kernels[] = {"run.steps_per_pass=2", "run.steps_per_pass=1",
                                   "run.kernel=portable"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        coord_ok(job, "--overwrite", "--set", "run.workers=1", "--set", kernels[i]);
        assert_same_npy("out/shot-0001/traces.npy", "small/shot-0001/traces.npy");
    }
}

Test(full_size, the_job_of_nvidias_sample_gives_its_slice_on_1_2_and_4_workers) {
    need_gpu();
    Tensor wanted = tensor_load(scratch_outside_data("sample/slice.npy"));
    for (int workers = 1; workers <= 4; workers *= 2) {
        coord_ok(scratch_outside_data("sample/run.yaml"), "--set",
                 scratch_format("run.workers=%d", workers), "--set",
                 scratch_format("output.directory=%s/%d", scratch_folder(), workers));
        const char *name = scratch_format("%d/shot-0001/slice-middle.npy", workers);
        Tensor got = tensor_load(name);
        cr_assert_eq(got.count, wanted.count);
        double error = relative_l2(got.values, wanted.values, got.count);
        cr_log_info("%d workers: %.2e from the sample", workers, error);
        cr_assert_lt(error, 1e-3);
        assert_same_npy(name, "1/shot-0001/slice-middle.npy");
    }
}

Test(full_size, the_gpu_and_the_cpu_agree_on_a_thrust_model) {
    need_gpu();
    const char *job = scratch_write(
        "run.yaml",
        "grid: {shape: [143, 70, 81], spacing: 100}\n"
        "model: {velocity: {file: '%s', format: raw, axes: zxy, offset: 2048}}\n"
        "time: {duration: 4}\n"
        "source: {position: [7130, 3460, 520], wavelet: {type: ricker, frequency: 1.8}}\n"
        "receivers: [line: {from: [0, 3500, 150], to: [14200, 3500, 150], count: 60}]\n"
        "output: {slices: [{name: xz, axis: y, at: 3500, every: 0.5}]}\n",
        scratch_outside_data("foldsfault3d/foldsfaultmod3D.h5"));
    coord_ok(job);
    coord_ok(job, "--set", "run.backend=cpu", "--set", "output.directory=cpu");
    const char *const names[] = {"slice-xz.npy", "traces.npy"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Tensor gpu = tensor_load(scratch_format("out/shot-0001/%s", names[i]));
        Tensor cpu = tensor_load(scratch_format("cpu/shot-0001/%s", names[i]));
        cr_assert_eq(gpu.count, cpu.count);
        double error = relative_l2(gpu.values, cpu.values, gpu.count);
        cr_log_info("%s: %.2e between the back ends", names[i], error);
        cr_assert_lt(error, 1e-4);
    }
}
