#include "worker/tasks/forward.h"

#include "proto/futex.h"
#include "worker/propagator/state.h"

#include <inttypes.h>
#include <stdlib.h>

static const double GRANT_NAP_S = 0.002; /* how soon a SAVE is seen */

static Status begin(ForwardTask *task, Member *member, const Workspace *workspace, Error *error) {
    TRY(propagator_start(&task->propagator, member, workspace, &task->job, error));
    recorder_start(&task->recorder, &task->propagator, &task->job);
    task->checked_step = task->job.head.resume_step;
    task->growth = growth_start(&task->job);
    atomic_store(&member->slot->cells_updated, 0);
    member_clear_spent(member);
    member_enter(member, PHASE_STEPPING);
    return member_send(member, &(Message){.type = MESSAGE_READY, .ready = workspace->ready}, error);
}

static Status check_field(ForwardTask *task, Error *error) {
    Stepper *stepper = &task->propagator.stepper;
    TRY(member_drain(stepper->member, STREAM_MAIN, error));
    atomic_store(&stepper->member->slot->step, stepper->step);
    if (stepper->step == task->checked_step)
        return STATUS_OK;
    task->checked_step = stepper->step;
    /* The traces so far show where a blow-up began. One member's failure ends the others, so a
     * team sends them before any member looks. */
    if (stepper->halo) {
        TRY(recorder_flush(&task->recorder, error));
        member_barrier(stepper->member);
    }
    /* Checkpoints fall anywhere, and must not change the verdict. */
    bool is_usual =
        stepper->step % STEPS_BETWEEN_CHECKS == 0 || stepper->step == task->job.head.steps;
    Status status =
        propagator_check_field(&task->propagator, is_usual ? &task->growth : NULL, error);
    if (status == STATUS_NUMERICAL)
        TRY(recorder_flush(&task->recorder, error));
    return status;
}

Status forward_save(ForwardTask *task, const Save *save, Error *error) {
    Member *member = task->propagator.stepper.member;
    if (!member || save->step != task->propagator.stepper.step)
        return error_set(error, STATUS_WORKER,
                         "a checkpoint of step %" PRId64 " was asked for at step %" PRId64,
                         save->step, task->propagator.stepper.step);
    TRY(check_field(task, error));
    TRY(recorder_flush(&task->recorder, error));
    member_spend(member, SPENT_OUTPUT);
    member_enter(member, PHASE_CHECKPOINT);
    member->backend->device.mark("checkpoint");
    TRY(state_save(&task->propagator.stepper, save->path, error));
    member->backend->device.mark(NULL);
    member_enter(member, PHASE_STEPPING);
    member_spend(member, SPENT_BARRIER);
    return member_send(member, &(Message){.type = MESSAGE_SAVED}, error);
}

/* Returns with a grant past the present step, having answered any SAVE of this one. A SAVE of a
 * later step can only follow a grant of that step, so it is kept in `*pending` until then. */
static Status await_grant(ForwardTask *task, Save *pending, int64_t *granted, Error *error) {
    Member *member = task->propagator.stepper.member;
    int64_t step = task->propagator.stepper.step;
    if ((*granted = atomic_load(&member->control->granted)) > step)
        return STATUS_OK;
    TRY(member_drain(member, STREAM_MAIN, error));
    member_spend(member, SPENT_BARRIER);
    member_ring_doorbell(member);
    while ((*granted = atomic_load(&member->control->granted)) <= step) {
        Message message;
        int32_t sender;
        TRY(channel_receive(member->channel, &sender, &message, error));
        free(message.storage);
        if (sender >= 0 && message.type != MESSAGE_SAVE)
            return error_set(error, STATUS_WORKER, "message %d came during a shot", message.type);
        if (sender >= 0)
            *pending = message.save;
        if (pending->path[0] && pending->step <= step) {
            TRY(forward_save(task, pending, error));
            pending->path[0] = '\0';
        }
        futex_wait(&member->control->granted, (uint32_t)*granted, GRANT_NAP_S);
        member_heartbeat(member);
    }
    member_spend(member, SPENT_COMPUTE);
    return STATUS_OK;
}

Status forward_run(ForwardTask *task, Member *member, const Workspace *workspace, const Job *job,
                   Error *error) {
    task->job = *job;
    TRY(begin(task, member, workspace, error));
    Save pending = {0};
    int64_t granted = 0;
    if (job->head.resume_step < job->head.steps)
        TRY(await_grant(task, &pending, &granted, error));
    member_clear_spent(member); /* the loop's time starts with the first grant */

    const Stepper *stepper = &task->propagator.stepper;
    do { /* a job of no steps still has level 0 to record */
        if (stepper->step < job->head.steps)
            TRY(await_grant(task, &pending, &granted, error));
        TRY(propagator_advance(&task->propagator, min_i64(granted, job->head.steps), error));
        TRY(recorder_flush_old(&task->recorder, error));
        if (stepper->step % STEPS_BETWEEN_CHECKS == 0)
            TRY(check_field(task, error));
    } while (stepper->step < job->head.steps);
    TRY(check_field(task, error));
    TRY(recorder_flush(&task->recorder, error));
    if (pending.path[0])
        TRY(forward_save(task, &pending, error));
    member_spend(member, SPENT_BARRIER);
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_DONE}, error);
}
