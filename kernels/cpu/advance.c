/* Cuts a box into tiles, and walks each tile along x so that the planes which its stencil reaches
 * stay in cache. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_FLOATS = 16, MAX_TILE_LENGTH = 1024, TILES_PER_THREAD = 4 };

/* The zeros after a row, or a plane, are also those before the next. Both strides are an odd
 * number of cache lines, so that a cell's neighbours fall in different sets of the cache. */
FieldLayout cpu_layout(const Domain *domain) {
    Box all = domain_box(domain);
    int radius = domain_radius(domain);
    int64_t row = ((divide_up(all.hi[AXIS_Z], LINE_FLOATS) + 1) | 1) * LINE_FLOATS;
    int64_t plane = domain->dimensions == 2 ? row : ((all.hi[AXIS_Y] + radius) | 1) * row;
    return (FieldLayout){row, plane, radius * plane + LINE_FLOATS};
}

Status cpu_prepare(Slab *slab, Error *error) {
    cpu_unprepare(slab);
    const Family *family = cpu_family(slab->partition.kernel);
    if (!family) {
        error_write(error, STATUS_WORKER, (Where){0},
                    "this processor cannot run the kernels that run.kernel asks for");
        return error_hint(error, "remove run.kernel, or use portable");
    }
    Tiling *tiling = calloc(1, sizeof *tiling);
    if (!tiling)
        return error_set(error, STATUS_WORKER, "out of memory");
    slab->prepared = tiling;
    slab->runs_resident = false;
    int radius = slab->weights.radius;
    bool two_steps = slab->partition.steps_per_pass == 2;
    tiling->family = family;
    tiling->threads = threads_count();
    tiling->tile_length = MAX_TILE_LENGTH;
    tiling->tile_rows = 32;
    snprintf(slab->kernel_name, sizeof slab->kernel_name, "%s, %s a pass, %d thread%s",
             family->name, two_steps ? "two steps" : "one step", tiling->threads,
             tiling->threads > 1 ? "s" : "");
    if (!two_steps)
        return STATUS_OK;
    int64_t rows = min_i64(tiling->tile_rows, box_length(slab->held, AXIS_Y)) + 2 * (int64_t)radius;
    tiling->ring_plane = (rows | 1) * slab->fields[0].row;
    tiling->ring_planes = 2 * radius + SWEEP_PLANES;
    int64_t floats = tiling->threads * tiling->ring_planes * tiling->ring_plane;
    return cpu_allocate(floats * (int64_t)sizeof(float), false, &tiling->rings, error);
}

void cpu_unprepare(Slab *slab) {
    Tiling *tiling = slab->prepared;
    if (tiling)
        cpu_release(&tiling->rings);
    free(tiling);
    slab->prepared = NULL;
}

typedef struct {
    const Slab *slab;
    const Tiling *tiling;
    Pass pass;
    Box box, domain;
    int64_t tiles[AXES];
} Advance;

static float *corner(const Array *array, int64_t x, Box box) {
    return array_cell(array, x, box.lo[AXIS_Y], box.lo[AXIS_Z]);
}

/* All of a sweep of `box` from plane `x` on, except for `current` and where the results go. */
static Sweep begin_sweep(const Slab *slab, int previous, Box box, int64_t x) {
    const Domain *domain = &slab->partition.domain;
    bool flat = domain->dimensions == 2;
    Sweep sweep = {.weights = &slab->weights,
                   .planes = flat || box.hi[AXIS_X] - x < SWEEP_PLANES ? 1 : SWEEP_PLANES,
                   .rows = box_length(box, AXIS_Y),
                   .length = round_up(box_length(box, AXIS_Z), LINE_FLOATS),
                   .row = slab->speed.row,
                   .flat = flat,
                   .under_surface = domain->free_surface && box.lo[AXIS_Z] == 0};
    for (int p = 0; p < sweep.planes; p++) {
        sweep.previous[p] = corner(&slab->fields[previous], x + p, box);
        sweep.speed[p] = corner(&slab->speed, x + p, box);
        sweep.centre[p] = slab->centre.data ? corner(&slab->centre, x + p, box) : NULL;
    }
    return sweep;
}

static Sweep begin_first_sweep(const Advance *work, Box box, int64_t x) {
    const Slab *slab = work->slab;
    int radius = slab->weights.radius;
    Sweep sweep = begin_sweep(slab, work->pass.previous, box, x);
    for (int i = 0; i < sweep.planes + 2 * radius; i++)
        sweep.current[i] = corner(&slab->fields[work->pass.current], x - radius + i, box);
    return sweep;
}

static void step_once(const Advance *work, Box tile) {
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X];) {
        Sweep sweep = begin_first_sweep(work, tile, x);
        for (int p = 0; p < sweep.planes; p++)
            sweep.next[p] = corner(&work->slab->fields[work->pass.previous], x + p, tile);
        work->tiling->family->sweep(&sweep);
        x += sweep.planes;
    }
}

/* The last few planes of the middle level of one tile, and of a radius around it. */
typedef struct {
    float *data;
    Box reach; /* the cells that the second step reads, in the domain or not */
    Box made;  /* those of them in the domain */
} Ring;

/* The slot of plane `x`, as an array that holds that plane at every x. */
static Array ring_slot(const Advance *work, const Ring *ring, int64_t x) {
    int64_t slot = (x - ring->reach.lo[AXIS_X]) % work->tiling->ring_planes;
    return (Array){ring->data + slot * work->tiling->ring_plane,
                   box_with(ring->reach, AXIS_Z, -LINE_FLOATS, ring->reach.hi[AXIS_Z]),
                   work->slab->speed.row, 0};
}

/* Zeroes the rows of a slot that lie outside the domain. */
static void clear_outside(const Advance *work, const Ring *ring, int64_t x) {
    Array slot = ring_slot(work, ring, x);
    Box made = ring->made;
    for (int64_t y = ring->reach.lo[AXIS_Y]; y < ring->reach.hi[AXIS_Y]; y++)
        if (!box_contains(made, box_of_cell(x, y, made.lo[AXIS_Z])))
            memset(array_cell(&slot, x, y, made.lo[AXIS_Z]), 0,
                   round_up(box_length(made, AXIS_Z), LINE_FLOATS) * sizeof(float));
}

/* Takes the first step on planes [x, end). */
static void fill_ring(const Advance *work, const Ring *ring, int64_t x, int64_t end) {
    for (int64_t plane = x; plane < end; plane++)
        clear_outside(work, ring, plane);
    Box box = box_cut(ring->made, AXIS_X, x, end);
    for (x = box.lo[AXIS_X]; x < box.hi[AXIS_X];) {
        Sweep sweep = begin_first_sweep(work, box, x);
        Array slots[SWEEP_PLANES];
        for (int p = 0; p < sweep.planes; p++) {
            slots[p] = ring_slot(work, ring, x + p);
            sweep.next[p] = corner(&slots[p], x + p, box);
        }
        work->tiling->family->sweep(&sweep);
        for (int p = 0; p < sweep.planes; p++, x++)
            cpu_hold_sources(&work->slab->sources, work->pass.step + 1, &slots[p],
                             box_with(box, AXIS_X, x, x + 1));
    }
}

/* The second step follows a radius behind the first, and reads it from the ring while that is in
 * cache. The rim of the ring is also computed by the next tile, so tiles never wait on each other.
 */
static void step_twice(const Advance *work, Box tile, int thread) {
    const Slab *slab = work->slab;
    const Tiling *tiling = work->tiling;
    int radius = slab->weights.radius;
    Ring ring = {.data = tiling->rings.base, .reach = tile};
    ring.data += thread * tiling->ring_planes * tiling->ring_plane;
    for (int axis = 0; axis < AXES; axis++) {
        int rim = axis == AXIS_Z ? LINE_FLOATS : radius;
        if (domain_has_axis(&slab->partition.domain, axis))
            ring.reach = box_with(ring.reach, axis, tile.lo[axis] - rim, tile.hi[axis] + rim);
    }
    ring.made = box_intersect(ring.reach, work->domain);

    int64_t filled = ring.reach.lo[AXIS_X];
    for (int64_t x = tile.lo[AXIS_X]; x < tile.hi[AXIS_X];) {
        Sweep sweep = begin_sweep(slab, work->pass.current, tile, x);
        fill_ring(work, &ring, filled, x + sweep.planes + radius);
        filled = x + sweep.planes + radius;
        for (int i = 0; i < sweep.planes + 2 * radius; i++) {
            Array slot = ring_slot(work, &ring, x - radius + i);
            sweep.current[i] = corner(&slot, x, tile);
        }
        for (int p = 0; p < sweep.planes; p++) {
            sweep.copy[p] = corner(&slab->fields[work->pass.middle], x + p, tile);
            sweep.next[p] = corner(&slab->fields[work->pass.last], x + p, tile);
        }
        tiling->family->sweep(&sweep);
        x += sweep.planes;
    }
}

/* Tiles are numbered along y first, so that those which run together share their rims. */
static Box find_tile(const Advance *work, int64_t number) {
    static const int AXIS_ORDER[AXES] = {AXIS_Y, AXIS_Z, AXIS_X};
    static const int64_t UNITS[AXES] = {SWEEP_PLANES, 1, LINE_FLOATS};
    Box tile = work->box;
    for (int i = 0; i < AXES; i++) {
        int axis = AXIS_ORDER[i];
        int64_t count = work->tiles[axis], place = number % count, unit = UNITS[axis];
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

void cpu_advance(const Slab *slab, Lane lane, Pass pass, Box box) {
    (void)lane;
    if (box_is_empty(box))
        return;
    const Tiling *tiling = slab->prepared;
    Advance work = {slab, tiling, pass, box, domain_box(&slab->partition.domain), {1, 1, 1}};
    int threads = (int)min_i64(threads_for_work(box_cells(box)), tiling->threads);
    work.tiles[AXIS_Y] = divide_up(box_length(box, AXIS_Y), tiling->tile_rows);
    work.tiles[AXIS_Z] = divide_up(box_length(box, AXIS_Z), tiling->tile_length);
    int64_t columns = work.tiles[AXIS_Y] * work.tiles[AXIS_Z];
    if (threads > 1)
        work.tiles[AXIS_X] = min_i64(divide_up((int64_t)threads * TILES_PER_THREAD, columns),
                                     divide_up(box_length(box, AXIS_X), 16));
    threads_run(threads, columns * work.tiles[AXIS_X], advance_tiles, &work);
}
