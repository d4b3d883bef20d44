/* A piece of slow work on a thread of its own, so that the event loop need not wait for a disk. */
#ifndef ISOFD_COORDINATOR_TASK_BACKGROUND_H
#define ISOFD_COORDINATOR_TASK_BACKGROUND_H

#include "proto/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef Status (*BackgroundWork)(void *context, Error *error);

/* A zeroed BackgroundTask is idle, and has not failed. */
typedef struct {
    BackgroundWork work;
    void *context;
    int wake_fd;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_busy;
    Status status;
    Error error;
} BackgroundTask;

/* Starts an idle background task, which adds to the eventfd `wake_fd` when it ends. Where no thread
 * can be made, the work is done before this returns. */
void background_start(BackgroundTask *background, BackgroundWork work, void *context, int wake_fd);

bool background_is_busy(const BackgroundTask *background);

/* Waits for the work, and gives its result once. The background task is then idle. */
MUST_CHECK Status background_collect(BackgroundTask *background, Error *error);

#endif
