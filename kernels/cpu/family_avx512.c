#include "kernels/cpu/family.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define FAMILY_TARGET __attribute__((target("avx512f,avx2,fma")))
#define LANES_PER_VECTOR 16
#define PLANES_AT_ONCE 4
#include "kernels/cpu/vector.h"

INLINE Vector vector_fma(Vector a, Vector b, Vector c) {
    return _mm512_fmadd_ps(a, b, c);
}

/* The instruction takes its count as an immediate. */
#define SHIFT_CASE(lanes)                                                                          \
    case lanes:                                                                                    \
        return (Vector)_mm512_alignr_epi32((__m512i)high, (__m512i)low, lanes)

INLINE Vector vector_shift(Vector low, Vector high, int lanes) {
    switch (lanes) {
        SHIFT_CASE(1);
        SHIFT_CASE(2);
        SHIFT_CASE(3);
        SHIFT_CASE(4);
        SHIFT_CASE(5);
        SHIFT_CASE(6);
        SHIFT_CASE(7);
        SHIFT_CASE(8);
        SHIFT_CASE(9);
        SHIFT_CASE(10);
        SHIFT_CASE(11);
        SHIFT_CASE(12);
        SHIFT_CASE(13);
        SHIFT_CASE(14);
        SHIFT_CASE(15);
    default:
        return low;
    }
}

INLINE Vector vector_load_part(const float *from, int count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void vector_store_part(float *to, int count, Vector value) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}

INLINE void vector_stream(float *to, Vector value) {
    _mm512_stream_ps(to, value);
}

INLINE void vector_end_streaming(void) {
    _mm_sfence();
}

#include "kernels/cpu/relax.h"
#include "kernels/cpu/sheet.h"
#include "kernels/cpu/sweep.h"

const Family avx512_family = {"avx512", PLANES_AT_ONCE, sweep_planes, absorb_sheet, relax_run};
#endif
