/* One step a pass in 3D, on any card. Threads carry the next plane in registers while they work on
 * this one, which hides the latency that Hopper's copy engine would. */
#include "kernels/cuda/tiling.cuh"
#include "kernels/cuda/update.cuh"

namespace isofd {
namespace {

constexpr int TILE_Y = 16, TILE_Z = 64, THREADS = TILE_Y * TILE_Z / 4;

template <int R> struct Plane {
    static constexpr int PITCH = TILE_Z + 2 * z_rim(R), FLOATS = PITCH * (TILE_Y + 2 * R);
    static constexpr int SHARE = (FLOATS / 4 + THREADS - 1) / THREADS; /* quads for each thread */

    int offsets[SHARE]; /* in floats from the rim's corner; -1 outside the array */
    Quad quads[SHARE];

    INLINE Plane(const Step &step, Cell corner) {
        UNROLL for (int i = 0; i < SHARE; i++) {
            int place = 4 * (threadIdx.x + i * THREADS), y = place / PITCH, z = place % PITCH;
            bool is_there = place < FLOATS && step.held.has(AXIS_Y, corner.y - R + y) &&
                            step.held.has(AXIS_Z, corner.z - z_rim(R) + z);
            offsets[i] = is_there ? y * step.current.row + z : -1;
        }
    }

    INLINE void fetch(const Step &step, Cell corner, int x) {
        const float *start = step.current[{x, corner.y - R, corner.z - z_rim(R)}];
        UNROLL for (int i = 0; i < SHARE; i++) quads[i] =
            offsets[i] >= 0 && step.held.has(AXIS_X, x) ? load(start + offsets[i]) : Quad{};
    }

    INLINE void put(float *shared) const {
        UNROLL for (int i = 0; i < SHARE; i++) {
            int place = 4 * (threadIdx.x + i * THREADS);
            if (place < FLOATS)
                store(shared + place, quads[i]);
        }
    }
};

template <int R>
__global__ void __launch_bounds__(THREADS, R <= 4 ? 2 : 1)
    portable_step(const __grid_constant__ Step step, const BlockGrid tiling) {
    using Tile = Plane<R>;
    __shared__ alignas(16) float shared[2][Tile::FLOATS];
    Cell corner = tiling.corner<TILE_Y, TILE_Z>(step.box, blockIdx.x);
    int y = threadIdx.x / (TILE_Z / 4), z = threadIdx.x % (TILE_Z / 4) * 4;
    int count = tiling.planes(step.box, corner) + 2 * R;
    bool is_inside = step.box.has({corner.x, corner.y + y, corner.z + z});

    Tile plane(step, corner);
    Column<R, 1> column;
    plane.fetch(step, corner, corner.x - R);
    walk_planes<R>(count, [&](int k, int rotation) {
        /* With two buffers, one barrier a plane keeps writers and readers apart. */
        plane.put(shared[k % 2]);
        if (k + 1 < count)
            plane.fetch(step, corner, corner.x - R + k + 1);
        Cell at = {corner.x + k - 2 * R, corner.y + y, corner.z + z};
        bool is_due = is_inside && k >= 2 * R;
        Quad previous = is_due ? load(step.previous[at]) : Quad{};
        Quad speed = is_due ? load(step.speed[at]) : Quad{};
        Quad centre = is_due ? step.centre_at(at) : Quad{};
        __syncthreads();

        Stencil done;
        const float *own = shared[k % 2] + (y + R) * Tile::PITCH + z + z_rim(R);
        column.template push<Tile::PITCH>(step.weights, rotation, own, at.z + step.surface_offset,
                                          [&](int, Stencil stencil) { done = stencil; });
        if (is_due)
            store(step.previous[at], done.next(previous, speed, centre));
    });
}

} // namespace

void advance_portable(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        static const int resident = count_resident(portable_step<R>, THREADS, 0);
        BlockGrid tiling = cheapest_tiling(box, {TILE_Y, TILE_Z, R, 16 * max(R, 4), resident});
        portable_step<R><<<(unsigned)tiling.blocks(), THREADS, 0, runtime.streams[stream]>>>(
            step_for(wave, pass, box), tiling);
    });
}

} // namespace isofd
