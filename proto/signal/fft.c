#include "proto/signal/fft.h"

#include <math.h>
#include <stdlib.h>

static const int RADICES[] = {4, 2, 3, 5};

/* Lists the radices, the last stage's first. Returns 0 if `points` has another factor. */
static int factorise(int points, int radices[MAX_FFT_STAGES]) {
    int count = 0;
    for (int i = 0; i < 4; i++)
        for (; points > 1 && points % RADICES[i] == 0; points /= RADICES[i])
            radices[count++] = RADICES[i];
    return points == 1 ? count : 0;
}

int fft_good_length(int length) {
    int points = (length + 1) / 2, radices[MAX_FFT_STAGES];
    while (factorise(points, radices) == 0)
        points++;
    return 2 * points;
}

static FftStage stage_of(int points, int radix, int span) {
    uint32_t shift = 28; /* there are fewer than 2^28 butterflies */
    while (1 << (shift - 28) < span)
        shift++;
    return (FftStage){radix, span, points / (radix * span),
                      (uint32_t)((UINT64_C(1) << shift) / span + 1), shift};
}

static Phasor phasor_of(double angle) {
    return (Phasor){(float)cos(angle), (float)sin(angle)};
}

bool fft_create(int length, bool is_inverse, Fft *fft) {
    int points = length / 2, radices[MAX_FFT_STAGES], count = factorise(points, radices);
    int32_t *places = calloc((size_t)points, sizeof *places);
    Phasor *twiddles = malloc((size_t)points * sizeof *twiddles);
    Phasor *splits = malloc(((size_t)points / 2 + 1) * sizeof *splits);
    *fft = (Fft){points, count, is_inverse, {{0}}, places, twiddles, splits};
    if (!places || !twiddles || !splits)
        return false;

    /* A point's place has its digits in reverse. Each stage, from the last, adds one digit. */
    for (int i = 0, span = points, known = 1; i < count; known *= radices[i++]) {
        span /= radices[i];
        fft->stages[count - 1 - i] = stage_of(points, radices[i], span);
        for (int n = known; n < known * radices[i]; n++)
            places[n] = places[n - known] + span;
    }
    double share = 1.0 / points, half_turn = is_inverse ? M_PI : -M_PI;
    for (int n = 0; n < points; n++)
        twiddles[n] = phasor_of(n * (share * 2 * half_turn));
    for (int k = 0; k <= points / 2; k++)
        splits[k] = phasor_of((k * share + 0.5) * half_turn);
    return true;
}

void fft_destroy(Fft *fft) {
    free((void *)fft->places);
    free((void *)fft->twiddles);
    free((void *)fft->splits);
    *fft = (Fft){0};
}
