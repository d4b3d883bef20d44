#include "coordinator/pool/stall.h"

#include <math.h>

/* A worker cannot heartbeat while it is being loaded, or while the driver opens its device. */
static const double STARTUP_ALLOWANCE_S = 2;

/* Longer than any one member is allowed, so that a member that stands still is named first. */
static const double DEADLOCK_ALLOWANCE_S = 2.5;

/* More than a sleeping process uses. */
static const double CPU_OF_WORK_S = 0.01;

/* Taking, clearing or releasing gigabytes is one long call, in which a worker cannot heartbeat. */
static bool is_moving_memory(const WorkerSample *now, double cpu_before_s) {
    return (now->phase == PHASE_LOADING || now->phase == PHASE_LINKING ||
            now->phase == PHASE_RESTORING || now->phase == PHASE_SHUTDOWN) &&
           now->cpu_s - cpu_before_s >= CPU_OF_WORK_S;
}

static bool is_waiting(const WorkerSample *samples) {
    return !samples->on_disk &&
           (samples->phase == PHASE_STARTUP || samples->phase == PHASE_IDLE ||
            samples->phase == PHASE_LINKING || samples->phase == PHASE_BARRIER);
}

static bool came_further(const WorkerSample *before, const WorkerSample *now) {
    return now->step != before->step || now->arrivals != before->arrivals ||
           now->phase != before->phase || now->answered != before->answered;
}

static void advance(StallWatch *watch, const WorkerSample *samples, int members, double elapsed_s) {
    bool all_wait = true;
    for (int i = 0; i < members; i++) {
        const WorkerSample *now = &samples[i];
        bool beats = !now->alive || now->heartbeat != watch->seen[i].heartbeat ||
                     is_moving_memory(now, watch->cpu_s[i]);
        if (beats)
            watch->cpu_s[i] = now->cpu_s;
        bool excused = now->on_disk && !now->stopped;
        watch->still_s[i] = beats || excused ? 0 : watch->still_s[i] + elapsed_s;
        watch->disk_s[i] = beats || !excused ? 0 : watch->disk_s[i] + elapsed_s;
        if (now->alive && (!is_waiting(now) || came_further(&watch->seen[i], now)))
            all_wait = false;
        watch->seen[i] = *now;
    }
    watch->waiting_s = all_wait ? watch->waiting_s + elapsed_s : 0;
}

/* A stopped process may hold up a device that others share, so it goes before them. */
static bool is_likelier(const StallWatch *watch, int member, int other) {
    if (watch->seen[member].stopped != watch->seen[other].stopped)
        return watch->seen[member].stopped;
    return watch->still_s[member] > watch->still_s[other];
}

static int find_still(const StallWatch *watch, int members, double timeout_s) {
    int found = -1;
    for (int i = 0; i < members; i++) {
        const WorkerSample *seen = &watch->seen[i];
        bool starting = seen->phase == PHASE_STARTUP && !seen->stopped;
        if (watch->still_s[i] >= timeout_s + (starting ? STARTUP_ALLOWANCE_S : 0) &&
            (found < 0 || is_likelier(watch, i, found)))
            found = i;
    }
    return found;
}

static int find_furthest_behind(const StallWatch *watch, int members) {
    int found = -1;
    for (int i = 0; i < members; i++) {
        const WorkerSample *seen = &watch->seen[i];
        if (seen->alive && !seen->answered &&
            (found < 0 || (int32_t)(seen->arrivals - watch->seen[found].arrivals) < 0))
            found = i;
    }
    return found;
}

Stall stall_watch(StallWatch *watch, const WorkerSample *samples, int members, double elapsed_s,
                  double timeout_s) {
    advance(watch, samples, members, fmin(elapsed_s, fmin(LONGEST_GAP_S, timeout_s / 4)));
    int still = find_still(watch, members, timeout_s);
    if (still >= 0)
        return (Stall){.member = still, .for_s = watch->still_s[still]};
    if (watch->waiting_s >= timeout_s + DEADLOCK_ALLOWANCE_S)
        return (Stall){find_furthest_behind(watch, members), watch->waiting_s, true};
    return (Stall){.member = -1};
}
