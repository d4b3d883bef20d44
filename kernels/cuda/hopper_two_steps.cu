/* Two steps a pass on Hopper. The feeder has the copy engine bring all that the leaders need, and
 * the speed waits in shared memory for the followers. The latency of memory is then hidden, so
 * deeper rings, prefetching into L2 and hints to evict have nothing to gain. */
#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/hopper.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/speed.cuh"
#include "kernels/cuda/two_step_rounds.cuh"

#include <algorithm>
#include <iterator>

namespace isofd {
namespace {

struct MappedDoubleStep {
    StepMaps maps;
    View middle, last, centre;
    Speed speed;
    CellRange held, box;
    int surface_offset;
    Weights weights;
    PinnedSources pinned;
};

template <int RADIUS, int Y, int Z, bool DENSE>
struct TwoStepShape : TwoStepLayout<RADIUS, Y, Z, DENSE> {
    using Layout = TwoStepLayout<RADIUS, Y, Z, DENSE>;
    using Layout::FIELD_Y, Layout::FIELD_Z, Layout::WIDE_Y, Layout::WIDE_Z;
    using Layout::R, Layout::TILE_Y, Layout::TILE_Z, Layout::STAGES, Layout::KEPT_PLANES;

    /* One more plane is for the round by which the followers lag. */
    static constexpr int SPEED_PLANES = STAGES + R + 1;

    /* There is no room for the centre to wait, so the followers read it again from L2. */
    struct Rings {
        float field[STAGES][tile_floats(FIELD_Y, FIELD_Z)];
        float previous[STAGES][tile_floats(WIDE_Y, WIDE_Z)];
        float speed[SPEED_PLANES][tile_floats(WIDE_Y, WIDE_Z)];
        float centre[STAGES][DENSE ? tile_floats(WIDE_Y, WIDE_Z) : 4];
        float middle[2][WIDE_Y * WIDE_Z];
        float kept[KEPT_PLANES][TILE_Y * TILE_Z];
        Arrivals<STAGES> arrivals;
    };
};

template <class T> struct MappedWalk : TwoStepRounds<T> {
    using Rounds = TwoStepRounds<T>;
    using Rounds::end_round, Rounds::leaders_plane;
    using Rounds::R, Rounds::corner, Rounds::count;
    const MappedDoubleStep &step;
    typename T::Rings &shared;

    /* The first row of the speed's tile. In a layer it is moved to rows that a neighbour reads. */
    int speed_y =
        max(min(corner.y - R, step.speed.last[AXIS_Y] + 1 - T::WIDE_Y), step.speed.first[AXIS_Y]);

    INLINE int speed_place(int y, int z) const {
        return (step.speed.stand_in(AXIS_Y, y) - speed_y) * T::WIDE_Z + z - corner.z + T::RIM;
    }

    /* Whether a step is taken on the plane that arrives in round k. Its walk starts at `first`. */
    INLINE bool opens(int k, int first) const {
        return k >= first + R && k < count - R;
    }

    INLINE void request(int k) const {
        if (k >= count)
            return;
        auto &arrivals = shared.arrivals;
        auto bring = [&](float *to, const CUtensorMap &map, int x, int y, int rims) {
            arrivals.request(
                k, to, map,
                {x - step.held.lo[AXIS_X], y - step.held.lo[AXIS_Y], corner.z - rims * T::RIM});
        };
        int x = leaders_plane(k), stage = k % T::STAGES;
        int others = k < 2 * R ? 0 : T::HAS_DENSITY ? 3 : 2;
        arrivals.expect(k, T::FIELD_Y * T::FIELD_Z + others * T::WIDE_Y * T::WIDE_Z);
        bring(shared.field[stage], step.maps.current, x + R, corner.y - 2 * R, 2);
        if (k < 2 * R)
            return;
        bring(shared.previous[stage], step.maps.previous, x, corner.y - R, 1);
        bring(shared.speed[k % T::SPEED_PLANES], step.maps.speed,
              step.held.has(AXIS_X, x) ? step.speed.stand_in(AXIS_X, x) : x, speed_y, 1);
        if (T::HAS_DENSITY)
            bring(shared.centre[stage], step.maps.centre, x, corner.y - R, 1);
    }

    INLINE void feed(int lane, Abreast abreast) const {
        abreast.marks.clear_next();
        int64_t next_source = lane;
        _Pragma("unroll 1") for (int k = -T::STAGES; k < count; k++) {
            if (k >= 0)
                end_round(k, shared.middle[k % 2], next_source);
            if (lane == 0)
                request(k + T::STAGES);
            if (lane == 0 && k >= 0)
                abreast.pass(k);
            __syncwarp();
        }
    }

    /* The middle level is zero outside the domain. Along x and z the speed there sees to that. */
    INLINE void lead(typename Rounds::LeaderPlace place) const {
        int y = place.y, z = place.z;
        Cell first = {0, corner.y - R + y, corner.z - T::RIM + z};
        Column<R, T::ROWS> column;
        walk_planes<R>(count, [&](int k, int rotation) {
            int stage = k % T::STAGES;
            auto finish = [&](int row, Stencil done) {
                if (k < 2 * R || !place.has_job)
                    return;
                int wide = (y + row) * T::WIDE_Z + z;
                const float *speed =
                    shared.speed[k % T::SPEED_PLANES] + speed_place(first.y + row, first.z);
                store(shared.middle[k % 2] + wide,
                      done.next(load(shared.previous[stage] + wide),
                                step.held.has(AXIS_Y, first.y + row) ? load(speed) : Quad{},
                                T::HAS_DENSITY ? load(shared.centre[stage] + wide)
                                               : splat(step.weights.centre)));
                unsigned tile_y = y + row - R, tile_z = z - T::RIM;
                if (tile_y < T::TILE_Y && tile_z < T::TILE_Z)
                    store(shared.kept[k % T::KEPT_PLANES] + tile_y * T::TILE_Z + tile_z,
                          done.value);
            };
            shared.arrivals.await(k);
            column.template push<T::FIELD_Z>(
                step.weights, rotation, shared.field[stage] + (y + R) * T::FIELD_Z + z + T::RIM,
                first.z + step.surface_offset, finish, opens(k, 0));
            end_round();
        });
    }

    INLINE void follow(typename Rounds::FollowerPlace place) const {
        int y = place.y, z = place.z, rows_in_box = Rounds::rows_in(step.box, place);
        Cell first = Rounds::first_of(place);
        int64_t out = step.last[first] - step.last.origin;
        Column<R, T::ROWS> column;
        Quad centre[T::ROWS] = {};
        for (int k = 0; k < 2 * R; k++)
            end_round();
        walk_planes<R>(count - 2 * R, [&](int plane, int rotation) {
            int k = plane + 2 * R;
            auto finish = [&](int row, Stencil done) {
                int64_t cell = out + row * step.last.row;
                if (k >= 4 * R && row < rows_in_box) {
                    const float *before = shared.kept[(k - R) % T::KEPT_PLANES];
                    const float *speed = shared.speed[(k - R) % T::SPEED_PLANES];
                    store_global(step.middle.origin + cell, done.value);
                    store_global(
                        step.last.origin + cell,
                        done.next(load(before + (y + row) * T::TILE_Z + z),
                                  load(speed + speed_place(first.y + row, first.z)),
                                  T::HAS_DENSITY ? centre[row] : splat(step.weights.centre)));
                }
                if (T::HAS_DENSITY)
                    centre[row] = fetch(step.centre.origin + cell + step.last.plane,
                                        k + 1 >= 4 * R && k + 1 < count && row < rows_in_box);
            };
            end_round();
            column.template push<T::WIDE_Z>(step.weights, rotation,
                                            shared.middle[k % 2] + (y + R) * T::WIDE_Z + z + T::RIM,
                                            first.z + step.surface_offset, finish, opens(k, 2 * R));
            out += step.last.plane;
        });
    }
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 1)
    hopper_two_steps(const __grid_constant__ MappedDoubleStep step, const Wave wave,
                     const Abreast abreast) {
    extern __shared__ __align__(128) float memory[];
    MappedWalk<T> walk = {TwoStepRounds<T>::of_block(step.pinned, wave, step.box), step,
                          *reinterpret_cast<typename T::Rings *>(memory)};
    if (threadIdx.x == 0)
        walk.shared.arrivals.start();
    __syncthreads();
    await_earlier_kernels();
    share_out<T>(walk, abreast);
}

template <class T> TileShape shape_of() {
    static const int resident =
        count_resident(hopper_two_steps<T>, T::THREADS, sizeof(typename T::Rings));
    return {T::TILE_Y, T::TILE_Z, 3 * T::R, Abreast::MOST_ROUNDS, resident};
}

template <class T> void launch(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    const Slab *slab = wave->slab;
    MappedDoubleStep step = {step_maps(wave, pass, T::WIDE_Y, T::WIDE_Z),
                             view_of(wave->fields[pass.middle]),
                             view_of(wave->fields[pass.last]),
                             view_of(slab->medium.centre),
                             speed_of(slab),
                             range_of(slab->held),
                             range_of(box),
                             surface_offset(wave),
                             slab->weights,
                             pinned_sources(wave, pass)};
    for_each_wave(box, shape_of<T>(), [&](Wave blocks) {
        launch_early(
            slab, stream, hopper_two_steps<T>,
            {(unsigned)(blocks.tiles * blocks.chunks), T::THREADS, sizeof(typename T::Rings)}, step,
            blocks, abreast_for(stream, blocks.least_planes + 4 * T::R));
    });
}

/* The shape that needs the fewest rounds on this box wins, and the first wins a tie. */
template <class... Shapes>
void launch_cheapest(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    int64_t costs[] = {waves_cost(box, shape_of<Shapes>())...};
    Advance *launches[] = {launch<Shapes>...};
    launches[std::min_element(costs, std::end(costs)) - costs](wave, stream, pass, box);
}

/* The registers hold no larger tiles. */
template <int R, bool DENSE> Advance *kernel_for() {
    using Usual = TwoStepShape<R, 24, 64, DENSE>;
    if constexpr (R > 4)
        return nullptr;
    else if constexpr (DENSE)
        return launch<Usual>;
    else if constexpr (R < 4)
        return launch_cheapest<TwoStepShape<R, 24, 56, DENSE>, Usual>;
    else
        return launch_cheapest<TwoStepShape<R, 24, 56, DENSE>, TwoStepShape<R, 32, 48, DENSE>,
                               Usual>;
}

} // namespace

void add_hopper_two_step_kernel(const Slab *slab, Candidates &list) {
    with_radius(slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        if (Advance *kernel =
                slab->medium.centre.data ? kernel_for<R, true>() : kernel_for<R, false>())
            list.add(kernel, "%s, two steps a pass", "hopper");
    });
}

} // namespace isofd
