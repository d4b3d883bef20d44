/* Shares the rows of a box among threads, for attenuation. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads.h"

typedef struct {
    const Wavefield *wave;
    int field;
    Target target;
    bool is_between;
    int oldest;
    Box box;
} Attenuating;

static void attenuate_rows(const void *context, int64_t first, int64_t end, int thread) {
    (void)thread;
    const Attenuating *work = context;
    const Wavefield *wave = work->wave;
    const CpuTiles *tiling = wave->slab->prepared;
    const Box *box = &work->box;
    int64_t rows = box->hi[AXIS_Y] - box->lo[AXIS_Y], z = box->lo[AXIS_Z];
    for (int64_t row = first; row < end; row++) {
        int64_t x = box->lo[AXIS_X] + row / rows, y = box->lo[AXIS_Y] + row % rows;
        RelaxedRun run = {.relaxation = &wave->slab->relaxation,
                          .lines = divide_up(box_length(*box, AXIS_Z), LINE_FLOATS),
                          .inverse_q = array_cell(&wave->slab->medium.inverse_q, x, y, z),
                          .u = array_cell(&wave->fields[work->field], x, y, z),
                          .sign = work->target.sign,
                          .is_between = work->is_between};
        if (work->target.field != NO_FIELD)
            run.target = array_cell(&wave->fields[work->target.field], x, y, z);
        if (work->oldest != NO_FIELD)
            run.oldest = array_cell(&wave->fields[work->oldest], x, y, z);
        for (int i = 0; i < RELAXATION_FIELDS; i++)
            run.memory[i] = array_cell(&wave->relaxation[i], x, y, z);
        tiling->family->relax(&run);
    }
}

static void share_rows(const Attenuating *work) {
    if (!box_is_empty(work->box))
        threads_run(threads_for_work(box_cells(work->box)),
                    box_length(work->box, AXIS_X) * box_length(work->box, AXIS_Y), attenuate_rows,
                    work);
}

void cpu_attenuate(const Wavefield *wave, Stream stream, int field, Target target, Box box) {
    (void)stream;
    share_rows(&(Attenuating){wave, field, target, false, NO_FIELD, box});
}

void cpu_attenuate_block(const Wavefield *wave, int field, Target target, Box box) {
    if (domain_has_q(&wave->slab->partition.domain))
        attenuate_rows(&(Attenuating){wave, field, target, false, NO_FIELD, box}, 0,
                       box_length(box, AXIS_X) * box_length(box, AXIS_Y), 0);
}

void cpu_attenuate_between(const Wavefield *wave, int oldest, int older, int newer, Box box) {
    cpu_absorb(wave, STREAM_MAIN, older, (Target){newer, 1}, box);
    share_rows(&(Attenuating){wave, older, {newer, 1}, true, oldest, box});
    cpu_absorb(wave, STREAM_MAIN, newer, (Target){older, -1}, box);
}
