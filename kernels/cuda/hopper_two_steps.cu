/* Two steps a pass on Hopper: three arrays are read and two written for two updates, 10 bytes each
 * in place of 16.
 *
 * A block walks along x with two groups of warps, since one thread has too few registers for both
 * steps. The leaders take the first step, on the tile and a rim of one radius, and leave each plane
 * of it in shared memory. The followers take the second step from those planes, on the tile alone.
 * One more warp, the feeder, asks for the planes. All meet once a plane, and then work apart.
 *
 *   k       the field's plane that has just arrived
 *   k - R   the plane whose first step the leaders finish
 *   k - 2R  the plane whose second step the followers then finish
 *
 * The registers limit the tile, and with it the share of rim. The latency of memory is already
 * hidden, so deeper rings, prefetching into L2 and streaming stores have nothing to gain.
 */
#include "kernels/cuda/abreast.cuh"
#include "kernels/cuda/hopper.cuh"
#include "kernels/cuda/points.cuh"
#include "kernels/cuda/two_step_layout.cuh"
#include "kernels/cuda/update.cuh"

#include <algorithm>
#include <iterator>

namespace isofd {
namespace {

struct TwoStepMaps {
    CUtensorMap current, previous, speed;
};

struct MappedDoubleStep {
    View middle, last;
    CellRange box;
    Cell first_held;
    int surface_offset;
    Weights weights;
    Sources pinned; /* the `set` sources, if any */
    int64_t middle_step;
};

template <int RADIUS, int Y, int Z> struct TwoStepShape : TwoStepLayout<RADIUS, Y, Z> {
    using Layout = TwoStepLayout<RADIUS, Y, Z>;
    using Layout::FIELD_Y, Layout::FIELD_Z, Layout::WIDE_Y, Layout::WIDE_Z;
    using Layout::R, Layout::TILE_Y, Layout::TILE_Z;
    static constexpr int STAGES = 3;

    /* The followers need the speed and the field R planes after the leaders, so both wait in
     * longer rings. Each has one more plane for the plane by which the followers lag. */
    static constexpr int SPEED_PLANES = STAGES + R + 1, DELAY_PLANES = R + 2;

    struct Rings {
        float field[STAGES][tile_floats(FIELD_Y, FIELD_Z)];
        float previous[STAGES][tile_floats(WIDE_Y, WIDE_Z)];
        float speed[SPEED_PLANES][tile_floats(WIDE_Y, WIDE_Z)];
        float middle[2][WIDE_Y * WIDE_Z];
        float delayed[DELAY_PLANES][TILE_Y * TILE_Z];
        Arrivals<STAGES> arrivals;
    };
};

enum { EVERYONE = 1, LEADERS_ONLY = 2 };

/* Unlike __syncthreads, a named barrier may be reached from different branches. */
template <int NAME, int THREADS> INLINE void meet() {
    asm volatile("bar.sync %0, %1;" ::"n"(NAME), "n"(THREADS) : "memory");
}

template <class T> struct Walk {
    static constexpr int R = T::R;
    const MappedDoubleStep &step;
    typename T::Rings &shared;
    Cell corner;
    int count; /* planes of the field, from 2R before the corner */

    INLINE void request(const TwoStepMaps &maps, int k) const {
        if (k >= count)
            return;
        Cell wide = {corner.x - step.first_held.x + k - 3 * R, corner.y - step.first_held.y - R,
                     corner.z - T::RIM};
        auto &arrivals = shared.arrivals;
        arrivals.expect(k, T::FIELD_Y * T::FIELD_Z + (k >= 2 * R ? 2 * T::WIDE_Y * T::WIDE_Z : 0));
        arrivals.request(k, shared.field[k % T::STAGES], maps.current,
                         {wide.x + R, wide.y - R, wide.z - T::RIM});
        if (k < 2 * R)
            return;
        arrivals.request(k, shared.previous[k % T::STAGES], maps.previous, wide);
        arrivals.request(k, shared.speed[k % T::SPEED_PLANES], maps.speed, wide);
    }

    INLINE void feed(const TwoStepMaps &maps, Abreast abreast) const {
        abreast.start();
        for (int k = 0; k < count; k++) {
            meet<EVERYONE, T::THREADS>();
            if (threadIdx.x % 32 == 0) {
                request(maps, k + T::STAGES);
                abreast.pass(k);
            }
            __syncwarp();
        }
    }

    /* A `set` source must hold its value on the middle level, before the followers read it. */
    INLINE void pin_sources(int k, int leader) const {
        const Sources &sources = step.pinned;
        int x = corner.x + k - 3 * R;
        if (x < (int)sources.box.lo[AXIS_X] || x >= (int)sources.box.hi[AXIS_X])
            return;
        meet<LEADERS_ONLY, T::LEADERS>();
        _Pragma("unroll 1") for (int i = leader; i < (int)sources.cell_count; i += T::LEADERS) {
            Cell at = place_of(sources.cells[i]);
            unsigned y = at.y - corner.y + R, z = at.z - corner.z + T::RIM;
            if (at.x == x && y < T::WIDE_Y && z < T::WIDE_Z)
                shared.middle[k % 2][y * T::WIDE_Z + z] =
                    source_value(sources, sources.cells[i], step.middle_step);
        }
    }

    INLINE void lead(int leader) const {
        bool has_job = leader < T::LEADER_JOBS;
        int job = has_job ? leader : 0;
        int y = job / (T::WIDE_Z / 4) * T::ROWS, z = job % (T::WIDE_Z / 4) * 4;
        int depth = corner.z + z - T::RIM + step.surface_offset;
        Column<R, T::ROWS> column;
        for (int round = 0; round < count; round += R) {
            UNROLL for (int rotation = 0; rotation < R; rotation++) {
                int k = round + rotation;
                if (k >= count)
                    break;
                shared.arrivals.await(k);
                Stencil done[T::ROWS];
                column.template push<T::FIELD_Z>(
                    step.weights, rotation,
                    shared.field[k % T::STAGES] + (y + R) * T::FIELD_Z + z + T::RIM, depth, done);
                UNROLL for (int row = 0; row < T::ROWS; row++) {
                    if (k < 2 * R || !has_job)
                        continue;
                    int wide = (y + row) * T::WIDE_Z + z;
                    store(shared.middle[k % 2] + wide,
                          done[row].next(load(shared.previous[k % T::STAGES] + wide),
                                         load(shared.speed[k % T::SPEED_PLANES] + wide),
                                         splat(step.weights.centre)));
                    unsigned tile_y = y + row - R, tile_z = z - T::RIM;
                    if (tile_y < T::TILE_Y && tile_z < T::TILE_Z)
                        store(shared.delayed[k % T::DELAY_PLANES] + tile_y * T::TILE_Z + tile_z,
                              done[row].value);
                }
                pin_sources(k, leader);
                meet<EVERYONE, T::THREADS>();
            }
        }
    }

    INLINE void follow(int follower) const {
        bool has_job = follower < T::FOLLOWER_JOBS;
        int job = has_job ? follower : 0;
        int y = job / (T::TILE_Z / 4) * T::ROWS, z = job % (T::TILE_Z / 4) * 4;
        int wide = (y + R) * T::WIDE_Z + z + T::RIM;
        int rows = has_job && corner.z + z < step.box.hi[AXIS_Z]
                       ? step.box.hi[AXIS_Y] - corner.y - y
                       : 0; /* that lie in the box */
        int64_t out = step.last[{corner.x - 4 * R, corner.y + y, corner.z + z}] - step.last.origin;
        Column<R, T::ROWS> column;
        for (int round = 0; round < count; round += R) {
            UNROLL for (int rotation = 0; rotation < R; rotation++, out += step.last.plane) {
                int k = round + rotation;
                if (k >= count)
                    break;
                meet<EVERYONE, T::THREADS>();
                if (k < 2 * R)
                    continue;
                Stencil done[T::ROWS];
                column.template push<T::WIDE_Z>(step.weights, rotation, shared.middle[k % 2] + wide,
                                                corner.z + z + step.surface_offset, done);
                UNROLL for (int row = 0; row < T::ROWS; row++) {
                    if (k < 4 * R || row >= rows)
                        continue;
                    const float *before = shared.delayed[(k - R) % T::DELAY_PLANES];
                    const float *speed = shared.speed[(k - R) % T::SPEED_PLANES];
                    Quad next = done[row].next(load(before + (y + row) * T::TILE_Z + z),
                                               load(speed + wide + row * T::WIDE_Z),
                                               splat(step.weights.centre));
                    store(step.middle.origin + out + row * step.last.row, done[row].value);
                    store(step.last.origin + out + row * step.last.row, next);
                }
            }
        }
    }
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 1)
    hopper_two_steps(const __grid_constant__ TwoStepMaps maps,
                     const __grid_constant__ MappedDoubleStep step, const BlockGrid tiling,
                     int first_block, const Abreast abreast) {
    extern __shared__ __align__(128) float memory[];
    Cell corner = tiling.corner<T::TILE_Y, T::TILE_Z>(step.box, first_block + blockIdx.x);
    Walk<T> walk = {step, *reinterpret_cast<typename T::Rings *>(memory), corner,
                    tiling.planes(step.box, corner) + 4 * T::R};
    if (threadIdx.x == 0) {
        walk.shared.arrivals.start();
        for (int k = 0; k < T::STAGES; k++)
            walk.request(maps, k);
    }
    __syncthreads();
    if (threadIdx.x < T::FOLLOWERS)
        walk.follow(threadIdx.x);
    else if (threadIdx.x < T::FOLLOWERS + T::LEADERS)
        walk.lead(threadIdx.x - T::FOLLOWERS);
    else
        walk.feed(maps, abreast);
}

template <class T> TileShape shape_of() {
    static const int resident =
        count_resident(hopper_two_steps<T>, T::THREADS, sizeof(typename T::Rings));
    return {T::TILE_Y, T::TILE_Z, 3 * T::R, 256, resident};
}

template <class T> void launch(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    TwoStepMaps maps = {tensor_map(wave->fields[pass.current], T::FIELD_Y, T::FIELD_Z),
                        tensor_map(wave->fields[pass.previous], T::WIDE_Y, T::WIDE_Z),
                        tensor_map(wave->slab->medium.speed, T::WIDE_Y, T::WIDE_Z)};
    MappedDoubleStep step = {view_of(wave->fields[pass.middle]),
                             view_of(wave->fields[pass.last]),
                             range_of(box),
                             {(int)wave->slab->held.lo[AXIS_X], (int)wave->slab->held.lo[AXIS_Y]},
                             surface_offset(wave),
                             wave->slab->weights,
                             wave->points.sources.mode == SOURCE_SET ? wave->points.sources
                                                                     : Sources{},
                             pass.step + 1};
    /* Each wave of blocks is a launch. Its tiles then start together and stay abreast, so they
     * share their rims through L2; blocks started one by one as others end do not. */
    TileShape shape = shape_of<T>();
    BlockGrid tiling = cheapest_tiling(box, shape);
    int shortest = step.box.length(AXIS_X) - (tiling.chunks - 1) * tiling.chunk_planes;
    for (int64_t first = 0; first < tiling.blocks(); first += shape.resident)
        hopper_two_steps<T><<<(unsigned)min_i64(shape.resident, tiling.blocks() - first),
                              T::THREADS, sizeof(typename T::Rings), runtime.streams[stream]>>>(
            maps, step, tiling, (int)first, abreast_for(stream, shortest + 4 * T::R));
}

/* The shapes have about the same area, which is all that the registers hold. The one that wastes
 * least of it on this box wins, and the first wins a tie. */
template <class... Shapes>
void launch_cheapest(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    int64_t costs[] = {
        tiling_cost(cheapest_tiling(box, shape_of<Shapes>()), shape_of<Shapes>())...};
    void (*launches[])(const Wavefield *, Stream, Pass, Box) = {launch<Shapes>...};
    launches[std::min_element(costs, std::end(costs)) - costs](wave, stream, pass, box);
}

} // namespace

void advance_hopper_twice(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        if constexpr (R == 4)
            launch_cheapest<TwoStepShape<R, 24, 64>, TwoStepShape<R, 26, 56>,
                            TwoStepShape<R, 32, 48>>(wave, stream, pass, box);
        else if constexpr (R < 4)
            launch_cheapest<TwoStepShape<R, 24, 64>, TwoStepShape<R, 26, 56>>(wave, stream, pass,
                                                                              box);
        else
            note(cudaErrorNotSupported);
    });
}

} // namespace isofd
