#include "proto/snapshots.h"

#include <criterion/criterion.h>
#include <math.h>

/* By trying every place for every state: the fewest segments stepped to visit `count` in reverse.
 */
static int64_t fewest_segments(int count, int spare) {
    enum { MOST = 24 };
    int64_t best[MOST + 1][MOST + 1] = {{0}};
    for (int s = 0; s <= spare; s++)
        for (int n = 1; n <= count; n++) {
            best[s][n] = n + best[s][n - 1];
            for (int at = 1; s > 0 && at < n; at++)
                best[s][n] = min_i64(best[s][n], at + best[s - 1][n - at] + best[s][at]);
        }
    return best[spare][count];
}

static Segments equal_segments(int64_t snapshots, int64_t kept) {
    return segments_of(snapshots, TASK_GRADIENT, &(SnapshotStorage){.host_snapshots = kept}, 5);
}

Test(snapshots, recomputing_takes_the_fewest_steps) {
    for (int count = 1; count <= 24; count++)
        for (int spare = 0; spare <= 8; spare++) {
            int64_t stepped = count + segments_recomputed(equal_segments(count, 1), spare);
            int64_t fewest = fewest_segments(count, spare);
            cr_assert(stepped == fewest, "%d with %d: %ld, not %ld", count, spare, (long)stepped,
                      (long)fewest);
        }
}

Test(snapshots, segments_cover_every_snapshot_once_and_the_last_is_full) {
    for (int64_t kept = 1; kept <= 40; kept++) {
        Segments segments = equal_segments(37, kept);
        cr_assert_eq(segments_first(segments, 0), 0);
        cr_assert_eq(segments_first(segments, segments.count), 37);
        cr_assert_eq(segments_first(segments, segments.count - 1), 37 - min_i64(kept, 37));
        for (int64_t i = 0; i < segments.count; i++) {
            int64_t length = segments_first(segments, i + 1) - segments_first(segments, i);
            cr_assert(length >= 1 && length <= kept);
        }
    }
}

/* The states from 0 to the one before a segment's own are in use while it is stored. */
static void check_room(int64_t snapshots, SnapshotStorage storage, double worth) {
    Segments segments = segments_of(snapshots, TASK_GRADIENT, &storage, worth);
    cr_assert_eq(segments_first(segments, 0), 0);
    cr_assert_eq(segments_first(segments, segments.count), snapshots);
    for (int64_t i = 0; i < segments.count; i++) {
        int64_t length = segments_first(segments, i + 1) - segments_first(segments, i);
        int64_t free = segments.growth > 0 ? storage.device_states - max_i64(i, 1) : 0;
        cr_assert(length >= 1 && length <= segments_longest(segments));
        cr_assert_leq((double)(length - storage.device_snapshots), worth * (double)free);
    }
    if (segments.growth > 0)
        cr_assert_eq(segments_recomputed(segments, storage.device_states - 1),
                     snapshots - storage.device_snapshots);
}

Test(snapshots, segments_grow_only_into_states_that_are_free) {
    for (int64_t snapshots = 1; snapshots <= 90; snapshots++)
        for (int64_t kept = 1; kept <= min_i64(snapshots, 12); kept++)
            for (int64_t states = 1; states <= 7; states++)
                check_room(snapshots,
                           (SnapshotStorage){.device_snapshots = kept, .device_states = states},
                           2.7);
    SnapshotStorage storage = {.device_snapshots = 3, .device_states = 12};
    cr_assert_eq(segments_of(518, TASK_GRADIENT, &storage, 6.37).count, 13);
    cr_assert_eq(segments_of(518, TASK_BORN, &storage, 6.37).count, 173);
}

Test(snapshots, the_filter_is_the_second_difference_in_its_band_and_nothing_past_it) {
    enum { MOST_REACH = 128 };
    ImagingHead head = {.task = TASK_BORN, .snapshots = {10, 0, 1000, 0.035, 0.065}};
    int64_t reach = head.snapshots.reach = imaging_filter_reach(0.03);
    cr_assert_leq(reach, MOST_REACH);
    float taps[2 * MOST_REACH + 1];
    imaging_filter_taps(&head, &(Domain){0}, taps);
    for (int i = 10; i <= 500; i++) {
        double frequency = i / 1000.0, gain = 0;
        for (int64_t j = -reach; j <= reach; j++)
            gain += taps[j + reach] * cos(2 * M_PI * frequency * (double)j);
        gain /= -4 * pow(sin(M_PI * frequency), 2);
        if (i <= 35 || i >= 65)
            cr_assert_float_eq(gain, i <= 35, 2e-5, "at %g", frequency);
    }
}
