#include "worker/tasks/forward.h"

#include "proto/futex.h"
#include "worker/propagator/source_cells.h"
#include "worker/propagator/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { STEPS_BETWEEN_CHECKS = 100 };
static const double BATCH_S = 0.02;      /* how long a lone worker runs between signs of life */
static const double GRANT_NAP_S = 0.002; /* how soon a SAVE is seen */

static Status begin(Shot *shot, Member *member, const Rig *rig, Error *error) {
    const Job *job = &shot->job;
    int64_t step = job->head.resume_step;
    Slab *slab = rig->slab;
    member_enter(member, PHASE_LOADING);
    slab->backend->zero(LANE_MAIN, slab->state.base, slab->state.bytes);
    TRY(points_load(job, rig->medium, slab, error));

    Box live = points_box(job->sources, job->head.source_count);
    if (step > 0) {
        member_enter(member, PHASE_RESTORING);
        TRY(state_restore(member, slab, job->head.resume_path, step, &live, error));
    }
    shot->stepper = (Stepper){.member = member, .slab = slab, .halo = rig->halo};
    TRY(stepper_start(&shot->stepper, step, live, job->head.skip_quiet, error));
    shot->recorder = recorder_start(member, slab, job, step > 0 ? step + 1 : 0);
    shot->checked_step = step;
    shot->batch_steps = 2;

    atomic_store(&member->slot->step, step);
    atomic_store(&member->slot->cells_updated, 0);
    member_clear_spent(member);
    member_enter(member, PHASE_STEPPING);
    return member_send(member, &(Message){.type = MESSAGE_READY, .ready = rig->ready}, error);
}

static Status check_finite(Shot *shot, Error *error) {
    Stepper *stepper = &shot->stepper;
    TRY(member_drain(stepper->member, LANE_MAIN, error));
    atomic_store(&stepper->member->slot->step, stepper->step);
    if (stepper->step == shot->checked_step)
        return STATUS_OK;
    shot->checked_step = stepper->step;
    /* The traces so far show where a blow-up began. One member's failure ends the others, so a
     * team sends them before any member looks. */
    if (stepper->halo) {
        TRY(recorder_flush(&shot->recorder, error));
        member_barrier(stepper->member);
    }
    Status status = stepper_check_finite(stepper, error);
    if (status == STATUS_NUMERICAL)
        TRY(recorder_flush(&shot->recorder, error));
    return status;
}

Status shot_save(Shot *shot, const Save *save, Error *error) {
    Member *member = shot->stepper.member;
    if (!member || save->step != shot->stepper.step)
        return error_set(error, STATUS_WORKER,
                         "a checkpoint of step %" PRId64 " was asked for at step %" PRId64,
                         save->step, shot->stepper.step);
    TRY(check_finite(shot, error));
    TRY(recorder_flush(&shot->recorder, error));
    member_spend(member, SPENT_OUTPUT);
    member_enter(member, PHASE_CHECKPOINT);
    member->backend->mark("checkpoint");
    TRY(state_save(&shot->stepper, save->path, error));
    member->backend->mark(NULL);
    member_enter(member, PHASE_STEPPING);
    member_spend(member, SPENT_BARRIER);
    return member_send(member, &(Message){.type = MESSAGE_SAVED}, error);
}

/* Returns with a grant past the present step, having answered any SAVE of this one. A SAVE of a
 * later step can only follow a grant of that step, so it is kept in `*pending` until then. */
static Status await_grant(Shot *shot, Save *pending, int64_t *granted, Error *error) {
    Member *member = shot->stepper.member;
    int64_t step = shot->stepper.step;
    if ((*granted = atomic_load(&member->board->granted)) > step)
        return STATUS_OK;
    TRY(member_drain(member, LANE_MAIN, error));
    member_spend(member, SPENT_BARRIER);
    member_ring_doorbell(member);
    while ((*granted = atomic_load(&member->board->granted)) <= step) {
        Message message;
        int32_t sender;
        TRY(channel_receive(member->channel, &sender, &message, error));
        free(message.storage);
        if (sender >= 0 && message.type != MESSAGE_SAVE)
            return error_set(error, STATUS_WORKER, "message %d came during a shot", message.type);
        if (sender >= 0)
            *pending = message.save;
        if (pending->path[0] && pending->step <= step) {
            TRY(shot_save(shot, pending, error));
            pending->path[0] = '\0';
        }
        futex_wait(&member->board->granted, (uint32_t)*granted, GRANT_NAP_S);
        member_beat(member);
    }
    member_spend(member, SPENT_COMPUTE);
    return STATUS_OK;
}

static Status expose(Shot *shot, Error *error) {
    Stepper *stepper = &shot->stepper;
    const Slab *slab = stepper->slab;
    member_expose(stepper->member, MOMENT_STEP, stepper->step);
    Box box = box_intersect(stepper->quiet.active, slab->own);
    if (box_is_empty(box) || !sabotage_wants(&stepper->member->sabotage, HARM_NAN, stepper->step))
        return STATUS_OK;
    float poison = NAN;
    Box cell =
        box_of_cell((box.lo[AXIS_X] + box.hi[AXIS_X]) / 2, (box.lo[AXIS_Y] + box.hi[AXIS_Y]) / 2,
                    (box.lo[AXIS_Z] + box.hi[AXIS_Z]) / 2);
    return slab->backend->write(&slab->fields[stepper->previous], cell, &poison, error);
}

/* Takes one launch's worth of steps, none past `limit`, and records their levels. No checkpoint
 * comes before `pause`. */
static Status take_steps(Shot *shot, int64_t limit, int64_t pause, Error *error) {
    Stepper *stepper = &shot->stepper;
    Recorder *recorder = &shot->recorder;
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
    stepper_turn(stepper);
    return recorder_take(recorder, stepper->current, error);
}

/* A lone GPU has nobody to wait for, so it queues as many steps as take about BATCH_S. Any other
 * worker waits at every pass anyway. Each batch ends on an even step, so that no pass is split. */
static Status run_batch(Shot *shot, int64_t granted, Error *error) {
    Stepper *stepper = &shot->stepper;
    Member *member = stepper->member;
    bool queues = !stepper->halo && member->device.index >= 0 && member->sabotage.count == 0;
    int64_t next_check = round_up(shot->checked_step + 1, STEPS_BETWEEN_CHECKS);
    int64_t first = stepper->step;
    int64_t pause = min_i64(granted, shot->job.head.steps);
    int64_t limit = min_i64(pause, min_i64(next_check, (first + shot->batch_steps) / 2 * 2));
    double began_s = clock_now_s();
    member->backend->mark("steps");
    while (stepper->step < limit) {
        TRY(expose(shot, error));
        TRY(take_steps(shot, limit, pause, error));
        if (!queues) {
            atomic_store(&member->slot->step, stepper->step);
            member_beat(member);
        }
    }
    member->backend->mark(NULL);
    if (!stepper->halo)
        TRY(member_drain(member, LANE_MAIN, error));
    if (queues) {
        double steps = BATCH_S / fmax(clock_now_s() - began_s, 1e-6) * (double)(limit - first);
        shot->batch_steps = clamp_i64((int64_t)steps, 2, STEPS_BETWEEN_CHECKS);
    }
    atomic_store(&member->slot->step, stepper->step);
    member_beat(member);
    member_spend(member, SPENT_COMPUTE);
    return limit == next_check ? check_finite(shot, error) : STATUS_OK;
}

Status shot_run(Shot *shot, Member *member, const Rig *rig, const Job *job, Error *error) {
    shot->job = *job;
    TRY(begin(shot, member, rig, error));
    Save pending = {0};
    int64_t granted = 0;
    if (job->head.resume_step < job->head.steps)
        TRY(await_grant(shot, &pending, &granted, error));
    member_clear_spent(member); /* the loop's time starts with the first grant */

    if (job->head.resume_step == 0)
        TRY(recorder_take(&shot->recorder, shot->stepper.current, error));
    while (shot->stepper.step < job->head.steps) {
        TRY(await_grant(shot, &pending, &granted, error));
        TRY(run_batch(shot, granted, error));
    }
    TRY(check_finite(shot, error));
    TRY(recorder_flush(&shot->recorder, error));
    if (pending.path[0])
        TRY(shot_save(shot, &pending, error));
    member_spend(member, SPENT_BARRIER);
    member_enter(member, PHASE_IDLE);
    return member_send(member, &(Message){.type = MESSAGE_DONE}, error);
}
