/* Resamples a signal by way of its spectrum, which may be bent on the way.
 *
 * Leapfrog steps of dt treat the frequency f exactly as the wave equation treats
 * F = sin(pi f dt) / (pi dt). So a run has no time-stepping error if its wavelet is given at f
 * the spectrum that it should have at F, and its traces are moved back from f to F. */
#ifndef ISOFD_COORDINATOR_SIGNAL_WARP_H
#define ISOFD_COORDINATOR_SIGNAL_WARP_H

#include "proto/error.h"

#include <stdint.h>

typedef enum {
    WARP_NONE,
    WARP_TO_STEPS,  /* for wavelets: the output at f is the input at F */
    WARP_FROM_STEPS /* for traces: the output at F is the input at f */
} WarpKind;

/* Both signals start at t = 0, and the input is zero outside its samples. */
typedef struct {
    WarpKind kind;
    int64_t input_count, output_count;
    double ratio; /* the output's interval over the input's, which is dt; 1 for WARP_TO_STEPS */
} WarpShape;

/* A trace's spectrum is kept whole up to this part of the cutoff, and fades to zero at it. */
#define WARP_PASSBAND 0.8

/* In cycles a step. WARP_TO_STEPS filters nothing. */
double warp_cutoff(WarpKind kind, double ratio);

typedef struct Warp Warp;           /* tables, which threads may share */
typedef struct WarpSpace WarpSpace; /* one thread's scratch memory */

MUST_CHECK Status warp_create(WarpShape shape, Warp **warp, Error *error);
void warp_destroy(Warp *warp); /* accepts NULL */

WarpSpace *warp_space_create(const Warp *warp); /* NULL without memory */
void warp_space_destroy(WarpSpace *space);      /* accepts NULL */

/* `input` and `output` may be the same. */
void warp_apply(const Warp *warp, WarpSpace *space, const float *input, float *output);

#endif
