/* Finishing traces on the device, with the bits that resampler_run gives on the host. */
#ifndef ISOFD_KERNELS_DEVICE_RESAMPLER_H
#define ISOFD_KERNELS_DEVICE_RESAMPLER_H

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
    /* Copies the tables. After a failure the caller still destroys what was made. */
    MUST_CHECK Status (*create)(const Resampler *tables, DeviceResampler **resampler, Error *error);
    void (*destroy)(DeviceResampler *resampler); /* accepts NULL */

    /* Queues the work on STREAM_MAIN. */
    void (*run)(const DeviceResampler *resampler, RawGathers gathers);

    /* Once that has finished: whether a shot's traces hold a value that is not finite. */
    bool (*has_overflowed)(const DeviceResampler *resampler, int64_t shot);
} ResamplerOperators;

#if ISOFD_CUDA
extern const ResamplerOperators cuda_resampler_operators;
#endif

#endif
