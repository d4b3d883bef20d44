/* One real worker on the back end under test, with the test as its coordinator. */
#ifndef ISOFD_TESTS_SYSTEM_LONE_WORKER_H
#define ISOFD_TESTS_SYSTEM_LONE_WORKER_H

#include "proto/control.h"
#include "tests/support/program.h"

typedef struct {
    Program *program;
    Channel *channel;
    ControlBlock *control;
    const WorkerSlot *slot;
    Ready ready; /* the latest */
} LoneWorker;

LoneWorker lone_worker_start(void);
/* Tells it to quit, if it is alive, and checks how it ends. */
void lone_worker_stop(LoneWorker *worker, int status);

void lone_worker_send(LoneWorker *worker, const Message *message);

/* Returns whether it said DONE, as against ending. */
bool lone_worker_run_batch(LoneWorker *worker, const BatchRequest *batch);

/* Runs a job with no slices, and returns its samples, [level][receiver]. */
float *lone_worker_run_job(LoneWorker *worker, const Job *job);

/* Maps `count` floats of new shared memory. */
float *shared_floats(int64_t count, SharedArray *array);

#endif
