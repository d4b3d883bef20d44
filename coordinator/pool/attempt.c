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

Status stint_create(const Plan *plan, const TeamPlan *team, Output *output, int64_t id,
                    Stint **made, Error *error) {
    Stint *stint = *made = calloc(1, sizeof *stint);
    if (!stint)
        return error_set(error, STATUS_WORKER, "out of memory while starting a shot");
    TRY(shot_create(plan, id, &stint->shot, error));
    TRY(deal_create(stint->shot, team, &stint->deal, error));
    TRY(output_begin_shot(output, id, &stint->output, &stint->start, error));
    stint->granted = stint->saved_step = stint->work.step = stint->start.step;
    for (int i = 0; i < team->members; i++) {
        JobHead *head = &stint->deal->hands[i].job.head;
        head->resume_step = stint->start.step;
        memcpy(head->resume_path, stint->start.path, sizeof head->resume_path);
    }
    return output_deal_shot(stint->output, stint->deal, error);
}

void stint_destroy(Stint *stint) {
    if (!stint)
        return;
    deal_destroy(stint->deal);
    shot_destroy(stint->shot);
    free(stint);
}

/* Until then, the board still holds the step and the counts of the shot before. */
static bool has_started(const Stint *stint) {
    return stint->work.loop_start_s > 0;
}

static PaceMark mark_now(const Crew *crew) {
    return (PaceMark){clock_now_s(), crew_step(crew), crew_cells_updated(crew)};
}

static int count_gpus(const Crew *crew) {
    uint64_t used = 0;
    for (int i = 0; i < crew->members; i++)
        if (crew->workers[i].device.index >= 0)
            used |= UINT64_C(1) << crew->workers[i].device.index;
    return __builtin_popcountll(used);
}

void stint_start(Stint *stint, Crew *crew) {
    const Plan *plan = stint->shot->plan;
    PaceMark now = {clock_now_s(), stint->start.step, 0};
    stint->pace = pace_start(now, plan->steps, box_cells(domain_box(&stint->shot->domain)),
                             count_gpus(crew), plan->settings->checkpoint_interval_s);
    stint->work.loop_start_s = stint->saved_s = now.time_s;
    stint_grant(stint, crew);
}

void stint_grant(Stint *stint, Crew *crew) {
    int64_t grant = pace_grant(&stint->pace, mark_now(crew), stint->granted);
    if (grant > stint->granted)
        board_grant(crew->board, grant);
    stint->granted = grant;
}

bool stint_has_unsaved_steps(const Stint *stint) {
    return stint->granted > stint->saved_step && stint->granted < stint->shot->plan->steps;
}

static Status drain(Stint *stint, Crew *crew, Error *error) {
    /* Member by member in turn, since the whole team waits when one ring is full. */
    for (int round = 0; round < RING_RECORDS && !stint->is_torn; round++) {
        for (int i = 0; i < crew->members; i++) {
            Ring *ring = &crew->board->rings[i];
            const Record *record = ring_peek(ring);
            if (!record)
                continue;
            stint->is_torn = output_take(stint->output, i, record, error) != STATUS_OK;
            if (stint->is_torn)
                return error_status(error);
            ring_release(ring);
        }
    }
    return STATUS_OK;
}

Status stint_collect(Stint *stint, Crew *crew, Error *error) {
    TRY(drain(stint, crew, error));
    if (!has_started(stint))
        return STATUS_OK;
    return output_advance(stint->output, crew_step(crew), crew_cells_updated(crew), error);
}

void stint_watch_saving(Stint *stint, const Crew *crew) {
    if (stint->held_s == 0 && crew_step(crew) == stint->granted)
        stint->held_s = clock_now_s();
}

static void tell_of_checkpoint(const Stint *stint) {
    double interval_s = stint->shot->plan->settings->checkpoint_interval_s;
    if (interval_s > 0 && interval_s < LEAST_TOLD_INTERVAL_S)
        return;
    log_notice("shot %" PRId64 ": wrote a checkpoint of step %" PRId64 ", %s in %.2f s",
               stint->shot->id, stint->saved_step,
               wording_bytes((double)checkpoint_bytes(&stint->shot->domain)).text,
               stint->saved_s - stint->held_s);
}

Status stint_commit(Stint *stint, Crew *crew, Error *error) {
    TRY(drain(stint, crew, error));
    TRY(output_commit_checkpoint(stint->output, error));
    stint->saved_step = stint->granted;
    stint->saved_s = clock_now_s();
    tell_of_checkpoint(stint);
    stint->held_s = 0;
    pace_resume(&stint->pace, mark_now(crew));
    return STATUS_OK;
}

static void sum_up(Stint *stint, const Crew *crew) {
    TeamWork *work = &stint->work;
    work->members = crew->members;
    for (int i = 0; i < crew->members; i++)
        work->member[i].worker = crew->workers[i];
    if (!has_started(stint))
        return;
    work->loop_end_s = crew->aborted_s > 0 ? crew->aborted_s : clock_now_s();
    work->step = crew_step(crew);
    for (int i = 0; i < crew->members; i++) {
        const Slot *slot = &crew->board->slots[i];
        work->member[i].cells_updated = slot->cells_updated;
        for (int kind = 0; kind < SPENT_KINDS; kind++)
            work->member[i].spent_s[kind] = 1e-9 * (double)slot->spent_ns[kind];
    }
}

Status stint_finish(Stint *stint, Crew *crew, Error *error) {
    sum_up(stint, crew);
    TRY(drain(stint, crew, error));
    output_finish_shot(stint->output, &stint->work);
    stint->output = NULL;
    return STATUS_OK;
}

Status stint_stop(Stint *stint, Crew *crew, const Fault *fault, Error *error) {
    if (!stint->output)
        return STATUS_OK;
    sum_up(stint, crew);
    Status drained = drain(stint, crew, error);
    ShotOutput *output = stint->output;
    stint->output = NULL;
    TRY(output_stop_shot(output, &stint->work, fault, &stint->saved_step, error));
    return drained;
}
