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

static Phasor phasor_of(double angle) {
    return (Phasor){(float)cos(angle), (float)sin(angle)};
}

/* `unit` is the angle of one point in the whole transform. Neighbouring butterflies get
 * neighbouring twiddles, which a GPU reads together. */
static FftStage make_stage(int points, int radix, int span, double unit, Phasor *twiddles) {
    int stride = points / (radix * span), part = points / radix;
    for (int n = span; n < radix * span; n++) {
        int multiple = n / span * (n % span) * stride;
        twiddles[n] = phasor_of(multiple * unit);
    }
    uint32_t shift = 28; /* there are fewer than 2^28 butterflies */
    while (1 << (shift - 28) < span)
        shift++;
    return (FftStage){radix,
                      span,
                      phasor_of(part * unit),
                      phasor_of(2 * part * unit),
                      (uint32_t)((UINT64_C(1) << shift) / span + 1),
                      shift};
}

bool fft_create(int length, bool is_inverse, Fft *fft) {
    int points = length / 2, radices[MAX_FFT_STAGES], count = factorise(points, radices);
    int32_t *places = calloc((size_t)points, sizeof *places);
    Phasor *twiddles = calloc((size_t)points, sizeof *twiddles);
    Phasor *splits = malloc(((size_t)points / 2 + 1) * sizeof *splits);
    *fft = (Fft){points, count, is_inverse, {{0}}, places, twiddles, splits};
    if (!places || !twiddles || !splits)
        return false;

    double share = 1.0 / points, half_circle = is_inverse ? M_PI : -M_PI;
    /* A point's place has its digits in reverse. Each stage, from the last, adds one digit. */
    for (int i = 0, span = points, known = 1; i < count; known *= radices[i++]) {
        span /= radices[i];
        fft->stages[count - 1 - i] =
            make_stage(points, radices[i], span, share * 2 * half_circle, twiddles);
        for (int n = known; n < known * radices[i]; n++)
            places[n] = places[n - known] + span;
    }
    for (int k = 0; k <= points / 2; k++)
        splits[k] = phasor_of((k * share + 0.5) * half_circle);
    return true;
}

void fft_destroy(Fft *fft) {
    free((void *)fft->places);
    free((void *)fft->twiddles);
    free((void *)fft->splits);
    *fft = (Fft){0};
}
