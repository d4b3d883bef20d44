#include "coordinator/pool/team.h"

#include "coordinator/log/log.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <stdlib.h>

static void enter(Team *team, TeamState state) {
    team->state = state;
    group_await_answers(&team->group);
}

static void start_aborting(Team *team) {
    team->state = TEAM_ABORTING;
    group_abort(&team->group, clock_now_s(), false);
}

/* For what goes wrong in the coordinator itself. */
static void fail(Team *team, const Error *error) {
    bool is_stepping = team->state == TEAM_STEPPING || team->state == TEAM_SAVING;
    int64_t start_step = team->attempt ? team->attempt->start.step : 0;
    blame_coordinator(error, team->shot_id, is_stepping ? group_step(&team->group) : start_step,
                      is_stepping ? PHASE_OUTPUT : PHASE_STARTUP, &team->fault);
    team->has_fault = true;
    start_aborting(team);
}

static void tell(Team *team, int member, const Message *message) {
    Error error;
    /* Most likely it has just died, and its death will then be blamed instead. */
    if (channel_send(team->context->channel, team->group.children[member].pid, message, &error) !=
        STATUS_OK)
        group_accuse(&team->group, member, &error);
}

static void tell_all(Team *team, const Message *message) {
    for (int i = 0; i < team->group.members; i++)
        tell(team, i, message);
}

static void send_jobs(Team *team) {
    if (team->batch) {
        Message message = batch_attempt_send(team->batch, &team->group);
        tell_all(team, &message);
        enter(team, TEAM_BATCHING);
        return;
    }
    control_grant(team->group.control, team->attempt->start.step);
    for (int i = 0; i < team->group.members; i++)
        tell(team, i,
             &(Message){.type = MESSAGE_JOB, .job = team->attempt->decomposition->jobs[i].job});
    enter(team, TEAM_LOADING);
}

void team_introduce(const Team *team) {
    Sink *sink = team->context->run->sink;
    for (int i = 0; i < team->group.members; i++)
        sink->operations->note_worker(sink, &team->group.workers[i]);
}

static Status start_workers(Team *team, Error *error) {
    const PoolContext *context = team->context;
    GroupStart start = {context->socket_path, context->doorbell_fd, team->starts++};
    TRY(group_start(&team->group, context->resources, &team->plan, start, error));
    team_introduce(team);
    team->told_of_halos = false;
    enter(team, TEAM_STARTING);
    return STATUS_OK;
}

void team_begin(Team *team, int64_t shot_id, ItemList batch) {
    const PoolContext *context = team->context;
    team->shot_id = shot_id;
    team->has_shot = true;
    Error error;
    /* A shot that is retried comes alone, but imaging runs only in batches. */
    if (batch.count == 0 && context->run->task->imaging) {
        if (!(batch.items = malloc(sizeof *batch.items))) {
            error_no_memory(&error, "a shot");
            fail(team, &error);
            return;
        }
        batch.items[batch.count++] = shot_id;
    }
    /* Workers first: they open their devices while a checkpoint is being verified. */
    Status status = team->state == TEAM_DOWN ? start_workers(team, &error) : STATUS_OK;
    if (status != STATUS_OK && batch.count > 0) {
        backlog_return(context->backlog, batch.items + 1, batch.count - 1);
        free(batch.items);
    } else if (batch.count > 0) {
        status = batch_attempt_create(context, &team->plan, batch, &team->batch, &error);
    } else if (status == STATUS_OK) {
        status = attempt_create(context, &team->plan, shot_id, &team->attempt, &error);
    }
    if (status != STATUS_OK)
        fail(team, &error);
    else if (team->state == TEAM_IDLE)
        send_jobs(team);
}

void team_quit(Team *team) {
    team->group.has_quit = true;
    tell_all(team, &(Message){.type = MESSAGE_QUIT});
    enter(team, TEAM_QUITTING);
}

static bool is_awaited(TeamState state, MessageType type) {
    return (state == TEAM_STARTING && type == MESSAGE_HELLO) ||
           (state == TEAM_LOADING && type == MESSAGE_READY) ||
           (state == TEAM_SAVING && type == MESSAGE_SAVED) ||
           ((state == TEAM_STEPPING || state == TEAM_BATCHING) && type == MESSAGE_DONE);
}

void team_hear(Team *team, int member, const Message *message) {
    WorkerGroup *group = &team->group;
    if (team->state == TEAM_ABORTING)
        return;
    bool may_link = team->state == TEAM_LOADING || team->state == TEAM_BATCHING;
    if (may_link && message->type == MESSAGE_RELAY && message->relay.to >= 0 &&
        message->relay.to < group->members) {
        tell(team, message->relay.to, message);
    } else if (team->state == TEAM_BATCHING && message->type == MESSAGE_READY) {
        batch_attempt_start(team->batch, member, &message->ready);
    } else if (is_awaited(team->state, message->type) && !group->answered[member]) {
        group->answered[member] = true;
        if (message->type == MESSAGE_READY)
            team->attempt->work.member[member].ready = message->ready;
    } else {
        Error error;
        error_set(&error, STATUS_WORKER, "it sent a message of type %d out of turn", message->type);
        group_accuse(group, member, &error);
    }
}

static void tell_of_staged_halos(Team *team, const TeamWork *work) {
    for (int i = 0; i + 1 < team->group.members && !team->told_of_halos; i++) {
        const Ready *ready = &work->member[i].ready;
        int rank = team->group.workers[i].rank;
        if (ready->halo_reason[0])
            log_notice("halos between ranks %d and %d are staged through host memory: %s", rank,
                       rank + 1, ready->halo_reason);
    }
    team->told_of_halos = true;
}

static const SinkCheckpoints *checkpoints_of(const Team *team) {
    return team->context->run->sink->operations->checkpoints;
}

static bool is_committing(const Team *team) {
    const SinkShot *output = team->attempt ? team->attempt->output : NULL;
    return output && checkpoints_of(team) && checkpoints_of(team)->is_committing(output);
}

static bool wants_checkpoint(const Team *team, Order order) {
    const Attempt *attempt = team->attempt;
    double interval_s = team->context->run->task->settings->checkpoint_interval_s;
    bool is_first = attempt->saved_step == attempt->start.step;
    if (!checkpoints_of(team) || !attempt_has_unsaved_steps(attempt) ||
        (!is_first && is_committing(team)))
        return false;
    return order == ORDER_SAVE_AND_STOP ||
           (interval_s > 0 && clock_now_s() - attempt->saved_s >= interval_s);
}

static Status keep_stepping(Team *team, Order order, TeamEvent *event, Error *error) {
    Attempt *attempt = team->attempt;
    if (group_has_answered(&team->group)) {
        TRY(attempt_finish(attempt, &team->group, error));
        *event =
            (TeamEvent){.kind = EVENT_FINISHED, .shot = team->shot_id, .step = attempt->work.step};
        attempt_destroy(attempt);
        team->attempt = NULL;
        team->has_shot = false;
        team->state = TEAM_IDLE;
        return STATUS_OK;
    }
    if (wants_checkpoint(team, order)) {
        Message message = {.type = MESSAGE_SAVE};
        TRY(checkpoints_of(team)->begin(attempt->output, attempt->granted, &message.save, error));
        tell_all(team, &message);
        enter(team, TEAM_SAVING);
    } else if (order == ORDER_RUN) {
        attempt_grant(attempt, &team->group);
    } else if (attempt->granted == attempt->saved_step) {
        start_aborting(team);
    }
    /* A team that is to stop with its last step already granted goes on to the end. */
    return attempt_collect(attempt, &team->group, error);
}

static Status keep_batching(Team *team, TeamEvent *event, Error *error) {
    bool is_done = group_has_answered(&team->group);
    TRY(batch_attempt_collect(team->batch, &team->group, is_done, error));
    if (team->batch->delivered > 0)
        tell_of_staged_halos(team, &team->batch->reported);
    if (!is_done)
        return STATUS_OK;
    if (team->batch->delivered < team->batch->list.count)
        return error_set(error, STATUS_WORKER, "a worker ended a batch before its last shot");
    team->shot_id = team->batch->list.items[team->batch->list.count - 1];
    *event = (TeamEvent){.kind = EVENT_FINISHED, .shot = team->shot_id};
    batch_attempt_destroy(team->batch);
    team->batch = NULL;
    team->has_shot = false;
    team->state = TEAM_IDLE;
    return STATUS_OK;
}

/* Moves a team that has a shot, and no fault, as far on as it can go. */
static Status advance(Team *team, Order order, TeamEvent *event, Error *error) {
    WorkerGroup *group = &team->group;
    if (team->state == TEAM_STARTING && group_has_answered(group))
        send_jobs(team);
    if (team->batch)
        return team->state == TEAM_BATCHING ? keep_batching(team, event, error) : STATUS_OK;
    if (team->state == TEAM_LOADING && group_has_answered(group)) {
        tell_of_staged_halos(team, &team->attempt->work);
        attempt_start(team->attempt, group);
        enter(team, TEAM_STEPPING);
    }
    if (team->state == TEAM_SAVING)
        attempt_watch_saving(team->attempt, group);
    if (team->state == TEAM_SAVING && group_has_answered(group)) {
        TRY(attempt_commit(team->attempt, group, error));
        enter(team, TEAM_STEPPING);
    }
    if (team->state == TEAM_STEPPING)
        return keep_stepping(team, order, event, error);
    return attempt_collect(team->attempt, group, error);
}

static void say_where(const Team *team, const int64_t cell[AXES], Fault *fault) {
    const Task *task = team->context->run->task;
    Domain domain =
        aperture_window(&task->scheme->aperture, task->survey, task_shot_of(task, team->shot_id));
    const Grid *grid = &task->scheme->grid;
    Box window = domain_window(&domain);
    int64_t node[AXES];
    double fraction[AXES], position_m[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        node[axis] = cell[axis] - window.lo[axis] + domain.window_first[axis];
        fraction[axis] = (double)node[axis];
    }
    grid_position(grid, fraction, position_m);
    bool is_inside = box_contains(window, box_of_cell(cell[AXIS_X], cell[AXIS_Y], cell[AXIS_Z]));
    blame_add_detail(fault, "one such cell is at %s m, node %s%s",
                     grid_values_text(grid, position_m).text, grid_node_text(grid, node).text,
                     is_inside ? "" : ", in the absorbing layer");
}

static void find_fault(Team *team, bool had_started_batch) {
    WorkerGroup *group = &team->group;
    int first = team->has_fault ? -1 : group_blame(group);
    if (first < 0)
        return;
    Symptom *cause = &group->symptoms[first];
    if (team->attempt && team->attempt->work.loop_start_s == 0 && !had_started_batch)
        cause->step = team->attempt->start.step; /* the control block may hold the last shot's */
    blame_describe(group->symptoms, group->workers, group->members, first, team->shot_id,
                   task_item_name(team->context->run->task, team->shot_id).text, &team->fault);
    if (cause->kind == FAULT_NUMERICAL && cause->cell[AXIS_X] >= 0 && team->has_shot)
        say_where(team, cause->cell, &team->fault);
    team->has_fault = true;
}

/* Keeps the shots of a broken batch that are whole. The next one becomes the team's own, as if it
 * had run alone, so that it takes the blame and any retry. Returns whether the worker had begun. */
static bool break_up_batch(Team *team) {
    Error error;
    BatchAttempt *batch = team->batch;
    if (batch_attempt_collect(batch, &team->group, true, &error) != STATUS_OK && !team->has_fault)
        fail(team, &error);
    int64_t item = batch_attempt_stop(batch);
    bool had_started = batch->delivered_s > 0;
    batch_attempt_destroy(batch);
    team->batch = NULL;
    team->has_shot = item != 0;
    if (item == 0)
        return had_started;
    team->fault.shot = team->shot_id = item;
    if (!team->has_fault && !team->context->run->task->imaging &&
        attempt_create(team->context, &team->plan, item, &team->attempt, &error) != STATUS_OK) {
        log_warning_from(&error);
        if (team->attempt && !team->attempt->output) {
            attempt_destroy(team->attempt);
            team->attempt = NULL;
        }
    }
    return had_started;
}

/* Once the workers are gone, everything that they did is known, and blame can be laid. */
static TeamEvent go_down(Team *team) {
    find_fault(team, team->batch && break_up_batch(team));
    TeamEvent event = {.kind = EVENT_NONE, .shot = team->has_shot ? team->shot_id : 0};
    Attempt *attempt = team->attempt;
    if (attempt) {
        Error error;
        if (attempt_stop(attempt, &team->group, team->has_fault ? &team->fault : NULL, &error) !=
            STATUS_OK) {
            if (!team->has_fault)
                blame_coordinator(&error, team->shot_id, attempt->work.step, PHASE_OUTPUT,
                                  &team->fault);
            else if (team->fault.kind != FAULT_IO)
                log_warning_from(&error);
            team->has_fault = true;
        }
        event = (TeamEvent){EVENT_STOPPED, team->shot_id, attempt->work.step, attempt->saved_step};
    }
    if (team->has_fault)
        event.kind = EVENT_FAILED;
    attempt_destroy(attempt);
    group_clear(&team->group);
    team->attempt = NULL;
    team->has_shot = team->has_fault = false;
    team->state = TEAM_DOWN;
    return event;
}

static bool must_stop_now(const Team *team, Order order) {
    bool has_nothing_to_save =
        team->state == TEAM_STARTING || team->state == TEAM_LOADING || team->state == TEAM_BATCHING;
    return order >= ORDER_STOP || (order == ORDER_SAVE_AND_STOP && has_nothing_to_save);
}

static bool can_go_down(const Team *team, Order order) {
    if (team->state != TEAM_ABORTING && team->state != TEAM_QUITTING)
        return false;
    /* Stopping the shot would wait for its commit, and hold up the other teams. */
    if (order != ORDER_KILL && is_committing(team))
        return false;
    return group_is_gone(&team->group);
}

TeamEvent team_poll(Team *team, Order order) {
    TeamEvent event = {.kind = EVENT_NONE};
    if (team->state == TEAM_DOWN)
        return event;
    bool has_failed = group_watch(&team->group, clock_now_s(), team->context->run->stop->signal);
    /* A shot whose every member is done is whole, whatever has become of them since. */
    bool is_whole = (team->state == TEAM_STEPPING || team->state == TEAM_BATCHING) &&
                    group_has_answered(&team->group);
    if (!is_whole && (has_failed || must_stop_now(team, order)))
        start_aborting(team);
    if (!is_whole && order == ORDER_KILL)
        group_abort(&team->group, clock_now_s(), true);

    Error error;
    if (team->state != TEAM_ABORTING && (team->attempt || team->batch) &&
        advance(team, order, &event, &error) != STATUS_OK)
        fail(team, &error);
    return can_go_down(team, order) ? go_down(team) : event;
}
