#include "tests/system/identical_job.h"

#include "tests/support/devices.h"
#include "tests/support/dice.h"
#include "tests/support/program.h"

#include <stdlib.h>

static const double SPACING_M[AXES] = {10, 12.5, 9};

static bool is_flat(const SmallJob *job) {
    return job->shape[AXIS_Y] == 0;
}

Domain small_job_domain(const SmallJob *job) {
    return (Domain){.window_shape = {job->shape[AXIS_X], is_flat(job) ? 1 : job->shape[AXIS_Y],
                                     job->shape[AXIS_Z]},
                    .spacing_m = {SPACING_M[AXIS_X], SPACING_M[AXIS_Y], SPACING_M[AXIS_Z]},
                    .dt_s = 0.00125,
                    .fastest_m_s = 3000,
                    .frequency_hz = 25,
                    .dimensions = is_flat(job) ? 2 : 3,
                    .order = job->order,
                    .layer_width = job->layer_width,
                    .free_surface = job->free_surface,
                    .has_density = job->density};
}

static const char *list(const SmallJob *job, double x, double y, double z) {
    return is_flat(job) ? scratch_format("[%.9g, %.9g]", x, z)
                        : scratch_format("[%.9g, %.9g, %.9g]", x, y, z);
}

/* Of a place given in nodes. */
static const char *position(const SmallJob *job, double x, double y, double z) {
    return list(job, x * SPACING_M[AXIS_X], y * SPACING_M[AXIS_Y], z * SPACING_M[AXIS_Z]);
}

static void write_volume(const SmallJob *job, const char *name, double least, double most) {
    const int *shape = job->shape;
    Tensor volume = is_flat(job) ? tensor_create(2, shape[AXIS_X], shape[AXIS_Z], 1)
                                 : tensor_create(3, shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]);
    Dice dice = {(uint64_t)most};
    for (int64_t i = 0; i < volume.count; i++)
        volume.values[i] = (float)(i == 0 ? most : dice_real(&dice, least, most));
    tensor_save(name, volume);
    scratch_free(volume.values);
}

static const char *sources_text(const SmallJob *job) {
    const double *first = job->sources[0];
    const char *array = "";
    for (int i = 0; i < job->source_count; i++) {
        const double *at = job->sources[i];
        array = scratch_format("%s{offset: %s}, ", array,
                               position(job, at[AXIS_X] - first[AXIS_X], at[AXIS_Y] - first[AXIS_Y],
                                        at[AXIS_Z] - first[AXIS_Z]));
    }
    const char *shots = position(job, first[AXIS_X], first[AXIS_Y], first[AXIS_Z]);
    if (job->follows_a_shot) {
        cr_assert_eq(job->source_count, 1);
        shots = scratch_format("%s, %s", position(job, 0, 0, job->shape[AXIS_Z] - 1), shots);
    }
    return scratch_format("source:\n"
                          "  wavelet: {type: ricker, frequency: %g, delay: %g}\n"
                          "  mode: %s\n"
                          "  array: [%s]\n"
                          "shots: [%s]\n",
                          small_job_domain(job).frequency_hz, job->delay_s,
                          job->sets_nodes ? "set" : "add", array, shots);
}

/* Every slice passes through the first source. Frames fall on odd and even steps. */
static const char *slices_text(const SmallJob *job) {
    const double *at = job->sources[0];
    int last = job->steps;
    if (is_flat(job))
        return scratch_format("[{name: xz, steps: [%d, %d, %d]}]", last / 2, last - 1, last);
    return scratch_format("[{name: xz, axis: y, at: %g, steps: [%d, %d, %d]},"
                          " {name: yz, axis: x, at: %g, steps: [3, %d]},"
                          " {name: xy, axis: z, at: %g, steps: [%d]}]",
                          (int)at[AXIS_Y] * SPACING_M[AXIS_Y], last / 2, last - 1, last,
                          (int)at[AXIS_X] * SPACING_M[AXIS_X], last,
                          (int)at[AXIS_Z] * SPACING_M[AXIS_Z], last);
}

/* A line from corner to corner, off the nodes, has receivers on both sides of every seam. */
static void write_run_file(const SmallJob *job) {
    const int *shape = job->shape;
    const double *source = job->sources[0];
    scratch_write("run.yaml",
                  "grid: {shape: %s, spacing: %s, order: %d}\n"
                  "model: {velocity: {file: velocity.npy}%s%s}\n"
                  "time: {steps: %d, dt: %g, dispersion_correction: false}\n"
                  "boundary: {%s, free_surface: %s}\n"
                  "%s"
                  "receivers: [%s, {line: {from: %s, to: %s, count: %d}}]\n"
                  "output:\n"
                  "  traces: {interval: %g}\n"
                  "  slices: %s\n",
                  list(job, shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]), position(job, 1, 1, 1),
                  job->order, job->density ? ", density: {file: density.npy}" : "",
                  job->q ? ", q: {file: q.npy}" : "", job->steps, small_job_domain(job).dt_s,
                  job->layer_width ? scratch_format("width: %d", job->layer_width) : "type: none",
                  job->free_surface ? "true" : "false", sources_text(job),
                  position(job, (int)source[AXIS_X], (int)source[AXIS_Y], (int)source[AXIS_Z]),
                  position(job, 0, 0, 0.7),
                  position(job, shape[AXIS_X] - 1, shape[AXIS_Y] - 1, shape[AXIS_Z] - 1),
                  shape[AXIS_X] + 6, small_job_domain(job).dt_s, slices_text(job));
}

static const char *result_in(const SmallJob *job, const char *folder, const char *name) {
    return scratch_format("%s/shot-000%d/%s", folder, job->follows_a_shot ? 2 : 1, name);
}

const char *small_job_result(const SmallJob *job, const char *name) {
    return result_in(job, "plain", name);
}

void small_job_start(const SmallJob *job) {
    write_volume(job, "velocity.npy", 2200, small_job_domain(job).fastest_m_s);
    write_volume(job, "density.npy", 1800, 2200);
    if (job->q)
        write_volume(job, "q.npy", 20, 90);
    write_run_file(job);
    scratch_remove("plain");
    unsetenv("ISOFD_INJECT");
    coord_ok("run.yaml", "--shots", job->follows_a_shot ? "2" : "1", "--set",
             "output.directory=plain", "--set",
             "run={workers: 1, threads: 1, steps_per_pass: 1, skip_quiet: false}");
}

bool small_job_allows(const SmallJob *job, Way way) {
    Partition partition = {.domain = small_job_domain(job),
                           .members = way.workers ? way.workers : 1,
                           .steps_per_pass = way.two_steps ? 2 : 1,
                           .receiver_reach = job->order > 8 ? MAX_TAPS / 2 : 4,
                           .kernel = way.portable ? KERNEL_PORTABLE : KERNEL_AUTO};
    partition.axis = partition_choose_axis(&partition, job->shape[AXIS_Y]);
    return partition_unmet_halo(&partition) == 0 &&
           !(way.two_steps && partition_two_step_obstacle(&partition, test_device()));
}

static int64_t worker_gpu(json_t *report, int rank) {
    return document_integer(report, scratch_format("workers.%d.device", rank));
}

/* GeForce cards, for one, cannot reach each other. */
static bool has_peer_access(json_t *report, int rank) {
    int64_t one = test_backend_is_cuda() ? worker_gpu(report, rank) : -1;
    int64_t other = test_backend_is_cuda() ? worker_gpu(report, rank + 1) : -1;
    return one == other || (test_device()[one].peers >> other & 1);
}

static void check_report(json_t *report, Way way, int workers) {
    cr_assert_eq(document_length(report, "workers"), workers);
    cr_assert_eq(document_length(report, "halo"), workers - 1);
    for (int i = 0; i < workers - 1; i++)
        cr_assert_str_eq(document_text(report, scratch_format("halo.%d", i)),
                         way.staged || !has_peer_access(report, i) ? "staged" : "direct");
    const char *kernel = document_text(report, "kernel");
    cr_assert_eq(strstr(kernel, "two steps") != NULL, way.two_steps, "%s", kernel);
    cr_assert(!way.portable || strstr(kernel, "portable"), "%s", kernel);
}

json_t *small_job_compare(const SmallJob *job, Way way) {
    if (way.two_steps)
        need_two_steps();
    int workers = way.workers ? way.workers : 1;
    const char *settings = scratch_format(
        "run={workers: %d, team_size: %d, threads: %d, halo: %s, steps_per_pass: %d, "
        "skip_quiet: %s, kernel: %s}",
        workers, workers, way.threads ? way.threads : 1, way.staged ? "staged" : "auto",
        way.two_steps ? 2 : 1, way.skips ? "true" : "false", way.portable ? "portable" : "auto");
    /* The folder's name tells in a failure which run it was. */
    const char *folder =
        scratch_format("%d-workers%s%s%s%s%s", workers, way.staged ? "-staged" : "",
                       way.two_steps ? "-two-steps" : "", way.skips ? "-skipping" : "",
                       way.delays ? "-delayed" : "", way.portable ? "-portable" : "");
    if (way.delays)
        setenv("ISOFD_INJECT", "i-am-testing:phase=step,action=delay,seconds=0.001", 1);
    else
        unsetenv("ISOFD_INJECT");
    scratch_remove(folder);
    Program *run = coord_run("run.yaml", "--set", scratch_format("output.directory=%s", folder),
                             "--set", settings);
    program_expect(run, 0);

    json_t *report = document_load(scratch_format("%s/report.json", folder));
    check_report(report, way, workers);
    static const char *const RESULTS[] = {"slice-xz.npy", "traces.npy", "slice-yz.npy",
                                          "slice-xy.npy"};
    for (int i = 0; i < (is_flat(job) ? 2 : 4); i++)
        assert_same_npy(result_in(job, folder, RESULTS[i]), small_job_result(job, RESULTS[i]));
    return report;
}
