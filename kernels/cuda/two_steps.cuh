/* Two steps a pass, from sm_80 on: three arrays are read and two written for two updates, 10 bytes
 * each in place of 16.
 *
 * A block walks along x with two groups of warps, since one thread has too few registers for both
 * steps. The leaders take the first step, on the tile and a rim of one radius, and leave each plane
 * of it in shared memory. The followers take the second step from those planes, on the tile alone.
 * One more warp, the feeder, copies the field in. All meet once a round, and then work apart.
 *
 *   k       the field's plane that has arrived for round k
 *   k - R   the plane whose first step the leaders finish, before the meeting
 *   k - 2R  the plane whose second step the followers finish, after it
 *
 * The registers limit the tile, and with it the share of rim. */
#ifndef ISOFD_KERNELS_CUDA_TWO_STEPS_CUH
#define ISOFD_KERNELS_CUDA_TWO_STEPS_CUH

#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/points.cuh"
#include "kernels/cuda/speed.cuh"
#include "kernels/cuda/tiling.cuh"
#include "kernels/cuda/update.cuh"

namespace isofd {

struct DoubleStep {
    View current; /* every array has its strides */
    const float *previous, *centre;
    float *middle, *last;
    Speed speed;
    CellRange box, first_step, read; /* each is the one before with a rim, as far as it is held */
    int surface_offset;
    Weights weights;
    Sources pinned;           /* the `set` sources, if any */
    int pinned_lo, pinned_hi; /* their planes */
    int64_t middle_step;
};

/* The followers need the field and the medium R planes after the leaders. The field waits in shared
 * memory. The medium they read again from L2: with KEEPS just after the leaders, to keep it in
 * shared memory too, and otherwise when it is needed. */
template <int RADIUS, int Y, int Z, bool DENSE, bool KEEPS> struct TwoStepTile {
    static constexpr int R = RADIUS, TILE_Y = Y, TILE_Z = Z, ROWS = 2, RIM = z_rim(R);
    static constexpr bool HAS_DENSITY = DENSE, KEEPS_MEDIUM = KEEPS;
    static constexpr int WIDE_Y = TILE_Y + 2 * R, WIDE_Z = TILE_Z + 2 * RIM;   /* the first step */
    static constexpr int FIELD_Y = WIDE_Y + 2 * R, FIELD_Z = WIDE_Z + 2 * RIM; /* what it reads */

    static constexpr int FOLLOWER_JOBS = TILE_Y / ROWS * TILE_Z / 4;
    static constexpr int LEADER_JOBS = WIDE_Y / ROWS * WIDE_Z / 4;
    static constexpr int FOLLOWERS = (FOLLOWER_JOBS + 31) / 32 * 32;
    static constexpr int LEADERS = (LEADER_JOBS + 31) / 32 * 32, THREADS = FOLLOWERS + LEADERS + 32;

    /* The leaders write one round ahead of the followers. */
    static constexpr int STAGES = 3, KEPT_PLANES = R + 2;
    static constexpr int MEDIUM_ARRAYS = DENSE ? 2 : 1;

    struct Shared {
        float field[STAGES][FIELD_Y * FIELD_Z];
        float middle[2][WIDE_Y * WIDE_Z];
        float kept[KEPT_PLANES][TILE_Y * TILE_Z];
        float medium[R][MEDIUM_ARRAYS][KEEPS ? TILE_Y * TILE_Z : 4];
    };
};

template <class T> struct TwoStepWalk {
    static constexpr int R = T::R;
    const DoubleStep &step;
    typename T::Shared &shared;
    Cell corner;
    int count; /* rounds: the field's planes, from 2R before the corner */

    /* Unlike __syncthreads, this barrier may be reached from different branches. */
    INLINE static void meet() {
        asm volatile("bar.sync 1, %0;" ::"n"(T::THREADS) : "memory");
    }

    INLINE int leaders_plane(int k) const {
        return corner.x + k - 3 * R;
    }

    /* A `set` source must hold its value on the middle level. Rounds that may have one end with
     * two meetings, between which the feeder writes it. */
    INLINE bool pins(int k) const {
        return leaders_plane(k) >= step.pinned_lo && leaders_plane(k) < step.pinned_hi;
    }

    /* The loop also keeps the compiler from mixing rounds, which would spill registers. */
    INLINE void end_round(int k) const {
        int meetings = 1 + pins(k);
        asm volatile("" : "+r"(meetings));
        _Pragma("unroll 1") do meet();
        while (--meetings > 0)
            ;
    }

    /* `next` is this lane's first cell on no earlier plane. */
    INLINE void pin_sources(int k, int64_t &next) const {
        const Sources &sources = step.pinned;
        for (; next < sources.cell_count; next += 32) {
            Cell at = place_of(sources.cells[next]);
            if (at.x > leaders_plane(k))
                break;
            unsigned y = at.y - corner.y + R, z = at.z - corner.z + T::RIM;
            if (at.x == leaders_plane(k) && y < T::WIDE_Y && z < T::WIDE_Z)
                shared.middle[k % 2][y * T::WIDE_Z + z] =
                    source_value(sources, sources.cells[next], step.middle_step);
        }
        __syncwarp();
    }

    INLINE void feed(int lane) const {
        Cell first = {corner.x - 2 * R, corner.y - 2 * R, corner.z - 2 * T::RIM};
        TileCopy<T::FIELD_Y, T::FIELD_Z, 32> copy(lane, step.read, first, step.current.row);
        int64_t next_source = lane;
        /* Round -1 has only the meeting before which plane 0 arrives. */
        _Pragma("unroll 1") for (int k = 1 - T::STAGES; k < count; k++) {
            Cell ahead = first.moved(AXIS_X, k + T::STAGES - 1);
            if (k + T::STAGES - 1 < count)
                copy.start(shared.field[(k + T::STAGES - 1) % T::STAGES], step.current[ahead],
                           step.read.has(AXIS_X, ahead.x));
            end_batch();
            await_batches<T::STAGES - 2>();
            if (k >= -1)
                meet();
            if (k >= 0 && pins(k)) {
                pin_sources(k, next_source);
                meet();
            }
        }
    }

    /* An address is the sum of two parts: the block's first row of a plane, which the warp shares,
     * and the thread's place in any plane. */
    INLINE int64_t start_of(int x) const {
        return x * step.current.plane + (int64_t)corner.y * step.current.row;
    }

    INLINE int place_in_plane(Cell at) const {
        return (at.y - corner.y) * step.current.row + at.z;
    }

    INLINE const float *speed_on(int x) const {
        return step.speed.view.origin + start_of(step.speed.stand_in(AXIS_X, x));
    }

    INLINE Quad centre_or_usual(Quad centre) const {
        return T::HAS_DENSITY ? centre : splat(step.weights.centre);
    }

    /* Outside the domain the speed reads as zero, which keeps the middle level zero there. */
    INLINE void lead(int leader) const {
        bool has_job = T::LEADER_JOBS == T::LEADERS || leader < T::LEADER_JOBS;
        int job = has_job ? leader : 0;
        int y = job / (T::WIDE_Z / 4) * T::ROWS, z = job % (T::WIDE_Z / 4) * 4;
        Cell first = {leaders_plane(1), corner.y - R + y, corner.z - T::RIM + z};
        bool is_there[T::ROWS], is_in_tile[T::ROWS];
        UNROLL for (int row = 0; row < T::ROWS; row++) {
            is_there[row] = has_job && step.first_step.has(AXIS_Y, first.y + row) &&
                            step.first_step.has(AXIS_Z, first.z);
            is_in_tile[row] = has_job && (unsigned)(y + row - R) < T::TILE_Y &&
                              (unsigned)(z - T::RIM) < T::TILE_Z;
        }
        int place = place_in_plane(first), speed_place = place_in_plane(step.speed.stand_in(first));
        Column<R, T::ROWS> column;
        Quad previous[T::ROWS] = {}, speed[T::ROWS] = {}, centre[T::ROWS] = {};
        meet();
        walk_planes<R>(count, [&](int k, int rotation) {
            bool goes_on = k + 1 >= 2 * R && k + 1 < count &&
                           step.first_step.has(AXIS_X, leaders_plane(k + 1));
            auto finish = [&](int row, Stencil done) {
                if (has_job)
                    store(shared.middle[k % 2] + (y + row) * T::WIDE_Z + z,
                          done.next(previous[row], speed[row], centre_or_usual(centre[row])));
                if (is_in_tile[row])
                    store(shared.kept[(unsigned)k % T::KEPT_PLANES] + (y + row - R) * T::TILE_Z +
                              z - T::RIM,
                          done.value);
                int x = leaders_plane(k + 1), down = row * step.current.row;
                bool is_wanted = goes_on && is_there[row];
                previous[row] = fetch(step.previous + (start_of(x) + down) + place, is_wanted);
                speed[row] = fetch(speed_on(x) + down + speed_place, is_wanted);
                if (T::HAS_DENSITY)
                    centre[row] = fetch(step.centre + (start_of(x) + down) + place, is_wanted);
            };
            column.template push<T::FIELD_Z>(step.weights, rotation,
                                             shared.field[(unsigned)k % T::STAGES] +
                                                 (y + R) * T::FIELD_Z + z + T::RIM,
                                             first.z + step.surface_offset, finish);
            end_round(k);
        });
    }

    INLINE void follow(int follower) const {
        bool has_job = T::FOLLOWER_JOBS == T::FOLLOWERS || follower < T::FOLLOWER_JOBS;
        int job = has_job ? follower : 0;
        int y = job / (T::TILE_Z / 4) * T::ROWS, z = job % (T::TILE_Z / 4) * 4;
        Cell first = {corner.x - 2 * R, corner.y + y, corner.z + z};
        int rows_in_box =
            has_job && first.z < step.box.hi[AXIS_Z] ? step.box.hi[AXIS_Y] - first.y : 0;
        int place = place_in_plane(first), speed_place = place_in_plane(step.speed.stand_in(first));
        Column<R, T::ROWS> column;
        Quad speed[T::ROWS] = {}, centre[T::ROWS] = {};
        meet();
        for (int k = 0; k < 2 * R; k++)
            end_round(k);
        walk_planes<R>(count - 2 * R, [&](int plane, int rotation) {
            int k = plane + 2 * R;
            end_round(k);
            if (T::KEEPS_MEDIUM)
                await_batches<R - 1>();
            auto finish = [&](int row, Stencil done) {
                int x = first.x + plane, down = row * step.current.row;
                int in_tile = (y + row) * T::TILE_Z + z;
                auto &medium = shared.medium[rotation];
                if (k >= 4 * R && row < rows_in_box) {
                    if (T::KEEPS_MEDIUM) {
                        speed[row] = load(medium[0] + in_tile);
                        centre[row] = load(medium[T::MEDIUM_ARRAYS - 1] + in_tile);
                    }
                    Quad before = load(shared.kept[(unsigned)(k - R) % T::KEPT_PLANES] + in_tile);
                    store_global(step.middle + (start_of(x) + down) + place, done.value);
                    store_global(step.last + (start_of(x) + down) + place,
                                 done.next(before, speed[row], centre_or_usual(centre[row])));
                }
                constexpr int AHEAD = T::KEEPS_MEDIUM ? R : 1;
                bool is_wanted = k + AHEAD >= 4 * R && k + AHEAD < count && row < rows_in_box;
                const float *next_speed = speed_on(x + AHEAD) + down + speed_place;
                const float *next_centre = step.centre + (start_of(x + AHEAD) + down) + place;
                if (!T::KEEPS_MEDIUM) {
                    speed[row] = fetch(next_speed, is_wanted);
                    centre[row] = fetch(next_centre, T::HAS_DENSITY && is_wanted);
                } else if (is_wanted) {
                    start_copy(medium[0] + in_tile, next_speed, true);
                    if (T::HAS_DENSITY)
                        start_copy(medium[T::MEDIUM_ARRAYS - 1] + in_tile, next_centre, true);
                }
            };
            column.template push<T::WIDE_Z>(step.weights, rotation,
                                            shared.middle[k % 2] + (y + R) * T::WIDE_Z + z + T::RIM,
                                            first.z + step.surface_offset, finish);
            if (T::KEEPS_MEDIUM)
                end_batch();
        });
    }
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 1)
    two_steps(const __grid_constant__ DoubleStep step, const Wave wave) {
    if constexpr (HAS_ASYNC_COPY) {
        extern __shared__ __align__(128) float memory[];
        Cell corner = wave.corner<T::TILE_Y, T::TILE_Z>(step.box);
        TwoStepWalk<T> walk = {step, *reinterpret_cast<typename T::Shared *>(memory), corner,
                               min(wave.chunk_planes, step.box.hi[AXIS_X] - corner.x) + 4 * T::R};
        await_earlier_kernels();
        /* The shuffle tells the compiler that a warp stays together. */
        int warp_start = __shfl_sync(~0U, threadIdx.x, 0);
        if (warp_start < T::FOLLOWERS)
            walk.follow(threadIdx.x);
        else if (warp_start < T::FOLLOWERS + T::LEADERS)
            walk.lead(threadIdx.x - T::FOLLOWERS);
        else
            walk.feed(threadIdx.x % 32);
    }
}

} // namespace isofd

#endif
