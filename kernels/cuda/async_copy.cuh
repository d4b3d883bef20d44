/* Loads that run ahead of the arithmetic, from sm_80 on. Kernels that use them have an empty body
 * for older cards, and are never launched there. */
#ifndef ISOFD_KERNELS_CUDA_ASYNC_COPY_CUH
#define ISOFD_KERNELS_CUDA_ASYNC_COPY_CUH

#include "kernels/cuda/view.cuh"

#include <limits.h>

namespace isofd {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr bool HAS_ASYNC_COPY = false;
#else
constexpr bool HAS_ASYNC_COPY = true;
#endif

/* What a block may have on every such card. */
constexpr int PORTABLE_SHARED_BYTES = 99 << 10;

/* Both kinds of load pass L1 by, and have L2 fetch 256 bytes, which a row of a tile will need. A
 * quad that is not there is zero, and its address is not looked at. */
INLINE Quad fetch(const float *from, bool is_there) {
    Quad quad = {};
    if (is_there)
        asm volatile("ld.global.cg.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
                     : "=f"(quad.cell[0]), "=f"(quad.cell[1]), "=f"(quad.cell[2]),
                       "=f"(quad.cell[3])
                     : "l"(from));
    return quad;
}

INLINE void start_copy(float *shared, const float *from, bool is_there) {
    asm volatile("{ .reg .pred is_absent; setp.eq.s32 is_absent, %2, 0;"
                 "cp.async.cg.shared.global.L2::256B [%0], [%1], 16, is_absent; }"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared(shared)), "l"(from), "r"((int)is_there)
                 : "memory");
}

/* Makes one batch of the copies that this thread has started since the last. It may be empty. */
INLINE void end_batch() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all of this thread's batches but the newest PENDING. */
template <int PENDING> INLINE void await_batches() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

/* One thread's part, among THREADS, in copying ROWS x COLUMNS cells from plane after plane. */
template <int ROWS, int COLUMNS, int THREADS> struct TileCopy {
    static constexpr int QUADS = ROWS * COLUMNS / 4, SHARE = (QUADS + THREADS - 1) / THREADS;
    int thread;
    int offsets[SHARE]; /* in floats from the corner; -1 for cells that are taken as zero */

    INLINE TileCopy(int thread, const CellRange &span, Cell corner, int row) : thread(thread) {
        UNROLL for (int i = 0; i < SHARE; i++) {
            int place = 4 * (thread + i * THREADS), y = place / COLUMNS, z = place % COLUMNS;
            bool is_there = span.has(AXIS_Y, corner.y + y) && span.has(AXIS_Z, corner.z + z);
            offsets[i] = is_there ? y * row + z : -1;
        }
    }

    INLINE void start(float *shared, const float *corner, bool has_plane) const {
        int least = has_plane ? 0 : INT_MAX;
        UNROLL for (int i = 0; i < SHARE; i++) {
            if ((i + 1) * THREADS <= QUADS || thread + i * THREADS < QUADS)
                start_copy(shared + 4 * (thread + i * THREADS), corner + offsets[i],
                           offsets[i] >= least);
        }
    }
};

} // namespace isofd

#endif
