/* How a kernel of two steps a pass shares a tile among its threads. The leaders take the first step
 * on the tile and its rim, the followers take the second on the tile, and one warp feeds them. */
#ifndef ISOFD_KERNELS_CUDA_TWO_STEP_LAYOUT_CUH
#define ISOFD_KERNELS_CUDA_TWO_STEP_LAYOUT_CUH

#include "kernels/cuda/update.cuh"

namespace isofd {

template <int RADIUS, int Y, int Z> struct TwoStepLayout {
    static constexpr int R = RADIUS, TILE_Y = Y, TILE_Z = Z, ROWS = 2, RIM = z_rim(R);
    static constexpr int WIDE_Y = TILE_Y + 2 * R, WIDE_Z = TILE_Z + 2 * RIM;   /* the first step */
    static constexpr int FIELD_Y = WIDE_Y + 2 * R, FIELD_Z = WIDE_Z + 2 * RIM; /* what it reads */

    static constexpr int FOLLOWER_JOBS = TILE_Y / ROWS * TILE_Z / 4;
    static constexpr int LEADER_JOBS = WIDE_Y / ROWS * WIDE_Z / 4;
    static constexpr int FOLLOWERS = (FOLLOWER_JOBS + 31) / 32 * 32;
    static constexpr int LEADERS = (LEADER_JOBS + 31) / 32 * 32, THREADS = FOLLOWERS + LEADERS + 32;
};

} // namespace isofd

#endif
