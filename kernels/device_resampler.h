/* Finishing traces on the device, with the bits that resampler_run gives on the host, and
 * the transpose of that. */
#ifndef ISOFD_KERNELS_DEVICE_RESAMPLER_H
#define ISOFD_KERNELS_DEVICE_RESAMPLER_H

#include "kernels/trace_pairs.h"
#include "proto/signal/resample.h"

typedef struct DeviceResampler DeviceResampler;

enum { MAX_RESAMPLED_SHOTS = 4096 };

/* Shots with as many receivers each. Both arrays are on the device. */
typedef struct {
    const float *samples;      /* [shots][levels][receivers] */
    float *traces;             /* [shots][receivers][sample] */
    int64_t first_shot, shots; /* by which overflows are told; all below MAX_RESAMPLED_SHOTS */
    int64_t levels, receivers;
} RawGathers;

typedef struct {
    /* The tables must outlive it. After a failure the caller still destroys what was made. */
    MUST_CHECK Status (*create)(const Resampler *tables, DeviceResampler **resampler, Error *error);
    void (*destroy)(DeviceResampler *resampler); /* accepts NULL */

    /* Queues the work on STREAM_MAIN, as the last two do. */
    MUST_CHECK Status (*run)(const DeviceResampler *resampler, RawGathers gathers, Error *error);

    /* Once that has finished: whether a shot's traces hold a value that is not finite. */
    bool (*has_overflowed)(const DeviceResampler *resampler, int64_t shot);

    void (*compare)(const DeviceResampler *resampler, TracePairs pairs, TraceSums *sums);

    /* Takes each pair's mix through the transpose of `run`, into levels[Resampler.recorded][pair].
     * The tables had their transpose when they were given. */
    void (*run_transposed)(const DeviceResampler *resampler, TracePairs pairs,
                           const TraceMix *mixes, float *levels);
} ResamplerOperators;

extern const ResamplerOperators cpu_resampler_operators;
#if ISOFD_CUDA
extern const ResamplerOperators cuda_resampler_operators;
#endif

#endif
