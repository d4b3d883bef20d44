/* The cores that the coordinator's threads and its workers inherit. */
#ifndef ISOFD_COORDINATOR_CLI_AFFINITY_H
#define ISOFD_COORDINATOR_CLI_AFFINITY_H

/* Under OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY, OpenMP has bound this thread to one place
 * before main, and would bind the first thread of every worker and of every background task there
 * too. This starts the program again without those variables, on the cores of all the places. Call
 * it first in main. It returns at once where nothing is bound. */
void affinity_unbind(char **arguments);

#endif
