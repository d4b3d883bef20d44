/* The shots that a fault has set back, until they are finished or given up. */
#ifndef ISOFD_COORDINATOR_POOL_RETRIES_H
#define ISOFD_COORDINATOR_POOL_RETRIES_H

#include "coordinator/task/work.h"

typedef struct Retry Retry;
struct Retry {
    int64_t shot;
    int64_t retries; /* that it has been given */
    int team;        /* that failed it last */
    bool is_waiting; /* for a team; else its retry is under way */
    Fault *faults;   /* that no retry has overcome yet, oldest first */
    int64_t fault_count;
    Retry *next;
};

typedef struct {
    Retry *first;
} RetryQueue;

/* NULL for a shot that has not failed. */
Retry *retry_queue_find(RetryQueue *retry_queue, int64_t shot);

/* Puts the fault's shot in line for one more retry. Returns NULL for want of memory. */
Retry *retry_queue_put(RetryQueue *retry_queue, const Fault *fault, int team);

/* Takes the first waiting shot that team `not_failed_by` (-1: any) did not fail last; else 0. */
int64_t retry_queue_take(RetryQueue *retry_queue, int not_failed_by);

/* Takes out the oldest of a shot's faults if it came before `step`, which a retry has reached. */
bool retry_queue_overcome(RetryQueue *retry_queue, int64_t shot, int64_t step, Fault *fault);

void retry_queue_remove(RetryQueue *retry_queue, int64_t shot);

#endif
