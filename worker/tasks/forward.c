#include "worker/tasks/forward.h"

#include "proto/futex.h"
#include "worker/propagator/source_cells.h"
#include "worker/propagator/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { STEPS_BETWEEN_CHECKS = 100 };
static const double BATCH_S = 0.02;      /* how long a lone worker runs between heartbeats */
static const double GRANT_NAP_S = 0.002; /* how soon a SAVE is seen */

static Status begin(ForwardTask *task, Member *member, const Workspace *workspace, Error *error) {
    const Job *job = &task->job;
    int64_t step = job->head.resume_step;
    Slab *slab = workspace->slab;
    member_enter(member, PHASE_LOADING);
    slab->backend->zero(STREAM_MAIN, slab->state.base, slab->state.bytes);
    TRY(points_load(job, workspace->medium, slab, error));

    Box live = points_box(job->sources, job->head.source_count);
    if (step > 0) {
        member_enter(member, PHASE_RESTORING);
        TRY(state_restore(member, slab, job->head.resume_path, step, &live, error));
    }
    task->stepper = (Stepper){.member = member, .slab = slab, .halo = workspace->halo};
    TRY(stepper_start(&task->stepper, step, live, job->head.skip_quiet, error));
    task->recorder = recorder_start(member, slab, job, step > 0 ? step + 1 : 0);
    task->checked_step = step;
    task->batch_steps = 2;

    atomic_store(&member->slot->step, step);
    atomic_store(&member->slot->cells_updated, 0);
    member_clear_spent(member);
    member_enter(member, PHASE_STEPPING);
    return member_send(member, &(Message){.type = MESSAGE_READY, .ready = workspace->ready}, error);
}

static Status check_finite(ForwardTask *task, Error *error) {
    Stepper *stepper = &task->stepper;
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
    Status status = stepper_check_finite(stepper, error);
    if (status == STATUS_NUMERICAL)
        TRY(recorder_flush(&task->recorder, error));
    return status;
}

Status forward_save(ForwardTask *task, const Save *save, Error *error) {
    Member *member = task->stepper.member;
    if (!member || save->step != task->stepper.step)
        return error_set(error, STATUS_WORKER,
                         "a checkpoint of step %" PRId64 " was asked for at step %" PRId64,
                         save->step, task->stepper.step);
    TRY(check_finite(task, error));
    TRY(recorder_flush(&task->recorder, error));
    member_spend(member, SPENT_OUTPUT);
    member_enter(member, PHASE_CHECKPOINT);
    member->backend->mark("checkpoint");
    TRY(state_save(&task->stepper, save->path, error));
    member->backend->mark(NULL);
    member_enter(member, PHASE_STEPPING);
    member_spend(member, SPENT_BARRIER);
    return member_send(member, &(Message){.type = MESSAGE_SAVED}, error);
}

/* Returns with a grant past the present step, having answered any SAVE of this one. A SAVE of a
 * later step can only follow a grant of that step, so it is kept in `*pending` until then. */
static Status await_grant(ForwardTask *task, Save *pending, int64_t *granted, Error *error) {
    Member *member = task->stepper.member;
    int64_t step = task->stepper.step;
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

static Status expose(ForwardTask *task, Error *error) {
    Stepper *stepper = &task->stepper;
    const Slab *slab = stepper->slab;
    member_expose(stepper->member, MOMENT_STEP, stepper->step);
    Box box = box_intersect(stepper->quiet.active, slab->own);
    if (box_is_empty(box) ||
        !injection_wants(&stepper->member->injection, ACTION_NAN, stepper->step))
        return STATUS_OK;
    float poison = NAN;
    Box cell =
        box_of_cell((box.lo[AXIS_X] + box.hi[AXIS_X]) / 2, (box.lo[AXIS_Y] + box.hi[AXIS_Y]) / 2,
                    (box.lo[AXIS_Z] + box.hi[AXIS_Z]) / 2);
    return slab->backend->write(&slab->fields[stepper->previous], cell, &poison, error);
}

/* Takes one launch's worth of steps, none past `limit`, and records their levels. No checkpoint
 * comes before `pause`. */
static Status take_steps(ForwardTask *task, int64_t limit, int64_t pause, Error *error) {
    Stepper *stepper = &task->stepper;
    Recorder *recorder = &task->recorder;
    int64_t left = limit - stepper->step;
    if (stepper->slab->runs_resident) {
        int steps = (int)min_i64(left, recorder_room(recorder));
        stepper_run_resident(stepper, steps, recorder->rows);
        return recorder_accept(recorder, steps, stepper->current, error);
    }
    bool is_double =
        stepper->slab->partition.steps_per_pass == 2 && left >= 2 && stepper->step % 2 == 0;
    int steps = is_double ? 2 : 1;
    TRY(stepper_pass(stepper, steps, stepper->step + steps < pause, error));
    if (is_double)
        TRY(recorder_take(recorder, stepper->previous, error));
    stepper_fuse_corrections(stepper);
    return recorder_take(recorder, stepper->current, error);
}

/* A lone GPU has nobody to wait for, so it queues as many steps as take about BATCH_S. Any other
 * worker waits at every pass anyway. Each batch ends on an even step, so that no pass is split. */
static Status run_batch(ForwardTask *task, int64_t granted, Error *error) {
    Stepper *stepper = &task->stepper;
    Member *member = stepper->member;
    bool queues = !stepper->halo && member->device.index >= 0 && member->injection.count == 0;
    int64_t next_check = round_up(task->checked_step + 1, STEPS_BETWEEN_CHECKS);
    int64_t first = stepper->step;
    int64_t pause = min_i64(granted, task->job.head.steps);
    int64_t limit = min_i64(pause, min_i64(next_check, (first + task->batch_steps) / 2 * 2));
    double began_s = clock_now_s();
    member->backend->mark("steps");
    while (stepper->step < limit) {
        TRY(expose(task, error));
        TRY(take_steps(task, limit, pause, error));
        if (!queues) {
            atomic_store(&member->slot->step, stepper->step);
            member_heartbeat(member);
        }
    }
    member->backend->mark(NULL);
    if (!stepper->halo)
        TRY(member_drain(member, STREAM_MAIN, error));
    if (queues) {
        double steps = BATCH_S / fmax(clock_now_s() - began_s, 1e-6) * (double)(limit - first);
        task->batch_steps = clamp_i64((int64_t)steps, 2, STEPS_BETWEEN_CHECKS);
    }
    atomic_store(&member->slot->step, stepper->step);
    member_heartbeat(member);
    member_spend(member, SPENT_COMPUTE);
    return limit == next_check ? check_finite(task, error) : STATUS_OK;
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

    if (job->head.resume_step == 0)
        TRY(recorder_take(&task->recorder, task->stepper.current, error));
    while (task->stepper.step < job->head.steps) {
        TRY(await_grant(task, &pending, &granted, error));
        TRY(run_batch(task, granted, error));
    }
    TRY(check_finite(task, error));
    TRY(recorder_flush(&task->recorder, error));
    if (pending.path[0])
        TRY(forward_save(task, &pending, error));
    member_spend(member, SPENT_BARRIER);
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_DONE}, error);
}
