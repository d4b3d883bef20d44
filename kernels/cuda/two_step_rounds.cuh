/* What the kernels of two steps a pass share. They read three arrays and write two for two updates,
 * 10 bytes each in place of 16.
 *
 * A block walks along x with two groups of warps, since one thread has too few registers for both
 * steps. The leaders take the first step, on the tile and a rim of one radius, and leave each plane
 * of it in shared memory. The followers take the second step from those planes, on the tile alone.
 * One more warp, the feeder, brings the planes in. All meet once a round, and then work apart.
 *
 *   k       the field's plane that has arrived for round k
 *   k - R   the plane whose first step the leaders finish, before the meeting
 *   k - 2R  the plane whose second step the followers finish, after it
 *
 * The registers limit the tile, and with it the share of rim. */
#ifndef ISOFD_KERNELS_CUDA_TWO_STEP_ROUNDS_CUH
#define ISOFD_KERNELS_CUDA_TWO_STEP_ROUNDS_CUH

#include "kernels/cuda/abreast.cuh"
#include "kernels/cuda/points.cuh"
#include "kernels/cuda/tiling.cuh"
#include "kernels/cuda/update.cuh"

namespace isofd {

template <int RADIUS, int Y, int Z, bool DENSE> struct TwoStepLayout {
    static constexpr int R = RADIUS, TILE_Y = Y, TILE_Z = Z, ROWS = 2, RIM = z_rim(R);
    static constexpr int WIDE_Y = TILE_Y + 2 * R, WIDE_Z = TILE_Z + 2 * RIM;   /* the first step */
    static constexpr int FIELD_Y = WIDE_Y + 2 * R, FIELD_Z = WIDE_Z + 2 * RIM; /* what it reads */
    static constexpr bool HAS_DENSITY = DENSE;

    /* The followers need the field R planes after the leaders, who write one round ahead. */
    static constexpr int STAGES = 3, KEPT_PLANES = R + 2;

    static constexpr int FOLLOWER_JOBS = TILE_Y / ROWS * TILE_Z / 4;
    static constexpr int LEADER_JOBS = WIDE_Y / ROWS * WIDE_Z / 4;
    static constexpr int FOLLOWERS = (FOLLOWER_JOBS + 31) / 32 * 32;
    static constexpr int LEADERS = (LEADER_JOBS + 31) / 32 * 32, THREADS = FOLLOWERS + LEADERS + 32;
};

/* The `set` sources, if any, which must hold their values on the middle level. */
struct PinnedSources {
    Sources sources;
    CellRange box;
    int64_t step;
};

inline PinnedSources pinned_sources(const Wavefield *wave, Pass pass) {
    Sources sources = wave->points.sources.mode == SOURCE_SET ? wave->points.sources : Sources{};
    return {sources, range_of(sources.box), pass.step + 1};
}

/* A thread's first quad, among JOBS that cover rows of WIDTH cells. */
template <int JOBS, int WIDTH, int ROWS> struct TilePlace {
    int thread;
    bool has_job = JOBS % 32 == 0 || thread < JOBS;
    int y = (has_job ? thread : 0) / (WIDTH / 4) * ROWS,
        z = (has_job ? thread : 0) % (WIDTH / 4) * 4;
};

template <class T> struct TwoStepRounds {
    static constexpr int R = T::R;
    using LeaderPlace = TilePlace<T::LEADER_JOBS, T::WIDE_Z, T::ROWS>;
    using FollowerPlace = TilePlace<T::FOLLOWER_JOBS, T::TILE_Z, T::ROWS>;
    const PinnedSources &pinned;
    Cell corner;
    int count; /* rounds: the field's planes, from 2R before the corner */
    /* Where the tile may have a `set` source, a round ends with two meetings, between which the
     * feeder writes it. */
    bool pins = pinned.sources.cell_count > 0 && may_pin(AXIS_X, corner.x, count) &&
                may_pin(AXIS_Y, corner.y, T::TILE_Y);

    INLINE static TwoStepRounds of_block(const PinnedSources &pinned, const Wave &wave,
                                         const CellRange &box) {
        Cell corner = wave.corner<T::TILE_Y, T::TILE_Z>(box);
        return {pinned, corner, min(wave.chunk_planes, box.hi[AXIS_X] - corner.x) + 4 * R};
    }

    INLINE bool may_pin(int axis, int first, int length) const {
        return pinned.box.lo[axis] < first + length + R && pinned.box.hi[axis] > first - R;
    }

    INLINE int leaders_plane(int k) const {
        return corner.x + k - 3 * R;
    }

    /* A follower's quad on the first plane that it is handed, which is 2R before the corner. */
    INLINE Cell first_of(FollowerPlace place) const {
        return {corner.x - 2 * R, corner.y + place.y, corner.z + place.z};
    }

    INLINE int rows_in(const CellRange &box, FollowerPlace place) const {
        Cell first = first_of(place);
        return place.has_job && first.z < box.hi[AXIS_Z] ? box.hi[AXIS_Y] - first.y : 0;
    }

    /* Unlike __syncthreads, this barrier may be reached from different branches. */
    INLINE static void meet() {
        asm volatile("bar.sync 1, %0;" ::"n"(T::THREADS) : "memory");
    }

    /* The loop also keeps the compiler from mixing rounds, which would spill registers. */
    INLINE void end_round() const {
        _Pragma("unroll 1") for (bool again = pins;; again = false) {
            meet();
            if (!again)
                break;
        }
    }

    /* The same for the feeder. `next` is this lane's first source cell on no earlier plane. */
    INLINE void end_round(int k, float *middle, int64_t &next) const {
        meet();
        if (!pins)
            return;
        const Sources &sources = pinned.sources;
        for (; next < sources.cell_count; next += 32) {
            Cell at = place_of(sources.cells[next]);
            if (at.x > leaders_plane(k))
                break;
            unsigned y = at.y - corner.y + R, z = at.z - corner.z + T::RIM;
            if (at.x == leaders_plane(k) && y < T::WIDE_Y && z < T::WIDE_Z)
                middle[y * T::WIDE_Z + z] = source_value(sources, sources.cells[next], pinned.step);
        }
        __syncwarp();
        meet();
    }
};

/* Gives each warp its part of a block's walk. */
template <class T, class Walk> INLINE void share_out(const Walk &walk, Abreast abreast) {
    /* The shuffle tells the compiler that a warp stays together. */
    int warp_start = __shfl_sync(~0U, threadIdx.x, 0);
    if (warp_start < T::FOLLOWERS)
        walk.follow({(int)threadIdx.x});
    else if (warp_start < T::FOLLOWERS + T::LEADERS)
        walk.lead({(int)threadIdx.x - T::FOLLOWERS});
    else
        walk.feed(threadIdx.x % 32, abreast);
}

} // namespace isofd

#endif
