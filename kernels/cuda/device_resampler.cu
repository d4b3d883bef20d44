/* A block makes one trace at a time, in shared memory where that holds it. Unlike the other
 * kernels, this file is compiled to keep denormals, as the host does. */
#include "kernels/cuda/tiling.cuh"

extern "C" {
#include "kernels/device_resampler.h"
#include "proto/batching.h"
#include "proto/signal/warp_transpose_math.h"
}

#include <new>
#include <vector>

namespace isofd {
namespace {

constexpr int THREADS = 256;

/* A Resampler whose pointers are the device's. */
struct TraceTables {
    int whole, fading, recorded, samples;
    const float *fade;
    bool has_warp;
    Warp warp;
    WarpTranspose transpose;
    ComplexLanes *scratch; /* [block][scratch_points]; NULL when shared memory is used */
    int64_t scratch_points;
    unsigned char *overflows; /* on the host */
};

INLINE float level_at(const TraceTables &tables, const float *column, int64_t stride, int level) {
    int last = tables.recorded - 1;
    float value = level <= last
                      ? column[level * stride]
                      : 2 * column[last * stride] - column[max(2 * last - level, 0) * stride];
    return level < tables.whole ? value : value * tables.fade[level - tables.whole];
}

/* Blocks that run together have neighbouring receivers, so L2 serves their strided reads. */
template <bool ON_CHIP>
__global__ void __launch_bounds__(THREADS)
    make_traces(const __grid_constant__ TraceTables tables, RawGathers gathers, int64_t first) {
    extern __shared__ ComplexLanes on_chip[];
    ComplexLanes *space = ON_CHIP ? on_chip : tables.scratch + blockIdx.x * tables.scratch_points;
    int64_t number = first + blockIdx.x, stride = gathers.receivers, shot = number / stride;
    const float *column = gathers.samples + shot * gathers.levels * stride + number % stride;
    float *trace = gathers.traces + number * tables.samples;

    bool sounds = false;
    if (tables.has_warp)
        warp_clear(&tables.warp, space);
#pragma unroll 4
    SIGNAL_FOR(level, tables.whole + tables.fading) {
        float value = level_at(tables, column, stride, level);
        sounds |= level < tables.recorded && column[level * stride] != 0;
        if (tables.has_warp)
            warp_put(&tables.warp, space, level, value);
    }
    sounds = __syncthreads_or(sounds);
    const float *samples = sounds && tables.has_warp ? warp_finish(&tables.warp, space) : nullptr;
    bool overflows = false;
    SIGNAL_FOR(k, tables.samples) {
        float value = samples ? samples[k] : sounds ? level_at(tables, column, stride, k) : 0;
        trace[k] = value;
        overflows |= !isfinite(value);
    }
    if (overflows)
        tables.overflows[gathers.first_shot + shot] = 1;
}

__global__ void __launch_bounds__(THREADS)
    compare_traces(TracePairs pairs, int samples, TraceSums *sums) {
    int64_t trace = thread_index() / 32;
    if (trace >= pairs.count)
        return;
    TraceSums own = {};
    for (int k = threadIdx.x % 32; k < samples; k += 32)
        trace_sums_add(&own, &pairs, samples, trace, k);
    auto total = [](double part) {
        for (int apart = 16; apart > 0; apart /= 2)
            part += __shfl_xor_sync(~0U, part, apart);
        return part;
    };
    own = {total(own.modelled), total(own.recorded), total(own.product), total(own.difference)};
    if (threadIdx.x % 32 == 0)
        sums[trace] = own;
}

template <bool ON_CHIP>
__global__ void __launch_bounds__(THREADS)
    make_levels(const __grid_constant__ TraceTables tables, TracePairs pairs, const TraceMix *mixes,
                float *levels, int64_t first) {
    extern __shared__ ComplexLanes on_chip[];
    ComplexLanes *space = ON_CHIP ? on_chip : tables.scratch + blockIdx.x * tables.scratch_points;
    int64_t trace = first + blockIdx.x;
    auto mix_at = [&](int k) { return trace_mix_at(&pairs, mixes, tables.samples, trace, k); };
    const float *padded = nullptr;
    if (tables.has_warp) {
        transpose_clear(&tables.transpose, space);
        SIGNAL_FOR(k, tables.samples) transpose_put(&tables.transpose, space, k, mix_at(k));
        padded = transpose_finish(&tables.warp, &tables.transpose, space);
    }
    SIGNAL_FOR(level, tables.recorded) {
        float value = padded ? transpose_get(&tables.warp, padded, level) : mix_at(level);
        levels[level * pairs.count + trace] =
            level < tables.whole ? value : value * tables.fade[level - tables.whole];
    }
}

} // namespace
} // namespace isofd

struct DeviceResampler {
    isofd::TraceTables tables;
    int64_t blocks_a_launch;
    int shared_bytes;
    std::vector<void *> allocations;

    template <class T> T *allocate(int64_t count) {
        void *memory = nullptr;
        isofd::note(cudaMalloc(&memory, (size_t)count * sizeof(T) + 1));
        allocations.push_back(memory);
        return static_cast<T *>(memory);
    }

    /* Replaces a host array by a copy on the device. */
    template <class T> void upload(const T *&array, int64_t count) {
        T *copy = allocate<T>(count);
        if (copy && count > 0)
            isofd::copy(STREAM_MAIN, copy, array, count * (int64_t)sizeof(T));
        array = copy;
    }

    void upload(Fft &fft) {
        upload(fft.places, fft.points);
        upload(fft.twiddles, fft.points);
        upload(fft.splits, fft.points / 2 + 1);
    }
};

namespace isofd {
namespace {

void take_warp(DeviceResampler &made, const Warp &host) {
    TraceTables &tables = made.tables;
    tables.warp = host;
    made.upload(tables.warp.forward);
    made.upload(tables.warp.inverse);
    made.upload(tables.warp.gain, host.shape.input_count);
    made.upload(tables.warp.bins, host.bin_count);
    tables.scratch_points = warp_space_points(&host);
    int64_t bytes = tables.scratch_points * (int64_t)sizeof(ComplexLanes);
    int most = (int)runtime.properties.sharedMemPerBlockOptin;
    if (bytes <= most) {
        made.shared_bytes = (int)bytes;
        note(cudaFuncSetAttribute(make_traces<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  most));
        note(cudaFuncSetAttribute(make_levels<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  most));
    } else {
        made.blocks_a_launch = max_i64(RESAMPLER_WORK_BYTES / bytes, 1);
        tables.scratch = made.allocate<ComplexLanes>(made.blocks_a_launch * tables.scratch_points);
    }
}

void take_transpose(DeviceResampler &made, const Resampler &host) {
    WarpTranspose &transpose = made.tables.transpose = host.transpose;
    made.upload(transpose.forward);
    made.upload(transpose.inverse);
    made.upload(transpose.first_readers, warp_transpose_reader_count(host.warp));
}

Status create(const Resampler *host, DeviceResampler **resampler, Error *error) {
    DeviceResampler *made = *resampler = new (std::nothrow) DeviceResampler{};
    if (!made)
        return error_set(error, STATUS_WORKER, "no host memory for a resampler");
    made->tables = {(int)host->span.whole,
                    (int)host->span.fading,
                    (int)host->recorded,
                    (int)host->samples,
                    host->fade,
                    host->warp != nullptr};
    made->blocks_a_launch = 1 << 30;
    made->upload(made->tables.fade, host->span.fading);
    if (host->warp)
        take_warp(*made, *host->warp);
    if (host->transpose.first_readers)
        take_transpose(*made, *host);
    note(cudaMallocHost(&made->tables.overflows, MAX_RESAMPLED_SHOTS));
    return settle("loading the tables of the traces", error);
}

void destroy(DeviceResampler *resampler) {
    if (!resampler)
        return;
    for (void *memory : resampler->allocations)
        note(cudaFree(memory));
    note(cudaFreeHost(resampler->tables.overflows));
    delete resampler;
}

Status run(const DeviceResampler *resampler, RawGathers gathers, Error *) {
    const TraceTables &tables = resampler->tables;
    memset(tables.overflows + gathers.first_shot, 0, (size_t)gathers.shots);
    auto kernel = tables.scratch ? make_traces<false> : make_traces<true>;
    int64_t count = gathers.shots * gathers.receivers;
    for (int64_t first = 0; first < count; first += resampler->blocks_a_launch)
        kernel<<<(unsigned)min_i64(resampler->blocks_a_launch, count - first), THREADS,
                 resampler->shared_bytes, runtime.streams[STREAM_MAIN]>>>(tables, gathers, first);
    return STATUS_OK;
}

void compare(const DeviceResampler *resampler, TracePairs pairs, TraceSums *sums) {
    if (pairs.count > 0)
        compare_traces<<<blocks_for(32 * pairs.count, THREADS), THREADS, 0,
                         runtime.streams[STREAM_MAIN]>>>(pairs, resampler->tables.samples, sums);
}

void run_transposed(const DeviceResampler *resampler, TracePairs pairs, const TraceMix *mixes,
                    float *levels) {
    auto kernel = resampler->tables.scratch ? make_levels<false> : make_levels<true>;
    for (int64_t first = 0; first < pairs.count; first += resampler->blocks_a_launch)
        kernel<<<(unsigned)min_i64(resampler->blocks_a_launch, pairs.count - first), THREADS,
                 resampler->shared_bytes, runtime.streams[STREAM_MAIN]>>>(resampler->tables, pairs,
                                                                          mixes, levels, first);
}

bool has_overflowed(const DeviceResampler *resampler, int64_t shot) {
    return resampler->tables.overflows[shot];
}

} // namespace
} // namespace isofd

const ResamplerOperators cuda_resampler_operators = {isofd::create,  isofd::destroy,
                                                     isofd::run,     isofd::has_overflowed,
                                                     isofd::compare, isofd::run_transposed};
