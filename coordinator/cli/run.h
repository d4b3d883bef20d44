/* The commands that take a run file: running it, --check and --preview. */
#ifndef ISOFD_COORDINATOR_CLI_RUN_H
#define ISOFD_COORDINATOR_CLI_RUN_H

#include "coordinator/cli/arguments.h"
#include "coordinator/cli/cluster.h"

/* Every rank of the cluster ends alike. `*signal` becomes the one that interrupted the run, or 0.
 */
MUST_CHECK Status run_job(const Arguments *arguments, Cluster *cluster, int *signal, Error *error);

#endif
