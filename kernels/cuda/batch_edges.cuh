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

    uint4 *inboxes; /* [block][side][slot][ghost plane][half of a quad][column], zero at first */
    int ghosts, columns;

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

    INLINE uint4 *inbox(int block, int side, int column, unsigned tag) const {
        return inboxes + ((SLOTS * block + 2 * side + tag % 2) * 2 * ghosts * columns + column);
    }

    /* Each of these moves one column's `planes` across the low side (0) or the high (1). Tags count
     * levels from 1. */
    INLINE void send(const float *planes, int side, int column, unsigned tag) const {
        uint4 *to = inbox(blockIdx.x + 2 * side - 1, 1 - side, column, tag);
        _Pragma("unroll 1") for (int first = 0; first < ghosts; first += 4) {
            Quad quads[4];
            UNROLL for (int i = 0; i < 4; i++) quads[i] = load(planes + 4 * (first + i));
            UNROLL for (int i = 0; i < 8; i++, to += columns)
                post(to, {quads[i / 2].cell[i % 2 * 2], quads[i / 2].cell[i % 2 * 2 + 1]}, tag);
        }
    }

    INLINE void receive(float *planes, int side, int column, unsigned tag) const {
        const uint4 *from = inbox(blockIdx.x, side, column, tag);
        _Pragma("unroll 1") for (int first = 0; first < ghosts; first += 4, from += 8 * columns) {
            uint4 words[8];
            _Pragma("unroll 1") for (int polls = 0;; polls++) {
                unsigned wrong = 0;
                UNROLL for (int i = 0; i < 8; i++) words[i] = peek(from + i * columns);
                UNROLL for (uint4 two : words) wrong |= (two.y ^ tag) | (two.w ^ tag);
                if (!wrong)
                    break;
                if (polls == MOST_POLLS)
                    __trap();
            }
            UNROLL for (int i = 0; i < 4; i++) *
                reinterpret_cast<uint4 *>(planes + 4 * (first + i)) = {
                words[2 * i].x, words[2 * i].z, words[2 * i + 1].x, words[2 * i + 1].z};
        }
    }
};

} // namespace isofd

#endif
