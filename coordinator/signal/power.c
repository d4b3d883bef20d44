#include "coordinator/signal/power.h"

#include <complex.h>

static const double REACH = 1.6; /* 4 times a Ricker wavelet's frequency */

static double samples_amplitude(const Wavelet *wavelet, double hz) {
    if (2 * hz * wavelet->interval_s > 1)
        return 0;
    double complex turn = cexp(2 * M_PI * I * hz * wavelet->interval_s), sum = 0;
    for (int64_t k = 0; k < wavelet->sample_count; k++)
        sum = sum * turn + wavelet->samples[k];
    return cabs(sum);
}

static double amplitude_at(const Wavelet *wavelet, double hz) {
    if (wavelet->samples)
        return samples_amplitude(wavelet, hz);
    const double *corner = wavelet->corners_hz;
    if (wavelet->kind == WAVELET_ORMSBY) {
        double rise = hz < corner[1] ? (hz - corner[0]) / (corner[1] - corner[0]) : 1;
        return fmax(fmin(rise, (corner[3] - hz) / (corner[3] - corner[2])), 0);
    }
    double ratio = hz / wavelet->frequency_hz;
    if (wavelet->kind == WAVELET_RICKER)
        return ratio * ratio * exp(-ratio * ratio);
    return exp(-pow(M_PI * (ratio - 1), 2) / 2) + exp(-pow(M_PI * (ratio + 1), 2) / 2);
}

PowerSpectrum power_of_wavelet(const Wavelet *wavelet, int dimensions) {
    PowerSpectrum power = {.highest_hz = wavelet->highest_hz};
    double total = 0;
    for (int i = 0; i < POWER_BINS; i++) {
        double hz = power.hz[i] = (i + 0.5) * REACH * wavelet->highest_hz / POWER_BINS;
        total += power.share[i] = pow(amplitude_at(wavelet, hz), 2) / (dimensions == 2 ? hz : 1);
    }
    /* A band narrower than a bin may fall between two. */
    for (int i = 0; i < POWER_BINS; i++)
        power.share[i] = total > 0 ? power.share[i] / total : i == (int)(POWER_BINS / REACH);
    return power;
}

double power_like_ricker_hz(const PowerSpectrum *power) {
    /* The mean of (f / highest)^8 over a Ricker wavelet's energy, f^4 exp(-2 f^2 / f0^2). */
    const double ricker_moment = 5.0 * 7 * 9 * 11 / 256 / pow(2.5, 8);
    double moment = 0;
    for (int i = 0; i < POWER_BINS; i++)
        moment += power->share[i] * pow(power->hz[i] / power->highest_hz, 8);
    return power->highest_hz * pow(moment / ricker_moment, 0.125);
}
