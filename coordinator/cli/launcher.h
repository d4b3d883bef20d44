/* What mpirun or srun did, as far as the environment tells. */
#ifndef ISOFD_COORDINATOR_CLI_LAUNCHER_H
#define ISOFD_COORDINATOR_CLI_LAUNCHER_H

/* How many coordinators were started together with this one, itself included. It is 1 in a batch
 * script, in the shell of `srun --pty`, and under ISOFD_MPI=0. Gives a notice where the launcher's
 * defaults are likely to disappoint. */
long launcher_count_ranks(void);

#endif
