#include "kernels/cpu/family.h"

#define FAMILY_TARGET
#define LANES_PER_VECTOR 4
#define PLANES_AT_ONCE 1
#include "kernels/cpu/vector.h"

#if defined(__FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
INLINE Vector vector_fma(Vector a, Vector b, Vector c) {
    for (int lane = 0; lane < LANES_PER_VECTOR; lane++)
        c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    return c;
}
#else
typedef double Pair __attribute__((vector_size(16)));
typedef uint64_t PairBits __attribute__((vector_size(16)));

/* a b + c for floats, rounded to the neighbouring double whose last bit is odd unless it is exact.
 * Rounding that to float gives what one rounding of the exact value would. */
INLINE Pair fma_to_odd(Pair a, Pair b, Pair c) {
    Pair product = a * b; /* exact: 48 bits */
    Pair sum = product + c, part = sum - product;
    Pair lost = (product - (sum - part)) + (c - part);
    PairBits inexact = (PairBits)(lost * lost > 0) >> 63;
    PairBits overshot = (PairBits)(lost * sum < 0) >> 63;
    return (Pair)(((PairBits)sum - overshot) | inexact);
}

/* Where there is no instruction for it, the C library's fmaf is many times slower than this. */
static UNCHECKED Vector vector_fma(Vector a, Vector b, Vector c) {
    Pair low = fma_to_odd((Pair){a[0], a[1]}, (Pair){b[0], b[1]}, (Pair){c[0], c[1]});
    Pair high = fma_to_odd((Pair){a[2], a[3]}, (Pair){b[2], b[3]}, (Pair){c[2], c[3]});
    return (Vector){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}
#endif

INLINE Vector vector_shift(Vector low, Vector high, int lanes) {
    switch (lanes) {
    case 0:
        return low;
    case 1:
        return (Vector){low[1], low[2], low[3], high[0]};
    case 2:
        return (Vector){low[2], low[3], high[0], high[1]};
    default:
        return (Vector){low[3], high[0], high[1], high[2]};
    }
}

/* With fewer than three floats, one is taken again. */
INLINE Vector vector_load_part(const float *from, int count) {
    return (Vector){from[0], from[count > 1], from[count - 1], 0};
}

INLINE void vector_store_part(float *to, int count, Vector value) {
    to[0] = value[0];
    to[count > 1] = value[count > 1];
    to[count - 1] = value[count - 1];
}

INLINE void vector_stream(float *to, Vector value) {
    vector_store(to, value);
}

INLINE void vector_end_streaming(void) {
}

#include "kernels/cpu/relax.h"
#include "kernels/cpu/sheet.h"
#include "kernels/cpu/sweep.h"

const Family portable_family = {"portable", PLANES_AT_ONCE, sweep_planes, absorb_sheet, relax_run};
