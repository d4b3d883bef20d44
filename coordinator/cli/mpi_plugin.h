/* The calls that isofd-coord makes into MPI. They live in a library of their own, which is loaded
 * only under mpirun or srun, so that the program itself starts on a machine with no MPI.
 *
 * One thread at a time calls them. A failure of MPI ends the whole MPI job. Waits sleep instead of
 * spinning, since the cores are the workers'. */
#ifndef ISOFD_COORDINATOR_CLI_MPI_PLUGIN_H
#define ISOFD_COORDINATOR_CLI_MPI_PLUGIN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CLUSTER_PLUGIN_FILE "libisofd-mpi.so"
#define CLUSTER_PLUGIN_SYMBOL "isofd_cluster_plugin"

typedef struct {
    const char *version; /* ISOFD_VERSION */
    /* False when this MPI cannot be called from a second thread. `finish` follows either way. */
    bool (*start)(int *rank, int *ranks);
    void (*finish)(void);

    /* Every rank calls it; `all` receives each rank's `bytes`, in order of rank. */
    void (*gather)(const void *mine, void *all, int bytes);

    /* Rank 0 answers each `claim` with the counter's next value, until all the others `leave`. */
    void (*serve)(_Atomic int64_t *counter);
    int64_t (*claim)(void);
    void (*leave)(void);
} ClusterPlugin;

#endif
