/* What the pool tells a sink of its workers, their work and their faults. */
#ifndef ISOFD_COORDINATOR_TASK_WORK_H
#define ISOFD_COORDINATOR_TASK_WORK_H

#include "proto/control.h"
#include "proto/message.h"

typedef enum { OUTCOME_OK, OUTCOME_FAILED, OUTCOME_INTERRUPTED } Outcome;

/* A worker process on this host. */
typedef struct {
    int rank, pid;
    Device device; /* index -1 for the CPU */
} WorkerInfo;

/* The first cause of a failure. */
typedef struct {
    FaultKind kind;
    int rank;      /* -1 when no worker is to blame, as when the coordinator cannot write */
    Device device; /* that worker's */
    int64_t shot;  /* 0 outside any shot. Inside the pool it is the item. */
    bool is_in_stack;
    int64_t model; /* its index there */
    int64_t step;
    Phase phase;
    bool may_be_link;        /* a direct copy between GPUs can have caused it */
    Error error;             /* the message, and the run's exit status */
    char consequences[1024]; /* what followed from it, one a line; may be empty */
} Fault;

typedef struct {
    WorkerInfo worker;
    Ready ready; /* zeroed if it never became ready */
    int64_t cells_updated;
    double spent_s[SPENT_KINDS];
} MemberWork;

/* What one team did on one shot, from taking it to ending for whatever reason. */
typedef struct {
    double loop_start_s, loop_end_s; /* by clock_now_s(); both 0 if no step was granted */
    int64_t step;                    /* that every member reached */
    int members;
    MemberWork member[MAX_MEMBERS];
} TeamWork;

#endif
