#include "coordinator/plan/resources.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/plan/selection.h"

#include <inttypes.h>
#include <stdlib.h>

static int64_t shots_expected(const Resources *resources) {
    return teams_shots_expected(&resources->workload, &resources->machine);
}

/* Forms as many teams of `size` as there are workers and shots for. */
static Status try_size(Resources *resources, int workers, int size, Error *error) {
    const Workload *work = &resources->workload;
    const char *key = work->settings->team_size ? "run.team_size" : "run.workers";
    resources->team_size = size;
    resources->team_count = (int32_t)min_i64(workers / size, shots_expected(resources));
    resources->workers = resources->team_count * size;
    for (int team = 0; team < resources->team_count; team++) {
        resources->teams[team] = teams_place(work, &resources->machine, &resources->share,
                                             resources->team_count, size, team);
        TRY(fit_check(work, &resources->machine, &resources->teams[team], key, error));
    }
    return STATUS_OK;
}

static int wanted_size(const Resources *resources, int workers) {
    int64_t given = resources->workload.settings->team_size;
    return (int)(given ? given : max_i64(workers / shots_expected(resources), 1));
}

/* For a given number of workers, a team is the larger of workers / shots and the fewest that hold a
 * shot. */
static Status form_teams(Resources *resources, int workers, Error *error) {
    const Workload *work = &resources->workload;
    int size = wanted_size(resources, workers);
    if (work->settings->team_size)
        return try_size(resources, workers, size, error);
    /* Workers that were asked for by number, for a job of one shot, are used or refused. */
    bool may_shrink = work->settings->workers == 0 || work->shots > 1;
    while (may_shrink && size > 1 && !fit_has_room(work, size))
        size--;
    Status status = try_size(resources, workers, size, error);
    if (!fit_has_room(work, size))
        return status;
    while (status != STATUS_OK && ++size <= workers)
        if (fit_has_room(work, size))
            status = try_size(resources, workers, size, error);
    return status;
}

static void tell_of_idle_workers(const Resources *resources, int workers) {
    if (resources->team_size < wanted_size(resources, workers))
        log_notice("the grid is too small for %d workers on one shot, so each gets %d",
                   wanted_size(resources, workers), resources->team_size);
    if (resources->workers < workers)
        log_notice("only %d of the %d workers are started: %s of %d, for %s", resources->workers,
                   workers, wording_count(resources->team_count, "team").text, resources->team_size,
                   wording_count(shots_expected(resources), "shot").text);
}

/* Where a GPU blocks the job, the workers share the better ones. */
static Status form_teams_on_best_gpus(Resources *resources, int workers, Error *error) {
    DeviceShare *share = &resources->share;
    selection_sort(&resources->workload, &resources->machine, wanted_size(resources, workers),
                   share);
    share->count = (int)min_i64(share->count, workers);
    Status status = form_teams(resources, workers, error);
    for (Error later; status != STATUS_OK && share->count > 1;) {
        share->count--;
        if (form_teams(resources, workers, &later) == STATUS_OK)
            status = STATUS_OK;
    }
    return status;
}

static int64_t own_cores(const Resources *resources) {
    return max_i64(resources->machine.devices.cpu.cores / resources->machine.peers.core_ranks, 1);
}

/* Threads that share a small grid spend their time meeting, so each core takes shots of its own,
 * as far as memory allows. Returns false where that does not apply. */
static bool place_one_to_a_core(Resources *resources) {
    const Settings *settings = resources->workload.settings;
    if (resources->share.backend != BACKEND_CPU || settings->workers || settings->threads ||
        settings->team_size || !batch_size_suits_a_core(&resources->workload))
        return false;
    Error unfit;
    int64_t workers =
        min_i64(min_i64(own_cores(resources), shots_expected(resources)), MAX_WORKERS);
    for (; workers > 1; workers /= 2)
        if (try_size(resources, (int)workers, 1, &unfit) == STATUS_OK)
            return true;
    return false;
}

static Status place_workers(Resources *resources, Error *error) {
    const Settings *settings = resources->workload.settings;
    DeviceShare *share = &resources->share;
    if (place_one_to_a_core(resources))
        return STATUS_OK;
    bool picks_gpus = share->backend == BACKEND_CUDA && settings->device_count == 0;
    int size = picks_gpus && !settings->workers
                   ? selection_choose(&resources->workload, &resources->machine, share)
                   : 0;
    if (size > 0)
        return try_size(resources, share->count, size, error);
    int workers =
        (int)(settings->workers ? settings->workers : max_i64(share->count, settings->team_size));
    TRY((picks_gpus ? form_teams_on_best_gpus : form_teams)(resources, workers, error));
    tell_of_idle_workers(resources, workers);
    share->count = (int)min_i64(share->count, resources->workers);
    return STATUS_OK;
}

static Status check_exclusive_gpus(const Resources *resources, Error *error) {
    int users[MAX_DEVICES] = {0};
    for (int rank = 0; rank < resources->workers; rank++) {
        int index =
            resources->teams[rank / resources->team_size].devices[rank % resources->team_size];
        const Device *gpu = machine_device(&resources->machine, index);
        if (!gpu->is_exclusive || (users[index] += resources->share.coordinators) == 1)
            continue;
        error_write(error, STATUS_INPUT,
                    settings_where(resources->workload.settings, "run.workers"),
                    "%s is in exclusive mode, but several workers would share it",
                    wording_device(gpu).text);
        return error_hint(error, "start no more %s than there are GPUs to use",
                          resources->share.coordinators > 1 ? "MPI ranks on a node" : "workers");
    }
    return STATUS_OK;
}

static Status choose_teams(Resources *resources, Error *error) {
    const Workload *work = &resources->workload;
    DeviceShare *share = &resources->share;
    if (share->backend != BACKEND_CUDA)
        return place_workers(resources, error);
    if (share->usable && resources->machine.peers.gpu_ranks > 1)
        selection_spare_full_gpus(work, &resources->machine, share);
    DeviceShare offered = *share;
    TRY(place_workers(resources, error));
    selection_explain(work, &resources->machine, &offered, resources->team_size, share);
    return check_exclusive_gpus(resources, error);
}

static void choose_threads(Resources *resources) {
    int64_t cores = own_cores(resources);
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
    if (settings->workers && settings->team_size > settings->workers) {
        error_write(error, STATUS_INPUT, settings_where(settings, "run.team_size"),
                    "run.team_size is %" PRId64 ", but run.workers is only %" PRId64,
                    settings->team_size, settings->workers);
        return error_hint(error, "remove run.team_size to have it chosen, or raise run.workers");
    }
    resources->teams = calloc(MAX_WORKERS, sizeof *resources->teams);
    if (!resources->teams)
        return error_no_memory(error, "the teams");
    Status status = choose_teams(resources, error);
    /* The other ranks are not heard until their shots start. */
    if (machine->peers.rank == 0)
        devices_tell_of_left_out(machine, &resources->share);
    TRY(status);
    choose_threads(resources);
    TRY(batch_size_choose(workload, machine, resources->teams, resources->team_count,
                          &resources->batch, error));
    return STATUS_OK;
}

void resources_destroy(Resources *resources) {
    free(resources->teams);
}

Status resources_team_without(const Resources *resources, const TeamPlan *team, int device,
                              TeamPlan *smaller, Error *error) {
    TeamPlan rest = *team;
    rest.members = 0;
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
