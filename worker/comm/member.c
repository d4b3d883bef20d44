#include "worker/comm/member.h"

#include "proto/futex.h"

#include <math.h>
#include <sched.h>
#include <sys/eventfd.h>

static const double NAP_S = 0.02;    /* the longest that a wait goes without a heartbeat */
static const double SPIN_S = 200e-6; /* neighbours on equal GPUs arrive within this */

static void obey_abort(const Member *member) {
    if (atomic_load(&member->control->abort))
        _exit(0);
}

void member_heartbeat(Member *member) {
    obey_abort(member);
    atomic_fetch_add_explicit(&member->slot->heartbeat, 1, memory_order_relaxed);
}

void member_enter(Member *member, Phase phase) {
    atomic_store(&member->slot->phase, phase);
    member_heartbeat(member);
}

void member_spend(Member *member, SpentKind kind) {
    double now_s = clock_now_s();
    atomic_fetch_add(&member->slot->spent_ns[member->spending],
                     (int64_t)((now_s - member->spending_since_s) * 1e9));
    member->spending = kind;
    member->spending_since_s = now_s;
}

void member_clear_spent(Member *member) {
    member->spending = SPENT_COMPUTE;
    member->spending_since_s = clock_now_s();
    for (int kind = 0; kind < SPENT_KINDS; kind++)
        atomic_store(&member->slot->spent_ns[kind], 0);
}

void member_expose(Member *member, FaultMoment moment, int64_t step) {
    if (member->injection.count == 0)
        return;
    double left_s = fault_injection_strike(&member->injection, member->backend, moment, step);
    double until_s = clock_now_s() + left_s;
    /* A slow disk is one long file call, and a slow load is many small pieces of work. */
    bool is_disk = moment == MOMENT_CHECKPOINT || moment == MOMENT_RESTORE;
    while (left_s > 0) {
        atomic_store(&member->slot->on_disk, is_disk);
        clock_sleep(fmin(left_s, NAP_S));
        obey_abort(member);
        if (moment == MOMENT_LOAD)
            member_heartbeat(member);
        left_s = until_s - clock_now_s();
    }
}

void member_pin(Member *member, void *memory, int64_t bytes) {
    if (fault_injection_has(&member->injection, ACTION_NO_PINNING))
        memory = NULL;
    Error error;
    WorkerSlot *slot = member->slot;
    if (member->backend->device.lock_host(memory, bytes, &error) == STATUS_OK || slot->is_unpinned)
        return;
    snprintf(slot->pin_trouble, sizeof slot->pin_trouble, "%.95s", error.fact);
    atomic_store(&slot->is_unpinned, true);
}

void member_ring_doorbell(const Member *member) {
    eventfd_write(member->control->launch.doorbell_fd, 1);
}

Status member_drain(Member *member, Stream stream, Error *error) {
    for (bool drained = false; !drained; obey_abort(member))
        TRY(member->backend->device.finish(stream, NAP_S, &drained, error));
    return STATUS_OK;
}

static bool all_arrived(const Member *member) {
    for (int i = 0; i < member->control->launch.members; i++)
        if ((int32_t)(atomic_load(&member->control->slots[i].arrivals) - member->barriers) < 0)
            return false;
    return true;
}

/* No wake-up is lost: a sleeper reads the generation before it looks at the arrivals, and each
 * arrival changes the generation before it looks for sleepers. */
void member_barrier(Member *member) {
    ControlBlock *control = member->control;
    atomic_store(&member->slot->arrivals, ++member->barriers);
    atomic_fetch_add(&control->barrier_generation, 1);
    if (all_arrived(member)) {
        if (atomic_load(&control->barrier_sleepers) > 0)
            futex_wake_all(&control->barrier_generation);
        return;
    }
    for (double until_s = clock_now_s() + SPIN_S; clock_now_s() < until_s; sched_yield())
        if (all_arrived(member))
            return;
    atomic_fetch_add(&control->barrier_sleepers, 1);
    for (;;) {
        uint32_t generation = atomic_load(&control->barrier_generation);
        member_heartbeat(member);
        if (all_arrived(member))
            break;
        futex_wait(&control->barrier_generation, generation, NAP_S);
    }
    atomic_fetch_sub(&control->barrier_sleepers, 1);
}

void member_meet(Member *member) {
    SpentKind spending = member->spending;
    member_spend(member, SPENT_BARRIER);
    member_enter(member, PHASE_BARRIER);
    member_barrier(member);
    member_enter(member, PHASE_STEPPING);
    member_spend(member, spending);
}

Status member_receive(Member *member, Message *message, Error *error) {
    for (;;) {
        int32_t sender;
        member_heartbeat(member);
        TRY(channel_receive(member->channel, &sender, message, error));
        if (sender >= 0)
            return STATUS_OK;
        channel_wait(member->channel, NULL, 0, NAP_S);
    }
}

Status member_send(Member *member, const Message *message, Error *error) {
    return channel_send(member->channel, 0, message, error);
}

Status member_note_bad_cell(Member *member, const Domain *domain, int64_t cell, Error *error) {
    for (int axis = AXIS_Z; axis >= AXIS_X; axis--) {
        member->slot->fault_cell[axis] = cell % domain_box(domain).hi[axis];
        cell /= domain_box(domain).hi[axis];
    }
    return error_set(error, STATUS_NUMERICAL, "the field is no longer finite");
}

_Noreturn void member_fail(Member *member, const Error *error) {
    member->slot->error = *error;
    member->slot->fault_time_s = clock_now_s();
    atomic_store(&member->slot->fault, fault_kind_of(error));
    member_ring_doorbell(member);
    _exit(error_status(error));
}
