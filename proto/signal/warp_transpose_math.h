/* Applies a WarpTranspose, on the host and on a GPU: proto/signal/fft_math.h says how. It takes the
 * warp's stages in reverse, with each transform in the other direction. */
#ifndef ISOFD_PROTO_SIGNAL_WARP_TRANSPOSE_MATH_H
#define ISOFD_PROTO_SIGNAL_WARP_TRANSPOSE_MATH_H

#include "proto/signal/warp_math.h"
#include "proto/signal/warp_transpose.h"

/* The order is transpose_clear, transpose_put for every sample of the warp's output,
 * transpose_finish, and transpose_get for any sample of its input. */
SIGNAL_INLINE void transpose_clear(const WarpTranspose *transpose, ComplexLanes *space) {
    ComplexLanes zero = {SIGNAL_ZERO, SIGNAL_ZERO};
    SIGNAL_FOR(n, transpose->forward.points) space[WARP_GUARD + n] = zero;
    SIGNAL_BARRIER();
}

SIGNAL_INLINE void transpose_put(const WarpTranspose *transpose, ComplexLanes *space, int sample,
                                 Lanes value) {
    ComplexLanes *point = &space[WARP_GUARD + transpose->forward.places[sample / 2]];
    *(sample % 2 ? &point->i : &point->r) = value;
}

/* What the output's bins give back to bin `j` of the input, which may be one of the guards. The
 * two ends of a real spectrum count half. */
SIGNAL_INLINE ComplexLanes transpose_gather(const Warp *warp, const WarpTranspose *transpose,
                                            const ComplexLanes *spectrum, int j) {
    ComplexLanes sum = {SIGNAL_ZERO, SIGNAL_ZERO};
    int at = j + WARP_GUARD;
    for (int k = transpose->first_readers[at]; k < warp->bin_count && warp->bins[k].first <= at;
         k++) {
        const WarpBin *bin = &warp->bins[k];
        float weight = bin->weight[at - bin->first];
        weight *= k == 0 || k == transpose->forward.points ? 0.5F : 1.0F;
        Phasor conjugate = {weight * bin->factor.r, -weight * bin->factor.i};
        Twiddled product = twiddled(spectrum[k], conjugate);
        sum = complex_of(sum.r + (product.plus - product.minus), sum.i + product.i);
    }
    return sum;
}

/* The guards are mirror images, so theirs goes to the bins that they mirror. */
SIGNAL_INLINE ComplexLanes transpose_bin(const Warp *warp, const WarpTranspose *transpose,
                                         const ComplexLanes *spectrum, int j) {
    int points = warp->forward.points;
    ComplexLanes sum = transpose_gather(warp, transpose, spectrum, j);
    for (int side = 0; side < 2; side++) {
        if ((side ? points - j : j) > WARP_GUARD)
            continue;
        ComplexLanes mirror =
            transpose_gather(warp, transpose, spectrum, side ? 2 * points - j : -j);
        sum = complex_of(sum.r + mirror.r, sum.i - mirror.i);
    }
    return sum;
}

/* Returns what transpose_get reads, which lies in `space`. */
SIGNAL_INLINE const Lanes *transpose_finish(const Warp *warp, const WarpTranspose *transpose,
                                            ComplexLanes *space) {
    const Fft *fft = &transpose->inverse;
    ComplexLanes *spectrum = space + WARP_GUARD;
    ComplexLanes *padded = space + transpose->forward.points + 1 + WARP_WIDTH;
    warp_find_spectrum(&transpose->forward, spectrum);
    SIGNAL_FOR(k, fft->points / 2 + 1) {
        warp_place_pair(fft, k, transpose_bin(warp, transpose, spectrum, k),
                        transpose_bin(warp, transpose, spectrum, fft->points - k), padded);
    }
    fft_transform(fft, padded);
    return (const Lanes *)padded;
}

SIGNAL_INLINE Lanes transpose_get(const Warp *warp, const Lanes *padded, int sample) {
    return padded[warp_padded_place(warp, sample)] * warp->gain[sample];
}

#endif
