/* A client's request that a task end early. A signal handler may write it. */
#ifndef ISOFD_COORDINATOR_TASK_STOP_H
#define ISOFD_COORDINATOR_TASK_STOP_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    atomic_int signal;     /* the first that came, which asks for a checkpoint and an orderly end */
    atomic_bool is_urgent; /* end at once */
    int wake_fd;           /* an eventfd that is rung on each change, or -1 */
} StopRequest;

/* Whether the process was started with `signal` ignored, as by nohup, and has kept it so. */
static inline bool stop_ignores(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

#endif
