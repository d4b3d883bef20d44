#include "coordinator/signal/wavelet.h"

#include "coordinator/signal/spectrum.h"
#include "proto/signal/warp.h"
#include "proto/signal/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    SINC_REACH = 16,  /* samples on each side, of the file or of the run, whichever is coarser */
    WARP_MARGIN = 128 /* steps that the warp may spread a wavelet's end over */
};
enum { FINE_PADDING = 64, COARSE_PADDING = 2 };
static const double SINC_SHAPE = 10, FADED_ENERGY = 1e-3;
/* A band rings for this many periods of its narrower slope, to 1e-4 of the peak or less. */
static const double BAND_SPREAD = 8, MOST_SPREAD_SAMPLES = 1e7;

/* A Ricker wavelet's spectrum is SPECTRUM_FLOOR of its peak at 2.5 times its frequency, the usual
 * measure of its bandwidth. A Gabor wavelet's is at 1.83 times its own. */
static const double RICKER_HIGHEST = 2.5, GABOR_HIGHEST = 1.83;

/* By then an Ormsby wavelet is under 1e-4 of its peak, and the others are zero in float32. */
static double formula_reach_s(const Wavelet *wavelet) {
    return wavelet->kind == WAVELET_ORMSBY ? 10 * settings_ormsby_onset_s(wavelet->corners_hz)
                                           : 10 / wavelet->frequency_hz;
}

/* The signal whose spectrum is 1 up to `low_hz`, and falls in a straight line to 0 at `high_hz`. */
static double trapezoid_at(double low_hz, double high_hz, double time_s) {
    double sum = M_PI * (high_hz + low_hz) * time_s,
           difference = M_PI * (high_hz - low_hz) * time_s;
    return (high_hz + low_hz) * (sum == 0 ? 1 : sin(sum) / sum) *
           (difference == 0 ? 1 : sin(difference) / difference);
}

static double formula_at(const Wavelet *wavelet, double time_s) {
    const double *hz = wavelet->corners_hz;
    if (wavelet->kind == WAVELET_ORMSBY)
        return fabs(time_s) > formula_reach_s(wavelet)
                   ? 0
                   : (trapezoid_at(hz[2], hz[3], time_s) - trapezoid_at(hz[0], hz[1], time_s)) /
                         (hz[3] + hz[2] - hz[1] - hz[0]);
    double cycles = wavelet->frequency_hz * time_s;
    if (fabs(cycles) > 10)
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

double wavelet_onset_s(const Wavelet *wavelet) {
    if (!wavelet->samples && wavelet->kind == WAVELET_ORMSBY)
        return -settings_ormsby_onset_s(wavelet->corners_hz);
    if (!wavelet->samples)
        return (wavelet->kind == WAVELET_RICKER ? -0.84 : -1.51) / wavelet->dominant_hz;
    float peak = spectrum_peak(wavelet->samples, wavelet->sample_count);
    int64_t k = 0;
    while (fabsf(wavelet->samples[k]) < 0.01 * peak)
        k++;
    return wavelet->first_s + (double)k * wavelet->interval_s;
}

static Status measure(Wavelet *wavelet, int padding, Error *error) {
    return spectrum_measure(wavelet->samples, wavelet->sample_count, wavelet->interval_s, padding,
                            &wavelet->dominant_hz, &wavelet->highest_hz, error);
}

/* Replaces the samples with filtered ones, which start earlier and end later. */
static Status apply_band(const WaveletSpec *spec, Wavelet *wavelet, Error *error) {
    const double *hz = spec->band.hz;
    memcpy(wavelet->band_hz, hz, sizeof wavelet->band_hz);
    double ramp_hz = fmin(hz[1] > hz[0] ? hz[1] - hz[0] : INFINITY, hz[3] - hz[2]);
    double spread = ceil(BAND_SPREAD / ramp_hz / wavelet->interval_s);
    if (!(spread <= MOST_SPREAD_SAMPLES)) {
        error_at(error, spec->where,
                 "the band has a slope only %g Hz wide, which would ring for %.3g samples", ramp_hz,
                 2 * spread);
        return error_hint(error, "move the frequencies of each pair further apart");
    }
    int64_t margin = (int64_t)spread, count = wavelet->sample_count + 2 * margin;
    float *samples = calloc((size_t)count, sizeof *samples);
    if (!samples)
        return error_no_memory(error, "the wavelet");
    memcpy(samples + margin, wavelet->samples, (size_t)wavelet->sample_count * sizeof *samples);
    float peak = spectrum_peak(samples, count);
    free(wavelet->samples);
    wavelet->samples = samples;
    wavelet->sample_count = count;
    wavelet->first_s -= spread * wavelet->interval_s;
    TRY(spectrum_filter(samples, count, wavelet->interval_s, hz, error));
    if (spectrum_peak(samples, count) > 1e-5 * peak)
        return STATUS_OK;
    error_at(error, spec->where, "the band from %g to %g Hz leaves nothing of the wavelet", hz[0],
             hz[3]);
    return error_hint(error, "give its frequencies in Hz, and the wavelet's times in seconds");
}

static Wavelet start(const WaveletSpec *spec) {
    return (Wavelet){.kind = spec->kind,
                     .amplitude = spec->amplitude,
                     .delay_s = spec->delay_s,
                     .frequency_hz = spec->frequency_hz};
}

Status wavelet_from_samples(const WaveletSpec *spec, const float *samples, int64_t count,
                            double first_s, double interval_s, bool is_one_of_many,
                            Wavelet *wavelet, Error *error) {
    *wavelet = start(spec);
    wavelet->kind = WAVELET_FILE;
    wavelet->sample_count = count;
    wavelet->given_first_s = wavelet->first_s = first_s;
    wavelet->interval_s = interval_s;
    wavelet->hash = XXH3_64bits(samples, (size_t)count * sizeof *samples);
    wavelet->samples = malloc((size_t)count * sizeof *samples);
    if (!wavelet->samples)
        return error_no_memory(error, "the wavelet");
    memcpy(wavelet->samples, samples, (size_t)count * sizeof *samples);
    if (spec->band.count)
        TRY(apply_band(spec, wavelet, error));
    return measure(wavelet, is_one_of_many ? COARSE_PADDING : FINE_PADDING, error);
}

Status wavelet_from_formula(const WaveletSpec *spec, Wavelet *wavelet, Error *error) {
    *wavelet = start(spec);
    wavelet->dominant_hz = spec->frequency_hz;
    wavelet->highest_hz =
        spec->frequency_hz * (spec->kind == WAVELET_RICKER ? RICKER_HIGHEST : GABOR_HIGHEST);
    if (spec->kind == WAVELET_ORMSBY) {
        const double *hz =
            memcpy(wavelet->corners_hz, spec->corners.hz, sizeof wavelet->corners_hz);
        wavelet->highest_hz = hz[3] - SPECTRUM_FLOOR * (hz[3] - hz[2]);
    }
    if (!spec->band.count)
        return STATUS_OK;

    wavelet->interval_s = 1 / (8 * wavelet->highest_hz);
    int64_t half =
        (int64_t)fmin(ceil(formula_reach_s(wavelet) / wavelet->interval_s), MOST_SPREAD_SAMPLES);
    wavelet->first_s = -(double)half * wavelet->interval_s;
    wavelet->sample_count = 2 * half + 1;
    wavelet->samples = malloc((size_t)wavelet->sample_count * sizeof *wavelet->samples);
    if (!wavelet->samples)
        return error_no_memory(error, "the wavelet");
    for (int64_t k = 0; k < wavelet->sample_count; k++)
        wavelet->samples[k] = (float)formula_at(wavelet, (double)(k - half) * wavelet->interval_s);
    TRY(apply_band(spec, wavelet, error));
    return measure(wavelet, FINE_PADDING, error);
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
    double end_s = wavelet->samples ? 0 : formula_reach_s(wavelet);
    if (wavelet->samples) {
        double samples = (double)wavelet->sample_count + SINC_REACH * lobe_of(wavelet, firing.dt_s);
        end_s = wavelet->first_s + samples * wavelet->interval_s;
    }
    return (wavelet->delay_s + firing.delay_s + end_s) / firing.dt_s;
}

static void fill(const Wavelet *wavelet, Firing firing, int64_t count, float *values) {
    Kaiser kaiser = window_kaiser(SINC_SHAPE);
    for (int64_t n = 0; n < count; n++) {
        double time_s = (double)n * firing.dt_s - (wavelet->delay_s + firing.delay_s);
        double value = wavelet->samples ? file_at(wavelet, &kaiser, firing.dt_s, time_s)
                                        : formula_at(wavelet, time_s);
        values[n] = (float)(wavelet->amplitude * firing.amplitude * value);
    }
}

static Status warp_in_place(float *values, int64_t count, Error *error) {
    Warp *warp;
    TRY(warp_create((WarpShape){WARP_TO_STEPS, count, count, 1}, &warp, error));
    WarpSpace *space = warp_space_create(warp);
    Status status = space ? STATUS_OK : error_no_memory(error, "the wavelet");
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
        return error_no_memory(error, "the wavelet");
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

double wavelet_peak_s(const Wavelet *wavelet) {
    if (wavelet->kind != WAVELET_FILE)
        return wavelet->delay_s;
    int64_t top = 0;
    for (int64_t k = 1; k < wavelet->sample_count; k++)
        top = fabsf(wavelet->samples[k]) > fabsf(wavelet->samples[top]) ? k : top;
    /* Between the samples on either side, finely, and then on a parabola. */
    enum { PARTS = 16, POINTS = 2 * PARTS + 1 };
    float values[POINTS];
    double from_s = wavelet->delay_s + wavelet->first_s + (double)(top - 1) * wavelet->interval_s;
    Firing firing = {.dt_s = wavelet->interval_s / PARTS, .delay_s = -from_s, .amplitude = 1};
    fill(wavelet, firing, POINTS, values);
    int best = PARTS;
    for (int i = 1; i < POINTS - 1; i++)
        best = fabsf(values[i]) > fabsf(values[best]) ? i : best;
    double before = values[best - 1], after = values[best + 1];
    double bend = before - 2.0 * values[best] + after;
    double shift = bend == 0 ? 0 : fmin(fmax((before - after) / (2 * bend), -1), 1);
    return from_s + (best + shift) * firing.dt_s;
}

static double power_at(const Wavelet *wavelet, int64_t k, double time_s) {
    return pow(wavelet->samples ? wavelet->samples[k] : formula_at(wavelet, time_s), 2);
}

double wavelet_end_s(const Wavelet *wavelet) {
    double earliest_s = wavelet_peak_s(wavelet) + 1 / wavelet->dominant_hz;
    double step_s = wavelet->samples ? wavelet->interval_s : 1 / (4 * wavelet->highest_hz);
    double first_s = wavelet->samples ? wavelet->first_s : -formula_reach_s(wavelet);
    int64_t count = wavelet->samples ? wavelet->sample_count
                                     : (int64_t)fmin(-2 * first_s / step_s, MOST_SPREAD_SAMPLES);
    double total = 0;
    for (int64_t k = 0; k < count; k++)
        total += power_at(wavelet, k, first_s + (double)k * step_s);
    int64_t last = count;
    for (double tail = 0; last > 0 && tail <= FADED_ENERGY * total;) {
        last--;
        tail += power_at(wavelet, last, first_s + (double)last * step_s);
    }
    return fmax(wavelet->delay_s + first_s + (double)last * step_s, earliest_s);
}
