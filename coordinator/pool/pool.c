#include "coordinator/pool/pool.h"

#include "coordinator/log/log.h"
#include "coordinator/pool/dispatch.h"
#include "coordinator/pool/socket_folder.h"
#include "proto/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Messages, records, deaths and signals all wake the loop. Only clocks need the tick. */
static const double TICK_S = 0.05;

struct Pool {
    PoolContext context;
    SocketFolder folder;
    Team *teams; /* [resources->team_count] */
};

static void obey_stop(Dispatch *dispatch, const TaskRun *run) {
    if (run->stop->signal && !dispatch->is_interrupted) {
        char name[48];
        child_describe_signal(run->stop->signal, name, sizeof name);
        if (run->sink->operations->checkpoints)
            log_notice("%s: saving a checkpoint and stopping; a second signal stops at once", name);
        dispatch->is_interrupted = true;
        dispatch_order(dispatch, ORDER_SAVE_AND_STOP);
    }
    if (run->stop->is_urgent) {
        dispatch_order(dispatch, ORDER_KILL);
        run->sink->finisher.is_cancelled = true;
    }
}

/* Returns false once there is no message left. */
static bool deliver_message(Pool *pool) {
    int32_t pid = -1;
    Message message;
    Error error;
    Status status = channel_receive(pool->context.channel, &pid, &message, &error);
    if (pid < 0)
        return false;
    /* A message that finds no team is from a worker of one that has since been torn down. */
    for (int i = 0; i < pool->context.resources->team_count; i++) {
        Team *team = &pool->teams[i];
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

static void give_work(Dispatch *dispatch, int index) {
    const TaskRun *run = dispatch->context->run;
    Team *team = &dispatch->teams[index];
    if (team->state != TEAM_DOWN && team->state != TEAM_IDLE)
        return;
    if (dispatch->order == ORDER_RUN && !finisher_has_room(&run->sink->finisher))
        return;
    ItemList batch;
    int64_t shot = dispatch_next_shot(dispatch, index, &batch);
    if (shot != 0)
        team_begin(team, shot, batch);
    else if (team->state == TEAM_IDLE && run->is_last)
        team_quit(team);
}

/* One pass of the event loop. Returns false when nothing is left to wait for. */
static bool poll_once(Pool *pool, Dispatch *dispatch) {
    const TaskRun *run = pool->context.run;
    int team_count = pool->context.resources->team_count;
    while (deliver_message(pool))
        continue;
    obey_stop(dispatch, run);
    for (int i = 0; i < team_count; i++)
        dispatch_hear(dispatch, i, team_poll(&pool->teams[i], dispatch->order));
    if (run->show_progress)
        run->show_progress(pool->context.progress);
    for (Fault fault; finisher_poll(&run->sink->finisher, &fault) != STATUS_OK;)
        dispatch_give_up(dispatch, &fault);

    bool is_busy = !finisher_is_idle(&run->sink->finisher);
    for (int i = 0; i < team_count; i++) {
        give_work(dispatch, i);
        is_busy |= pool->teams[i].state != TEAM_DOWN && pool->teams[i].state != TEAM_IDLE;
    }
    return is_busy;
}

static void run_loop(Pool *pool, Dispatch *dispatch) {
    const PoolContext *context = &pool->context;
    const TaskRun *run = context->run;
    const int fds[] = {context->doorbell_fd, run->stop->wake_fd, run->sink->finisher.wake_fd};
    while (poll_once(pool, dispatch)) {
        channel_wait(context->channel, fds, COUNT_OF(fds), TICK_S);
        /* Cleared before the pass, so that whatever happens during it wakes the next one. */
        eventfd_t count;
        eventfd_read(context->doorbell_fd, &count);
        eventfd_read(run->stop->wake_fd, &count);
    }
}

Status pool_create(const Resources *resources, Pool **made, Error *error) {
    Pool *pool = *made = calloc(1, sizeof *pool);
    if (!pool)
        return error_no_memory(error, "the workers");
    pool->context = (PoolContext){.resources = resources,
                                  .socket_path = pool->folder.socket_path,
                                  .doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pool->teams = calloc((size_t)resources->team_count, sizeof *pool->teams);
    if (pool->context.doorbell_fd < 0 || !pool->teams)
        return error_set(error, STATUS_WORKER, "cannot prepare for workers: %s", strerror(errno));
    for (int i = 0; i < resources->team_count; i++) {
        pool->teams[i].context = &pool->context;
        pool->teams[i].plan = resources->teams[i];
    }
    return socket_folder_listen(&pool->folder, &pool->context.channel, error);
}

Status pool_run(Pool *pool, TaskRun *run, Error *error) {
    const Resources *resources = pool->context.resources;
    /* Coordinators that share the shots each expect an equal part of them. */
    Progress progress = {.shot_count = divide_up(task_item_count(run->task) - run->sink->kept_count,
                                                 resources->machine.peers.ranks),
                         .steps_a_shot = run->task->scheme->timing.steps};
    Backlog backlog;
    TRY(backlog_create(run, resources, &backlog, error));
    pool->context.backlog = &backlog;
    pool->context.run = run;
    pool->context.progress = &progress;
    Dispatch dispatch = {.context = &pool->context, .teams = pool->teams};
    for (int i = 0; i < resources->team_count; i++)
        team_introduce(&pool->teams[i]);
    run_loop(pool, &dispatch);
    backlog_destroy(&backlog);
    pool->context.backlog = NULL;
    pool->context.run = NULL;
    pool->context.progress = NULL;
    return dispatch_close(&dispatch, error);
}

static void end_group(WorkerGroup *group) {
    group_abort(group, clock_now_s(), false);
    for (; !group_is_gone(group); clock_sleep(0.001))
        group_watch(group, clock_now_s(), 0);
    group_clear(group);
}

static bool is_lost(WorkerGroup *group, int member) {
    Child *child = &group->children[member];
    int signal = child_is_being_killed(child) ? SIGKILL : group->control->slots[member].signal;
    child_poll(child);
    if (child->alive && (!signal || stop_ignores(signal)))
        return false;
    char end[96];
    child_describe_end(child->alive ? &(Child){.signal = signal} : child, end, sizeof end);
    log_warning("the worker of rank %d (pid %d) %s between calls, and is started again",
                group->workers[member].rank, child->pid, end);
    return true;
}

void pool_drop_lost(Pool *pool) {
    for (int i = 0; pool && i < pool->context.resources->team_count; i++) {
        Team *team = &pool->teams[i];
        for (int member = 0; team->state == TEAM_IDLE && member < team->group.members; member++)
            if (is_lost(&team->group, member)) {
                end_group(&team->group);
                team->state = TEAM_DOWN;
            }
    }
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    int team_count = pool->teams ? pool->context.resources->team_count : 0;
    for (int i = 0; i < team_count; i++)
        group_abort(&pool->teams[i].group, clock_now_s(), false);
    for (int i = 0; i < team_count; i++)
        end_group(&pool->teams[i].group);
    channel_destroy(pool->context.channel);
    socket_folder_destroy(&pool->folder);
    if (pool->context.doorbell_fd >= 0)
        close(pool->context.doorbell_fd);
    free(pool->teams);
    free(pool);
}
