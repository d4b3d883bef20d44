#include "coordinator/pool/team.h"

#include "coordinator/log/log.h"
#include "proto/clock.h"

#include <inttypes.h>

static void enter(Team *team, TeamState state) {
    team->state = state;
    crew_await_answers(&team->crew);
}

static void start_aborting(Team *team) {
    team->state = TEAM_ABORTING;
    crew_abort(&team->crew, clock_now_s(), false);
}

/* For what goes wrong in the coordinator itself. */
static void fail(Team *team, const Error *error) {
    bool is_stepping = team->state == TEAM_STEPPING || team->state == TEAM_SAVING;
    int64_t start_step = team->stint ? team->stint->start.step : 0;
    blame_coordinator(error, team->shot_id, is_stepping ? crew_step(&team->crew) : start_step,
                      is_stepping ? PHASE_OUTPUT : PHASE_STARTUP, &team->fault);
    team->has_fault = true;
    start_aborting(team);
}

static void tell(Team *team, int member, const Message *message) {
    Error error;
    /* Most likely it has just died, and its death will then be blamed instead. */
    if (channel_send(team->site->channel, team->crew.children[member].pid, message, &error) !=
        STATUS_OK)
        crew_accuse(&team->crew, member, &error);
}

static void tell_all(Team *team, const Message *message) {
    for (int i = 0; i < team->crew.members; i++)
        tell(team, i, message);
}

static void send_jobs(Team *team) {
    board_grant(team->crew.board, team->stint->start.step);
    for (int i = 0; i < team->crew.members; i++)
        tell(team, i, &(Message){.type = MESSAGE_JOB, .job = team->stint->deal->hands[i].job});
    enter(team, TEAM_LOADING);
}

static Status start_workers(Team *team, Error *error) {
    const Site *site = team->site;
    CrewStart start = {site->socket_path, site->doorbell_fd, team->starts++};
    TRY(crew_start(&team->crew, site->plan, &team->plan, start, error));
    for (int i = 0; i < team->crew.members; i++)
        output_note_worker(site->output, &team->crew.workers[i]);
    team->told_of_halos = false;
    enter(team, TEAM_STARTING);
    return STATUS_OK;
}

void team_begin(Team *team, int64_t shot_id) {
    const Site *site = team->site;
    team->shot_id = shot_id;
    team->has_shot = true;
    Error error;
    /* Workers first: they open their devices while a checkpoint is being verified. */
    if ((team->state == TEAM_DOWN && start_workers(team, &error) != STATUS_OK) ||
        stint_create(site->plan, &team->plan, site->output, shot_id, &team->stint, &error) !=
            STATUS_OK)
        fail(team, &error);
    else if (team->state == TEAM_IDLE)
        send_jobs(team);
}

void team_quit(Team *team) {
    team->crew.has_quit = true;
    tell_all(team, &(Message){.type = MESSAGE_QUIT});
    enter(team, TEAM_QUITTING);
}

static bool is_awaited(TeamState state, MessageType type) {
    return (state == TEAM_STARTING && type == MESSAGE_HELLO) ||
           (state == TEAM_LOADING && type == MESSAGE_READY) ||
           (state == TEAM_SAVING && type == MESSAGE_SAVED) ||
           (state == TEAM_STEPPING && type == MESSAGE_DONE);
}

void team_hear(Team *team, int member, const Message *message) {
    Crew *crew = &team->crew;
    if (team->state == TEAM_ABORTING)
        return;
    if (team->state == TEAM_LOADING && message->type == MESSAGE_RELAY && message->relay.to >= 0 &&
        message->relay.to < crew->members) {
        tell(team, message->relay.to, message);
    } else if (is_awaited(team->state, message->type) && !crew->answered[member]) {
        crew->answered[member] = true;
        if (message->type == MESSAGE_READY)
            team->stint->work.member[member].ready = message->ready;
    } else {
        Error error;
        error_set(&error, STATUS_WORKER, "it sent a message of type %d out of turn", message->type);
        crew_accuse(crew, member, &error);
    }
}

static void tell_of_staged_halos(Team *team) {
    for (int i = 0; i + 1 < team->crew.members && !team->told_of_halos; i++) {
        const Ready *ready = &team->stint->work.member[i].ready;
        int rank = team->crew.workers[i].rank;
        if (ready->halo_reason[0])
            log_notice("halos between ranks %d and %d are staged through host memory: %s", rank,
                       rank + 1, ready->halo_reason);
    }
    team->told_of_halos = true;
}

static bool wants_checkpoint(const Team *team, Order order) {
    const Stint *stint = team->stint;
    double interval_s = team->site->plan->settings->checkpoint_interval_s;
    bool is_first = stint->saved_step == stint->start.step;
    if (!stint_has_unsaved_steps(stint) || (!is_first && output_is_committing(stint->output)))
        return false;
    return order == ORDER_SAVE_AND_STOP ||
           (interval_s > 0 && clock_now_s() - stint->saved_s >= interval_s);
}

static Status keep_stepping(Team *team, Order order, News *news, Error *error) {
    Stint *stint = team->stint;
    if (crew_has_answered(&team->crew)) {
        TRY(stint_finish(stint, &team->crew, error));
        *news = (News){.kind = NEWS_FINISHED, .shot = team->shot_id, .step = stint->work.step};
        stint_destroy(stint);
        team->stint = NULL;
        team->has_shot = false;
        team->state = TEAM_IDLE;
        return STATUS_OK;
    }
    if (wants_checkpoint(team, order)) {
        Message message = {.type = MESSAGE_SAVE};
        TRY(output_begin_checkpoint(stint->output, stint->granted, &message.save, error));
        tell_all(team, &message);
        enter(team, TEAM_SAVING);
    } else if (order == ORDER_RUN) {
        stint_grant(stint, &team->crew);
    } else if (stint->granted == stint->saved_step) {
        start_aborting(team);
    }
    /* A team that is to stop with its last step already granted goes on to the end. */
    return stint_collect(stint, &team->crew, error);
}

/* Moves a team that has a shot, and no fault, as far on as it can go. */
static Status advance(Team *team, Order order, News *news, Error *error) {
    Crew *crew = &team->crew;
    if (team->state == TEAM_STARTING && crew_has_answered(crew))
        send_jobs(team);
    if (team->state == TEAM_LOADING && crew_has_answered(crew)) {
        tell_of_staged_halos(team);
        stint_start(team->stint, crew);
        enter(team, TEAM_STEPPING);
    }
    if (team->state == TEAM_SAVING)
        stint_watch_saving(team->stint, crew);
    if (team->state == TEAM_SAVING && crew_has_answered(crew)) {
        TRY(stint_commit(team->stint, crew, error));
        enter(team, TEAM_STEPPING);
    }
    if (team->state == TEAM_STEPPING)
        return keep_stepping(team, order, news, error);
    return stint_collect(team->stint, crew, error);
}

static void say_where(const Team *team, const int64_t cell[AXES], Fault *fault) {
    const Domain *domain = &team->stint->shot->domain;
    const Grid *grid = &team->site->plan->model->grid;
    Box window = domain_window(domain);
    int64_t node[AXES];
    double fraction[AXES], position_m[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        node[axis] = cell[axis] - window.lo[axis] + domain->window_first[axis];
        fraction[axis] = (double)node[axis];
    }
    grid_position(grid, fraction, position_m);
    bool is_inside = box_contains(window, box_of_cell(cell[AXIS_X], cell[AXIS_Y], cell[AXIS_Z]));
    blame_add_detail(fault, "one such cell is at %s m, node %s%s",
                     grid_values_text(grid, position_m).text, grid_node_text(grid, node).text,
                     is_inside ? "" : ", in the absorbing layer");
}

static void find_fault(Team *team) {
    Crew *crew = &team->crew;
    int first = team->has_fault ? -1 : crew_blame(crew);
    if (first < 0)
        return;
    Symptom *cause = &crew->symptoms[first];
    if (team->stint && team->stint->work.loop_start_s == 0)
        cause->step = team->stint->start.step; /* the board may hold the last shot's */
    blame_describe(crew->symptoms, crew->workers, crew->members, first, team->shot_id,
                   &team->fault);
    if (cause->kind == FAULT_NUMERICAL && team->stint)
        say_where(team, cause->cell, &team->fault);
    team->has_fault = true;
}

/* Once the workers are gone, everything that they did is known, and blame can be laid. */
static News go_down(Team *team) {
    find_fault(team);
    News news = {.kind = NEWS_NONE, .shot = team->has_shot ? team->shot_id : 0};
    Stint *stint = team->stint;
    if (stint) {
        Error error;
        if (stint_stop(stint, &team->crew, team->has_fault ? &team->fault : NULL, &error) !=
            STATUS_OK) {
            if (!team->has_fault)
                blame_coordinator(&error, team->shot_id, stint->work.step, PHASE_OUTPUT,
                                  &team->fault);
            else if (team->fault.kind != FAULT_IO)
                log_warning_from(&error);
            team->has_fault = true;
        }
        news = (News){NEWS_STOPPED, team->shot_id, stint->work.step, stint->saved_step};
    }
    if (team->has_fault)
        news.kind = NEWS_FAILED;
    stint_destroy(stint);
    crew_clear(&team->crew);
    team->stint = NULL;
    team->has_shot = team->has_fault = false;
    team->state = TEAM_DOWN;
    return news;
}

static bool must_stop_now(const Team *team, Order order) {
    bool has_nothing_to_save = team->state == TEAM_STARTING || team->state == TEAM_LOADING;
    return order >= ORDER_STOP || (order == ORDER_SAVE_AND_STOP && has_nothing_to_save);
}

static bool can_go_down(const Team *team, Order order) {
    if (team->state != TEAM_ABORTING && team->state != TEAM_QUITTING)
        return false;
    /* Stopping the shot would wait for its commit, and hold up the other teams. */
    const ShotOutput *output = team->stint ? team->stint->output : NULL;
    if (output && order != ORDER_KILL && output_is_committing(output))
        return false;
    return crew_is_gone(&team->crew);
}

News team_turn(Team *team, Order order) {
    News news = {.kind = NEWS_NONE};
    if (team->state == TEAM_DOWN)
        return news;
    bool has_failed = crew_watch(&team->crew, clock_now_s());
    /* A shot whose every member is done is whole, whatever has become of them since. */
    bool is_whole = team->state == TEAM_STEPPING && crew_has_answered(&team->crew);
    if (!is_whole && (has_failed || must_stop_now(team, order)))
        start_aborting(team);
    if (!is_whole && order == ORDER_KILL)
        crew_abort(&team->crew, clock_now_s(), true);

    Error error;
    if (team->state != TEAM_ABORTING && team->stint &&
        advance(team, order, &news, &error) != STATUS_OK)
        fail(team, &error);
    return can_go_down(team, order) ? go_down(team) : news;
}
