#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/plan/fit.h"
#include "coordinator/plan/stages.h"

#include <inttypes.h>
#include <stdlib.h>

/* Coordinators take shots as they come free, so each expects an equal part. */
static int64_t shots_expected(const Plan *plan) {
    return divide_up(plan->chosen.count, plan->peers.ranks);
}

static int64_t budget_bytes(const Plan *plan, const DeviceShare *share, int index, int workers) {
    int64_t sharers = (int64_t)workers * share->coordinators;
    int64_t free_bytes = plan_device(plan, index)->free_bytes;
    if (index < 0) {
        /* The probe looked before any coordinator had loaded its model. */
        int64_t values = plan->model->velocity.count + plan->model->density.count;
        free_bytes -= share->coordinators * values * (int64_t)sizeof(float);
    }
    return max_i64(free_bytes, 0) / sharers;
}

/* Forms as many teams of `size` as there are workers and shots for. Where workers share devices,
 * neighbours share them, which keeps most halos on one card. */
static void arrange(Plan *plan, const DeviceShare *share, int workers, int size) {
    plan->team_size = size;
    plan->team_count = (int32_t)min_i64(workers / size, shots_expected(plan));
    plan->workers = plan->team_count * size;
    int used = (int)min_i64(share->count, plan->workers);
    int workers_on[1 + MAX_DEVICES] = {0}; /* by Device.index + 1 */
    for (int rank = 0; rank < plan->workers; rank++)
        workers_on[1 + share->indices[rank * used / plan->workers]]++;
    for (int rank = 0; rank < plan->workers; rank++) {
        TeamPlan *team = &plan->teams[rank / size];
        int member = rank % size, index = share->indices[rank * used / plan->workers];
        team->first_rank = rank - member;
        team->members = size;
        team->devices[member] = index;
        team->budget_bytes[member] = budget_bytes(plan, share, index, workers_on[1 + index]);
    }
}

static Status try_size(Plan *plan, const DeviceShare *share, int workers, int size, Error *error) {
    const char *key = plan->settings->team_size ? "run.team_size" : "run.workers";
    arrange(plan, share, workers, size);
    for (int team = 0; team < plan->team_count; team++)
        TRY(fit_check(plan, &plan->teams[team], key, error));
    return STATUS_OK;
}

/* The larger of workers / shots and the fewest that hold a shot. */
static Status choose_size(Plan *plan, const DeviceShare *share, int workers, Error *error) {
    int wanted = (int)max_i64(workers / shots_expected(plan), 1), size = wanted;
    /* Workers that were asked for by number, for a job of one shot, are used or refused. */
    bool may_shrink = plan->settings->workers == 0 || plan->shots.count > 1;
    while (may_shrink && size > 1 && !fit_has_room(plan, size))
        size--;
    if (size < wanted)
        log_notice("the grid is too small along x for %d workers on one shot, so each gets %d",
                   wanted, size);
    Status status = try_size(plan, share, workers, size, error);
    if (!fit_has_room(plan, size))
        return status;
    while (status != STATUS_OK && ++size <= workers)
        if (fit_has_room(plan, size))
            status = try_size(plan, share, workers, size, error);
    return status;
}

static void choose_threads(Plan *plan) {
    int64_t cores = max_i64(plan->devices.cpu.cores / plan->peers.core_ranks, 1);
    int64_t asked = plan->settings->threads;
    plan->threads = (int32_t)(asked ? asked : max_i64(cores / plan->workers, 1));
    int64_t busy = (int64_t)plan->workers * (plan->backend == BACKEND_CPU ? plan->threads : 1);
    if (busy > cores)
        log_notice("the workers' %" PRId64 " threads share %s, which slows them%s", busy,
                   wording_count(cores, "core").text,
                   plan->peers.ranks > 1 ? "\n  hint: give each rank more cores, as with mpirun "
                                           "--bind-to none or srun --cpus-per-task"
                                         : "");
}

Status teams_form(Plan *plan, const DeviceShare *share, Error *error) {
    const Settings *settings = plan->settings;
    int64_t workers =
        settings->workers ? settings->workers : max_i64(share->count, settings->team_size);
    if (settings->team_size > workers) {
        error_write(error, STATUS_INPUT, settings_where(settings, "run.team_size"),
                    "run.team_size is %" PRId64 ", but run.workers is only %" PRId64,
                    settings->team_size, workers);
        return error_hint(error, "remove run.team_size to have it chosen, or raise run.workers");
    }
    plan->teams = calloc((size_t)workers, sizeof *plan->teams);
    if (!plan->teams)
        return plan_out_of_memory(error, "the teams");
    if (settings->team_size)
        TRY(try_size(plan, share, (int)workers, (int)settings->team_size, error));
    else
        TRY(choose_size(plan, share, (int)workers, error));
    if (plan->workers < workers)
        log_notice("only %d of the %" PRId64 " workers are started: %s of %d, for %s",
                   plan->workers, workers, wording_count(plan->team_count, "team").text,
                   plan->team_size, wording_count(shots_expected(plan), "shot").text);
    choose_threads(plan);
    return STATUS_OK;
}

Status plan_team_without(const Plan *plan, const TeamPlan *team, int device, TeamPlan *smaller,
                         Error *error) {
    TeamPlan rest = {.first_rank = team->first_rank};
    for (int member = 0; member < team->members; member++) {
        if (team->devices[member] == device)
            continue;
        rest.devices[rest.members] = team->devices[member];
        rest.budget_bytes[rest.members++] = team->budget_bytes[member];
    }
    if (rest.members == 0)
        return error_set(error, STATUS_INPUT, "the team has no other device");
    TRY(fit_check(plan, &rest, "run.workers", error));
    *smaller = rest;
    return STATUS_OK;
}
