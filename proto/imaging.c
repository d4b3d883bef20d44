#include "proto/imaging.h"

#include "proto/signal/window.h"
#include "proto/snapshots.h"

#include <math.h>
#include <stdlib.h>

static const double REJECTION_DB = 100;

static bool is_within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

bool imaging_is_valid(const ImagingHead *imaging, const Partition *partition, int64_t steps) {
    if (imaging->task == TASK_FORWARD)
        return partition->members == 1;
    const SnapshotTiming *timing = &imaging->snapshots;
    const SnapshotStorage *storage = &imaging->storage;
    if (!is_within(imaging->task, 0, TASK_KINDS - 1) ||
        !is_within(imaging->misfit, 0, MISFIT_KINDS - 1) ||
        !is_within(timing->interval, 1, MAX_SNAPSHOT_INTERVAL) ||
        (timing->interval > 1 && timing->interval % 2 != 0) ||
        !is_within(timing->reach, 1, MAX_FILTER_REACH) || timing->steps != steps ||
        steps % timing->interval != 0 || snapshot_count(timing) < 1)
        return false;
    int64_t count = snapshot_count(timing);
    if (!is_within(storage->device_snapshots, 0, count) ||
        !is_within(storage->host_snapshots, 0, count) ||
        !is_within(storage->device_states, 0, MAX_KEPT_STATES) ||
        !is_within(storage->host_states, 0, MAX_KEPT_STATES - storage->device_states) ||
        !is_within(storage->shots_together, 0, MAX_STEPS))
        return false;
    int64_t kept = storage->device_snapshots + storage->host_snapshots;
    return kept >= 1 && (kept >= count || storage->device_states + storage->host_states >=
                                              snapshot_least_states(imaging->task));
}

/* Kaiser's rules for the window's length and shape. One more level is for the difference. */
int64_t imaging_filter_reach(double width) {
    return 1 + (int64_t)fmin(ceil((REJECTION_DB - 8) / (2.285 * 2 * M_PI * width) / 2), MAX_STEPS);
}

static double low_pass_at(const SnapshotTiming *timing, const Kaiser *window, int64_t level) {
    if (timing->stop == 0)
        return level == 0;
    double width = timing->pass + timing->stop, phase = M_PI * width * (double)level;
    return width * (level ? sin(phase) / phase : 1) *
           (llabs(level) < timing->reach
                ? window_kaiser_at(window, (double)level / (double)timing->reach)
                : 0);
}

void imaging_filter_taps(const ImagingHead *imaging, const Domain *domain, float *taps) {
    /* For Born data, by the differences that snapshots have. A transpose is the mirror image. */
    static const double LEFT[3][3] = {{1, -2, 1}, {0, -1, 1}, {0, 0, 1}};
    /* One derivative fewer than the adjoint's makes a step in velocity a zero-phase peak. */
    static const double FALL[3] = {0.5, 0, -0.5};
    const double *difference =
        imaging->task == TASK_MIGRATE ? FALL : LEFT[imaging_stored_differences(imaging, domain)];
    int direction = imaging->task == TASK_BORN || imaging->task == TASK_MIGRATE ? 1 : -1;
    const SnapshotTiming *timing = &imaging->snapshots;
    Kaiser window = window_kaiser(0.1102 * (REJECTION_DB - 8.7));
    for (int64_t level = -timing->reach; level <= timing->reach; level++) {
        double sum = 0;
        for (int j = -1; j <= 1; j++)
            sum += difference[direction * j + 1] * low_pass_at(timing, &window, level - j);
        taps[level + timing->reach] = (float)sum;
    }
}
