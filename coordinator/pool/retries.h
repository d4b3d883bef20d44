/* The shots that a fault has set back, until they are finished or given up. */
#ifndef ISOFD_COORDINATOR_POOL_RETRIES_H
#define ISOFD_COORDINATOR_POOL_RETRIES_H

#include "coordinator/task/work.h"

typedef struct Setback Setback;
struct Setback {
    int64_t shot;
    int64_t retries; /* that it has been given */
    int team;        /* that failed it last */
    bool is_waiting; /* for a team; else its retry is under way */
    Fault *faults;   /* that no retry has overcome yet, oldest first */
    int64_t fault_count;
    Setback *next;
};

typedef struct {
    Setback *first;
} Backlog;

/* NULL for a shot that has not failed. */
Setback *backlog_find(Backlog *backlog, int64_t shot);

/* Puts the fault's shot in line for one more retry. Returns NULL for want of memory. */
Setback *backlog_put(Backlog *backlog, const Fault *fault, int team);

/* Takes the first waiting shot that team `not_failed_by` (-1: any) did not fail last; else 0. */
int64_t backlog_take(Backlog *backlog, int not_failed_by);

/* Takes out the oldest of a shot's faults if it came before `step`, which a retry has reached. */
bool backlog_overcome(Backlog *backlog, int64_t shot, int64_t step, Fault *fault);

void backlog_remove(Backlog *backlog, int64_t shot);

#endif
