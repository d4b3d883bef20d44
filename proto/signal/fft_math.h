/* The arithmetic of the FFT, written once for the host, where a thread transforms several signals
 * at a time, and for a GPU, where a block of threads shares one.
 *
 * Released traces fix the order of every sum here, also where two of them could be written alike.
 * Nothing may be fused, and denormals must be kept. */
#ifndef ISOFD_PROTO_SIGNAL_FFT_MATH_H
#define ISOFD_PROTO_SIGNAL_FFT_MATH_H

#include "proto/signal/fft.h"

#ifdef __CUDACC__
#define SIGNAL_INLINE static __device__ __forceinline__
#define SIGNAL_FOR(n, count) for (int n = threadIdx.x; n < (count); n += blockDim.x)
#define SIGNAL_BARRIER() __syncthreads()
#define SIGNAL_VECTOR
#define SIGNAL_ZERO 0.0F
#else
#define SIGNAL_INLINE static inline __attribute__((always_inline))
#define SIGNAL_FOR(n, count) for (int(n) = 0; (n) < (count); (n)++)
#define SIGNAL_BARRIER() (void)0
#define SIGNAL_VECTOR __attribute__((vector_size(SIGNAL_LANES * sizeof(float))))
#define SIGNAL_ZERO ((Lanes){0})
enum { SIGNAL_LANES = 4 };
#endif

/* One value of each signal. */
typedef float Lanes SIGNAL_VECTOR;

typedef struct __attribute__((aligned(2 * sizeof(float)))) {
    Lanes r, i;
} ComplexLanes;

SIGNAL_INLINE ComplexLanes complex_of(Lanes r, Lanes i) {
    ComplexLanes value = {r, i};
    return value;
}

/* A point times its twiddle: the real part is plus - minus. */
typedef struct {
    Lanes plus, minus, i;
} Twiddled;

SIGNAL_INLINE Twiddled twiddled(ComplexLanes x, Phasor w) {
    Twiddled product = {x.r * w.r, x.i * w.i, x.r * w.i + x.i * w.r};
    return product;
}

typedef struct {
    ComplexLanes sum, difference;
} SumAndDifference;

SIGNAL_INLINE SumAndDifference join_point(ComplexLanes a, Twiddled b) {
    SumAndDifference both = {{(a.r + b.plus) - b.minus, a.i + b.i},
                             {(a.r + b.minus) - b.plus, a.i - b.i}};
    return both;
}

SIGNAL_INLINE SumAndDifference join_products(Twiddled a, Twiddled b) {
    Lanes r = a.plus - a.minus;
    SumAndDifference both = {{(r - b.minus) + b.plus, a.i + b.i},
                             {(r - b.plus) + b.minus, a.i - b.i}};
    return both;
}

/* Each butterfly has its points and its twiddles `span` apart. */
SIGNAL_INLINE void butterfly_2(ComplexLanes *x, int64_t span, const Phasor *w) {
    SumAndDifference both = join_point(x[0], twiddled(x[span], w[span]));
    x[0] = both.sum;
    x[span] = both.difference;
}

SIGNAL_INLINE void butterfly_3(ComplexLanes *x, int64_t span, const Phasor *w, float sine) {
    Twiddled b = twiddled(x[span], w[span]), c = twiddled(x[2 * span], w[2 * span]);
    SumAndDifference both = join_products(b, c);
    if (span <= 3) {
        both.sum.r = (b.plus - b.minus) + (c.plus - c.minus);
        both.difference.r = (b.plus - b.minus) - (c.plus - c.minus);
    }
    ComplexLanes a = x[0], middle = {a.r - 0.5F * both.sum.r, a.i - 0.5F * both.sum.i};
    ComplexLanes side = {both.difference.i * sine, both.difference.r * sine};
    x[0] = complex_of(a.r + both.sum.r, a.i + both.sum.i);
    x[span] = complex_of(middle.r - side.r, middle.i + side.i);
    x[2 * span] = complex_of(middle.r + side.r, middle.i - side.i);
}

SIGNAL_INLINE void butterfly_4(ComplexLanes *x, int64_t span, const Phasor *w, bool is_inverse) {
    SumAndDifference even = join_point(x[0], twiddled(x[2 * span], w[2 * span]));
    SumAndDifference odd =
        join_products(twiddled(x[span], w[span]), twiddled(x[3 * span], w[3 * span]));
    ComplexLanes a = even.difference, b = odd.difference;
    x[0] = complex_of(even.sum.r + odd.sum.r, even.sum.i + odd.sum.i);
    x[2 * span] = complex_of(even.sum.r - odd.sum.r, even.sum.i - odd.sum.i);
    x[is_inverse ? 3 * span : span] = complex_of(a.r + b.i, a.i - b.r);
    x[is_inverse ? span : 3 * span] = complex_of(a.r - b.i, a.i + b.r);
}

SIGNAL_INLINE Lanes sum_of_three(Lanes a, Lanes b, Lanes c, bool is_last) {
    return is_last ? (a + b) + c : a + (b + c);
}

/* The last stage rounds in an order of its own. */
SIGNAL_INLINE void butterfly_5(ComplexLanes *x, int64_t span, const Phasor *w, Phasor one,
                               Phasor two, bool is_last) {
    Twiddled c = twiddled(x[2 * span], w[2 * span]), d = twiddled(x[3 * span], w[3 * span]);
    SumAndDifference outer =
        join_products(twiddled(x[span], w[span]), twiddled(x[4 * span], w[4 * span]));
    SumAndDifference inner =
        is_last ? join_point(complex_of(c.plus - c.minus, c.i), d) : join_products(c, d);
    ComplexLanes a = x[0], s = outer.sum, t = inner.sum, p = outer.difference, q = inner.difference;
    x[0] = complex_of(sum_of_three(a.r, s.r, t.r, is_last), sum_of_three(a.i, s.i, t.i, is_last));

    Lanes r = sum_of_three(a.r, s.r * one.r, t.r * two.r, is_last);
    Lanes i = sum_of_three(a.i, s.i * one.r, t.i * two.r, is_last);
    Lanes side = p.i * one.i + q.i * two.i, of_p = p.r * one.i, of_q = q.r * two.i;
    x[span] = complex_of(r - side, i + (of_p + of_q));
    x[4 * span] = complex_of(r + side, is_last ? (i - of_q) - of_p : (i - of_p) - of_q);

    r = sum_of_three(a.r, s.r * two.r, t.r * one.r, is_last);
    i = sum_of_three(a.i, s.i * two.r, t.i * one.r, is_last);
    side = q.i * one.i - p.i * two.i, of_p = p.r * two.i, of_q = q.r * one.i;
    x[2 * span] = complex_of(r + side, (i - of_q) + of_p);
    x[3 * span] = complex_of(r - side, is_last ? i + (of_q - of_p) : (i - of_p) + of_q);
}

SIGNAL_INLINE void fft_stage(const Fft *fft, FftStage stage, int radix, ComplexLanes *points) {
    int64_t span = stage.span;
    SIGNAL_FOR(n, fft->points / radix) {
        int group = (int)((uint64_t)(uint32_t)n * stage.multiplier >> stage.shift);
        int within = n - group * stage.span, first = group * radix * stage.span + within;
        const Phasor *w = fft->twiddles + within;
        if (radix == 2)
            butterfly_2(points + first, span, w);
        else if (radix == 3)
            butterfly_3(points + first, span, w, stage.one.i);
        else if (radix == 4)
            butterfly_4(points + first, span, w, fft->is_inverse);
        else
            butterfly_5(points + first, span, w, stage.one, stage.two, 5 * span == fft->points);
    }
}

/* Transforms points that stand at their `places`, and leaves the result in order. */
SIGNAL_INLINE void fft_transform(const Fft *fft, ComplexLanes *points) {
    for (int i = 0; i < fft->stage_count; i++) {
        FftStage stage = fft->stages[i];
        SIGNAL_BARRIER();
        if (stage.radix == 2)
            fft_stage(fft, stage, 2, points);
        else if (stage.radix == 3)
            fft_stage(fft, stage, 3, points);
        else if (stage.radix == 4)
            fft_stage(fft, stage, 4, points);
        else
            fft_stage(fft, stage, 5, points);
    }
    SIGNAL_BARRIER();
}

/* Turns bins k and points - k of the complex spectrum into twice those of the real one; with the
 * inverse's tables, those of the real one back. For 0 < k <= points / 2. */
SIGNAL_INLINE void fft_split(const Fft *fft, int k, ComplexLanes *low, ComplexLanes *high) {
    ComplexLanes a = *low, b = *high;
    Twiddled odd = twiddled(complex_of(a.r - b.r, a.i + b.i), fft->splits[k]);
    SumAndDifference both = join_point(complex_of(a.r + b.r, a.i - b.i), odd);
    *low = both.sum;
    *high = complex_of(both.difference.r, (b.i - a.i) + odd.i);
}

#endif
