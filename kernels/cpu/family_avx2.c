#include "kernels/cpu/family.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define FAMILY_TARGET __attribute__((target("avx2,fma")))
#define LANES_PER_VECTOR 8
#define PLANES_AT_ONCE 3
#include "kernels/cpu/vector.h"

INLINE Vector vector_fma(Vector a, Vector b, Vector c) {
    return _mm256_fmadd_ps(a, b, c);
}

/* AVX2 shifts only within 128-bit halves, so go by way of the vector half way between. */
INLINE Vector vector_shift(Vector low, Vector high, int lanes) {
    Vector between = _mm256_permute2f128_ps(low, high, 0x21);
    __m256i from = (__m256i)(lanes < 4 ? low : between), to = (__m256i)(lanes < 4 ? between : high);
    switch (lanes) {
    case 1:
    case 5:
        return (Vector)_mm256_alignr_epi8(to, from, 4);
    case 2:
    case 6:
        return (Vector)_mm256_alignr_epi8(to, from, 8);
    case 3:
    case 7:
        return (Vector)_mm256_alignr_epi8(to, from, 12);
    default:
        return (Vector)from;
    }
}

INLINE __m256i first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE Vector vector_load_part(const float *from, int count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void vector_store_part(float *to, int count, Vector value) {
    _mm256_maskstore_ps(to, first_lanes(count), value);
}

INLINE void vector_stream(float *to, Vector value) {
    _mm256_stream_ps(to, value);
}

INLINE void vector_end_streaming(void) {
    _mm_sfence();
}

#include "kernels/cpu/relax.h"
#include "kernels/cpu/sheet.h"
#include "kernels/cpu/sweep.h"

const Family avx2_family = {"avx2", PLANES_AT_ONCE, sweep_planes, absorb_sheet, relax_run};
#endif
