/* How snapshots and whole states lie in memory, and where states are kept so that snapshots can be
 * recomputed. The planner and the workers derive both alike. */
#ifndef ISOFD_PROTO_SNAPSHOTS_H
#define ISOFD_PROTO_SNAPSHOTS_H

#include "proto/imaging.h"

enum { SNAPSHOT_ALIGNMENT = 4 }; /* along z */

static inline Box snapshot_aligned(Box box) {
    if (box_is_empty(box))
        return box;
    return box_with(box, AXIS_Z, box.lo[AXIS_Z] / SNAPSHOT_ALIGNMENT * SNAPSHOT_ALIGNMENT,
                    round_up(box.hi[AXIS_Z], SNAPSHOT_ALIGNMENT));
}

/* In 2D a plane is its float32 values. In 3D it is int16 values, and then a float32 scale for each
 * column along z. No column crosses a slab, so the values do not depend on the team. */
typedef struct {
    Box box; /* a member's part of the window, widened along z; may be empty */
    bool is_packed;
    int64_t plane_bytes, bytes; /* multiples of 16 and of 256 */
} SnapshotLayout;

/* For Born data with two steps a pass, it has the ghost planes that the first step is taken on. */
SnapshotLayout snapshot_layout(const Partition *partition, int member, TaskKind kind);

/* The bytes that hold the two newest levels of a member's wavefield, and its memory fields. */
int64_t snapshot_state_bytes(const Partition *partition, int member, LayoutRules rules);

/* How many snapshots fit where a state does, for the member where that is fewest. */
double snapshot_state_worth(const Partition *partition, TaskKind kind, LayoutRules rules);

/* The last segment has `length` snapshots. Each before it has `growth` more, rounded down, and the
 * first has what is left. */
typedef struct {
    int64_t snapshots, length, count;
    double growth;
} Segments;

/* As a reversed run goes back, the states fall free one by one. If their room then lets the
 * segments grow so that each has a state of its own, they do. Otherwise they are all as long. */
Segments segments_of(int64_t snapshots, TaskKind kind, const SnapshotStorage *storage,
                     double state_worth);

/* The first snapshot of a segment, which may be `count` for the end of the last. */
int64_t segments_first(Segments segments, int64_t segment);

int64_t segments_longest(Segments segments);

/* On the way from a kept state at the start of segment `from` to that of `target`, with room for
 * `spare` more: where the next is to be kept, or `target` for nowhere. The places are binomial, so
 * no segment is stepped more often than it must be. */
int64_t segments_next_state(int64_t from, int64_t target, int64_t spare);

/* How many snapshots' worth of steps are taken again to visit all segments in reverse. */
int64_t segments_recomputed(Segments segments, int64_t spare);

enum { MAX_KEPT_STATES = 256 };

/* Where snapshots are recomputed, two runs take turns in one wavefield. A reversed run waits in a
 * state. For Born data, so does the source's. */
static inline int64_t snapshot_least_states(TaskKind kind) {
    return kind == TASK_BORN ? 2 : 1;
}

#endif
