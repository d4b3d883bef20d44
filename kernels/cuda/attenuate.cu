/* Attenuation over a box: a stream through every array, a quad a thread. */
#include "kernels/cuda/attenuate.cuh"

namespace isofd {
namespace {

constexpr int THREADS = 256;
constexpr int64_t MOST_LAUNCH_QUADS = INT32_MAX;

struct AttenuatedBox {
    Attenuation attenuation;
    View field, target;
    float sign;
    CellRange box;
};

template <bool BETWEEN>
__global__ void __launch_bounds__(THREADS)
    attenuate_quads(const __grid_constant__ AttenuatedBox job) {
    if (thread_index() >= job.box.quads())
        return;
    Cell at = job.box.quad_at((unsigned)thread_index());
    RelaxingQuad quad = {job.attenuation, at};
    Quad field = load(job.field[at]), target = job.target.origin ? load(job.target[at]) : Quad{};
    if constexpr (BETWEEN) {
        quad.twice(field, target);
        store(job.field[at], field);
    } else {
        target = quad.once(field, job.sign, target);
    }
    if (job.target.origin)
        store(job.target[at], target);
}

template <bool BETWEEN>
void launch(const Wavefield *wave, Stream stream, int oldest, int field, Target target, Box box) {
    if (box_is_empty(box))
        return;
    AttenuatedBox job = {attenuation_for(wave, oldest), view_of(wave->fields[field]),
                         target.field == NO_FIELD ? View{} : view_of(wave->fields[target.field]),
                         target.sign};
    int64_t plane_quads = range_of(box).quads() / box_length(box, AXIS_X);
    int64_t planes = max_i64(MOST_LAUNCH_QUADS / plane_quads, 1);
    for (int64_t x = box.lo[AXIS_X]; x < box.hi[AXIS_X]; x += planes) {
        job.box = range_of(box_cut(box, AXIS_X, x, x + planes));
        attenuate_quads<BETWEEN>
            <<<blocks_for(job.box.quads(), THREADS), THREADS, 0, runtime.streams[stream]>>>(job);
    }
}

} // namespace

void attenuate(const Wavefield *wave, Stream stream, int field, Target target, Box box) {
    launch<false>(wave, stream, NO_FIELD, field, target, box);
}

void attenuate_between(const Wavefield *wave, int oldest, int older, int newer, Box box) {
    if (wave->slab->weights.radius == ABSORB_AND_ATTENUATE_RADIUS) {
        Box inside = absorb_and_attenuate(wave, oldest, older, newer, box);
        return launch<true>(wave, STREAM_MAIN, oldest, older, {newer, 1}, inside);
    }
    absorb(wave, STREAM_MAIN, older, {newer, 1}, box);
    launch<true>(wave, STREAM_MAIN, oldest, older, {newer, 1}, box);
    absorb(wave, STREAM_MAIN, newer, {older, -1}, box);
}

} // namespace isofd
