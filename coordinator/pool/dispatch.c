#include "coordinator/pool/dispatch.h"

#include "coordinator/log/log.h"

#include <inttypes.h>

enum { FAILURES_OF_A_BAD_GPU = 2 };

static Sink *sink_of(const Dispatch *dispatch) {
    return dispatch->context->run->sink;
}

static void note_fault(const Dispatch *dispatch, const Fault *fault, bool was_overcome) {
    const Task *task = dispatch->context->run->task;
    Fault told = *fault;
    if (task->model_count > 1 && fault->shot > 0) {
        told.is_in_stack = true;
        told.model = task_model_of(task, fault->shot);
        told.shot = task_shot_of(task, fault->shot);
    }
    sink_of(dispatch)->operations->note_fault(sink_of(dispatch), &told, was_overcome);
}

void dispatch_order(Dispatch *dispatch, Order order) {
    if (order == ORDER_SAVE_AND_STOP && !sink_of(dispatch)->operations->checkpoints)
        order = ORDER_STOP;
    if (order > dispatch->order)
        dispatch->order = order;
}

static bool is_bad_gpu(const Dispatch *dispatch, int device) {
    return device >= 0 && dispatch->gpu_failures[device] >= FAILURES_OF_A_BAD_GPU;
}

/* A GPU of the team that has failed twice, or -1. */
static int find_bad_gpu(const Dispatch *dispatch, int team) {
    const TeamPlan *plan = &dispatch->teams[team].plan;
    for (int i = 0; i < plan->members; i++)
        if (is_bad_gpu(dispatch, plan->devices[i]))
            return plan->devices[i];
    return -1;
}

static bool has_other_team(const Dispatch *dispatch, int team, bool on_good_gpus) {
    for (int other = 0; other < dispatch->context->resources->team_count; other++)
        if (other != team && !dispatch->is_retired[other] &&
            (!on_good_gpus || find_bad_gpu(dispatch, other) < 0))
            return true;
    return false;
}

static void leave_out_bad_gpus(Dispatch *dispatch, int team) {
    TeamPlan *plan = &dispatch->teams[team].plan;
    for (int gpu = find_bad_gpu(dispatch, team); gpu >= 0; gpu = find_bad_gpu(dispatch, team)) {
        const Device *device = machine_device(&dispatch->context->resources->machine, gpu);
        char who[256];
        snprintf(who, sizeof who, "GPU %d (%s, %s) has failed %d times", gpu, device->name,
                 device->uuid, dispatch->gpu_failures[gpu]);
        TeamPlan smaller;
        Error obstacle;
        if (resources_team_without(dispatch->context->resources, plan, gpu, &smaller, &obstacle) ==
            STATUS_OK) {
            log_warning("%s and is left out; %d of its team's %d workers go on", who,
                        smaller.members, plan->members);
            *plan = smaller;
            continue;
        }
        dispatch->is_retired[team] = has_other_team(dispatch, team, true);
        if (dispatch->is_retired[team])
            log_warning("%s and is left out; the other teams take over its shots", who);
        else
            log_warning("%s, but cannot be left out: %s", who, obstacle.fact);
        return;
    }
}

int64_t dispatch_next_shot(Dispatch *dispatch, int team, ItemList *batch) {
    *batch = (ItemList){0};
    if (dispatch->order != ORDER_RUN || dispatch->is_retired[team])
        return 0;
    /* A shot goes to another team if it can, lest one bad team use up all of its retries. */
    int64_t id =
        retry_queue_take(&dispatch->retry_queue, has_other_team(dispatch, team, false) ? team : -1);
    if (id == 0)
        id = backlog_take(dispatch->context->backlog, batch);
    return id ? id : retry_queue_take(&dispatch->retry_queue, -1);
}

void dispatch_give_up(Dispatch *dispatch, const Fault *fault) {
    /* A full disk has no room for checkpoints. A field that blows up is the job's own fault, and
     * would do so in other shots too. Only a worker's failure is its team's alone. */
    Status status = fault->error.status;
    Order order = status == STATUS_WORKER      ? ORDER_RUN
                  : status == STATUS_NUMERICAL ? ORDER_SAVE_AND_STOP
                                               : ORDER_STOP;
    dispatch_order(dispatch, sink_of(dispatch)->is_resumable ? order : ORDER_STOP);
    if (dispatch->has_failed) {
        log_warning("a later fault: %s", fault->error.fact);
        return;
    }
    dispatch->has_failed = true;
    dispatch->fault = *fault;
    note_fault(dispatch, fault, false);
}

/* Returns false when the shot may have no more retries. */
static bool retry(Dispatch *dispatch, int team, Fault *fault, TeamEvent event) {
    int64_t allowed = dispatch->context->run->task->settings->retries;
    const Retry *earlier = retry_queue_find(&dispatch->retry_queue, event.shot);
    if (fault->error.status != STATUS_WORKER || (earlier ? earlier->retries : 0) >= allowed)
        return false;
    if (event.shot == 0) {
        log_warning("%s\n  no work was lost", fault->error.fact);
        note_fault(dispatch, fault, true);
        return true;
    }
    const Retry *retry =
        dispatch->order == ORDER_RUN ? retry_queue_put(&dispatch->retry_queue, fault, team) : NULL;
    if (!retry)
        return false;
    Error message = blame_message(fault);
    log_warning("%s%s%s\n  %s starts again from step %" PRId64 " (retry %" PRId64 " of %" PRId64
                ")",
                message.fact, message.detail[0] ? "\n  " : "", message.detail,
                task_item_name(dispatch->context->run->task, event.shot).text, event.saved_step,
                retry->retries, allowed);
    return true;
}

static void add_next_steps(const Dispatch *dispatch, Fault *fault, TeamEvent event) {
    int64_t allowed = dispatch->context->run->task->settings->retries;
    if (fault->error.status != STATUS_WORKER)
        return;
    if (allowed > 0 && dispatch->order == ORDER_RUN)
        blame_add_detail(fault, "the shot has had all of its retries (run.retries is %" PRId64 ")",
                         allowed);
    if (!sink_of(dispatch)->is_resumable)
        blame_add_hint(fault, "run the task again");
    else if (event.shot == 0)
        blame_add_hint(fault, "finished shots are kept, and --resume does any that are left");
    else if (event.saved_step > 0)
        blame_add_hint(fault, "run again with --resume to go on from step %" PRId64,
                       event.saved_step);
    else
        blame_add_hint(fault, "run again with --resume, which starts this shot anew");
    if (allowed == 0)
        blame_add_hint(fault, "run.retries does that by itself");
}

/* A team gets one start with staged halos, which costs no retry. A fault that then comes back is a
 * worker's. Returns whether the shot is in line again. */
static bool restart_staged(Dispatch *dispatch, int team, Fault *fault, TeamEvent event) {
    TeamPlan *plan = &dispatch->teams[team].plan;
    HaloKind halo = dispatch->context->run->task->settings->halo;
    if (fault->may_be_link && halo == HALO_DIRECT)
        blame_add_hint(fault, "if the link between the GPUs is at fault, set run.halo to auto");
    if (!fault->may_be_link || halo != HALO_AUTO || plan->is_staged || event.shot == 0 ||
        dispatch->order != ORDER_RUN)
        return false;
    blame_link(fault);
    Retry *retry = retry_queue_put(&dispatch->retry_queue, fault, team);
    if (!retry)
        return false;
    retry->retries--;
    plan->is_staged = true;
    log_warning("%s\n  the team's halos are now staged through host memory, and %s starts again "
                "from step %" PRId64 "\n  hint: %s",
                fault->error.fact, task_item_name(dispatch->context->run->task, event.shot).text,
                event.saved_step, fault->error.hint);
    return true;
}

static void handle_failure(Dispatch *dispatch, int team, TeamEvent event) {
    Fault *fault = &dispatch->teams[team].fault;
    if (restart_staged(dispatch, team, fault, event))
        return;
    if (fault->rank >= 0 && fault->device.index >= 0 && fault->error.status == STATUS_WORKER)
        dispatch->gpu_failures[fault->device.index]++;
    if (retry(dispatch, team, fault, event)) {
        if (dispatch->order == ORDER_RUN && event.shot != 0)
            leave_out_bad_gpus(dispatch, team);
        return;
    }
    add_next_steps(dispatch, fault, event);
    retry_queue_remove(&dispatch->retry_queue, event.shot);
    dispatch->is_retired[team] = true;
    /* The whole message comes at the end of the run, which may be hours away. */
    if (!dispatch->has_failed && fault->error.status == STATUS_WORKER && event.shot != 0 &&
        dispatch->order == ORDER_RUN && sink_of(dispatch)->is_resumable &&
        has_other_team(dispatch, team, false))
        log_warning("%s\n  the other teams go on", fault->error.fact);
    dispatch_give_up(dispatch, fault);
}

static void tell_of_stop(TeamEvent event) {
    if (event.saved_step > 0)
        log_notice("shot %" PRId64 " is stopped; --resume goes on from step %" PRId64, event.shot,
                   event.saved_step);
    else
        log_notice("shot %" PRId64 " is stopped, with no checkpoint yet", event.shot);
}

void dispatch_hear(Dispatch *dispatch, int team, TeamEvent event) {
    if (event.kind == EVENT_NONE)
        return;
    Fault fault;
    int64_t reached = event.kind == EVENT_FINISHED ? INT64_MAX : event.step;
    while (retry_queue_overcome(&dispatch->retry_queue, event.shot, reached, &fault))
        note_fault(dispatch, &fault, true);

    if (event.kind == EVENT_FAILED) {
        handle_failure(dispatch, team, event);
        return;
    }
    retry_queue_remove(&dispatch->retry_queue, event.shot);
    if (event.kind == EVENT_STOPPED && sink_of(dispatch)->operations->checkpoints)
        tell_of_stop(event);
}

Status dispatch_close(Dispatch *dispatch, Error *error) {
    while (dispatch->retry_queue.first)
        retry_queue_remove(&dispatch->retry_queue, dispatch->retry_queue.first->shot);
    if (!dispatch->has_failed)
        return STATUS_OK;
    *error = blame_message(&dispatch->fault);
    return error_status(error);
}
