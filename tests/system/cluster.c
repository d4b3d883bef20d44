#include "tests/system/fault_drill.h"
#include "tests/system/pretend_gpus.h"
#include "tests/system/survey_job.h"

#include <stdlib.h>

/* The arguments of one rank. */
#define RANK(...)                                                                                  \
    "-n", "1", program_path("isofd-coord"), "survey.yaml", "--set",                                \
        scratch_format("run.backend=%s", test_backend_name()), __VA_ARGS__
#define INJECT(rule) "-x", scratch_format("ISOFD_INJECT=i-am-testing:%s", rule)
#define mpirun(...)                                                                                \
    program_start(ARGUMENTS("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to",       \
                            "none", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",           \
                            __VA_ARGS__))

static void prepare(void) {
    if (!scratch_exists(scratch_format("%s/../lib/isofd/libisofd-mpi.so", program_path(""))))
        cr_skip_test("isofd was built without MPI");
    Program *search = program_start(ARGUMENTS("sh", "-c", "mpirun --version | grep -q 'Open MPI'"));
    if (program_wait(search)->status != 0)
        cr_skip_test("Open MPI's mpirun is not installed");
    /* Open MPI leaks, and its files belong with the test's. */
    setenv("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0", 1);
    setenv("OMPI_MCA_orte_tmpdir_base", scratch_folder(), 1);
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 1);
    survey_job_write();
}

static int count_shots(json_t *report, int coordinator, const char *status) {
    int count = 0;
    for (int i = 0; i < document_length(report, "shots"); i++)
        count +=
            document_integer(report, scratch_format("shots.%d.coordinator", i)) == coordinator &&
            strcmp(document_text(report, scratch_format("shots.%d.status", i)), status) == 0;
    return count;
}

Test(cluster, two_ranks_give_the_gathers_of_one_run_and_one_report) {
    prepare();
    coord_ok("survey.yaml", "--set", "output.directory=plain");
    program_expect(mpirun(RANK("--overwrite"), ":", RANK("--overwrite")), 0);
    survey_job_assert_same("out", "plain");
    json_t *report = document_load("out/report.json");
    cr_assert_eq(document_length(report, "coordinators"), 2);
    cr_assert_eq(count_shots(report, 0, "ok") + count_shots(report, 1, "ok"), SURVEY_SHOTS);
}

#define GRADIENT "--set=task=gradient", "--set=observed=field", "--set=source.wavelet.amplitude=2"

Test(cluster, two_ranks_give_the_gradient_and_the_misfit_of_one_run) {
    prepare();
    coord_ok("survey.yaml", "--set", "output.directory=field");
    coord_ok("survey.yaml", GRADIENT, "--set", "output.directory=plain");
    program_expect(mpirun(RANK(GRADIENT), ":", RANK(GRADIENT)), 0);
    assert_same_npy("out/gradient.npy", "plain/gradient.npy");
    json_t *report = document_load("out/report.json");
    cr_assert_eq(document_length(report, "coordinators"), 2);
    cr_assert_eq(document_number(report, "misfit"),
                 document_number(document_load("plain/report.json"), "misfit"));
}

/* Rank 1 starts slowly, so that rank 0 is sure to get a shot. */
Test(cluster, a_free_rank_takes_the_shots_and_a_workers_death_costs_only_its_own) {
    prepare();
    coord_ok("survey.yaml", "--set", "output.directory=plain");
    Program *job =
        mpirun(INJECT("phase=step,step=10,action=kill"), RANK("--set", "run.batch=1"), ":",
               INJECT("phase=load,job=1,action=slow,seconds=1"), RANK("--set", "run.batch=1"));
    assert_said(program_expect(job, 3), "SIGKILL");
    json_t *report = document_load("out/report.json");
    cr_assert_str_eq(document_text(report, "status"), "failed");
    cr_assert_str_eq(document_text(report, "fault.kind"), "signal");
    cr_assert_eq(count_shots(report, 0, "failed"), 1);
    cr_assert_eq(count_shots(report, 1, "ok"), SURVEY_SHOTS - 1);

    assert_said(program_expect(mpirun(RANK("--resume"), ":", RANK("--resume")), 0), "keeping 3");
    survey_job_assert_same("out", "plain");
}

Test(cluster, a_resume_does_the_shots_of_a_batch_that_a_rank_lost) {
    prepare();
    coord_ok("survey.yaml", "--set", "output.directory=plain");
    program_expect(mpirun(INJECT("phase=step,step=10,action=kill"), RANK("--set", "run.batch=2"),
                          ":", INJECT("phase=load,job=1,action=slow,seconds=1"),
                          RANK("--set", "run.batch=2")),
                   3);
    cr_assert_eq(count_shots(document_load("out/report.json"), 0, "failed"), 1);
    program_expect(mpirun(RANK("--resume"), ":", RANK("--resume")), 0);
    survey_job_assert_same("out", "plain");
}

Test(cluster, one_ranks_bad_input_stops_all_before_anything_is_written) {
    prepare();
    Program *job = mpirun(RANK("--resume"), ":", RANK("--set", "time.dt=1"));
    assert_said(program_expect(job, 2), "MPI rank 1 on ");
    assert_said(job, "stable only up to");
    job = mpirun(RANK("--resume"), ":", RANK("--set", "grid.order=4"));
    assert_said(program_expect(job, 2), "differs from rank 0 in grid.order");
    cr_assert_not(scratch_exists("out"));
}

Test(cluster, tasks_that_mpi_does_not_join_are_refused_instead_of_each_doing_every_shot) {
    prepare();
    setenv("SLURM_STEP_NUM_TASKS", "2", 1);
    assert_said(program_expect(coord_start("survey.yaml"), 2), "srun --mpi=pmix");
}

Test(cluster, a_run_is_alone_in_a_batch_script_or_when_mpi_is_turned_off) {
    survey_job_write();
    setenv("SLURM_NTASKS", "8", 1);
    cr_assert_null(strstr(coord_ok("survey.yaml", "--check")->out, "rank"));
    setenv("SLURM_STEP_NUM_TASKS", "8", 1);
    setenv("ISOFD_MPI", "0", 1);
    cr_assert_null(strstr(coord_ok("survey.yaml", "--check")->out, "rank"));
}

Test(cluster, a_rank_without_its_gpus_stops_the_job_before_it_mixes_back_ends) {
    prepare();
    drill_run_beside(pretend_gpus_script(NULL), ARGUMENTS("true"));
    const char *plugin = scratch_format("LD_LIBRARY_PATH=%s/../lib/isofd", program_path(""));
    Program *run = mpirun("-n", "1", "env", plugin, "./isofd-coord", "survey.yaml", "--set",
                          "run.backend=auto", ":", "-n", "1", "env",
                          "CUDA_VISIBLE_DEVICES=", program_path("isofd-coord"), "survey.yaml",
                          "--set", "run.backend=auto");
    assert_said(program_expect(run, 2), "MPI rank 1 on ");
    assert_said(run, "other MPI ranks have GPUs");
    cr_assert_not(scratch_exists("out"));
}
