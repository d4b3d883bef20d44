#include "coordinator/cli/affinity.h"

#include "coordinator/log/log.h"

#include <errno.h>
#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The places lie within the cores that the launcher gave, so taskset and srun keep their say. */
static void use_all_places(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], &cores);
    }
    if (CPU_COUNT(&cores) > 0 && sched_setaffinity(0, sizeof cores, &cores) != 0)
        log_warning("cannot undo OpenMP's binding to one core: %s", strerror(errno));
}

void affinity_unbind(char **arguments) {
    static const char *const NAMES[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                        "KMP_AFFINITY"};
    bool is_asked = false;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        is_asked |= getenv(NAMES[i]) != NULL;
    if (!is_asked || omp_get_proc_bind() == omp_proc_bind_false)
        return;
    use_all_places();
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        unsetenv(NAMES[i]);
    /* A running OpenMP cannot be told to stop binding. By its real path, the program keeps its name
     * in ps. */
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path))
        execv(path, arguments);
    log_warning("the coordinator's own threads stay bound to OpenMP's places: %s", strerror(errno));
}
