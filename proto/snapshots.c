#include "proto/snapshots.h"

#include <math.h>

SnapshotLayout snapshot_layout(const Partition *partition, int member, TaskKind kind) {
    const Domain *domain = &partition->domain;
    Box box = snapshot_aligned(domain_window(domain)), own = partition_slab(partition, member);
    int64_t ghosts =
        kind == TASK_BORN && partition->steps_per_pass == 2 ? domain_radius(domain) : 0;
    int axis = partition->axis;
    box = box_cut(box, axis, own.lo[axis] - ghosts, own.hi[axis] + ghosts);
    int64_t columns = box_length(box, AXIS_Y), depth = box_length(box, AXIS_Z);
    SnapshotLayout layout = {.box = box, .is_packed = domain->dimensions == 3};
    layout.plane_bytes = round_up(columns * (layout.is_packed ? 2 * depth + 4 : 4 * depth), 16);
    if (!box_is_empty(layout.box))
        layout.bytes = round_up(box_length(layout.box, AXIS_X) * layout.plane_bytes, 256);
    return layout;
}

int64_t snapshot_state_bytes(const Partition *partition, int member, LayoutRules rules) {
    ArrayList list = slab_arrays_list(&partition->domain, partition_slab(partition, member),
                                      partition_held(partition, member), 2, rules, GROUP_WAVEFIELD);
    return round_up(list.floats * (int64_t)sizeof(float), 256);
}

double snapshot_state_worth(const Partition *partition, TaskKind kind, LayoutRules rules) {
    double worth = INFINITY;
    for (int member = 0; member < partition->members; member++)
        worth = fmin(worth, (double)snapshot_state_bytes(partition, member, rules) /
                                (double)max_i64(snapshot_layout(partition, member, kind).bytes, 1));
    return worth;
}

static int64_t length_with(Segments segments, int64_t free_states) {
    return segments.length + (int64_t)(segments.growth * (double)free_states);
}

/* The reversed run waits in a state throughout, so the first segment has no more room than the
 * second. */
Segments segments_of(int64_t snapshots, TaskKind kind, const SnapshotStorage *storage,
                     double state_worth) {
    int64_t kept = storage->device_snapshots + storage->host_snapshots;
    int64_t length = clamp_i64(kept, 1, max_i64(snapshots, 1)), covered = 0;
    bool can_grow = kind != TASK_BORN && storage->host_snapshots + storage->host_states == 0;
    Segments growing = {snapshots, length, 2, state_worth};
    for (; can_grow && length < snapshots && growing.count <= storage->device_states + 1;
         growing.count++) {
        int64_t second = length_with(growing, growing.count - 2);
        covered += second;
        if (covered + second >= snapshots)
            return growing;
    }
    return (Segments){snapshots, length, max_i64(divide_up(snapshots, length), 1), 0};
}

int64_t segments_first(Segments segments, int64_t segment) {
    int64_t later = segments.count - segment, first = segments.snapshots - later * segments.length;
    for (int64_t i = 1; segments.growth > 0 && i < later; i++)
        first -= length_with(segments, i) - segments.length;
    return max_i64(first, segment > 0);
}

int64_t segments_longest(Segments segments) {
    return length_with(segments, max_i64(segments.count - 2, 0));
}

/* With s states, and each segment passed over at most r times, C(s + r, r) can be reversed. The
 * next state leaves those after it r passes, and those before it no fewer than they can use. */
int64_t segments_next_state(int64_t from, int64_t target, int64_t spare) {
    if (spare <= 0)
        return target;
    int64_t count = target - from + 1, with_all = 1, with_fewer = 1, last = 0, sooner = 0;
    for (int64_t passes = 1; with_all < count; passes++) {
        sooner = last;
        last = with_all;
        with_all = with_all * (spare + 1 + passes) / passes;
        with_fewer = with_fewer * (spare + passes) / passes;
    }
    return min_i64(from + max_i64(max_i64(count - with_fewer, sooner), 1), target);
}

int64_t segments_recomputed(Segments segments, int64_t spare) {
    int64_t kept[MAX_KEPT_STATES + 1] = {0}, top = 0, stepped = 0;
    for (int64_t target = segments.count - 1; target >= 0; target--) {
        top -= kept[top] > target;
        stepped += segments_first(segments, target + 1) - segments_first(segments, kept[top]);
        for (int64_t next; (next = segments_next_state(kept[top], target, spare - top)) < target;)
            kept[++top] = next;
    }
    return stepped - segments.snapshots;
}
