/* Resamples a signal by way of its spectrum, which may be bent on the way.
 *
 * Leapfrog steps of dt treat the frequency f exactly as the wave equation treats
 * F = sin(pi f dt) / (pi dt). So a run has no time-stepping error if its wavelet is given at f
 * the spectrum that it should have at F, and its traces are moved back from f to F. */
#ifndef ISOFD_PROTO_SIGNAL_WARP_H
#define ISOFD_PROTO_SIGNAL_WARP_H

#include "proto/error.h"
#include "proto/signal/fft.h"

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

enum {
    WARP_WIDTH = 8, /* bins under the window: enough for float32 */
    WARP_GUARD = WARP_WIDTH / 2
};

/* One frequency of the output: factor times the weighted sum of WARP_WIDTH bins of the input. */
typedef struct __attribute__((aligned(16))) {
    float weight[WARP_WIDTH];
    Phasor factor;
    int32_t first; /* counted from the guard */
} WarpBin;

/* The tables, which threads may share. The input is multiplied by `gain` and transformed, `bins`
 * make the output's spectrum from that, and this is transformed back. */
typedef struct {
    WarpShape shape;
    Fft forward, inverse;
    int32_t centre;    /* the input's sample that is moved to 0, where the gain is flattest */
    int32_t bin_count; /* the output has nothing above them */
    const float *gain; /* [input_count] */
    const WarpBin *bins;
} Warp;

/* The complex points that applying it needs as scratch. */
static inline int64_t warp_space_points(const Warp *warp) {
    return (int64_t)warp->forward.points + 1 + WARP_WIDTH + warp->inverse.points;
}

typedef struct WarpSpace WarpSpace; /* one thread's scratch memory */

MUST_CHECK Status warp_create(WarpShape shape, Warp **warp, Error *error);
void warp_destroy(Warp *warp); /* accepts NULL */

WarpSpace *warp_space_create(const Warp *warp); /* NULL without memory */
void warp_space_destroy(WarpSpace *space);      /* accepts NULL */

/* `input` and `output` may be the same. */
void warp_apply(const Warp *warp, WarpSpace *space, const float *input, float *output);

/* The same for WARP_LANES signals at the cost of one: input[sample][lane], aligned as by malloc.
 * Returns output[sample][lane], which lies in `space`. */
enum { WARP_LANES = 4 };
const float *warp_apply_lanes(const Warp *warp, WarpSpace *space, const float *input);

#endif
