#include "coordinator/signal/spectrum.h"

#include "proto/box.h"

#include <kiss_fftr.h>
#include <math.h>
#include <stdlib.h>

/* Of the signal over its peak, which keeps the sums within float32. */
typedef struct {
    int length;
    float peak, *padded;
    kiss_fft_cpx *bins;
} Transform;

float spectrum_peak(const float *samples, int64_t count) {
    float peak = 0;
    for (int64_t i = 0; i < count; i++)
        peak = fmaxf(peak, fabsf(samples[i]));
    return peak;
}

static bool transform(const float *samples, int64_t count, int64_t least_length, Transform *out) {
    out->length = kiss_fftr_next_fast_size_real((int)least_length);
    out->peak = spectrum_peak(samples, count);
    out->padded = calloc((size_t)out->length, sizeof *out->padded);
    out->bins = calloc((size_t)out->length / 2 + 1, sizeof *out->bins);
    kiss_fftr_cfg fft =
        out->padded && out->bins ? kiss_fftr_alloc(out->length, 0, NULL, NULL) : NULL;
    if (!fft)
        return false;
    for (int64_t k = 0; k < count; k++)
        out->padded[k] = samples[k] / out->peak;
    kiss_fftr(fft, out->padded, out->bins);
    kiss_fftr_free(fft);
    return true;
}

static Status finish(Transform *spectrum, bool is_done, Error *error) {
    free(spectrum->padded);
    free(spectrum->bins);
    return is_done ? STATUS_OK : error_no_memory(error, "the wavelet");
}

Status spectrum_measure(const float *samples, int64_t count, double interval_s, int padding,
                        double *dominant_hz, double *highest_hz, Error *error) {
    /* Padding draws the spectrum finely; a long signal's is fine as it is. */
    Transform spectrum;
    if (!transform(samples, count, max_i64(2 * count, min_i64(padding * count, 1 << 20)),
                   &spectrum))
        return finish(&spectrum, false, error);
    int strongest = 0, highest = 1;
    double peak = 0;
    for (int k = 0; k <= spectrum.length / 2; k++) {
        double size = hypotf(spectrum.bins[k].r, spectrum.bins[k].i);
        if (size > peak) {
            peak = size;
            strongest = k;
        }
        if (size >= SPECTRUM_FLOOR * peak && k > 0)
            highest = k;
    }
    double bin_hz = 1 / (spectrum.length * interval_s);
    *highest_hz = highest * bin_hz;
    /* A pulse of one sign peaks at 0 Hz, which says nothing of its waves. */
    *dominant_hz = fmax(strongest * bin_hz, *highest_hz / 5);
    return finish(&spectrum, true, error);
}

static double scattered_energy(const Transform *spectrum, int bin, double most) {
    double frequency = fmin((double)bin / spectrum->length, most);
    double size = frequency * frequency * hypotf(spectrum->bins[bin].r, spectrum->bins[bin].i);
    return size * size;
}

Status spectrum_scattered_band(const float *samples, int64_t count, double most,
                               const double *tails, int tail_count, double *edges, Error *error) {
    for (int i = 0; i < tail_count; i++)
        edges[i] = 0;
    if (spectrum_peak(samples, count) == 0)
        return STATUS_OK;
    Transform spectrum;
    if (!transform(samples, count, max_i64(2 * count, 2048), &spectrum))
        return finish(&spectrum, false, error);
    double total = 0, above = 0;
    for (int bin = 0; bin <= spectrum.length / 2; bin++)
        total += scattered_energy(&spectrum, bin, most);
    for (int bin = spectrum.length / 2; bin > 0; bin--) {
        above += scattered_energy(&spectrum, bin, most);
        for (int i = 0; i < tail_count; i++)
            if (edges[i] == 0 && above > tails[i] * tails[i] * total)
                edges[i] = (double)bin / spectrum.length;
    }
    return finish(&spectrum, true, error);
}

static double gain_at(const double band_hz[4], double hz) {
    if (hz >= band_hz[1] && hz <= band_hz[2])
        return 1;
    double rise = hz < band_hz[1] ? (hz - band_hz[0]) / (band_hz[1] - band_hz[0])
                                  : (band_hz[3] - hz) / (band_hz[3] - band_hz[2]);
    return rise <= 0 ? 0 : (1 - cos(M_PI * rise)) / 2;
}

Status spectrum_filter(float *samples, int64_t count, double interval_s, const double band_hz[4],
                       Error *error) {
    Transform spectrum;
    kiss_fftr_cfg inverse = transform(samples, count, count + 2, &spectrum)
                                ? kiss_fftr_alloc(spectrum.length, 1, NULL, NULL)
                                : NULL;
    if (!inverse)
        return finish(&spectrum, false, error);
    for (int k = 0; k <= spectrum.length / 2; k++) {
        float gain =
            (float)(gain_at(band_hz, k / (spectrum.length * interval_s)) / spectrum.length);
        spectrum.bins[k].r *= gain;
        spectrum.bins[k].i *= gain;
    }
    kiss_fftri(inverse, spectrum.bins, spectrum.padded);
    kiss_fftr_free(inverse);
    for (int64_t k = 0; k < count; k++)
        samples[k] = spectrum.padded[k] * spectrum.peak;
    return finish(&spectrum, true, error);
}
