#include "coordinator/plan/fit.h"

#include "coordinator/log/wording.h"
#include "coordinator/plan/balance.h"
#include "coordinator/signal/taps.h"

#include <inttypes.h>
#include <math.h>

static Partition make_partition(const Workload *work, const Domain *domain, int members,
                                int steps_per_pass) {
    Partition partition = {.domain = work->largest,
                           .members = members,
                           .steps_per_pass = steps_per_pass,
                           .receiver_reach = work->receivers > 0 ? taps_reach(domain->order) : 0,
                           .kernel = (int32_t)work->settings->kernel};
    /* Every shot is cut along the same axis. */
    partition.axis = partition_choose_axis(&partition, work->narrowest_y);
    partition.domain = *domain;
    return partition;
}

/* The steps a pass that must work, whatever else does. */
static int least_steps_per_pass(const Workload *work) {
    return work->settings->steps_per_pass == 2 ? 2 : 1;
}

static Partition make_balanced(const Workload *work, const Machine *machine, const TeamPlan *team,
                               const Domain *domain, int steps_per_pass) {
    Partition partition = make_partition(work, domain, team->members, steps_per_pass);
    balance_slabs(work, machine, team, &partition);
    return partition;
}

Partition fit_least_partition(const Workload *work, const Machine *machine, const TeamPlan *team) {
    return make_balanced(work, machine, team, &work->largest, least_steps_per_pass(work));
}

static bool is_too_thin(const Partition *partition) {
    return partition_planes(partition) < partition->members || partition_unmet_halo(partition) > 0;
}

/* Halos are deeper near the absorbing layers, so the narrowest window is not always the worst. */
static bool find_thin_partition(const Workload *work, int members, Partition *partition) {
    *partition = make_partition(work, &work->largest, members, least_steps_per_pass(work));
    for (int64_t i = 0; i < work->width_count; i++) {
        partition->domain.window_shape[AXIS_X] = work->widths[i];
        if (is_too_thin(partition))
            return true;
    }
    return false;
}

bool fit_has_room(const Workload *work, int members) {
    Partition partition;
    return !find_thin_partition(work, members, &partition);
}

static Status refuse_thin(const Workload *work, const Partition *partition, const char *key,
                          Error *error) {
    int64_t planes = box_length(domain_box(&partition->domain), AXIS_X);
    int most = partition->members - 1;
    while (most > 1 && !fit_has_room(work, most))
        most--;
    error_write(error, STATUS_INPUT, settings_where(work->settings, key),
                "%d workers on one shot are too many for this grid", partition->members);
    error_write_detail(error,
                       "its %" PRId64 " planes along x%s give slabs of %" PRId64
                       ", which are thinner than their halo of %" PRId64 " planes%s",
                       planes, partition->domain.layer_width ? ", absorbing layers included," : "",
                       planes / partition->members,
                       planes < partition->members ? domain_radius(&partition->domain)
                                                   : partition_unmet_halo(partition),
                       partition->steps_per_pass == 2 ? " at two steps a pass" : "");
    return error_hint(error, "set %s to %d", key, most);
}

/* What a team's members on one device need, and their share of its free memory. */
typedef struct {
    const Device *device;
    double needed_bytes, free_bytes;
} Demand;

static bool find_shortage(const Workload *work, const Machine *machine, const TeamPlan *team,
                          const Partition *partition, Demand *demand) {
    double needed_bytes[MAX_MEMBERS];
    for (int member = 0; member < team->members; member++)
        needed_bytes[member] = balance_member_bytes(work, machine, team, partition, member);
    for (int member = 0; member < team->members; member++) {
        *demand = (Demand){.device = machine_device(machine, team->devices[member])};
        for (int other = 0; other < team->members; other++) {
            if (team->devices[other] == team->devices[member]) {
                demand->needed_bytes += needed_bytes[other];
                demand->free_bytes += (double)team->budget_bytes[other];
            }
        }
        if (demand->needed_bytes > demand->free_bytes)
            return true;
    }
    return false;
}

/* Whether the team would hold a shot if its GPUs were idle. */
static bool fits_when_idle(const Workload *work, const Machine *machine, TeamPlan team) {
    for (int member = 0; member < team.members; member++) {
        const Device *gpu = machine_device(machine, team.devices[member]);
        double gain = (double)gpu->total_bytes / fmax((double)gpu->free_bytes, 1);
        team.budget_bytes[member] = (int64_t)(gain * (double)team.budget_bytes[member]);
    }
    Partition partition = fit_least_partition(work, machine, &team);
    return !find_shortage(work, machine, &team, &partition, &(Demand){0});
}

static bool fits_on_cpu(const Workload *work, const Machine *machine) {
    DeviceShare cpu = {BACKEND_CPU, {-1}, 1, .coordinators = machine->peers.host_ranks};
    TeamPlan team = teams_place(work, machine, &cpu, 1, 1, 0);
    Partition partition = fit_least_partition(work, machine, &team);
    return !find_shortage(work, machine, &team, &partition, &(Demand){0});
}

/* Each remedy is offered only where it can work. */
static Status hint_for_gpus(const Workload *work, const Machine *machine, const TeamPlan *team,
                            Error *error) {
    const Settings *settings = work->settings;
    if (fits_when_idle(work, machine, *team))
        return error_hint(error, "other programs hold the memory that is lacking: see nvidia-smi");
    bool is_held_back = (settings->device_count || settings->workers || settings->team_size) &&
                        team->members < machine->devices.gpu_count;
    return error_hint(error, "use %s, a model.aperture around each shot, or %s%s",
                      teams_coarsening(work).text,
                      is_held_back ? "more of the GPUs: remove run.devices, run.workers and "
                                     "run.team_size"
                                   : "more GPU memory",
                      fits_on_cpu(work, machine) ? "; it fits with run.backend cpu" : "");
}

static Status refuse_shortage(const Workload *work, const Machine *machine, const TeamPlan *team,
                              const Partition *partition, const Demand *demand, Error *error) {
    const Settings *settings = work->settings;
    bool is_shared = team->is_one_of_several || machine->peers.host_ranks > 1;
    error_write(error, STATUS_INPUT, settings_where(settings, "grid.shape"),
                "the job does not fit: a shot needs %s of memory on %s, and %s is free%s",
                wording_bytes(demand->needed_bytes).text, wording_device(demand->device).text,
                wording_bytes(demand->free_bytes).text, is_shared ? " for each team" : "");
    error_write_detail(error, "it has %.4g cells with its absorbing layers, split over %s%s",
                       (double)box_cells(domain_box(&partition->domain)),
                       wording_count(partition->members, "worker").text,
                       partition->steps_per_pass == 2 ? ", at two steps a pass" : "");
    if (partition->steps_per_pass == 2)
        return error_hint(error, "remove run.steps_per_pass: one step a pass needs less");
    if (team->is_one_of_several)
        return error_hint(error, "raise run.team_size, so that fewer shots run side by side");
    if (demand->device->index >= 0)
        return hint_for_gpus(work, machine, team, error);
    return error_hint(error,
                      "use %s, a model.aperture around each shot, or a machine with more memory",
                      teams_coarsening(work).text);
}

static const char *find_two_step_obstacle(const Machine *machine, const TeamPlan *team,
                                          const Partition *partition) {
    const char *obstacle = NULL;
    for (int member = 0; member < team->members && !obstacle; member++)
        obstacle =
            partition_two_step_obstacle(partition, machine_device(machine, team->devices[member]));
    return obstacle;
}

Status fit_check(const Workload *work, const Machine *machine, const TeamPlan *team,
                 const char *key, Error *error) {
    Partition thin, largest = fit_least_partition(work, machine, team);
    const char *obstacle = find_two_step_obstacle(machine, team, &largest);
    if (largest.steps_per_pass == 2 && obstacle) {
        error_write(error, STATUS_INPUT, settings_where(work->settings, "run.steps_per_pass"),
                    "run.steps_per_pass is 2, but %s", obstacle);
        return error_hint(error, "remove it to have it chosen");
    }
    if (find_thin_partition(work, team->members, &thin))
        return refuse_thin(work, &thin, key, error);
    Demand demand;
    if (find_shortage(work, machine, team, &largest, &demand))
        return refuse_shortage(work, machine, team, &largest, &demand, error);
    return STATUS_OK;
}

static const char *why_one_step(const Workload *work, const Machine *machine, const TeamPlan *team,
                                const Partition *two) {
    if (work->settings->steps_per_pass != 0)
        return work->settings->steps_per_pass == 1 ? "run.steps_per_pass is 1" : NULL;
    const char *obstacle = find_two_step_obstacle(machine, team, two);
    if (obstacle)
        return obstacle;
    if (is_too_thin(two))
        return "the slabs are thinner than the halo of two";
    int64_t threads = work->settings->threads * max_i64(work->settings->workers, team->members);
    for (int member = 0; member < team->members; member++) {
        Device used = *machine_device(machine, team->devices[member]);
        used.cores = threads > 0 ? min_i64(used.cores, threads) : used.cores;
        if (!partition_two_steps_pay(two, &used))
            return "two would be no faster on this grid";
    }
    Demand demand;
    return find_shortage(work, machine, team, two, &demand) ? "two would not fit in memory" : NULL;
}

/* Beside its passes, a trial loads each kernel's code, so the job must also last about a second. */
static bool is_long_job(const Workload *work, const Machine *machine, const TeamPlan *team) {
    const double least_updates = 2e11;
    int64_t most_teams = team->is_one_of_several ? max_i64(machine->devices.gpu_count, 1) : 1;
    int64_t shots = max_i64(teams_shots_expected(work, machine) / most_teams, 1);
    double steps = (double)work->steps * (double)shots;
    double cells = (double)box_cells(domain_box(&work->largest)) / team->members;
    return steps >= LONG_JOB_STEPS && steps * cells >= least_updates;
}

Partition fit_partition(const Workload *work, const Machine *machine, const TeamPlan *team,
                        const Domain *domain, const char **reason) {
    Partition two = make_balanced(work, machine, team, domain, 2);
    *reason = why_one_step(work, machine, team, &two);
    Partition chosen = *reason ? make_balanced(work, machine, team, domain, 1) : two;
    chosen.is_long_job = is_long_job(work, machine, team);
    return chosen;
}
