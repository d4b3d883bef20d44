/* The sources and receivers of one strip of a shot that is held on the chip. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_POINTS_CUH
#define ISOFD_KERNELS_CUDA_BATCH_POINTS_CUH

#include "kernels/cuda/batch.cuh"

namespace isofd {

/* The first of items [lo, hi) whose plane is at least `plane`. */
template <class PlaneOf> INLINE int first_from(int lo, int hi, int plane, PlaneOf plane_of) {
    while (lo < hi) {
        int middle = lo + (hi - lo) / 2;
        if (plane_of(middle) < plane)
            lo = middle + 1;
        else
            hi = middle;
    }
    return lo;
}

/* The first and the last warps of a block swap edges, so other work starts this many further in:
 * the layers from one end, and the points from the other. */
constexpr int EDGE_WARPS = 2;

INLINE int point_rank() {
    int rank = (int)blockDim.x - 32 * (1 + EDGE_WARPS) - (int)threadIdx.x + 2 * (threadIdx.x % 32);
    return rank < 0 ? rank + blockDim.x : rank;
}

/* It lies in shared memory. */
struct StripPoints {
    const SourceCell *cells;
    const float *values; /* their part of the source table's first row */
    const ReceiverPlace *nodes, *others;
    int cell_count, node_count, other_count;
    Sampler sampler;

    INLINE void find(const BatchLaunch &launch, const PackedShot &shot, int lo, int hi) {
        const SourceCell *all = launch.job.sources.cells;
        auto cell_plane = [&](int i) { return all[i].at[AXIS_X]; };
        int end = shot.first_cell + shot.cell_count;
        int first = first_from(shot.first_cell, end, lo, cell_plane);
        cells = all + first;
        values = launch.source_table + (first - launch.first_cell);
        cell_count = first_from(first, end, hi, cell_plane) - first;

        auto place_plane = [&](int i) { return shot.places[i].x; };
        first = first_from(0, shot.nodes, lo, place_plane);
        nodes = shot.places + first;
        node_count = first_from(first, shot.nodes, hi, place_plane) - first;
        first = first_from(shot.nodes, (int)shot.receivers.count, lo, place_plane);
        others = shot.places + first;
        other_count = first_from(first, (int)shot.receivers.count, hi, place_plane) - first;
        sampler = launch.job.sampler_for(shot);
    }

    INLINE float value(const BatchLaunch &launch, int level, int cell) const {
        return values[(level - launch.first_level) * launch.cell_count + cell];
    }

    /* Whether this thread has any cell to inject, or any receiver to sample. */
    INLINE bool injects() const {
        return point_rank() < cell_count;
    }
    INLINE bool samples() const {
        return point_rank() / 32 * 32 < max(node_count, other_count * RECEIVER_THREADS);
    }

    /* A thread asks for its first cell's value early, as it comes from L2 or beyond. */
    INLINE float first_value(const BatchLaunch &launch, int level) const {
        return value(launch, level, point_rank());
    }

    INLINE void inject(const BatchLaunch &launch, int level, float first, float sign,
                       StripView field) const {
        _Pragma("unroll 1") for (int i = point_rank(); i < cell_count; i += blockDim.x) {
            float *cell = field[place_of(cells[i])];
            float amount = i < blockDim.x ? first : value(launch, level, i);
            *cell = with_source(launch.job.sources, amount, sign, *cell);
        }
    }

    INLINE void sample(int level, StripView field) const {
        const Receivers &receivers = sampler.receivers;
        float *row = receivers.block + level * receivers.count;
        int rank = point_rank();
        /* With weights of 1, all that the sum does is to turn -0 into +0. */
        _Pragma("unroll 1") for (int i = rank; i < node_count; i += blockDim.x) {
            ReceiverPlace place = nodes[i];
            row[place.index] = sampler.pressure(field, {place.x, 0, place.z}) + 0.0F;
        }
        int threads = (other_count * RECEIVER_THREADS + 31) / 32 * 32;
        _Pragma("unroll 1") for (int thread = rank; thread < threads; thread += blockDim.x) {
            int i = thread / RECEIVER_THREADS, index = i < other_count ? others[i].index : -1;
            float sum = sampler.sum(field, index >= 0 ? &receivers.taps[index] : nullptr);
            if (index >= 0 && thread % RECEIVER_THREADS == 0)
                row[index] = sum;
        }
    }
};
static_assert(sizeof(StripPoints) <= STRIP_HEADER_BYTES);

} // namespace isofd

#endif
