/* How the strips of a shot swap their edge planes, through L2. Each cell travels with its level's
 * number in one 8-byte word, which is never seen half written, so no fence or flag is needed.
 *
 * Two slots are enough: a strip sends level n + 2 only after its neighbour has sent n + 1, and so
 * has finished reading n. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_EDGES_CUH
#define ISOFD_KERNELS_CUDA_BATCH_EDGES_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

struct EdgeExchange {
    /* Several seconds of waiting. A neighbour that takes longer has failed. */
    static constexpr int MOST_POLLS = 1 << 24;
    static constexpr int SLOTS = 4; /* to a block: two for each side */

    uint4 *inboxes;  /* [block][side][slot][pair], zero at the start */
    int pairs;       /* of cells, in one side's ghost planes */
    int column_bits; /* a column has 2^this of them */
    int pitch;

    static INLINE void post(uint4 *to, float2 cells, unsigned tag) {
        asm volatile("{.reg .b64 a, b; mov.b64 a, {%1, %3}; mov.b64 b, {%2, %3};"
                     " st.volatile.global.v2.b64 [%0], {a, b};}" ::"l"(to),
                     "r"(__float_as_uint(cells.x)), "r"(__float_as_uint(cells.y)), "r"(tag));
    }

    static INLINE uint4 peek(const uint4 *from) {
        uint4 words;
        asm volatile("{.reg .b64 a, b; ld.volatile.global.v2.b64 {a, b}, [%4];"
                     " mov.b64 {%0, %1}, a; mov.b64 {%2, %3}, b;}"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "l"(from));
        return words;
    }

    INLINE uint4 *inbox(int block, int side, unsigned tag) const {
        return inboxes + (SLOTS * block + 2 * side + tag % 2) * pairs;
    }

    INLINE float2 &pair_at(float *planes, int pair) const {
        int column = pair >> column_bits;
        return reinterpret_cast<float2 *>(planes + column * pitch)[pair - (column << column_bits)];
    }

    /* A strip's own planes are [start, end). Tags count levels from 1. */
    INLINE void send(float *start, float *end, bool has_low, bool has_high, unsigned tag) const {
        _Pragma("unroll 1") for (int pair = threadIdx.x; pair < pairs; pair += blockDim.x) {
            if (has_low)
                post(inbox(blockIdx.x - 1, 1, tag) + pair, pair_at(start, pair), tag);
            if (has_high)
                post(inbox(blockIdx.x + 1, 0, tag) + pair, pair_at(end - (2 << column_bits), pair),
                     tag);
        }
    }

    INLINE void receive(float *start, float *end, bool has_low, bool has_high, unsigned tag) const {
        _Pragma("unroll 1") for (int pair = threadIdx.x; pair < pairs; pair += blockDim.x) {
            uint4 low = {0, tag, 0, tag}, high = low;
            _Pragma("unroll 1") for (int polls = 0;; polls++) {
                if (has_low)
                    low = peek(inbox(blockIdx.x, 0, tag) + pair);
                if (has_high)
                    high = peek(inbox(blockIdx.x, 1, tag) + pair);
                if (low.y == tag && low.w == tag && high.y == tag && high.w == tag)
                    break;
                if (polls == MOST_POLLS)
                    __trap();
            }
            pair_at(start - (2 << column_bits), pair) = {__uint_as_float(low.x),
                                                         __uint_as_float(low.z)};
            pair_at(end, pair) = {__uint_as_float(high.x), __uint_as_float(high.z)};
        }
    }
};

} // namespace isofd

#endif
