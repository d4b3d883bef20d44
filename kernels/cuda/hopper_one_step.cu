/* One step a pass on Hopper. The copy engine keeps a few planes ahead of the threads. */
#include "kernels/cuda/hopper.cuh"

namespace isofd {
namespace {

template <int RADIUS, bool DENSE, int Z> struct OneStepShape {
    static constexpr int R = RADIUS, TILE_Y = 32, TILE_Z = Z, STAGES = 3;
    static constexpr bool HAS_DENSITY = DENSE;
    /* Two rows a thread halve the reads along y, where the registers allow. */
    static constexpr int ROWS = R <= 4 ? 2 : 1, THREADS = TILE_Y / ROWS * TILE_Z / 4;
    static constexpr int RIM_Y = TILE_Y + 2 * R, PITCH = TILE_Z + 2 * z_rim(R);
    /* A stage holds the field with its rim, then previous, speed and any centre without. */
    static constexpr int FIELD = tile_floats(RIM_Y, PITCH), TILE = TILE_Y * TILE_Z;
    static constexpr int OTHERS = (HAS_DENSITY ? 3 : 2) * TILE, STAGE = FIELD + OTHERS;
    static constexpr int SHARED_BYTES = 4 * STAGES * STAGE;
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 512 / T::THREADS)
    hopper_step(const __grid_constant__ StepMaps maps, const __grid_constant__ Step step,
                const BlockGrid tiling) {
    constexpr int R = T::R;
    extern __shared__ __align__(128) float shared[];
    __shared__ Arrivals<T::STAGES> arrivals;
    Cell corner = tiling.corner<T::TILE_Y, T::TILE_Z>(step.box, blockIdx.x);
    int y = threadIdx.x / (T::TILE_Z / 4) * T::ROWS, z = threadIdx.x % (T::TILE_Z / 4) * 4;
    int count = tiling.planes(step.box, corner) + 2 * R;

    /* Plane k of the field completes the sums R planes back, once there are any. */
    auto request = [&](int k) {
        if (k >= count)
            return;
        float *stage = shared + k % T::STAGES * T::STAGE;
        Cell due = corner.moved(AXIS_X, k - 2 * R - step.held.lo[AXIS_X])
                       .moved(AXIS_Y, -step.held.lo[AXIS_Y]);
        arrivals.expect(k, T::RIM_Y * T::PITCH + (k >= 2 * R ? T::OTHERS : 0));
        arrivals.request(k, stage, maps.current, {due.x + R, due.y - R, due.z - z_rim(R)});
        if (k < 2 * R)
            return;
        arrivals.request(k, stage + T::FIELD, maps.previous, due);
        arrivals.request(k, stage + T::FIELD + T::TILE, maps.speed, due);
        if (T::HAS_DENSITY)
            arrivals.request(k, stage + T::FIELD + 2 * T::TILE, maps.centre, due);
    };
    if (threadIdx.x == 0) {
        arrivals.start();
        for (int k = 0; k < T::STAGES; k++)
            request(k);
    }
    __syncthreads();

    Column<R, T::ROWS> column;
    walk_planes<R>(count, [&](int k, int rotation) {
        const float *stage = shared + k % T::STAGES * T::STAGE;
        arrivals.await(k);
        auto finish = [&](int row, Stencil done) {
            Cell at = {corner.x + k - 2 * R, corner.y + y + row, corner.z + z};
            if (k < 2 * R || at.y >= step.box.hi[AXIS_Y] || at.z >= step.box.hi[AXIS_Z])
                return;
            const float *own = stage + T::FIELD + (y + row) * T::TILE_Z + z;
            Quad centre = T::HAS_DENSITY ? load(own + 2 * T::TILE) : splat(step.weights.centre);
            store_global(step.previous[at], done.next(load(own), load(own + T::TILE), centre));
        };
        column.template push<T::PITCH>(step.weights, rotation,
                                       stage + (y + R) * T::PITCH + z + z_rim(R),
                                       corner.z + z + step.surface_offset, finish);
        __syncthreads();
        if (threadIdx.x == 0)
            request(k + T::STAGES);
    });
}

template <class T> void launch(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    static const int resident = count_resident(hopper_step<T>, T::THREADS, T::SHARED_BYTES);
    BlockGrid tiling =
        cheapest_tiling(box, {T::TILE_Y, T::TILE_Z, T::R, 16 * max(T::R, 4), resident});
    hopper_step<T>
        <<<(unsigned)tiling.blocks(), T::THREADS, T::SHARED_BYTES, runtime.streams[stream]>>>(
            step_maps(wave, pass, T::TILE_Y, T::TILE_Z), step_for(wave, pass, box), tiling);
}

} // namespace

void advance_hopper(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    /* Wide tiles are faster, unless they hang far over the box's end. */
    int64_t length = box_length(box, AXIS_Z);
    bool is_wide = 5 * round_up(length, 128) <= 6 * round_up(length, 64);
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value, WIDE = R <= 4 ? 128 : 64;
        auto chosen = wave->slab->medium.centre.data
                          ? (is_wide ? launch<OneStepShape<R, true, WIDE>>
                                     : launch<OneStepShape<R, true, 64>>)
                          : (is_wide ? launch<OneStepShape<R, false, WIDE>>
                                     : launch<OneStepShape<R, false, 64>>);
        chosen(wave, stream, pass, box);
    });
}

} // namespace isofd
