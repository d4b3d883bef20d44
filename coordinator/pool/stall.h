/* Tells a worker that has stalled from one that is slow, waiting, or suspended with the rest. */
#ifndef ISOFD_COORDINATOR_POOL_STALL_H
#define ISOFD_COORDINATOR_POOL_STALL_H

#include "proto/control.h"

/* The most that the time between two looks counts for. In a longer gap, the coordinator may have
 * been suspended together with its workers. */
#define LONGEST_GAP_S 0.25

/* What one look at a member shows. */
typedef struct {
    uint64_t heartbeat;
    int64_t step;
    uint32_t arrivals; /* at barriers */
    double cpu_s; /* that it has used; 0 for a GPU's worker, which spins while its device hangs */
    Phase phase;
    bool alive, stopped, on_disk;
    bool answered; /* it has sent what the coordinator is waiting for from the whole team */
} WorkerSample;

typedef struct {
    WorkerSample seen[MAX_MEMBERS];
    double still_s[MAX_MEMBERS]; /* since its last heartbeat, with time on disk left out */
    double cpu_s[MAX_MEMBERS];   /* that it had used by then */
    double disk_s[MAX_MEMBERS];  /* in one file call */
    double waiting_s;            /* for which all have waited, and none has come any further */
} StallWatch;

typedef struct {
    int member; /* -1 when there is no stall */
    double for_s;
    bool is_deadlock; /* all are alive and waiting, and this one is furthest behind */
} Stall;

/* Takes a new look, `elapsed_s` after the last. A watch starts zeroed. */
Stall stall_watch(StallWatch *watch, const WorkerSample *samples, int members, double elapsed_s,
                  double timeout_s);

#endif
