/* One step of a 2D grid. A block covers several planes, so that L1 serves most of the reads. */
#include "kernels/cuda/update.cuh"

namespace isofd {
namespace {

constexpr int TILE_X = 16, TILE_QUADS = 16;

template <int R> __global__ void flat_step(const __grid_constant__ Step step, unsigned across_z) {
    Cell at = {step.box.lo[AXIS_X] + (int)(blockIdx.x / across_z * TILE_X + threadIdx.y), 0,
               step.box.lo[AXIS_Z] + 4 * (int)(blockIdx.x % across_z * TILE_QUADS + threadIdx.x)};
    if (!step.box.has(at))
        return;
    Quad previous = load(step.previous[at]), speed = load(step.speed[at]);
    Stencil stencil = gather<R, true>(step, step.current, at);
    store(step.previous[at], stencil.next(previous, speed, step.centre_at(at)));
}

} // namespace

void advance_flat(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    Step step = step_for(wave, pass, box);
    unsigned across_z = blocks_for(step.box.row_quads(), TILE_QUADS);
    unsigned blocks = across_z * blocks_for(step.box.length(AXIS_X), TILE_X);
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        flat_step<decltype(radius)::value>
            <<<blocks, dim3(TILE_QUADS, TILE_X), 0, runtime.streams[stream]>>>(step, across_z);
    });
}

} // namespace isofd
