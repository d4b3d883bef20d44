/* One isofd-worker process: starting it, and learning from the system what became of it. */
#ifndef ISOFD_COORDINATOR_POOL_CHILD_H
#define ISOFD_COORDINATOR_POOL_CHILD_H

#include "proto/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int32_t pid;
    bool alive;   /* started, and not yet seen to have ended */
    bool stopped; /* by SIGSTOP or the like */
    bool killed;  /* child_kill was called while it was alive */
    int signal;   /* that ended it, or 0 */
    int status;   /* with which it exited, when no signal ended it */
} Child;

typedef struct {
    const char *arguments[4]; /* after the program's name; unused ones are NULL */
    int inherited[4];         /* descriptors that it keeps under the same numbers; -1 is skipped */
    int inherited_count;
    int output_fd; /* becomes its standard output, unless -1 */
} ChildStart;

/* Runs the isofd-worker that lies beside this program. Call it from the main thread: a worker asks
 * to be killed when the thread that started it ends. */
MUST_CHECK Status child_start(const ChildStart *start, Child *child, Error *error);

/* Brings `child` up to date. Never waits. */
void child_poll(Child *child);

/* Whether SIGKILL has been sent to it. A GPU's worker may take a second to end after that. */
bool child_is_being_killed(const Child *child);

/* The processor time that a living child has used, on all its threads; 0 if that is not known. */
double child_cpu_s(const Child *child);

void child_kill(Child *child);

/* How it ended, as in "was killed by SIGSEGV (signal 11)" or "exited with status 1". */
void child_describe_end(const Child *child, char *text, size_t size);

/* As in "SIGTERM (signal 15)". */
void child_describe_signal(int signal, char *text, size_t size);

#endif
