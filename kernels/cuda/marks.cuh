/* Counters through which the blocks of one launch see how far the others are. */
#ifndef ISOFD_KERNELS_CUDA_MARKS_CUH
#define ISOFD_KERNELS_CUDA_MARKS_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

struct Marks {
    unsigned *counts; /* MARKS of them, zero at the launch */
    unsigned *next;   /* the next launch's, which this one must clear */

    /* For one whole warp of each block, once earlier kernels have ended. */
    INLINE void clear_next() const {
        for (int mark = threadIdx.x % 32; blockIdx.x == 0 && mark < MARKS; mark += 32)
            next[mark] = 0;
    }

    INLINE unsigned count(int mark) const {
        return *(const volatile unsigned *)&counts[mark];
    }
};

/* Each stream has two sets, which its launches alternate between. */
inline Marks marks_for(Stream stream) {
    static int generations[STREAMS];
    unsigned *sets = runtime.marks + 2 * MARKS * stream;
    int generation = generations[stream] ^= 1;
    return {sets + generation * MARKS, sets + (1 - generation) * MARKS};
}

} // namespace isofd

#endif
