#include "coordinator/pool/pool.h"

#include "coordinator/log/log.h"
#include "coordinator/pool/dispatch.h"
#include "coordinator/pool/interrupt.h"
#include "coordinator/pool/socket_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Messages, records, deaths and signals all wake the loop. Only clocks need the tick. */
static const double TICK_S = 0.05;

typedef struct {
    PoolContext context;
    SocketFolder folder;
    Dispatch dispatch;
    bool told_of_signal;
} Supervisor;

static void obey_signals(Supervisor *supervisor) {
    Dispatch *dispatch = &supervisor->dispatch;
    if (interrupt_signal() && !supervisor->told_of_signal) {
        char name[48];
        child_describe_signal(interrupt_signal(), name, sizeof name);
        log_notice("%s: saving a checkpoint and stopping; a second signal stops at once", name);
        supervisor->told_of_signal = true;
        if (dispatch->order == ORDER_RUN)
            dispatch->order = ORDER_SAVE_AND_STOP;
    }
    if (interrupt_is_urgent() && dispatch->order != ORDER_KILL) {
        dispatch->order = ORDER_KILL;
        output_cancel(dispatch->output);
    }
}

/* Returns false once there is no message left. */
static bool deliver_message(Supervisor *supervisor) {
    int32_t pid = -1;
    Message message;
    Error error;
    Status status = channel_receive(supervisor->context.channel, &pid, &message, &error);
    if (pid < 0)
        return false;
    /* A message that finds no team is from a worker of one that has since been torn down. */
    for (int i = 0; i < supervisor->context.plan->team_count; i++) {
        Team *team = &supervisor->dispatch.teams[i];
        int member = group_find(&team->group, pid);
        if (member >= 0 && status == STATUS_OK)
            team_hear(team, member, &message);
        else if (member >= 0)
            group_accuse(&team->group, member, &error);
    }
    if (status == STATUS_OK)
        free(message.storage);
    return true;
}

static void collect_output(Dispatch *dispatch) {
    Fault fault;
    while (output_poll(dispatch->output, &fault) != STATUS_OK)
        dispatch_give_up(dispatch, &fault);
}

static void give_work(Dispatch *dispatch, int index) {
    Team *team = &dispatch->teams[index];
    if (team->state != TEAM_DOWN && team->state != TEAM_IDLE)
        return;
    if (dispatch->order == ORDER_RUN && !output_has_room(dispatch->output))
        return;
    int64_t shot = dispatch_next_shot(dispatch, index);
    if (shot != 0)
        team_begin(team, shot);
    else if (team->state == TEAM_IDLE)
        team_quit(team);
}

/* One turn of the event loop. Returns false when nothing is left to wait for. */
static bool poll_once(Supervisor *supervisor) {
    Dispatch *dispatch = &supervisor->dispatch;
    int team_count = dispatch->plan->team_count;
    while (deliver_message(supervisor))
        continue;
    obey_signals(supervisor);
    for (int i = 0; i < team_count; i++)
        dispatch_hear(dispatch, i, team_poll(&dispatch->teams[i], dispatch->order));
    collect_output(dispatch);

    bool is_busy = !output_is_idle(dispatch->output);
    for (int i = 0; i < team_count; i++) {
        give_work(dispatch, i);
        is_busy |= dispatch->teams[i].state != TEAM_DOWN;
    }
    return is_busy;
}

static void run_loop(Supervisor *supervisor) {
    const PoolContext *context = &supervisor->context;
    const int fds[] = {context->doorbell_fd, interrupt_fd(), output_fd(context->output)};
    while (poll_once(supervisor)) {
        channel_wait(context->channel, fds, COUNT_OF(fds), TICK_S);
        /* Cleared before the turn, so that whatever happens during it wakes the next one. */
        eventfd_t count;
        eventfd_read(context->doorbell_fd, &count);
        eventfd_read(interrupt_fd(), &count);
    }
}

static Status prepare(Supervisor *supervisor, Error *error) {
    PoolContext *context = &supervisor->context;
    const Plan *plan = context->plan;
    TRY(interrupt_catch(error));
    context->doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    Team *teams = supervisor->dispatch.teams = calloc((size_t)plan->team_count, sizeof *teams);
    if (context->doorbell_fd < 0 || !teams)
        return error_set(error, STATUS_WORKER, "cannot prepare for workers: %s", strerror(errno));
    for (int i = 0; i < plan->team_count; i++) {
        teams[i].context = context;
        teams[i].plan = plan->teams[i];
    }
    context->socket_path = supervisor->folder.socket_path;
    return socket_folder_listen(&supervisor->folder, &context->channel, error);
}

Status supervise_run(const Plan *plan, ShotQueue *queue, Output *output, Error *error) {
    Supervisor supervisor = {.context = {.plan = plan, .output = output, .doorbell_fd = -1},
                             .dispatch = {.plan = plan, .queue = queue, .output = output}};
    if (prepare(&supervisor, error) == STATUS_OK) {
        run_loop(&supervisor);
        channel_destroy(supervisor.context.channel);
    } else {
        Fault fault;
        blame_coordinator(error, 0, 0, PHASE_STARTUP, &fault);
        dispatch_give_up(&supervisor.dispatch, &fault);
    }
    socket_folder_destroy(&supervisor.folder);
    if (supervisor.context.doorbell_fd >= 0)
        close(supervisor.context.doorbell_fd);
    free(supervisor.dispatch.teams);
    return dispatch_close(&supervisor.dispatch, error);
}
