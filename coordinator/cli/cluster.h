/* The coordinators that mpirun or srun started together. Without either, a cluster is one
 * coordinator, MPI is never loaded, and every call here returns at once.
 *
 * Every rank makes the same calls in the same order, whatever has failed on it: that is how one
 * rank's trouble ends the others in an orderly way, or lets them go on. */
#ifndef ISOFD_COORDINATOR_CLI_CLUSTER_H
#define ISOFD_COORDINATOR_CLI_CLUSTER_H

#include "coordinator/plan/devices.h"
#include "coordinator/task/task.h"

typedef struct Cluster Cluster;

MUST_CHECK Status cluster_create(Cluster **cluster, Error *error);
void cluster_destroy(Cluster *cluster);

int cluster_rank(const Cluster *cluster);

/* The same on every rank, and new for each launch; NULL for a lone coordinator. */
const char *cluster_launch(const Cluster *cluster);

/* Waits for every rank. Gives all of them the failure of the lowest rank that had one. */
MUST_CHECK Status cluster_agree(Cluster *cluster, Status status, Error *error);

/* Waits for every rank, and returns the largest of their values. */
int cluster_most(Cluster *cluster, int value);

/* Finds out with whom this coordinator shares its machine, its cores and its GPUs. */
Peers cluster_meet(Cluster *cluster, const DeviceList *devices);

/* Fails on every rank unless all have planned the same job and chosen the same shots. */
MUST_CHECK Status cluster_check_tasks(Cluster *cluster, const Task *task, Error *error);

/* Makes `queue` hand out its shots among all ranks, until cluster_close_queue. That waits, on rank
 * 0, for every other rank to have called it. */
MUST_CHECK Status cluster_open_queue(Cluster *cluster, ItemQueue *queue, Error *error);
void cluster_close_queue(Cluster *cluster);

#endif
