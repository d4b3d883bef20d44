/* Cuts a box into tiles, and walks each tile along x so that the planes which its stencil reaches
 * stay in cache. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <string.h>

enum {
    MAX_TILE_LENGTH = 1024, /* short rows defeat prefetching, so only very long ones are cut */
    SHORT_RUN = 112         /* a sweep's neighbours along y then stay in a 32 KB cache */
};

typedef struct {
    const Wavefield *wave;
    const CpuTiles *tiling;
    Pass pass;
    Box box, domain;
    int64_t tiles[AXES];
} Advance;

static float *corner(const Array *array, int64_t x, Box box) {
    return array_cell(array, x, box.lo[AXIS_Y], box.lo[AXIS_Z]);
}

/* All of a sweep of `box` from plane `x` on, except for `current` and where the results go. */
static Sweep begin_sweep(const Advance *work, int previous, Box box, int64_t x) {
    const Wavefield *wave = work->wave;
    const Domain *domain = &wave->slab->partition.domain;
    Sweep sweep = {.weights = wave->slab->weights,
                   .planes = (int)min_i64(box.hi[AXIS_X] - x, work->tiling->family->planes),
                   .rows = box_length(box, AXIS_Y),
                   .length = round_up(box_length(box, AXIS_Z), LINE_FLOATS),
                   .row = wave->slab->medium.speed.row,
                   .flat = domain->dimensions == 2,
                   .under_surface = domain->free_surface && box.lo[AXIS_Z] == 0};
    int64_t runs = work->tiling->has_short_runs ? divide_up(sweep.length, SHORT_RUN) : 1;
    sweep.run = round_up(divide_up(sweep.length, max_i64(runs, 1)), LINE_FLOATS);
    for (int p = 0; p < sweep.planes; p++) {
        sweep.previous[p] = corner(&wave->fields[previous], x + p, box);
        sweep.speed[p] = corner(&wave->slab->medium.speed, x + p, box);
        sweep.centre[p] =
            wave->slab->medium.centre.data ? corner(&wave->slab->medium.centre, x + p, box) : NULL;
    }
    return sweep;
}

static Sweep begin_first_sweep(const Advance *work, Box box, int64_t x) {
    const Wavefield *wave = work->wave;
    int radius = wave->slab->weights.radius;
    Sweep sweep = begin_sweep(work, work->pass.previous, box, x);
    for (int i = 0; i < sweep.planes + 2 * radius; i++)
        sweep.current[i] = corner(&wave->fields[work->pass.current], x - radius + i, box);
    return sweep;
}

static void step_once(const Advance *work, Box tile) {
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X];) {
        Sweep sweep = begin_first_sweep(work, tile, x);
        for (int p = 0; p < sweep.planes; p++)
            sweep.next[p] = corner(&work->wave->fields[work->pass.previous], x + p, tile);
        work->tiling->family->sweep(&sweep);
        x += sweep.planes;
    }
}

void cpu_advance_block(const Wavefield *wave, int previous, int current, Box box) {
    Pass pass = {.previous = previous, .current = current};
    step_once(&(Advance){.wave = wave, .tiling = wave->slab->prepared, .pass = pass}, box);
}

/* The last few planes of the middle level of one tile, and of a radius around it. */
typedef struct {
    float *data;
    Box reach; /* the cells that the second step reads, in the domain or not */
    Box made;  /* those of them in the domain */
} PlaneRing;

/* The slot of plane `x`, as an array that holds that plane at every x. */
static Array ring_slot(const Advance *work, const PlaneRing *ring, int64_t x) {
    int64_t slot = (x - ring->reach.lo[AXIS_X]) % work->tiling->ring_planes;
    return (Array){ring->data + slot * work->tiling->ring_plane,
                   box_with(ring->reach, AXIS_Z, -LINE_FLOATS, ring->reach.hi[AXIS_Z]),
                   work->wave->slab->medium.speed.row, 0};
}

/* Zeroes the rows of a slot that lie outside the domain. */
static void clear_outside(const Advance *work, const PlaneRing *ring, int64_t x) {
    Array slot = ring_slot(work, ring, x);
    Box made = ring->made;
    for (int64_t y = ring->reach.lo[AXIS_Y]; y < ring->reach.hi[AXIS_Y]; y++)
        if (!box_contains(made, box_of_cell(x, y, made.lo[AXIS_Z])))
            memset(array_cell(&slot, x, y, made.lo[AXIS_Z]), 0,
                   round_up(box_length(made, AXIS_Z), LINE_FLOATS) * sizeof(float));
}

/* Takes the first step on planes [x, end). */
static void fill_ring(const Advance *work, const PlaneRing *ring, int64_t x, int64_t end) {
    for (int64_t plane = x; plane < end; plane++)
        clear_outside(work, ring, plane);
    Box box = box_cut(ring->made, AXIS_X, x, end);
    for (x = box.lo[AXIS_X]; x < box.hi[AXIS_X];) {
        Sweep sweep = begin_first_sweep(work, box, x);
        Array slots[MAX_SWEEP_PLANES];
        for (int p = 0; p < sweep.planes; p++) {
            slots[p] = ring_slot(work, ring, x + p);
            sweep.next[p] = corner(&slots[p], x + p, box);
        }
        work->tiling->family->sweep(&sweep);
        for (int p = 0; p < sweep.planes; p++, x++)
            cpu_hold_sources(&work->wave->points.sources, work->pass.step + 1, &slots[p],
                             box_with(box, AXIS_X, x, x + 1));
    }
}

/* The second step follows a radius behind the first, and reads it from the ring while that is in
 * cache. The rim of the ring is also computed by the next tile, so tiles never wait on each other.
 */
static void step_twice(const Advance *work, Box tile, int thread) {
    const Wavefield *wave = work->wave;
    const CpuTiles *tiling = work->tiling;
    int radius = wave->slab->weights.radius;
    PlaneRing ring = {.data = tiling->rings.base, .reach = tile};
    ring.data += thread * tiling->ring_planes * tiling->ring_plane;
    for (int axis = 0; axis < AXES; axis++) {
        int rim = axis == AXIS_Z ? LINE_FLOATS : radius;
        if (domain_has_axis(&wave->slab->partition.domain, axis))
            ring.reach = box_with(ring.reach, axis, tile.lo[axis] - rim, tile.hi[axis] + rim);
    }
    ring.made = box_intersect(ring.reach, work->domain);

    int64_t filled = ring.reach.lo[AXIS_X];
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X];) {
        Sweep sweep = begin_sweep(work, work->pass.current, tile, x);
        fill_ring(work, &ring, filled, x + sweep.planes + radius);
        filled = x + sweep.planes + radius;
        for (int i = 0; i < sweep.planes + 2 * radius; i++) {
            Array slot = ring_slot(work, &ring, x - radius + i);
            sweep.current[i] = corner(&slot, x, tile);
        }
        for (int p = 0; p < sweep.planes; p++) {
            sweep.copy[p] = corner(&wave->fields[work->pass.middle], x + p, tile);
            sweep.next[p] = corner(&wave->fields[work->pass.last], x + p, tile);
        }
        tiling->family->sweep(&sweep);
        x += sweep.planes;
    }
}

/* Tiles are numbered along y first, so that those which run together share their rims. */
static Box find_tile(const Advance *work, int64_t number) {
    static const int AXIS_ORDER[AXES] = {AXIS_Y, AXIS_Z, AXIS_X};
    int64_t units_of[AXES] = {work->tiling->family->planes, 1, LINE_FLOATS};
    Box tile = work->box;
    for (int i = 0; i < AXES; i++) {
        int axis = AXIS_ORDER[i];
        int64_t count = work->tiles[axis], place = number % count, unit = units_of[axis];
        int64_t units = divide_up(box_length(tile, axis), unit), lo = tile.lo[axis];
        tile = box_cut(tile, axis, lo + units * place / count * unit,
                       lo + units * (place + 1) / count * unit);
        number /= count;
    }
    return tile;
}

static void advance_tiles(const void *context, int64_t first, int64_t end, int thread) {
    const Advance *work = context;
    for (int64_t number = first; number < end; number++) {
        if (work->pass.steps == 1)
            step_once(work, find_tile(work, number));
        else
            step_twice(work, find_tile(work, number), thread);
    }
}

/* Into how many tiles to cut each column along x. More of them share out more evenly, but starting
 * one costs as much as `overhead` planes. A quarter of a tile is allowed for the slowest thread. */
static int64_t best_cuts(int64_t planes, int64_t columns, int threads, int overhead) {
    int64_t most = min_i64(divide_up(planes, MAX_SWEEP_PLANES), 4 * (int64_t)threads);
    int64_t best = 1, least_cost = INT64_MAX;
    for (int64_t cuts = 1; threads > 1 && cuts <= most; cuts++) {
        int64_t rounds = divide_up(columns * cuts, threads);
        int64_t cost = (4 * rounds + 1) * (divide_up(planes, cuts) + overhead);
        if (cost < least_cost) {
            least_cost = cost;
            best = cuts;
        }
    }
    return best;
}

void cpu_advance(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    (void)stream;
    if (box_is_empty(box))
        return;
    const CpuTiles *tiling = wave->slab->prepared;
    Advance work = {wave, tiling, pass, box, domain_box(&wave->slab->partition.domain), {1, 1, 1}};
    int threads = (int)min_i64(threads_for_work(box_cells(box)), tiling->threads);
    work.tiles[AXIS_Y] = divide_up(box_length(box, AXIS_Y), tiling->tile_rows);
    work.tiles[AXIS_Z] = divide_up(box_length(box, AXIS_Z), MAX_TILE_LENGTH);
    int64_t columns = work.tiles[AXIS_Y] * work.tiles[AXIS_Z];
    work.tiles[AXIS_X] = best_cuts(box_length(box, AXIS_X), columns, threads,
                                   pass.steps * wave->slab->weights.radius);
    threads_run(threads, columns * work.tiles[AXIS_X], advance_tiles, &work);
}
