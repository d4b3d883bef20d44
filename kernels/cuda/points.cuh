/* The arithmetic of sources and receivers. */
#ifndef ISOFD_KERNELS_CUDA_POINTS_CUH
#define ISOFD_KERNELS_CUDA_POINTS_CUH

#include "kernels/cuda/view.cuh"

namespace isofd {

INLINE Cell place_of(const SourceCell &cell) {
    return {cell.at[AXIS_X], cell.at[AXIS_Y], cell.at[AXIS_Z]};
}

INLINE float source_value(const Sources &sources, const SourceCell &cell, int64_t step) {
    const float *now = sources.wavelets + step * (sources.columns ? sources.columns : 1);
    int64_t stride = sources.columns ? 1 : sources.samples;
    float sum = 0;
    _Pragma("unroll 4") for (int i = 0; i < cell.term_count; i++) {
        SourceTerm term = sources.terms[cell.first_term + i];
        sum = fmaf(term.weight, now[term.source * stride], sum);
    }
    return sum;
}

INLINE float with_source(const Sources &sources, float value, float sign, float field) {
    return sources.mode == SOURCE_SET ? value : fmaf(sign, value, field);
}

/* A receiver is summed by this many neighbouring threads, which share out its taps along z, so
 * that their reads fall in the same sector. */
constexpr int RECEIVER_THREADS = 8;

INLINE float sum_of_threads(float sum) {
    UNROLL for (int apart = RECEIVER_THREADS / 2; apart > 0; apart /= 2) sum +=
        __shfl_xor_sync(~0U, sum, apart);
    return sum;
}

struct Sampler {
    Receivers receivers;
    View root_density;

    /* A Field is indexed as a View is. */
    template <class Field> INLINE float pressure(const Field &field, Cell at) const {
        return root_density.origin ? *field[at] * *root_density[at] : *field[at];
    }

    template <class Field>
    INLINE float sum_across(const Field &field, const Taps &taps, int z) const {
        float sum = 0;
        int count_x = taps.count[AXIS_X], count_y = taps.count[AXIS_Y];
        for (int j = 0; j < count_y; j++) {
            Cell first = {taps.first[AXIS_X], taps.first[AXIS_Y] + j, z};
            float line = 0;
            /* A fixed count of guarded taps lets their loads be in flight together. */
            for (int start = 0; start < count_x; start += 8) {
                float values[8];
                UNROLL for (int i = 0; i < 8; i++) values[i] =
                    start + i < count_x ? pressure(field, first.moved(AXIS_X, start + i)) : 0;
                UNROLL for (int i = 0; i < 8; i++) {
                    if (start + i < count_x)
                        line = fmaf(taps.weight[AXIS_X][start + i], values[i], line);
                }
            }
            sum = fmaf(taps.weight[AXIS_Y][j], line, sum);
        }
        return sum;
    }

    /* Whole warps call these two. A thread with no receiver has no taps. */
    template <class Field> INLINE float sum(const Field &field, const Taps *taps) const {
        float sum = 0;
        for (int k = threadIdx.x % RECEIVER_THREADS; taps && k < taps->count[AXIS_Z];
             k += RECEIVER_THREADS)
            sum = fmaf(taps->weight[AXIS_Z][k], sum_across(field, *taps, taps->first[AXIS_Z] + k),
                       sum);
        return sum_of_threads(sum);
    }

    /* A warp's values of `thread` are consecutive. */
    INLINE void sample(const View &field, int64_t row, int64_t thread) const {
        int64_t receiver = thread / RECEIVER_THREADS;
        float value = sum(field, receiver < receivers.count ? &receivers.taps[receiver] : nullptr);
        if (receiver < receivers.count && thread % RECEIVER_THREADS == 0)
            receivers.block[row * receivers.count + receiver] = value;
    }
};

/* Queues the filling of table[step - first_step][cell]. Summing a cell's terms is a chain of
 * dependent loads, which a kernel of many steps would wait for at each. */
void tabulate_sources(const Sources &sources, int64_t first_step, int steps, float *table);

inline Sampler sampler_for(const Wavefield *wave) {
    return {wave->points.receivers, view_of(wave->slab->medium.root_density)};
}

} // namespace isofd

#endif
