/* A worker as one of a team: its heartbeats, and every way in which it waits. Each wait ends the
 * process, with status 0, once the coordinator raises the abort word. */
#ifndef ISOFD_WORKER_COMM_MEMBER_H
#define ISOFD_WORKER_COMM_MEMBER_H

#include "proto/control.h"
#include "worker/comm/fault_injection.h"

typedef struct {
    ControlBlock *control;
    int control_fd;
    int index; /* in the team */
    WorkerSlot *slot;
    Channel *channel;
    const Backend *backend;
    Device device;
    int host_threads; /* its share of the cores, for loading */
    FaultInjection injection;
    uint32_t barriers; /* passed so far */
    SpentKind spending;
    double spending_since_s;
} Member;

/* Shows that work goes on, and obeys an abort. */
void member_heartbeat(Member *member);

void member_enter(Member *member, Phase phase);

/* Books the time since the last call, and books what follows as `kind`. */
void member_spend(Member *member, SpentKind kind);
void member_clear_spent(Member *member);

/* Gives the faults that a test asked for their chance. */
void member_expose(Member *member, FaultMoment moment, int64_t step);

/* Pins host memory for the device, until device.unlock_host. A failure only slows the copies, so it
 * is left for the coordinator to announce. */
void member_pin(Member *member, void *memory, int64_t bytes);

void member_ring_doorbell(const Member *member);

/* Waits for its own device. The heartbeat stands still meanwhile. */
MUST_CHECK Status member_drain(Member *member, Stream stream, Error *error);

/* Returns once every member has called it as often as this one. */
void member_barrier(Member *member);

/* A barrier in the middle of a pass, whose time is booked as such. */
void member_meet(Member *member);

/* Which of a WorkerSlot's two copies to write before the coming barrier, and to read after it. */
static inline int member_parity(const Member *member) {
    return (int)(member->barriers % 2);
}

/* Waits for the coordinator's next message. */
MUST_CHECK Status member_receive(Member *member, Message *message, Error *error);
MUST_CHECK Status member_send(Member *member, const Message *message, Error *error);

/* Names cell (x * ny + y) * nz + z in the error record, and fails with STATUS_NUMERICAL. */
MUST_CHECK Status member_note_bad_cell(Member *member, const Domain *domain, int64_t cell,
                                       Error *error);

/* Leaves `error` on the control block as its error record, and exits without the device. */
_Noreturn void member_fail(Member *member, const Error *error);

#endif
