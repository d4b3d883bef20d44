/* The commands that take a run file: running it, --check and --preview. */
#ifndef ISOFD_COORDINATOR_RUN_H
#define ISOFD_COORDINATOR_RUN_H

#include "coordinator/arguments.h"
#include "coordinator/cluster/cluster.h"

/* Every rank of the cluster ends alike. `*signal` becomes the one that interrupted the run, or 0.
 */
MUST_CHECK Status run_job(const Arguments *arguments, Cluster *cluster, int *signal, Error *error);

#endif
