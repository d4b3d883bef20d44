#include "proto/imaging_layout.h"

enum { SPARE_LEVELS = 4 }; /* a launch of many steps looks up its sources a little past its last */

static int64_t take(ImagingLayout *layout, int64_t bytes) {
    int64_t first = layout->bytes;
    layout->bytes += round_up(bytes, 256);
    return first;
}

ImagingLayout imaging_layout(const ImagingHead *imaging, const Partition *partition, int member,
                             LayoutRules rules, int64_t receivers, int64_t samples) {
    const int64_t real = sizeof(float);
    const SnapshotStorage *storage = &imaging->storage;
    bool is_born = imaging->task == TASK_BORN, has_series = storage->shots_together > 0;
    ImagingLayout layout = {.shots = max_i64(storage->shots_together, 1),
                            .snapshot = snapshot_layout(partition, member, imaging->task),
                            .state_bytes = snapshot_state_bytes(partition, member, rules)};
    layout.volume_bytes = round_up(box_cells(layout.snapshot.box) * real, 256);
    int64_t traces = layout.shots * receivers, volumes = layout.shots * layout.volume_bytes;
    int64_t series = layout.shots * storage->device_snapshots * layout.snapshot.bytes;

    layout.taps = take(&layout, (2 * imaging->snapshots.reach + 1) * real);
    layout.levels = take(&layout, traces * (imaging->snapshots.steps + 1) * real);
    layout.filtered = take(&layout, traces * (imaging->snapshots.steps + SPARE_LEVELS) * real);
    bool models = is_born || imaging->task == TASK_GRADIENT;
    layout.modelled = take(&layout, models ? traces * samples * real : 0);
    int64_t pairs = is_born ? 0 : traces;
    layout.recorded = take(&layout, pairs * samples * real);
    layout.windows = take(&layout, pairs * (int64_t)sizeof(TraceWindow));
    layout.sums = take(&layout, pairs * (int64_t)sizeof(TraceSums));
    layout.mixes = take(&layout, pairs * (int64_t)sizeof(TraceMix));
    layout.volume = take(&layout, volumes);
    layout.illumination = take(&layout, imaging->illuminates ? volumes : 0);
    bool keeps_momentum = imaging_stored_differences(imaging, &partition->domain) == 2;
    layout.momentum = take(&layout, keeps_momentum ? layout.volume_bytes : 0);
    layout.staging = take(&layout, storage->host_snapshots > 0 ? layout.snapshot.bytes : 0);
    layout.snapshots = take(&layout, series);
    layout.reversed = take(&layout, has_series && !is_born ? series : 0);
    layout.states = take(&layout, storage->device_states * layout.state_bytes);
    return layout;
}
