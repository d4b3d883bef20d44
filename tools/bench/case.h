/* What the benchmarks of one slab share: a case, its random values, and the clock. */
#ifndef ISOFD_TOOLS_BENCH_CASE_H
#define ISOFD_TOOLS_BENCH_CASE_H

#include "kernels/backend.h"

enum { TRACE_ROWS = 100 };

typedef struct {
    const char *text;
    Partition partition; /* of one member */
    int64_t receivers;
} BenchCase;

/* `text` is a shape, then any of order=N, steps=2, layer=N, receivers=N, density, surface,
 * portable and trial, joined by commas: 512x512x512,steps=2,layer=20. */
MUST_CHECK Status bench_read_case(const char *text, BenchCase *job, Error *error);

/* Opens the first GPU, or else the CPU, and prints its name. */
MUST_CHECK Status bench_open(bool wants_cpu, const Backend **backend, Device *device, Error *error);

/* Prints the reason where the device cannot take the case. */
bool bench_skips(const BenchCase *job, const Device *device);

typedef Status BenchBody(const Wavefield *wave, const BenchCase *job, void *context, Error *error);

/* Calls `body` with that member's slab full of random values. */
MUST_CHECK Status bench_with_slab(const Backend *backend, const BenchCase *job, int member,
                                  BenchBody *body, void *context, Error *error);

/* Queues some steps, and adds their number to `steps`. */
typedef Status BenchRound(void *context, int64_t *steps, Error *error);

/* Finds the median seconds a step. */
MUST_CHECK Status bench_time(const Wavefield *wave, BenchRound *round, void *context,
                             double *step_s, Error *error);

/* Fails if the steps have left a field that is zero or not finite, whose time would mean nothing.
 */
MUST_CHECK Status bench_check_field(const Wavefield *wave, const BenchCase *job, Error *error);

#endif
