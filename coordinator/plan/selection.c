#include "coordinator/plan/selection.h"

#include "coordinator/log/wording.h"
#include "coordinator/plan/balance.h"
#include "coordinator/plan/speed.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Larger teams must save this share of the time, since less is known of their cost. */
static const double LEAST_GAIN = 0.1;
/* Speeds and free memories within this ratio count as equal, so that like cards keep their order.
 */
static const double ALIKE = 1.1;

/* What a GPU needs for an equal part of a shot. */
static double part_bytes(const Workload *work, const Machine *machine, int gpu, int size) {
    TeamPlan team = {.members = size};
    for (int member = 0; member < size; member++)
        team.devices[member] = gpu;
    Partition partition = fit_least_partition(work, machine, &team);
    return balance_member_bytes(work, machine, &team, &partition, 0);
}

static bool holds_part(const Workload *work, const Machine *machine, int gpu, int size) {
    return part_bytes(work, machine, gpu, size) <= (double)machine_device(machine, gpu)->free_bytes;
}

static void explain_full(const Workload *work, const Machine *machine, int index, int size,
                         DeviceShare *share) {
    const Device *gpu = machine_device(machine, index);
    snprintf(share->left_out[index], sizeof *share->left_out,
             "%.20s of its %.20s is free, and %s needs %.20s",
             wording_bytes((double)gpu->free_bytes).text,
             wording_bytes((double)gpu->total_bytes).text,
             size > 1 ? "an equal part of a shot" : "a shot",
             wording_bytes(part_bytes(work, machine, index, size)).text);
}

void selection_spare_full_gpus(const Workload *work, const Machine *machine, DeviceShare *share) {
    int size = (int)max_i64(__builtin_popcountll(share->usable) / machine->peers.gpu_ranks, 1);
    uint64_t full = 0;
    for (int gpu = 0; gpu < MAX_DEVICES; gpu++)
        if ((share->usable >> gpu & 1) && !holds_part(work, machine, gpu, size))
            full |= UINT64_C(1) << gpu;
    if (full == share->usable)
        return;
    for (int gpu = 0; gpu < MAX_DEVICES; gpu++)
        if (full >> gpu & 1)
            explain_full(work, machine, gpu, size, share);
    share->usable &= ~full;
    devices_share_out(&machine->peers, share);
}

enum { MERIT_ROOM, MERIT_SPEED, MERIT_LINK, MERIT_MEMORY, MERITS }; /* the weightiest first */

static bool is_better(const double one[MERITS], const double other[MERITS]) {
    for (int i = 0; i < MERITS; i++)
        if (one[i] > ALIKE * other[i] || other[i] > ALIKE * one[i])
            return one[i] > other[i];
    return false;
}

void selection_sort(const Workload *work, const Machine *machine, int size, DeviceShare *share) {
    double merits[MAX_DEVICES][MERITS] = {{0}}; /* by Device.index */
    int32_t *gpus = share->indices;
    for (int i = 0; i < share->count; i++) {
        const Device *gpu = machine_device(machine, gpus[i]);
        double *merit = merits[gpus[i]];
        merit[MERIT_MEMORY] = (double)gpu->free_bytes;
        merit[MERIT_SPEED] = speed_of_gpu(gpu);
        double room = merit[MERIT_MEMORY] / part_bytes(work, machine, gpus[i], size);
        merit[MERIT_ROOM] = room >= 1 ? 2 : room;
    }
    for (int place = 0; place < share->count; place++) {
        int best = place;
        for (int i = place; i < share->count; i++) {
            LinkSpeed link = {0};
            if (place % size > 0)
                link = speed_of_link(machine_device(machine, gpus[place - 1]),
                                     machine_device(machine, gpus[i]), work->settings->halo);
            merits[gpus[i]][MERIT_LINK] = link.is_staged ? link.bytes_s / 2 : link.bytes_s;
            best = is_better(merits[gpus[i]], merits[gpus[best]]) ? i : best;
        }
        int32_t chosen = gpus[best];
        memmove(gpus + place + 1, gpus + place, (size_t)(best - place) * sizeof *gpus);
        gpus[place] = chosen;
    }
}

typedef struct {
    int teams;
    double time_s; /* for one step of every shot; infinite when there are no teams */
} TeamCount;

/* How many of the sorted teams end the job soonest. A team that costs no time is kept. */
static TeamCount count_teams(const Workload *work, const Machine *machine,
                             const DeviceShare *sorted, int size) {
    int64_t shots = teams_shots_expected(work, machine);
    TeamCount best = {0, INFINITY};
    double step_s[MAX_DEVICES];
    for (int teams = 1; teams <= min_i64(sorted->count / size, shots); teams++) {
        TeamPlan team = teams_place(work, machine, sorted, teams, size, teams - 1);
        Error unfit;
        if (fit_check(work, machine, &team, "run.team_size", &unfit) != STATUS_OK)
            break;
        Partition partition = fit_least_partition(work, machine, &team);
        step_s[teams - 1] = speed_step_s(machine, &team, &partition, work->settings->halo);
        double time_s = speed_survey_s(step_s, teams, shots);
        if (time_s <= 1.01 * best.time_s)
            best = (TeamCount){teams, fmin(time_s, best.time_s)};
    }
    return best;
}

int selection_choose(const Workload *work, const Machine *machine, DeviceShare *share) {
    TeamCount best = {0, INFINITY};
    int best_size = 0;
    for (int size = 1; size <= share->count; size++) {
        if (work->settings->team_size && size != work->settings->team_size)
            continue;
        DeviceShare sorted = *share;
        selection_sort(work, machine, size, &sorted);
        TeamCount count = count_teams(work, machine, &sorted, size);
        if (count.time_s < (1 - LEAST_GAIN) * best.time_s) {
            best = count;
            best_size = size;
        }
    }
    if (best_size > 0) {
        selection_sort(work, machine, best_size, share);
        share->count = best.teams * best_size;
    }
    return best_size;
}

static void explain(const Workload *work, const Machine *machine, int index, int size,
                    DeviceShare *chosen) {
    const Settings *settings = work->settings;
    const Device *gpu = machine_device(machine, index);
    const Device *best = machine_device(machine, chosen->indices[0]);
    double ratio = speed_of_gpu(gpu) / speed_of_gpu(best);
    char *why = chosen->left_out[index];
    size_t room = sizeof *chosen->left_out;
    if (!holds_part(work, machine, index, size))
        explain_full(work, machine, index, size, chosen);
    else if (settings->workers == chosen->count)
        snprintf(why, room, "run.workers is %" PRId64, settings->workers);
    else if (ratio * ALIKE < 1 && !settings->workers && !settings->device_count)
        snprintf(why, room, "%sat about %.0f%% of the speed of GPU %d, too slow to help this job",
                 gpu->is_busy ? "in use by another program and so " : "", 100 * ratio, best->index);
    else if (settings->team_size || settings->workers || settings->device_count)
        snprintf(why, room, "no further team of %d has both workers and a shot", size);
    else
        snprintf(why, room,
                 "splitting %s of this size further would save little or no time%s; "
                 "run.workers overrides this",
                 work->chosen_shots > 1 ? "shots" : "a shot",
                 speed_of_link(best, gpu, settings->halo).is_staged
                     ? ", with halos through host memory"
                     : "");
}

void selection_explain(const Workload *work, const Machine *machine, const DeviceShare *offered,
                       int size, DeviceShare *chosen) {
    uint64_t used = 0;
    for (int i = 0; i < chosen->count; i++)
        used |= UINT64_C(1) << chosen->indices[i];
    for (int i = 0; i < offered->count; i++)
        if (!(used >> offered->indices[i] & 1))
            explain(work, machine, offered->indices[i], size, chosen);
}
