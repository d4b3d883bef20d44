/* The tables of a real FFT. proto/signal/fft_math.h applies them, on the host and on a GPU.
 *
 * A library would not do here: a trace must get the same bits on both, and how a library rounds
 * depends on how it was compiled. */
#ifndef ISOFD_PROTO_SIGNAL_FFT_H
#define ISOFD_PROTO_SIGNAL_FFT_H

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_FFT = 1 << 29, MAX_FFT_STAGES = 20 };

typedef struct __attribute__((aligned(8))) {
    float r, i;
} Phasor;

/* Joins `radix` transforms of `span` points each. */
typedef struct {
    int32_t radix, span;
    Phasor one, two; /* that many parts of a circle of `radix` parts */
    /* n / span is n * multiplier >> shift. */
    uint32_t multiplier, shift;
} FftStage;

/* The real values are taken in pairs, as `points` complex ones. */
typedef struct {
    int32_t points, stage_count;
    bool is_inverse;
    FftStage stages[MAX_FFT_STAGES]; /* in the order in which they are applied */
    const int32_t *places;           /* [points]: where each point stands before the first stage */
    const Phasor *twiddles;          /* [points]: those of each stage, from index `span` on */
    const Phasor *splits; /* [points / 2 + 1]: between the complex and the real spectrum */
} Fft;

/* The least even length from `length` on whose half has no factors but 2, 3 and 5. */
int fft_good_length(int length);

/* Takes such a length, of at least 16. Returns false without memory. */
bool fft_create(int length, bool is_inverse, Fft *fft);
void fft_destroy(Fft *fft); /* accepts one that is zeroed or half made */

#endif
