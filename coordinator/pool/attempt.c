#include "coordinator/pool/attempt.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "proto/checkpoint.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Checkpoints that come more often would flood the log. */
static const double LEAST_TOLD_INTERVAL_S = 1;

static const SinkOperations *sink_of(const Attempt *attempt) {
    return attempt->context->run->sink->operations;
}

Status attempt_create(const PoolContext *context, const TeamPlan *team, int64_t id, Attempt **made,
                      Error *error) {
    Attempt *attempt = *made = calloc(1, sizeof *attempt);
    if (!attempt)
        return error_set(error, STATUS_WORKER, "out of memory while starting a shot");
    attempt->context = context;
    TRY(shot_create(context->run->task, id, &attempt->shot, error));
    TRY(decomposition_create(attempt->shot, context->resources, team, &attempt->decomposition,
                             error));
    Status status = sink_of(attempt)->begin(context->run->sink, attempt->decomposition,
                                            &attempt->output, &attempt->start, error);
    attempt->granted = attempt->saved_step = attempt->work.step = attempt->start.step;
    attempt->shown_step = attempt->start.step;
    context->progress->steps_done += attempt->start.step;
    for (int i = 0; i < team->members; i++) {
        JobHead *head = &attempt->decomposition->jobs[i].job.head;
        head->resume_step = attempt->start.step;
        memcpy(head->resume_path, attempt->start.path, sizeof head->resume_path);
    }
    return status;
}

void attempt_destroy(Attempt *attempt) {
    if (!attempt)
        return;
    decomposition_destroy(attempt->decomposition);
    shot_destroy(attempt->shot);
    free(attempt);
}

/* Until then, the control block still holds the step and the counts of the shot before. */
static bool has_started(const Attempt *attempt) {
    return attempt->work.loop_start_s > 0;
}

static PaceMark mark_now(const WorkerGroup *group) {
    return (PaceMark){clock_now_s(), group_step(group), group_cells_updated(group)};
}

static int count_gpus(const WorkerGroup *group) {
    uint64_t used = 0;
    for (int i = 0; i < group->members; i++)
        if (group->workers[i].device.index >= 0)
            used |= UINT64_C(1) << group->workers[i].device.index;
    return __builtin_popcountll(used);
}

void attempt_start(Attempt *attempt, WorkerGroup *group) {
    const Task *task = attempt->shot->task;
    PaceMark now = {clock_now_s(), attempt->start.step, 0};
    attempt->pace =
        pace_start(now, task->scheme->timing.steps, box_cells(domain_box(&attempt->shot->domain)),
                   count_gpus(group), task->settings->checkpoint_interval_s);
    attempt->work.loop_start_s = attempt->saved_s = now.time_s;
    attempt_grant(attempt, group);
}

void attempt_grant(Attempt *attempt, WorkerGroup *group) {
    int64_t grant = pace_grant(&attempt->pace, mark_now(group), attempt->granted);
    if (grant > attempt->granted)
        control_grant(group->control, grant);
    attempt->granted = grant;
}

bool attempt_has_unsaved_steps(const Attempt *attempt) {
    return attempt->granted > attempt->saved_step &&
           attempt->granted < attempt->shot->task->scheme->timing.steps;
}

static Status drain(Attempt *attempt, WorkerGroup *group, Error *error) {
    /* Member by member in turn, since the whole team waits when one ring is full. */
    for (int round = 0; round < RING_RECORDS && !attempt->is_torn; round++) {
        for (int i = 0; i < group->members; i++) {
            Ring *ring = &group->control->rings[i];
            const Record *record = ring_peek(ring);
            if (!record)
                continue;
            attempt->is_torn =
                sink_of(attempt)->take(attempt->output, i, record, error) != STATUS_OK;
            if (attempt->is_torn)
                return error_status(error);
            ring_release(ring);
        }
    }
    return STATUS_OK;
}

static void count_progress(Attempt *attempt, int64_t step, const WorkerGroup *group) {
    Progress *progress = attempt->context->progress;
    int64_t cells = group_cells_updated(group);
    progress_start(progress, attempt->work.loop_start_s);
    if (step <= attempt->shown_step)
        return;
    progress->steps_done += step - attempt->shown_step;
    progress->steps_taken += step - attempt->shown_step;
    progress->cells_updated += max_i64(cells - attempt->shown_cells, 0);
    attempt->shown_step = step;
    attempt->shown_cells = cells;
}

Status attempt_collect(Attempt *attempt, WorkerGroup *group, Error *error) {
    TRY(drain(attempt, group, error));
    if (!has_started(attempt))
        return STATUS_OK;
    count_progress(attempt, group_step(group), group);
    return sink_of(attempt)->advance(attempt->output, attempt->shown_step, error);
}

void attempt_watch_saving(Attempt *attempt, const WorkerGroup *group) {
    if (attempt->held_s == 0 && group_step(group) == attempt->granted)
        attempt->held_s = clock_now_s();
}

static void tell_of_checkpoint(const Attempt *attempt) {
    double interval_s = attempt->shot->task->settings->checkpoint_interval_s;
    if (interval_s > 0 && interval_s < LEAST_TOLD_INTERVAL_S)
        return;
    log_notice("shot %" PRId64 ": wrote a checkpoint of step %" PRId64 ", %s in %.2f s",
               attempt->shot->id, attempt->saved_step,
               wording_bytes((double)checkpoint_bytes(&attempt->shot->domain)).text,
               attempt->saved_s - attempt->held_s);
}

Status attempt_commit(Attempt *attempt, WorkerGroup *group, Error *error) {
    TRY(drain(attempt, group, error));
    TRY(sink_of(attempt)->checkpoints->commit(attempt->output, error));
    attempt->saved_step = attempt->granted;
    attempt->saved_s = clock_now_s();
    tell_of_checkpoint(attempt);
    attempt->held_s = 0;
    pace_resume(&attempt->pace, mark_now(group));
    return STATUS_OK;
}

static void sum_up(Attempt *attempt, const WorkerGroup *group) {
    TeamWork *work = &attempt->work;
    work->members = group->members;
    for (int i = 0; i < group->members; i++)
        work->member[i].worker = group->workers[i];
    if (!has_started(attempt))
        return;
    work->loop_end_s = group->aborted_s > 0 ? group->aborted_s : clock_now_s();
    work->step = group_step(group);
    for (int i = 0; i < group->members; i++)
        group_read_work(group, i, &work->member[i]);
}

Status attempt_finish(Attempt *attempt, WorkerGroup *group, Error *error) {
    sum_up(attempt, group);
    TRY(drain(attempt, group, error));
    Progress *progress = attempt->context->progress;
    count_progress(attempt, attempt->shot->task->scheme->timing.steps, group);
    TRY(sink_of(attempt)->advance(attempt->output, attempt->shown_step, error));
    progress->shot_count = max_i64(progress->shot_count, ++progress->shots_done);
    sink_of(attempt)->finish(attempt->output, &attempt->work);
    attempt->shot = NULL;
    attempt->output = NULL;
    return STATUS_OK;
}

Status attempt_stop(Attempt *attempt, WorkerGroup *group, const Fault *fault, Error *error) {
    attempt->context->progress->steps_done -= attempt->shown_step;
    if (!attempt->output)
        return STATUS_OK;
    sum_up(attempt, group);
    Status drained = drain(attempt, group, error);
    SinkShot *output = attempt->output;
    attempt->output = NULL;
    TRY(sink_of(attempt)->stop(output, &attempt->work, fault, &attempt->saved_step, error));
    return drained;
}
