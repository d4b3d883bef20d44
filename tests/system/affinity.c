#include "tests/system/survey_job.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

static cpu_set_t cores_of(pid_t thread) {
    cpu_set_t cores;
    cr_assert_eq(sched_getaffinity(thread, sizeof cores, &cores), 0);
    return cores;
}

static void assert_threads_have(pid_t process, cpu_set_t wanted) {
    glob_t threads;
    cr_assert_eq(glob(scratch_format("/proc/%d/task/*", process), 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        cpu_set_t cores;
        pid_t thread = (pid_t)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);
        if (sched_getaffinity(thread, sizeof cores, &cores) == 0) /* it may have ended */
            cr_assert(CPU_EQUAL(&cores, &wanted), "%s has %d cores in place of %d",
                      threads.gl_pathv[i], CPU_COUNT(&cores), CPU_COUNT(&wanted));
    }
    globfree(&threads);
}

/* Looks at the coordinator and two workers in the middle of a survey. */
static void assert_run_has(cpu_set_t wanted) {
    scratch_remove("out");
    Program *job =
        coord_start("survey.yaml", "--set", "run={workers: 2, team_size: 2, threads: 2}", "--set",
                    "run.backend=cpu", "--set", "shots=[[451063, 6782060, 17]]", "--set",
                    "time.duration=1000", "--set", "run.checkpoint_interval=0.05");
    WAIT_UNTIL(program_has_ended(job) || (program_worker(job, 0) && program_worker(job, 1) &&
                                          scratch_exists("out/shot-0001/partial-traces.npy")));
    cr_assert_not(program_has_ended(job), "%s", job->err);
    assert_threads_have(job->pid, wanted);
    assert_threads_have(program_worker(job, 0), wanted);
    assert_threads_have(program_worker(job, 1), wanted);
    kill(job->pid, SIGKILL);
    program_wait(job);
}

/* Returns the number of this process's last core. */
static int prepare(void) {
    cpu_set_t cores = cores_of(0);
    if (CPU_COUNT(&cores) < 2)
        cr_skip_test("needs two cores");
    survey_job_write();
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &cores))
        last--;
    return last;
}

Test(affinity, no_thread_is_bound_whichever_way_openmp_is_told_to_bind) {
    const char *all = scratch_format("0-%d", prepare());
    const char *const settings[][2] = {{"OMP_PROC_BIND", "true"},
                                       {"OMP_PROC_BIND", "master"},
                                       {"OMP_PLACES", "threads"},
                                       {"GOMP_CPU_AFFINITY", all}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        setenv(settings[i][0], settings[i][1], 1);
        assert_run_has(cores_of(0));
        unsetenv(settings[i][0]);
    }
}

Test(affinity, a_run_keeps_to_the_cores_that_its_places_or_its_launcher_name) {
    int last = prepare();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(last, &one);
    setenv("OMP_PLACES", scratch_format("{%d}", last), 1);
    assert_run_has(one);
    setenv("OMP_PLACES", "cores", 1);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    assert_run_has(one);
}
