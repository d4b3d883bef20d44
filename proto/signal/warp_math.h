/* Applies a Warp, on the host and on a GPU: proto/signal/fft_math.h says how. */
#ifndef ISOFD_PROTO_SIGNAL_WARP_MATH_H
#define ISOFD_PROTO_SIGNAL_WARP_MATH_H

#include "proto/signal/fft_math.h"
#include "proto/signal/warp.h"

/* The first of warp_space_points. */
struct WarpSpace {
    ComplexLanes point;
};

/* `space` has warp_space_points points. The order is warp_clear, warp_put for every sample of the
 * input, and warp_finish. */
SIGNAL_INLINE void warp_clear(const Warp *warp, ComplexLanes *space) {
    ComplexLanes zero = {SIGNAL_ZERO, SIGNAL_ZERO};
    SIGNAL_FOR(n, warp->forward.points) space[WARP_GUARD + n] = zero;
    SIGNAL_BARRIER();
}

SIGNAL_INLINE int warp_padded_place(const Warp *warp, int sample) {
    return sample - warp->centre + (sample < warp->centre ? 2 * warp->forward.points : 0);
}

SIGNAL_INLINE void warp_put(const Warp *warp, ComplexLanes *space, int sample, Lanes value) {
    int at = warp_padded_place(warp, sample);
    ComplexLanes *point = &space[WARP_GUARD + warp->forward.places[at / 2]];
    *(at % 2 ? &point->i : &point->r) = value * warp->gain[sample];
}

/* The real spectrum, from 0 to the Nyquist frequency and mirrored for WARP_GUARD bins past both. */
SIGNAL_INLINE void warp_find_spectrum(const Fft *fft, ComplexLanes *bins) {
    Lanes zero = SIGNAL_ZERO;
    fft_transform(fft, bins);
    SIGNAL_FOR(k, fft->points / 2 + 1) {
        ComplexLanes low = bins[k], high = bins[k > 0 ? fft->points - k : 0];
        if (k > 0) {
            fft_split(fft, k, &low, &high);
            bins[k] = complex_of(0.5F * low.r, 0.5F * low.i);
            bins[fft->points - k] = complex_of(0.5F * high.r, 0.5F * high.i);
        } else {
            bins[0] = complex_of(low.r + low.i, zero);
            bins[fft->points] = complex_of(low.r - low.i, zero);
        }
    }
    SIGNAL_BARRIER();
    SIGNAL_FOR(k, WARP_GUARD) {
        ComplexLanes low = bins[k + 1], high = bins[fft->points - k - 1];
        bins[-k - 1] = complex_of(low.r, -low.i);
        bins[fft->points + k + 1] = complex_of(high.r, -high.i);
    }
    SIGNAL_BARRIER();
}

SIGNAL_INLINE ComplexLanes warp_output_bin(const Warp *warp, const ComplexLanes *space, int k) {
    ComplexLanes sum = {SIGNAL_ZERO, SIGNAL_ZERO};
    if (k >= warp->bin_count)
        return sum;
    WarpBin bin = warp->bins[k];
    for (int i = 0; i < WARP_WIDTH; i++) {
        ComplexLanes input = space[bin.first + i];
        sum = complex_of(sum.r + bin.weight[i] * input.r, sum.i + bin.weight[i] * input.i);
    }
    Twiddled product = twiddled(sum, bin.factor);
    return complex_of(product.plus - product.minus, product.i);
}

/* Puts bins k and points - k of a real spectrum where the inverse transform takes them. */
SIGNAL_INLINE void warp_place_pair(const Fft *fft, int k, ComplexLanes low, ComplexLanes high,
                                   ComplexLanes *points) {
    if (k > 0) {
        fft_split(fft, k, &low, &high);
        points[fft->places[k]] = low;
        points[fft->places[fft->points - k]] = high;
    } else {
        points[0] = complex_of(low.r + high.r, low.r - high.r);
    }
}

/* Returns the output's samples, which lie in `space`. */
SIGNAL_INLINE const Lanes *warp_finish(const Warp *warp, ComplexLanes *space) {
    const Fft *fft = &warp->inverse;
    ComplexLanes *output = space + warp->forward.points + 1 + WARP_WIDTH;
    warp_find_spectrum(&warp->forward, space + WARP_GUARD);
    SIGNAL_FOR(k, fft->points / 2 + 1) {
        warp_place_pair(fft, k, warp_output_bin(warp, space, k),
                        warp_output_bin(warp, space, fft->points - k), output);
    }
    fft_transform(fft, output);
    return (const Lanes *)output;
}

#endif
