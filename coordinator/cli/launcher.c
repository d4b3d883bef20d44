#include "coordinator/cli/launcher.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 where it is not set. */
static long read_number(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

static int count_cores(pid_t process) {
    cpu_set_t cores;
    return sched_getaffinity(process, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

/* Open MPI binds each rank to a core or a socket unless it is told not to. */
static void note_idle_cores(void) {
    long used = count_cores(0) * read_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    int offered = count_cores(getppid());
    if (used > 0 && used < offered && read_number("OMPI_COMM_WORLD_RANK") == 0)
        log_notice("mpirun has bound this rank and its workers to %s, so the job uses %ld of this "
                   "machine's %d\n  hint: to use them all, give mpirun --bind-to none",
                   wording_count(count_cores(0), "core").text, used, offered);
}

/* Whether srun --pty started a shell, or the like, from which someone then started this program.
 * The step's other tasks have long ended. An srun typed in that shell inherits SLURM_PTY_PORT, but
 * its tasks read from no terminal; nor from /dev/null, as a batch script submitted there does. */
static bool is_in_interactive_step(void) {
    long task = read_number("SLURM_TASK_PID");
    if (!getenv("SLURM_PTY_PORT") || task == getpid())
        return false;
    char link[64], input[64] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/0", task);
    return readlink(link, input, sizeof input - 1) < 0 || strncmp(input, "/dev/", 5) == 0;
}

long launcher_count_ranks(void) {
    note_idle_cores();
    const char *wish = getenv("ISOFD_MPI");
    if (wish && strcmp(wish, "0") == 0)
        return 1;
    /* The mpirun of Open MPI, then MPICH's. Either may have been started within a step of Slurm. */
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return read_number("OMPI_COMM_WORLD_SIZE");
    if (getenv("MPI_LOCALNRANKS") && getenv("PMI_SIZE"))
        return read_number("PMI_SIZE");

    /* SLURM_NTASKS would not do, since a batch script has it too. */
    long tasks = read_number(getenv("PMI_SIZE") ? "PMI_SIZE" : "SLURM_STEP_NUM_TASKS");
    if (tasks <= 1)
        return 1;
    if (is_in_interactive_step()) {
        log_notice("this run is alone, although its shell came from srun --pty with %ld tasks\n"
                   "  hint: for several ranks, start it with mpirun or srun --overlap --mpi=pmix",
                   tasks);
        return 1;
    }
    /* Some MPIs manage without. The others end the process, with no way to catch that. */
    if (getenv("SLURM_STEP_NUM_TASKS") && !getenv("PMIX_RANK") && read_number("SLURM_PROCID") == 0)
        log_notice("srun started %ld tasks without PMIx\n  hint: if MPI now fails, use srun "
                   "--mpi=pmix; for one run, use srun --ntasks=1",
                   tasks);
    return tasks;
}
