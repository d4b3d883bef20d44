/* A piece of slow work on a thread of its own, so that the event loop need not wait for a disk. */
#ifndef ISOFD_COORDINATOR_STORE_BACKGROUND_H
#define ISOFD_COORDINATOR_STORE_BACKGROUND_H

#include "proto/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef Status (*ChoreWork)(void *context, Error *error);

/* A zeroed Chore is idle, and has not failed. */
typedef struct {
    ChoreWork work;
    void *context;
    int wake_fd;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_busy;
    Status status;
    Error error;
} Chore;

/* Starts an idle chore, which adds to the eventfd `wake_fd` when it ends. Where no thread can be
 * made, the work is done before this returns. */
void chore_start(Chore *chore, ChoreWork work, void *context, int wake_fd);

bool chore_is_busy(const Chore *chore);

/* Waits for the work, and gives its result once. The chore is then idle. */
MUST_CHECK Status chore_collect(Chore *chore, Error *error);

#endif
