#include "coordinator/signal/wavelet.h"

#include "proto/signal/warp.h"
#include "proto/signal/window.h"

#include <kiss_fftr.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SINC_REACH = 16,  /* samples on each side, of the file or of the run, whichever is coarser */
    WARP_MARGIN = 128 /* steps that the warp may spread a wavelet's end over */
};
static const double SINC_SHAPE = 10;

/* A Ricker wavelet's spectrum is this part of its peak at 2.5 times its frequency, the usual
 * measure of its bandwidth. A Gabor wavelet's is at 1.83 times its own. */
static const double SPECTRUM_FLOOR = 0.0328;
static const double RICKER_HIGHEST = 2.5, GABOR_HIGHEST = 1.83;

static Status refuse_memory(Error *error) {
    return error_set(error, STATUS_INPUT, "there is not enough memory for the wavelet");
}

static double formula_at(const Wavelet *wavelet, double time_s) {
    double cycles = wavelet->dominant_hz * time_s;
    if (fabs(cycles) > 10) /* both are zero in float32 by then */
        return 0;
    if (wavelet->kind == WAVELET_GABOR)
        return exp(-2 * cycles * cycles) * cos(2 * M_PI * cycles);
    double a = pow(M_PI * cycles, 2);
    return (1 - 2 * a) * exp(-a);
}

/* How many of a file's samples lie in one lobe of the sinc. With steps coarser than the file's,
 * the wider sinc keeps out what they would alias. */
static double lobe_of(const Wavelet *wavelet, double dt_s) {
    double ratio = dt_s / wavelet->interval_s;
    return ratio > 1 + 1e-9 ? ratio : 1;
}

static double file_at(const Wavelet *wavelet, const Kaiser *kaiser, double dt_s, double time_s) {
    double at = (time_s - wavelet->first_s) / wavelet->interval_s, lobe = lobe_of(wavelet, dt_s);
    double first = fmax(ceil(at - SINC_REACH * lobe), 0);
    double last = fmin(floor(at + SINC_REACH * lobe), (double)wavelet->sample_count - 1);
    if (!(first <= last))
        return 0;
    if (lobe == 1 && fabs(at - round(at)) < 1e-7)
        return round(at) >= first && round(at) <= last ? wavelet->samples[llround(at)] : 0;
    double sum = 0;
    for (int64_t k = (int64_t)first; k <= (int64_t)last; k++) {
        double distance = (at - (double)k) / lobe;
        double sinc = distance == 0 ? 1 : sin(M_PI * distance) / (M_PI * distance);
        sum += wavelet->samples[k] * sinc * window_kaiser_at(kaiser, distance / SINC_REACH);
    }
    return sum / lobe;
}

static float peak_of(const float *values, int64_t count) {
    float peak = 0;
    for (int64_t i = 0; i < count; i++)
        peak = fmaxf(peak, fabsf(values[i]));
    return peak;
}

static void read_spectrum(Wavelet *wavelet, const kiss_fft_cpx *bins, int length) {
    int strongest = 0, highest = 1;
    double peak = 0;
    for (int k = 0; k <= length / 2; k++) {
        double size = hypotf(bins[k].r, bins[k].i);
        if (size > peak) {
            peak = size;
            strongest = k;
        }
        if (size >= SPECTRUM_FLOOR * peak && k > 0)
            highest = k;
    }
    double bin_hz = 1 / (length * wavelet->interval_s);
    wavelet->highest_hz = highest * bin_hz;
    /* A pulse of one sign peaks at 0 Hz, which says nothing of its waves. */
    wavelet->dominant_hz = fmax(strongest * bin_hz, wavelet->highest_hz / 5);
}

static Status measure_spectrum(Wavelet *wavelet, Error *error) {
    /* Padding draws the spectrum finely; a long file's is fine as it is. */
    int64_t count = wavelet->sample_count;
    int length =
        kiss_fftr_next_fast_size_real((int)max_i64(2 * count, min_i64(64 * count, 1 << 20)));
    kiss_fftr_cfg fft = kiss_fftr_alloc(length, 0, NULL, NULL);
    float *padded = calloc((size_t)length, sizeof *padded);
    kiss_fft_cpx *bins = calloc((size_t)length / 2 + 1, sizeof *bins);
    Status status = fft && padded && bins ? STATUS_OK : refuse_memory(error);
    if (status == STATUS_OK) {
        float peak = peak_of(wavelet->samples, wavelet->sample_count);
        for (int64_t k = 0; k < wavelet->sample_count; k++)
            padded[k] = wavelet->samples[k] / peak;
        kiss_fftr(fft, padded, bins);
        read_spectrum(wavelet, bins, length);
    }
    kiss_fftr_free(fft);
    free(padded);
    free(bins);
    return status;
}

double wavelet_onset_s(const Wavelet *wavelet) {
    if (wavelet->kind != WAVELET_FILE)
        return (wavelet->kind == WAVELET_RICKER ? -0.84 : -1.51) / wavelet->dominant_hz;
    float peak = peak_of(wavelet->samples, wavelet->sample_count);
    int64_t k = 0;
    while (fabsf(wavelet->samples[k]) < 0.01 * peak)
        k++;
    return wavelet->first_s + (double)k * wavelet->interval_s;
}

Status wavelet_from_samples(const WaveletSpec *spec, const float *samples, int64_t count,
                            double first_s, double interval_s, Wavelet *wavelet, Error *error) {
    *wavelet = (Wavelet){.kind = WAVELET_FILE,
                         .amplitude = spec->amplitude,
                         .delay_s = spec->delay_s,
                         .sample_count = count,
                         .first_s = first_s,
                         .interval_s = interval_s};
    wavelet->samples = malloc((size_t)count * sizeof *samples);
    if (!wavelet->samples)
        return refuse_memory(error);
    memcpy(wavelet->samples, samples, (size_t)count * sizeof *samples);
    return measure_spectrum(wavelet, error);
}

Status wavelet_from_formula(const WaveletSpec *spec, Wavelet *wavelet, Error *error) {
    (void)error;
    *wavelet =
        (Wavelet){.kind = spec->kind, .amplitude = spec->amplitude, .delay_s = spec->delay_s};
    wavelet->dominant_hz = spec->frequency_hz;
    wavelet->highest_hz =
        spec->frequency_hz * (spec->kind == WAVELET_RICKER ? RICKER_HIGHEST : GABOR_HIGHEST);
    return STATUS_OK;
}

void wavelet_destroy(Wavelet *wavelet) {
    free(wavelet->samples);
    *wavelet = (Wavelet){0};
}

double wavelet_default_interval_s(const Wavelet *wavelet) {
    /* The allowance lets a file's measured bandwidth choose as its formula's does. */
    double longest_s = 1.01 / (8 * wavelet->highest_hz), power = floor(log10(longest_s));
    double leading = longest_s / pow(10, power);
    double digit = leading >= 4 ? 4 : leading >= 2 ? 2 : 1;
    /* Dividing by an exact power of ten gives the same double as typing the number. */
    return power < 0 ? digit / pow(10, -power) : digit * pow(10, power);
}

/* The step, whole or not, from which the source is silent. */
static double last_step(const Wavelet *wavelet, Firing firing) {
    double end_s = 10 / wavelet->dominant_hz;
    if (wavelet->kind == WAVELET_FILE) {
        double samples = (double)wavelet->sample_count + SINC_REACH * lobe_of(wavelet, firing.dt_s);
        end_s = wavelet->first_s + samples * wavelet->interval_s;
    }
    return (wavelet->delay_s + firing.delay_s + end_s) / firing.dt_s;
}

static void fill(const Wavelet *wavelet, Firing firing, int64_t count, float *values) {
    Kaiser kaiser = window_kaiser(SINC_SHAPE);
    for (int64_t n = 0; n < count; n++) {
        double time_s = (double)n * firing.dt_s - (wavelet->delay_s + firing.delay_s);
        double value = wavelet->kind == WAVELET_FILE
                           ? file_at(wavelet, &kaiser, firing.dt_s, time_s)
                           : formula_at(wavelet, time_s);
        values[n] = (float)(wavelet->amplitude * firing.amplitude * value);
    }
}

static Status warp_in_place(float *values, int64_t count, Error *error) {
    Warp *warp;
    TRY(warp_create((WarpShape){WARP_TO_STEPS, count, count, 1}, &warp, error));
    WarpSpace *space = warp_space_create(warp);
    Status status = space ? STATUS_OK : refuse_memory(error);
    if (status == STATUS_OK)
        warp_apply(warp, space, values, values);
    warp_space_destroy(space);
    warp_destroy(warp);
    return status;
}

/* Only the wavelet's own span is transformed, so that the source is exactly silent after it. The
 * warp brings everything forward: a wavelet that outlasts the run is needed for longer than that,
 * and is faded out where it can no longer matter. */
static Status sample_warped(const Wavelet *wavelet, Firing firing, float *values, Error *error) {
    int64_t longest = 2 * firing.steps + WARP_MARGIN;
    int64_t whole = (int64_t)fmin(fmax(last_step(wavelet, firing), 0), (double)longest);
    int64_t count = whole + WARP_MARGIN;
    float *signal = calloc((size_t)count, sizeof *signal);
    if (!signal)
        return refuse_memory(error);
    fill(wavelet, firing, count, signal);
    for (int64_t n = whole; n < count; n++)
        signal[n] *= (float)window_fade((double)(n - whole) / WARP_MARGIN);

    Status status = warp_in_place(signal, count, error);
    for (int64_t n = 0; n <= firing.steps; n++)
        values[n] = n < count ? signal[n] : 0;
    free(signal);
    return status;
}

Status wavelet_sample(const Wavelet *wavelet, Firing firing, float *values, Error *error) {
    if (firing.correct_dispersion)
        return sample_warped(wavelet, firing, values, error);
    fill(wavelet, firing, firing.steps + 1, values);
    return STATUS_OK;
}
