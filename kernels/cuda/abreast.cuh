/* Keeps the blocks of a launch within a few planes of each other. Neighbouring tiles read the same
 * rims, and the second reader finds them in L2 only if it comes soon after the first.
 *
 * It is only a hint: no data passes between blocks, and a block that has waited long goes on. */
#ifndef ISOFD_KERNELS_CUDA_ABREAST_CUH
#define ISOFD_KERNELS_CUDA_ABREAST_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

struct Abreast {
    static constexpr int MARKS = 320, MOST_POLLS = 100;
    static constexpr int PLANES_A_MARK = 2, LEAD_PLANES = 5;
    unsigned *passed; /* [mark]: how many blocks have passed it */
    unsigned *next;   /* the next launch's, which this one clears */
    int planes;       /* that every block has */

    /* For one warp of each block, at its start. */
    INLINE void start() const {
        for (int mark = threadIdx.x % 32; blockIdx.x == 0 && mark < MARKS; mark += 32)
            next[mark] = 0;
    }

    /* For one thread of each block, at every plane. */
    INLINE void pass(int k) {
        if (k >= planes)
            return;
        if (k % PLANES_A_MARK == 0)
            atomicAdd(&passed[k / PLANES_A_MARK], 1);
        if (k < LEAD_PLANES || (k - LEAD_PLANES) % PLANES_A_MARK != 0)
            return;
        const volatile unsigned *behind = &passed[(k - LEAD_PLANES) / PLANES_A_MARK];
        for (int polls = 0; planes > 0 && *behind < gridDim.x; polls++)
            if (polls == MOST_POLLS)
                planes = 0;
    }
};

/* For the next launch on `stream`. Each stream has two sets of marks, which launches alternate
 * between.
 */
inline Abreast abreast_for(Stream stream, int planes) {
    static int generations[STREAMS];
    unsigned *sets = runtime.marks + 2 * Abreast::MARKS * stream;
    int generation = generations[stream] ^= 1;
    return {sets + generation * Abreast::MARKS, sets + (1 - generation) * Abreast::MARKS,
            min(planes, Abreast::MARKS * Abreast::PLANES_A_MARK)};
}
static_assert(2 * Abreast::MARKS * STREAMS <= MARK_WORDS);

} // namespace isofd

#endif
