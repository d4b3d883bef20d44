/* Modelled traces beside recorded ones, and the arithmetic on them that both back ends share. */
#ifndef ISOFD_KERNELS_TRACE_PAIRS_H
#define ISOFD_KERNELS_TRACE_PAIRS_H

#include "proto/imaging_layout.h"

#ifdef __CUDACC__
#define PAIRS_INLINE static __device__ __forceinline__
#else
#define PAIRS_INLINE static inline
#endif

typedef struct {
    const float *modelled; /* [count][sample]; NULL stands for zeros */
    const float *recorded; /* likewise, and it may hold anything outside the windows */
    const TraceWindow *windows;
    int64_t count;
    float taper_samples;
} TracePairs;

PAIRS_INLINE float trace_weight(const TracePairs *pairs, int64_t trace, int sample) {
    return window_weight(pairs->windows[trace], pairs->taper_samples, sample);
}

PAIRS_INLINE void trace_sums_add(TraceSums *sums, const TracePairs *pairs, int samples,
                                 int64_t trace, int sample) {
    double weight = trace_weight(pairs, trace, sample);
    if (weight == 0)
        return;
    double modelled = pairs->modelled ? weight * pairs->modelled[trace * samples + sample] : 0;
    double recorded = weight * pairs->recorded[trace * samples + sample];
    sums->modelled += modelled * modelled;
    sums->recorded += recorded * recorded;
    sums->product += modelled * recorded;
    sums->difference += (modelled - recorded) * (modelled - recorded);
}

PAIRS_INLINE float trace_mix_at(const TracePairs *pairs, const TraceMix *mixes, int samples,
                                int64_t trace, int sample) {
    float weight = trace_weight(pairs, trace, sample);
    if (weight == 0)
        return 0;
    float modelled = pairs->modelled ? pairs->modelled[trace * samples + sample] : 0;
    float recorded = pairs->recorded[trace * samples + sample];
    return weight * weight * (mixes[trace].modelled * modelled + mixes[trace].recorded * recorded);
}

#endif
