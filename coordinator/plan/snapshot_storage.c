#include "coordinator/plan/snapshot_storage.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/plan/balance.h"
#include "coordinator/plan/speed.h"
#include "proto/batching.h"
#include "proto/imaging_layout.h"

#include <math.h>

static const double MIB = 1 << 20;

/* Of the memory that is left: what the stored field may take of a GPU's, and unasked of the host's.
 */
static const double MOST_SHARE = 0.9, HOST_SHARE = 0.5;

/* Assumed: how fast new host memory is pinned, and the steps that a turn of the two runs costs. */
static const double PINNED_BYTES_S = 3e9, STEPS_A_TURN = 6;

/* Assumed: the gradients that an inversion asks of one solver, which pins its memory once. */
static const double REPEATS = 25;

/* Shots that are stepped together take no more than this, or than a few times what fills a GPU. */
static const double MOST_GROUP_BYTES = 8e9;
enum { MOST_WAVES = 4 };

/* In runs of the source. */
static const double MOST_USUAL_RECOMPUTING = 4;

/* Born data use snapshots in the order in which they are made, so more would save nothing. */
enum { BORN_SNAPSHOTS = 32 };

/* For the member that has least room and the largest slab. */
typedef struct {
    const Workload *work;
    int64_t count; /* of snapshots */
    double snapshot_bytes, state_bytes, state_worth;
    double device_bytes, host_bytes, all_bytes; /* that may be spent */
    double step_s, copy_bytes_s, shots;
} StorageRoom;

static StorageRoom measure_room(const Resources *resources, const TeamPlan *team,
                                const Partition *partition) {
    const Workload *work = &resources->workload;
    const Machine *machine = &resources->machine;
    const Settings *settings = work->settings;
    bool is_gpu = team->devices[0] >= 0, is_asked = settings->imaging_memory_mib > 0;
    StorageRoom room = {
        work,
        snapshot_count(&work->imaging.snapshots),
        .snapshot_bytes = 1,
        .device_bytes = INFINITY,
        .all_bytes = is_asked ? settings->imaging_memory_mib * MIB : INFINITY,
        .step_s = 1,
        .copy_bytes_s = INFINITY,
        .shots = (double)divide_up(teams_shots_expected(work, machine), resources->team_count) *
                 (work->is_repeated ? REPEATS : 1)};
    room.state_worth = snapshot_state_worth(
        partition, work->imaging.task, machine_device(machine, team->devices[0])->traits.layout);
    for (int member = 0; member < team->members; member++) {
        const Device *device = machine_device(machine, team->devices[member]);
        double snapshot = (double)snapshot_layout(partition, member, work->imaging.task).bytes;
        double left = (double)team->budget_bytes[member] - resources->batch.device_bytes -
                      balance_member_bytes(work, machine, team, partition, member);
        room.snapshot_bytes = fmax(room.snapshot_bytes, snapshot);
        room.state_bytes =
            fmax(room.state_bytes,
                 (double)snapshot_state_bytes(partition, member, device->traits.layout));
        room.device_bytes =
            fmin(room.device_bytes, (is_gpu || is_asked ? MOST_SHARE : HOST_SHARE) * fmax(left, 0));
        if (is_gpu)
            room.copy_bytes_s =
                fmin(room.copy_bytes_s, speed_of_link(device, device, HALO_STAGED).bytes_s);
    }
    if (is_gpu)
        room.step_s = speed_step_s(machine, team, partition, settings->halo);
    room.host_bytes = !is_gpu ? room.device_bytes
                              : (is_asked ? MOST_SHARE : HOST_SHARE) *
                                    (double)machine->devices.cpu.free_bytes /
                                    (machine->peers.host_ranks * resources->workers);
    /* A member's own figure has one snapshot in it. */
    room.device_bytes += room.snapshot_bytes;
    if (settings->snapshot_place == PLACE_HOST)
        room.device_bytes = 0;
    else if (settings->snapshot_place == PLACE_DEVICE || !is_gpu)
        room.host_bytes = 0;
    return room;
}

static StoragePlan plan_of(const StorageRoom *room, SnapshotStorage storage) {
    int64_t states = storage.device_states + storage.host_states;
    Segments segments =
        segments_of(room->count, room->work->imaging.task, &storage, room->state_worth);
    bool recomputes = states > 0 && room->work->imaging.task != TASK_BORN;
    return (StoragePlan){
        storage,
        (double)storage.device_snapshots * room->snapshot_bytes +
            (double)storage.device_states * room->state_bytes,
        (double)storage.host_snapshots * room->snapshot_bytes +
            (double)storage.host_states * room->state_bytes,
        recomputes ? (double)segments_recomputed(segments, states - 1) / (double)room->count : 0,
        segments};
}

/* What a plan adds to one shot's time. The host's snapshots travel while the device steps. */
static double cost_s(const StorageRoom *room, const StoragePlan *plan) {
    const SnapshotStorage *storage = &plan->storage;
    int64_t kept = storage->device_snapshots + storage->host_snapshots;
    double run_s = room->step_s * (double)room->work->imaging.snapshots.steps;
    double turn_s = STEPS_A_TURN * room->step_s +
                    (storage->host_states > 0 ? 4 * room->state_bytes / room->copy_bytes_s : 0);
    double copies_s = (double)room->count * (double)storage->host_snapshots / (double)kept *
                      room->snapshot_bytes / room->copy_bytes_s;
    return plan->recomputed * run_s + (double)(plan->segments.count - 1) * turn_s +
           2 * fmax(copies_s - run_s, 0) + plan->host_bytes / PINNED_BYTES_S / room->shots;
}

/* Adds to some states as many snapshots as fit and are of use. Returns whether that is a way. */
static bool fill_room(const StorageRoom *room, bool uses_host, SnapshotStorage *storage) {
    TaskKind kind = room->work->imaging.task;
    double on_device = (double)storage->device_states * room->state_bytes;
    double on_host = (double)storage->host_states * room->state_bytes;
    int64_t states = storage->device_states + storage->host_states;
    if (on_device > room->device_bytes || on_host > room->host_bytes)
        return false;
    double most = fmin((room->all_bytes - on_device - on_host) / room->snapshot_bytes,
                       kind == TASK_BORN && states > 0 ? BORN_SNAPSHOTS : INFINITY);
    most = floor(fmin(most, (double)room->count));
    double device = floor((room->device_bytes - on_device) / room->snapshot_bytes);
    if (uses_host) /* they pass through one snapshot's room on the device */
        device = fmax(device - 1, 0);
    storage->device_snapshots = (int64_t)fmin(most, device);
    if (uses_host)
        storage->host_snapshots =
            (int64_t)fmin(most - (double)storage->device_snapshots,
                          (room->host_bytes - on_host) / room->snapshot_bytes);
    int64_t kept = storage->device_snapshots + storage->host_snapshots;
    return kept >= 1 && (kept == room->count ? states == 0 : states >= snapshot_least_states(kind));
}

static bool find_cheapest(const StorageRoom *room, StoragePlan *best) {
    bool is_born = room->work->imaging.task == TASK_BORN;
    double best_s = INFINITY;
    for (int64_t states = 0; states <= (is_born ? 2 : MAX_KEPT_STATES); states += 1 + states / 16) {
        /* Past this, a turn of the runs is cheaper than finding so much memory. */
        if (is_born && states == 0 &&
            (double)(room->count - BORN_SNAPSHOTS) * room->snapshot_bytes > 2 * room->state_bytes)
            continue;
        for (int way = 0; way < 4; way++) {
            SnapshotStorage storage = {.device_states = way & 1 ? 0 : states,
                                       .host_states = way & 1 ? states : 0};
            if (!fill_room(room, way & 2, &storage))
                continue;
            StoragePlan plan = plan_of(room, storage);
            double time_s = cost_s(room, &plan);
            if (time_s < best_s)
                *best = plan;
            best_s = fmin(best_s, time_s);
        }
        if (best_s == 0)
            break;
    }
    return best_s < INFINITY;
}

static bool can_step_together(const Resources *resources, const TeamPlan *team,
                              const Partition *partition) {
    const Domain *domain = &partition->domain;
    return team->devices[0] >= 0 && resources->batch.most_shots > 0 && team->members == 1 &&
           partition->kernel == KERNEL_AUTO && batching_pays(domain) && domain->dimensions == 2 &&
           !domain_has_q(domain) && resources->workload.imaging.snapshots.interval > 1;
}

static bool plan_together(const StorageRoom *room, const Partition *partition, int64_t shots,
                          StoragePlan *plan) {
    const Workload *work = room->work;
    ImagingHead one = work->imaging;
    one.storage = (SnapshotStorage){.device_snapshots = room->count, .shots_together = 1};
    ImagingLayout layout =
        imaging_layout(&one, partition, 0, (LayoutRules){0}, work->receivers, work->samples);
    double stored = (double)(layout.states - layout.snapshots);
    double most = fmin(room->device_bytes / (double)layout.bytes, room->all_bytes / stored);
    most = fmin(most, fmax(MOST_GROUP_BYTES / (double)layout.bytes, 1));
    shots = min_i64(shots, MOST_WAVES * batching_shots_in_flight(&partition->domain));
    one.storage.shots_together = (int64_t)fmin(most, (double)shots);
    *plan = (StoragePlan){one.storage, stored * (double)one.storage.shots_together,
                          .segments = segments_of(room->count, one.task, &one.storage, 0)};
    return one.storage.shots_together > 0;
}

static Status refuse(const StorageRoom *room, Error *error) {
    const Settings *settings = room->work->settings;
    double least =
        fmin((double)room->count * room->snapshot_bytes,
             room->snapshot_bytes +
                 (double)snapshot_least_states(room->work->imaging.task) * room->state_bytes);
    if (least > room->all_bytes) {
        error_write(error, STATUS_INPUT, settings_where(settings, "imaging.memory"),
                    "imaging.memory is %g MiB, but a worker needs at least %s for the stored field",
                    settings->imaging_memory_mib, wording_bytes(least).text);
        return error_hint(error, "remove it to have it chosen, or raise it to %.0f or more",
                          ceil((least + 2 * room->state_bytes + 16 * room->snapshot_bytes) / MIB));
    }
    error_write(error, STATUS_INPUT, settings_where(settings, "grid.shape"),
                "the job does not fit: a worker needs at least %s for the stored field, and %s is "
                "left",
                wording_bytes(least).text,
                wording_bytes(fmax(room->device_bytes, room->host_bytes)).text);
    return error_hint(error, "%suse %s, a model.aperture around each shot, or more memory",
                      settings->snapshot_place ? "remove imaging.snapshots, or " : "",
                      teams_coarsening(room->work).text);
}

Status snapshot_storage_choose(const Resources *resources, const TeamPlan *team,
                               const Partition *partition, int64_t shots, StoragePlan *plan,
                               Error *error) {
    StorageRoom room = measure_room(resources, team, partition);
    if (can_step_together(resources, team, partition) &&
        plan_together(&room, partition, shots, plan))
        return STATUS_OK;
    return find_cheapest(&room, plan) ? STATUS_OK : refuse(&room, error);
}

Status snapshot_storage_check(const Resources *resources, StoragePlan *plan, Error *error) {
    const Workload *work = &resources->workload;
    int64_t shots =
        divide_up(teams_shots_expected(work, &resources->machine), resources->team_count);
    for (int i = resources->team_count - 1; i >= 0; i--) {
        const TeamPlan *team = &resources->teams[i];
        const char *reason;
        TRY(fit_check(work, &resources->machine, team, "run.workers", error));
        Partition partition =
            fit_partition(work, &resources->machine, team, &work->largest, &reason);
        TRY(snapshot_storage_choose(resources, team, &partition, shots, plan, error));
    }
    if (plan->recomputed > MOST_USUAL_RECOMPUTING)
        log_warning(
            "with so little memory for the stored field, a shot takes %.0f times the steps\n"
            "  hint: %s",
            1 + plan->recomputed / 2,
            work->settings->imaging_memory_mib > 0 || work->settings->snapshot_place
                ? "raise imaging.memory, or remove it and imaging.snapshots"
                : "give each shot more workers with run.team_size, or use a model.aperture");
    return STATUS_OK;
}
