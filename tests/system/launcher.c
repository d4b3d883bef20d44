/* The environments are those that Slurm 22.05 and Open MPI 4.1 give. tests/slurm runs Slurm. */
#include "coordinator/cli/launcher.h"
#include "tests/system/survey_job.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static void set_number(const char *variable, long value) {
    setenv(variable, scratch_format("%ld", value), 1);
}

/* Makes this test the first of the four tasks of `srun --pty`. */
static void become_task(int input) {
    cr_assert_eq(dup2(input, STDIN_FILENO), STDIN_FILENO);
    set_number("SLURM_STEP_NUM_TASKS", 4);
    set_number("SLURM_PTY_PORT", 46495);
    set_number("SLURM_TASK_PID", getpid());
    setenv("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0", 1); /* Open MPI leaks */
    setenv("OMPI_MCA_orte_tmpdir_base", scratch_folder(), 1);
    survey_job_write();
}

Test(launcher, a_run_typed_in_the_shell_of_srun_pty_is_alone) {
    become_task(posix_openpt(O_RDWR | O_NOCTTY));
    assert_said(coord_ok("survey.yaml", "--check"), "this run is alone");
    set_number("PMI_SIZE", 4);
    set_number("PMIX_RANK", 0);
    assert_said(coord_ok("survey.yaml", "--check"), "this run is alone");
}

Test(launcher, a_script_that_srun_starts_from_that_shell_is_one_of_several) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    become_task(ends[0]);
    Program *job = program_expect(coord_start("survey.yaml", "--check"), 2);
    assert_said(job, "4 tasks without PMIx");
    assert_said(job, "was started as 4 ranks");
}

Test(launcher, srun_pty_may_start_the_ranks_itself_and_so_may_an_mpirun_in_its_shell) {
    become_task(posix_openpt(O_RDWR | O_NOCTTY));
    set_number("PMIX_RANK", 0);
    cr_assert_eq(launcher_count_ranks(), 4);
    unsetenv("SLURM_TASK_PID");
    set_number("MPI_LOCALNRANKS", 3);
    set_number("PMI_SIZE", 3);
    cr_assert_eq(launcher_count_ranks(), 3);
    set_number("OMPI_COMM_WORLD_SIZE", 2);
    cr_assert_eq(launcher_count_ranks(), 2);
}

Test(launcher, cores_that_the_binding_of_mpirun_leaves_idle_get_a_notice) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 2)
        cr_skip_test("needs two cores");
    survey_job_write();
    set_number("OMPI_COMM_WORLD_SIZE", 1);
    set_number("OMPI_COMM_WORLD_LOCAL_SIZE", 1);
    cr_assert_not(program_has_said(coord_ok("survey.yaml", "--check"), "--bind-to none"));
    Program *bound =
        program_start(ARGUMENTS("taskset", "--cpu-list", scratch_format("%d", sched_getcpu()),
                                program_path("isofd-coord"), "survey.yaml", "--check"));
    assert_said(program_expect(bound, 0), "to 1 core, so the job uses 1 of");
}
