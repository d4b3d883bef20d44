/* The shared memory of one team: grants, the barrier, heartbeats, error records and the rings.
 * It is a memfd, made anew whenever the team is started. Nothing in it is a lock, so a process
 * may die at any point without blocking another. */
#ifndef ISOFD_PROTO_CONTROL_H
#define ISOFD_PROTO_CONTROL_H

#include "proto/channel.h"
#include "proto/ring.h"

typedef enum {
    PHASE_STARTUP,
    PHASE_IDLE, /* between shots */
    PHASE_LOADING,
    PHASE_LINKING, /* opening and probing the neighbours' buffers */
    PHASE_RESTORING,
    PHASE_STEPPING,
    PHASE_BARRIER,
    PHASE_OUTPUT,
    PHASE_CHECKPOINT,
    PHASE_SHUTDOWN,
    PHASES
} Phase;

typedef enum {
    FAULT_NONE,
    FAULT_SIGNAL,
    FAULT_EXIT,
    FAULT_CUDA,
    FAULT_STALL,
    FAULT_NUMERICAL,
    FAULT_IO
} FaultKind;

typedef enum { SPENT_COMPUTE, SPENT_HALO, SPENT_BARRIER, SPENT_OUTPUT, SPENT_KINDS } SpentKind;

/* One worker's part of the control block. That worker alone writes it. */
typedef struct {
    /* Rises with every piece of work, and while waiting for another process, but not while
     * waiting for its own device. A worker whose heartbeat stands still is the one that has
     * stalled. */
    _Alignas(128) _Atomic uint64_t heartbeat;
    _Atomic int32_t on_disk; /* in a file call, which may be slow without being a stall */
    _Atomic int32_t phase;
    _Atomic int64_t step; /* finished on the device */
    /* SIGINT, SIGTERM and SIGHUP do not end a worker, since they reach a whole process group and
     * the coordinator needs it for a checkpoint. It notes the signal here. */
    _Atomic int32_t signal;
    _Atomic int32_t is_copying;  /* straight into another GPU's memory */
    _Atomic int32_t is_unpinned; /* some of its host memory, for the reason below */
    char pin_trouble[96];

    _Atomic int64_t shots_finished;   /* of all its batches so far */
    _Atomic int32_t shot_thousandths; /* how far the imaging of the next one has come */

    /* Of the current job or batch, since its READY. */
    _Atomic int64_t cells_updated;
    _Atomic int64_t spent_ns[SPENT_KINDS];

    /* The error record, to be read once `fault` is not FAULT_NONE. */
    _Atomic int32_t fault;
    double fault_time_s;      /* clock_now_s(), by which the first cause is told from the rest */
    int64_t fault_cell[AXES]; /* a non-finite cell, in domain coordinates; else -1 */
    Error error;

    /* For the other members. Each is written before a barrier and read after it; [2] is by the
     * parity of that barrier, so that a fast member cannot overwrite what a slow one still needs.
     */
    _Alignas(128) _Atomic uint32_t arrivals;
    Box live[2];
    uint64_t halo_sum[2][SIDES];
    char link_trouble[SIDES][160];
} WorkerSlot;

/* What a worker is started with, beside `isofd-worker --rank N --control FD`. */
typedef struct {
    int32_t members;
    int32_t first_rank; /* member i has rank first_rank + i */
    int32_t backend;    /* BACKEND_CPU or BACKEND_CUDA */
    int32_t threads;    /* of each worker */
    int32_t restarts;   /* how often this team has been started before */
    int32_t coordinator_pid;
    int32_t doorbell_fd; /* an inherited eventfd, rung at a record, a shot or a grant's end */
    int32_t devices[MAX_MEMBERS];
    char socket_path[MAX_SOCKET_PATH + 1];
} Launch;

typedef struct {
    uint64_t layout; /* tells a worker of another build */
    Launch launch;
    _Alignas(128) _Atomic uint32_t granted; /* no worker steps past it */
    _Atomic uint32_t abort;                 /* workers exit at once, with status 0 */
    _Alignas(128) _Atomic uint32_t barrier_generation;
    _Atomic uint32_t barrier_sleepers;
    WorkerSlot slots[MAX_MEMBERS];
    _Alignas(4096) Ring rings[]; /* one a member; the staged halos follow them in the file */
} ControlBlock;

/* The coordinator's side. `*fd` is close-on-exec; the caller closes it. */
MUST_CHECK Status control_create(const Launch *launch, ControlBlock **control, int *fd,
                                 Error *error);
/* A worker's side. */
MUST_CHECK Status control_attach(int fd, ControlBlock **control, Error *error);
void control_destroy(ControlBlock *control);

/* The size of the mapping, a whole number of pages. */
int64_t control_bytes(int members);

/* Before sending a JOB, set the grant to its resume_step. After every member's READY, only raise
 * it, to even steps or the job's last, so that no pass of two steps is split. */
void control_grant(ControlBlock *control, int64_t step);
void control_abort(ControlBlock *control);

/* A file that cannot be read once a run has begun, such as a checkpoint, is FAULT_IO too. */
FaultKind fault_kind_of(const Error *error);

const char *phase_name(Phase phase);
const char *fault_kind_name(FaultKind kind);

#endif
