/* Each example is planned as it stands, then run at a size that a test can afford. */
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    const char *result;
    const char *shrinking[8]; /* each for --set */
} Example;

#define SMALL_3D(shape, spacing)                                                                   \
    "grid.shape=" shape, "grid.spacing=" spacing, "boundary.width=4", "source.wavelet.frequency=2"
#define SHORT_2D "time.duration=0.4", "boundary.width=4"

static const Example EXAMPLES[] = {
    {"born.yaml", "born/shot-0002/traces.npy", {SHORT_2D, "shots[0].line.count=2"}},
    {"migrate.yaml", "out/image.npy", {"boundary.width=4"}}, /* of what the last one made */
    {"layered.yaml", "out/shot-0001/slice-xz.npy", {"source.wavelet.frequency=2"}},
    {"marine.yaml", "out/shot-0001/traces.npy", {SMALL_3D("[51, 21, 26]", "100")}},
    {"marmousi2.yaml", "out/shot-0001/slice-field.npy", {SHORT_2D}},
    {"marmousi2-survey.yaml", "out/shot-0003/traces.npy", {SHORT_2D, "shots[0].line.count=3"}},
    {"survey-3d.yaml",
     "out/shot-0002/traces.npy",
     {SMALL_3D("[41, 31, 16]", "200"), "shots[0].grid.count=[2, 2]", "time.duration=1.5",
      "output.traces.formats=[npy, segy]"}},
    {"uniform.yaml",
     "out/shot-0001/slice-middle.npy",
     {"grid.shape=[24, 20, 16]", "grid.origin=[9200, 7400, 2200]"}}};

/* The tests run from the root of the repository. */
static const char *example_path(const char *name) {
    char *path = scratch_alloc(PATH_MAX, 1);
    if (!realpath(scratch_format("config/examples/%s", name), path))
        cr_assert_fail("there is no config/examples/%s", name);
    return path;
}

/* Of Marmousi2's shape and range. */
static void write_stand_in_model(void) {
    Tensor model = tensor_create(2, 851, 176, 1);
    for (int64_t i = 0; i < model.count; i++)
        model.values[i] = 1028 + (float)(i % 176) * (4700 - 1028) / 175;
    scratch_write_bytes("marmousi_vp_20m_176x851.bin", model.values,
                        model.count * (int64_t)sizeof(float));
}

static void run_example(const Example *example) {
    scratch_write(example->name, "%s", scratch_read(example_path(example->name), NULL));
    const Program *check = coord_run(example->name, "--check");
    if (check->status != 0)
        assert_said(check, "does not fit"); /* a small machine's fault, not the example's */
    /* The job that uniform.yaml repeats cuts off its wavelet, and is 4% off. */
    if (strcmp(example->name, "uniform.yaml") != 0)
        cr_assert_not(program_has_said(check, "warning"), "%s: %s", example->name, check->err);

    const char *arguments[2 * COUNT_OF(example->shrinking) + 4] = {example->name,
                                                                   "--set=run.threads=1"};
    for (int i = 0; example->shrinking[i]; i++) {
        arguments[2 * i + 2] = "--set";
        arguments[2 * i + 3] = example->shrinking[i];
    }
    program_expect(coord_start_list(arguments), 0);
    double peak = tensor_peak(tensor_load(example->result));
    cr_assert(peak > 0 && peak < 1e6, "%s: the peak is %g", example->name, peak);
    scratch_remove("out");
}

Test(examples, every_run_file_plans_without_a_warning_and_runs) {
    glob_t found;
    cr_assert_eq(glob("config/examples/*.yaml", 0, NULL, &found), 0);
    /* tests/python/test_invert.py runs the two of the inversion. */
    cr_assert_eq(found.gl_pathc, COUNT_OF(EXAMPLES) + 2, "an example is missing from this test");
    globfree(&found);
    write_stand_in_model();
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++)
        run_example(&EXAMPLES[i]);
}

Test(examples, the_uniform_box_is_the_job_of_nvidias_sample) {
    const char *sample = scratch_outside_data("sample/run.yaml");
    const char *names[] = {"ours", "theirs"}, *files[] = {example_path("uniform.yaml"), sample};
    for (int i = 0; i < 2; i++)
        coord_ok(files[i], "--set=run.threads=1", "--set", "grid.shape=[24, 20, 16]", "--set",
                 "grid.origin=[9200, 7400, 2200]", "--set",
                 scratch_format("output.directory=%s", scratch_path(names[i])));
    assert_same_npy("ours/shot-0001/slice-middle.npy", "theirs/shot-0001/slice-middle.npy");
}

Test(examples, a_task_of_the_job_array_runs_its_own_block_of_shots) {
    setenv("PATH", scratch_format("%s:%s", program_path(""), getenv("PATH")), 1);
    setenv("SLURM_ARRAY_TASK_ID", "2", 1);
    scratch_write("run.yaml",
                  "grid: {shape: [21, 21], spacing: 10}\n"
                  "model: {velocity: 2000}\n"
                  "time: {duration: 0.1}\n"
                  "source: {wavelet: {frequency: 20}}\n"
                  "shots: {line: {from: [0, 50], to: [200, 50], count: 12}}\n"
                  "receivers: [[100, 100]]\n"
                  "run: {backend: %s}\n",
                  test_backend_name());
    program_expect(program_start(ARGUMENTS("bash", example_path("survey-array.slurm"), "run.yaml")),
                   0);
    json_t *report = document_load("out/report.json");
    cr_assert_eq(document_length(report, "shots"), 4);
    cr_assert_eq(document_integer(report, "shots.0.id"), 9);
}
