/* The commands that take a run file: running it, --check and --preview. */
#ifndef ISOFD_COORDINATOR_CLI_RUN_H
#define ISOFD_COORDINATOR_CLI_RUN_H

#include "coordinator/cli/arguments.h"
#include "coordinator/cli/cluster.h"
#include "coordinator/log/progress.h"

#include <jansson.h>

/* A program that has the job run for it, in place of a person at a terminal. */
typedef struct {
    const Settings *settings; /* in place of those that the arguments name */
    void (*show_progress)(Progress *progress);
    json_t *fault; /* becomes the report's, or stays NULL; the caller releases it */
} RunClient;

/* Every rank of the cluster ends alike. `*signal` becomes the one that interrupted the run, or 0.
 * `client` may be NULL. */
MUST_CHECK Status run_job(const Arguments *arguments, Cluster *cluster, RunClient *client,
                          int *signal, Error *error);

#endif
