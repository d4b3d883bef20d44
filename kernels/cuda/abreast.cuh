/* Keeps the blocks of a launch within a few planes of each other. Neighbouring tiles read the same
 * rims, and the second reader finds them in L2 only if it comes soon after the first.
 *
 * It is only a hint: no data passes between blocks, and a block that has waited long goes on. */
#ifndef ISOFD_KERNELS_CUDA_ABREAST_CUH
#define ISOFD_KERNELS_CUDA_ABREAST_CUH

#include "kernels/cuda/marks.cuh"

namespace isofd {

struct Abreast {
    static constexpr int ROUNDS_A_MARK = 2, MOST_ROUNDS = MARKS * ROUNDS_A_MARK;
    static constexpr int LEAD_ROUNDS = 3, MOST_POLLS = 100;
    Marks marks; /* each counts the blocks that have passed it */
    int rounds;  /* that are paced; every block has as many */
    unsigned seen;

    /* For one thread of each block, in every round. A mark is read a round before it matters, so
     * that only a block which is ahead waits for the answer. */
    INLINE void pass(int k) {
        if (k >= rounds)
            return;
        int behind = (k + 1 - LEAD_ROUNDS) / ROUNDS_A_MARK;
        if (k % ROUNDS_A_MARK == 0) {
            atomicAdd(&marks.counts[k / ROUNDS_A_MARK], 1);
            seen = k + 1 < LEAD_ROUNDS ? gridDim.x : marks.count(behind);
            return;
        }
        for (int polls = 0; rounds > 0 && seen < gridDim.x; polls++) {
            seen = marks.count(behind);
            rounds = polls < MOST_POLLS ? rounds : 0;
        }
    }
};

inline Abreast abreast_for(Stream stream, int rounds) {
    return {marks_for(stream), min(rounds, Abreast::MOST_ROUNDS)};
}

} // namespace isofd

#endif
