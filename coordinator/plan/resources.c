#include "coordinator/plan/resources.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"

#include <inttypes.h>
#include <stdlib.h>

/* Coordinators take shots as they come free, so each expects an equal part. */
static int64_t shots_expected(const Resources *resources) {
    return divide_up(resources->workload.chosen_shots, resources->machine.peers.ranks);
}

static int64_t budget_bytes(const Resources *resources, int index, int workers) {
    int64_t sharers = (int64_t)workers * resources->share.coordinators;
    int64_t free_bytes = machine_device(&resources->machine, index)->free_bytes;
    if (index < 0) {
        /* The probe looked before any coordinator had loaded its model. */
        free_bytes -= resources->share.coordinators * resources->workload.model_bytes;
    }
    return max_i64(free_bytes, 0) / sharers;
}

/* Forms as many teams of `size` as there are workers and shots for. Where workers share devices,
 * neighbours share them, which keeps most halos on one card. */
static void arrange(Resources *resources, int workers, int size) {
    resources->team_size = size;
    resources->team_count = (int32_t)min_i64(workers / size, shots_expected(resources));
    resources->workers = resources->team_count * size;
    int used = (int)min_i64(resources->share.count, resources->workers);
    int workers_on[1 + MAX_DEVICES] = {0}; /* by Device.index + 1 */
    for (int rank = 0; rank < resources->workers; rank++)
        workers_on[1 + resources->share.indices[rank * used / resources->workers]]++;
    for (int rank = 0; rank < resources->workers; rank++) {
        TeamPlan *team = &resources->teams[rank / size];
        int member = rank % size,
            index = resources->share.indices[rank * used / resources->workers];
        team->first_rank = rank - member;
        team->members = size;
        team->is_one_of_several = resources->team_count > 1;
        team->devices[member] = index;
        team->budget_bytes[member] = budget_bytes(resources, index, workers_on[1 + index]);
    }
}

static Status try_size(Resources *resources, int workers, int size, Error *error) {
    const char *key = resources->workload.settings->team_size ? "run.team_size" : "run.workers";
    arrange(resources, workers, size);
    for (int team = 0; team < resources->team_count; team++)
        TRY(fit_check(&resources->workload, &resources->machine, &resources->teams[team], key,
                      error));
    return STATUS_OK;
}

/* The larger of workers / shots and the fewest that hold a shot. */
static Status choose_size(Resources *resources, int workers, Error *error) {
    int wanted = (int)max_i64(workers / shots_expected(resources), 1), size = wanted;
    /* Workers that were asked for by number, for a job of one shot, are used or refused. */
    bool may_shrink = resources->workload.settings->workers == 0 || resources->workload.shots > 1;
    while (may_shrink && size > 1 && !fit_has_room(&resources->workload, size))
        size--;
    if (size < wanted)
        log_notice("the grid is too small along x for %d workers on one shot, so each gets %d",
                   wanted, size);
    Status status = try_size(resources, workers, size, error);
    if (!fit_has_room(&resources->workload, size))
        return status;
    while (status != STATUS_OK && ++size <= workers)
        if (fit_has_room(&resources->workload, size))
            status = try_size(resources, workers, size, error);
    return status;
}

static void choose_threads(Resources *resources) {
    int64_t cores =
        max_i64(resources->machine.devices.cpu.cores / resources->machine.peers.core_ranks, 1);
    int64_t asked = resources->workload.settings->threads;
    resources->threads = (int32_t)(asked ? asked : max_i64(cores / resources->workers, 1));
    int64_t busy = (int64_t)resources->workers *
                   (resources->share.backend == BACKEND_CPU ? resources->threads : 1);
    if (busy > cores)
        log_notice("the workers' %" PRId64 " threads share %s, which slows them%s", busy,
                   wording_count(cores, "core").text,
                   resources->machine.peers.ranks > 1
                       ? "\n  hint: give each rank more cores, as with mpirun "
                         "--bind-to none or srun --cpus-per-task"
                       : "");
}

Status resources_create(const Workload *workload, const Machine *machine, const DeviceShare *share,
                        Resources *resources, Error *error) {
    *resources = (Resources){.workload = *workload, .machine = *machine, .share = *share};
    const Settings *settings = resources->workload.settings;
    int64_t workers = settings->workers ? settings->workers
                                        : max_i64(resources->share.count, settings->team_size);
    if (settings->team_size > workers) {
        error_write(error, STATUS_INPUT, settings_where(settings, "run.team_size"),
                    "run.team_size is %" PRId64 ", but run.workers is only %" PRId64,
                    settings->team_size, workers);
        return error_hint(error, "remove run.team_size to have it chosen, or raise run.workers");
    }
    resources->teams = calloc((size_t)workers, sizeof *resources->teams);
    if (!resources->teams)
        return error_no_memory(error, "the teams");
    if (settings->team_size)
        TRY(try_size(resources, (int)workers, (int)settings->team_size, error));
    else
        TRY(choose_size(resources, (int)workers, error));
    if (resources->workers < workers)
        log_notice("only %d of the %" PRId64 " workers are started: %s of %d, for %s",
                   resources->workers, workers, wording_count(resources->team_count, "team").text,
                   resources->team_size, wording_count(shots_expected(resources), "shot").text);
    choose_threads(resources);
    return STATUS_OK;
}

void resources_destroy(Resources *resources) {
    free(resources->teams);
}

Status resources_team_without(const Resources *resources, const TeamPlan *team, int device,
                              TeamPlan *smaller, Error *error) {
    TeamPlan rest = {.first_rank = team->first_rank, .is_one_of_several = team->is_one_of_several};
    for (int member = 0; member < team->members; member++) {
        if (team->devices[member] == device)
            continue;
        rest.devices[rest.members] = team->devices[member];
        rest.budget_bytes[rest.members++] = team->budget_bytes[member];
    }
    if (rest.members == 0)
        return error_set(error, STATUS_INPUT, "the team has no other device");
    TRY(fit_check(&resources->workload, &resources->machine, &rest, "run.workers", error));
    *smaller = rest;
    return STATUS_OK;
}
