/* Chooses a slab's kernels and tiles. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"
#include "kernels/trial.h"
#include "proto/clock.h"

#include <stdlib.h>

enum {
    USUAL_ROWS = 32,
    FEWEST_ROWS = 16,
    MOST_ROWS = 128,
    LEAST_TRIAL_CELLS = 1 << 23, /* a smaller slab is served as well by any tile */
    TRIAL_CELLS_PER_THREAD = 1 << 23,
    TRIAL_ROUNDS = 3,
    RING_BUDGET_BYTES = 64 << 20
};

/* Start-up must not look like a stall, however slow the kernels or busy the machine. */
static const double LONGEST_TRIAL_S = 1;

/* Sets the tiles' rows, and returns the bytes of the rings that they need. */
static int64_t set_rows(const Wavefield *wave, CpuTiles *tiling, int64_t rows) {
    const Slab *slab = wave->slab;
    int64_t rim = 2 * (int64_t)slab->weights.radius;
    tiling->tile_rows = min_i64(rows, box_length(slab->own, AXIS_Y));
    if (wave->field_count == 2)
        return 0;
    tiling->ring_plane = ((tiling->tile_rows + rim) | 1) * slab->medium.speed.row;
    tiling->ring_planes = rim + tiling->family->planes;
    /* Each plane starts a cache line into its place, so the last may end as far past its own. */
    int64_t floats = tiling->threads * tiling->ring_planes * tiling->ring_plane + LINE_FLOATS;
    return floats * (int64_t)sizeof(float);
}

static double seconds_of_pass(const Wavefield *scratch, const CpuTiles *tiling) {
    const Slab *slab = scratch->slab;
    Box part = box_cut(slab->own, AXIS_Y, 0, slab->own.lo[AXIS_Y] + 4L * MOST_ROWS);
    int64_t plane_cells = max_i64(box_length(part, AXIS_Y) * part.hi[AXIS_Z], 1);
    int64_t planes = divide_up((int64_t)tiling->threads * TRIAL_CELLS_PER_THREAD, plane_cells);
    part = box_cut(part, AXIS_X, 0, part.lo[AXIS_X] + max_i64(planes, 4L * MAX_RADIUS));
    part = box_intersect(domain_with_touched_regions(&slab->partition.domain, part), slab->own);
    Pass pass = {0, slab->partition.steps_per_pass, 0, 1, 2, 3};
    Wavefield sourceless = *scratch;
    sourceless.points = (Points){0};
    double start_s = clock_now_s();
    if (wavefield_steps_in_place(scratch))
        cpu_take_two_steps(&sourceless, pass, part);
    else
        cpu_advance(&sourceless, STREAM_MAIN, pass, part);
    return clock_now_s() - start_s;
}

/* Makes `rival` the slab's tiles if it wins most of a few rounds. The speed of a shared machine
 * drifts, so only passes that follow each other are compared. */
static bool adopt_if_faster(const Wavefield *scratch, CpuTiles *tiling, CpuTiles rival,
                            double end_s) {
    CpuTiles both[] = {*tiling, rival};
    int wins[2] = {0};
    for (int round = 0; max_i64(wins[0], wins[1]) <= TRIAL_ROUNDS / 2 && clock_now_s() < end_s;
         round++) {
        double taken_s[2];
        for (int i = 0; i < 2; i++) {
            *tiling = both[(round + i) % 2];
            taken_s[(round + i) % 2] = seconds_of_pass(scratch, tiling);
        }
        wins[taken_s[1] < TRIAL_CLEARLY_FASTER * taken_s[0]]++;
    }
    *tiling = both[wins[1] > wins[0]];
    return wins[1] > wins[0];
}

/* Goes on to taller tiles, or to lower ones, while that is faster. Returns whether it ever was. */
static bool try_heights(const Wavefield *scratch, CpuTiles *tiling, bool taller, int64_t most_rows,
                        double end_s) {
    for (bool has_gained = false;; has_gained = true) {
        CpuTiles rival = *tiling;
        set_rows(scratch, &rival,
                 clamp_i64(taller ? 2 * rival.tile_rows : rival.tile_rows - FEWEST_ROWS / 2,
                           FEWEST_ROWS, most_rows));
        if (rival.tile_rows == tiling->tile_rows || !adopt_if_faster(scratch, tiling, rival, end_s))
            return has_gained;
    }
}

/* Taller tiles have less rim, until they no longer fit in cache. Short runs spare the second level
 * of cache, but some processors then fetch from memory more slowly. What a thread really gets of
 * either cannot be looked up, least of all in a virtual machine, so it is tried. */
static void try_tiles(const Wavefield *scratch, CpuTiles *tiling, int64_t most_rows) {
    double end_s = clock_now_s() + LONGEST_TRIAL_S;
    trial_fill_fields(scratch);
    set_rows(scratch, tiling, USUAL_ROWS);
    CpuTiles rival = *tiling;
    rival.has_short_runs = true;
    adopt_if_faster(scratch, tiling, rival, end_s);
    if (!try_heights(scratch, tiling, false, most_rows, end_s))
        try_heights(scratch, tiling, true, most_rows, end_s);
}

static Status choose_tiles(const Wavefield *scratch, CpuTiles *tiling, Error *error) {
    const Slab *slab = scratch->slab;
    bool tries =
        box_cells(slab->own) >= LEAST_TRIAL_CELLS && box_length(slab->own, AXIS_Y) > FEWEST_ROWS;
    int64_t rows = tries ? MOST_ROWS : USUAL_ROWS;
    while (rows > USUAL_ROWS && set_rows(scratch, tiling, rows) > RING_BUDGET_BYTES)
        rows /= 2;
    int64_t bytes = set_rows(scratch, tiling, rows);
    if (bytes > 0)
        TRY(cpu_allocate(bytes, false, &tiling->rings, error));
    if (tries)
        try_tiles(scratch, tiling, rows);
    /* The ends of the rings' rows must be zero, whatever the trial found in the fields. */
    cpu_zero(STREAM_MAIN, tiling->rings.base, bytes);
    return STATUS_OK;
}

Status cpu_prepare(Slab *slab, const Wavefield *scratch, Error *error) {
    cpu_unprepare(slab);
    const Family *family = cpu_family(slab->partition.kernel);
    if (!family) {
        error_write(error, STATUS_WORKER, (Where){0},
                    "this processor cannot run the kernels that run.kernel asks for");
        return error_hint(error, "remove run.kernel, or use portable");
    }
    CpuTiles *tiling = slab->prepared = malloc(sizeof *tiling);
    if (!tiling)
        return error_set(error, STATUS_WORKER, "no memory for a slab's tiles");
    *tiling = (CpuTiles){.family = family, .threads = threads_count()};
    TRY(choose_tiles(scratch, tiling, error));
    slab->runs_resident = false;
    char tiles[48] = "";
    if (tiling->tile_rows > 1)
        snprintf(tiles, sizeof tiles, "tiles of %d rows%s, ", (int)tiling->tile_rows,
                 tiling->has_short_runs ? " in short runs" : "");
    snprintf(slab->kernel_name, sizeof slab->kernel_name, "%s, %s a pass, %s%d thread%s",
             family->name, slab->partition.steps_per_pass == 2 ? "two steps" : "one step", tiles,
             tiling->threads, tiling->threads > 1 ? "s" : "");
    return STATUS_OK;
}

void cpu_unprepare(Slab *slab) {
    CpuTiles *tiling = slab->prepared;
    if (tiling)
        cpu_release(&tiling->rings);
    free(tiling);
    slab->prepared = NULL;
}
