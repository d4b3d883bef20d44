/* Two whole steps in place, with their corrections, in one visit to memory.
 *
 * A box is cut into tiles along x and y, and a thread walks a tile along x in blocks of a few
 * planes. The second step follows a radius behind the first, where the first no longer reads the
 * level that it overwrites. Nothing is computed twice. Instead, along each axis the tiles at even
 * places go first and take the first step a radius beyond their sides, and those at odd places
 * wait for both neighbours and take the rest. No cut of either step falls inside a PML region
 * across it. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    CUT_AXES = 2,
    MAX_TILES_ALONG = 255,
    TILES_PER_THREAD = 6, /* so that the last ones leave few threads idle for long */
    FEWEST_PLANES = 16,   /* of a tile; starting one costs as much as two radii of them */
    AMPLE_PLANES = 128,
    EVEN_TO_ODD_PLANES = 4 /* the tiles that go last are thin, so that all threads end together */
};

/* Where the tiles of the second step start along one axis, and where the last ends. */
typedef struct {
    int count;
    int64_t at[MAX_TILES_ALONG + 1];
} TileCuts;

typedef struct {
    const Wavefield *wave;
    Pass pass;
    Box box;
    TileCuts cuts[CUT_AXES];
    atomic_bool (*is_done)[MAX_TILES_ALONG];
    atomic_int *tiles_taken, *tiles_done;
} Wavefront;

/* The cells of a tile or a block, for each step. */
typedef struct {
    Box first, second;
} StepBoxes;

/* The PML region across `axis` that a cut before cell `at` would divide, or NULL. */
static const Box *region_cut_by(const Slab *slab, int axis, int64_t at) {
    for (int i = 0; i < slab->medium.absorber_count; i++) {
        const PmlRegion *region = &slab->medium.absorbers[i].region;
        if (region->axis == axis && region->box.lo[axis] < at && at < region->box.hi[axis])
            return &region->box;
    }
    return NULL;
}

/* The length of the first `count` tiles across `axis`, where one at an odd place has length 1. */
static int64_t share_of_tiles(int axis, int64_t count) {
    return (count + 1) / 2 * (axis == AXIS_X ? EVEN_TO_ODD_PLANES : 1) + count / 2;
}

/* Cuts the box into about `count` tiles. A tile with a PML region across `axis` has the most work,
 * so it is as thin as can be, and the count is odd so that those at both ends go first. */
static TileCuts cut_axis(const Slab *slab, Box box, int axis, int64_t count, int64_t unit) {
    count = min_i64(count | 1, MAX_TILES_ALONG);
    int64_t radius = slab->weights.radius, lo = box.lo[axis], hi = box.hi[axis];
    int64_t least = lo + 2 * radius, most = hi - 2 * radius;
    int64_t end_share = share_of_tiles(axis, 1), all_shares = share_of_tiles(axis, count);
    int64_t end_length = (hi - lo) * end_share / all_shares;
    int64_t from = lo + end_length / unit * unit, to = hi - end_length;
    for (int i = 0; i < slab->medium.absorber_count; i++) {
        const PmlRegion *region = &slab->medium.absorbers[i].region;
        if (region->axis != axis || box_is_empty(box_intersect(region->box, box)))
            continue;
        if (region->box.lo[axis] == 0)
            from = least = region->box.hi[axis] + radius;
        else
            to = most = region->box.lo[axis] - radius;
    }
    TileCuts cuts = {.at = {lo}};
    for (int64_t i = 0; i < count - 1 && least <= most; i++) {
        int64_t past = max_i64(to - from, 0) * (share_of_tiles(axis, i + 1) - end_share) /
                       (all_shares - 2 * end_share);
        cuts.at[++cuts.count] = clamp_i64(from + round_up(past, unit), least, most);
        least = cuts.at[cuts.count] + 2 * radius;
    }
    cuts.at[++cuts.count] = hi;
    return cuts;
}

/* Tiles at even places on both axes are numbered first, and those at odd places on both last. */
static void find_place(const Wavefront *work, int64_t number, int place[CUT_AXES]) {
    for (int odd = 0;; odd++) {
        int odd_x = odd / 2, odd_y = odd % 2;
        int64_t along_x = (work->cuts[AXIS_X].count + 1 - odd_x) / 2;
        int64_t along_y = (work->cuts[AXIS_Y].count + 1 - odd_y) / 2;
        if (number < along_x * along_y) {
            place[AXIS_X] = (int)(number / along_y * 2 + odd_x);
            place[AXIS_Y] = (int)(number % along_y * 2 + odd_y);
            return;
        }
        number -= along_x * along_y;
    }
}

static StepBoxes tile_at(const Wavefront *work, const int place[CUT_AXES]) {
    int64_t radius = work->wave->slab->weights.radius;
    StepBoxes tile = {work->box, work->box};
    for (int axis = 0; axis < CUT_AXES; axis++) {
        const TileCuts *cuts = &work->cuts[axis];
        int i = place[axis];
        int64_t beyond = i % 2 == 0 ? radius : -radius, lo = cuts->at[i], hi = cuts->at[i + 1];
        tile.second = box_with(tile.second, axis, lo, hi);
        tile.first = box_with(tile.first, axis, i > 0 ? lo - beyond : lo,
                              i + 1 < cuts->count ? hi + beyond : hi);
    }
    return tile;
}

static void take_first_step(const Wavefront *work, Box box) {
    if (box_is_empty(box))
        return;
    const Wavefield *wave = work->wave;
    const Sources *sources = &wave->points.sources;
    Pass pass = work->pass;
    Target target = {pass.previous, -1};
    cpu_attenuate_block(wave, pass.current, target, box);
    cpu_absorb_block(wave, pass.current, target, box);
    cpu_add_sources(sources, pass.step, target.sign, &wave->fields[target.field], box);
    cpu_advance_block(wave, pass.previous, pass.current, box);
    cpu_hold_sources(sources, pass.step + 1, &wave->fields[target.field], box);
}

static void take_second_step(const Wavefront *work, Box box) {
    if (box_is_empty(box))
        return;
    const Wavefield *wave = work->wave;
    const Sources *sources = &wave->points.sources;
    Pass pass = work->pass;
    Target target = {pass.current, 1};
    cpu_advance_block(wave, pass.current, pass.previous, box);
    cpu_add_sources(sources, pass.step + 1, target.sign, &wave->fields[target.field], box);
    cpu_absorb_block(wave, pass.previous, target, box);
    cpu_attenuate_block(wave, pass.previous, target, box);
    cpu_hold_sources(sources, pass.step + 2, &wave->fields[target.field], box);
}

/* A block has all of a PML region across x or none of it. */
static void walk_tile(const Wavefront *work, StepBoxes tile) {
    const Slab *slab = work->wave->slab;
    const CpuTiles *tiling = slab->prepared;
    int64_t planes = tiling->family->planes, second = tile.second.lo[AXIS_X];
    for (int64_t first = tile.first.lo[AXIS_X]; second < tile.second.hi[AXIS_X];) {
        const Box *region = region_cut_by(slab, AXIS_X, first + planes);
        int64_t end = region ? region->hi[AXIS_X] : first + planes;
        take_first_step(work, box_cut(tile.first, AXIS_X, first, end));
        first = end;

        end = second + max_i64(first - slab->weights.radius - second, 0) / planes * planes;
        end = first < tile.first.hi[AXIS_X] ? end : tile.second.hi[AXIS_X];
        region = region_cut_by(slab, AXIS_X, end);
        end = region ? region->lo[AXIS_X] : end;
        take_second_step(work, box_cut(tile.second, AXIS_X, second, end));
        second = end;
    }
}

/* Tiles are taken in order, so one that is waited for is already in another thread's hands. */
static void wait_for_neighbours(const Wavefront *work, const int place[CUT_AXES]) {
    for (int axis = 0; axis < CUT_AXES; axis++)
        for (int side = -1; place[axis] % 2 == 1 && side <= 1; side += 2) {
            int other[CUT_AXES] = {place[AXIS_X], place[AXIS_Y]};
            other[axis] += side;
            while (other[axis] < work->cuts[axis].count &&
                   !atomic_load(&work->is_done[other[AXIS_X]][other[AXIS_Y]]))
                sched_yield();
        }
}

/* Each thread calls this once. It stays until the last tile is done, since OpenMP would put it to
 * sleep, and waking it takes a few percent of a pass. */
static void walk_tiles(const void *context, int64_t first, int64_t end, int thread) {
    (void)first, (void)end, (void)thread;
    const Wavefront *work = context;
    int count = work->cuts[AXIS_X].count * work->cuts[AXIS_Y].count;
    for (int number; (number = atomic_fetch_add(work->tiles_taken, 1)) < count;) {
        int place[CUT_AXES];
        find_place(work, number, place);
        wait_for_neighbours(work, place);
        walk_tile(work, tile_at(work, place));
        atomic_store(&work->is_done[place[AXIS_X]][place[AXIS_Y]], true);
        atomic_fetch_add(work->tiles_done, 1);
    }
    while (atomic_load(work->tiles_done) < count)
        sched_yield();
}

void cpu_take_two_steps(const Wavefield *wave, Pass pass, Box box) {
    if (box_is_empty(box))
        return;
    const Slab *slab = wave->slab;
    const CpuTiles *tiling = slab->prepared;
    atomic_bool is_done[MAX_TILES_ALONG][MAX_TILES_ALONG];
    atomic_int taken = 0, done = 0;
    Wavefront work = {
        wave, pass, box, .is_done = is_done, .tiles_taken = &taken, .tiles_done = &done};
    int threads = (int)min_i64(threads_for_work(box_cells(box)), tiling->threads);
    work.cuts[AXIS_Y] =
        cut_axis(slab, box, AXIS_Y, divide_up(box_length(box, AXIS_Y), tiling->tile_rows), 1);
    int64_t planes = box_length(box, AXIS_X);
    int64_t pieces = divide_up((int64_t)TILES_PER_THREAD * threads, work.cuts[AXIS_Y].count);
    pieces = threads > 1 ? clamp_i64(pieces, planes / AMPLE_PLANES, planes / FEWEST_PLANES) : 1;
    work.cuts[AXIS_X] = cut_axis(slab, box, AXIS_X, pieces, tiling->family->planes);
    for (int x = 0; x < work.cuts[AXIS_X].count; x++)
        for (int y = 0; y < work.cuts[AXIS_Y].count; y++)
            atomic_init(&is_done[x][y], false);
    threads_run(threads, threads, walk_tiles, &work);
}
