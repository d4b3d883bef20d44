/* The source's time function s(t): a formula, or a file's samples joined by sinc interpolation. */
#ifndef ISOFD_COORDINATOR_SIGNAL_WAVELET_H
#define ISOFD_COORDINATOR_SIGNAL_WAVELET_H

#include "config/settings.h"

typedef struct {
    WaveletKind kind;
    double amplitude, delay_s;
    double dominant_hz; /* a formula's frequency, or the peak of a file's spectrum; positive */
    double highest_hz;  /* above it the spectrum stays under a thirtieth of its peak */
    /* What it was made from: a formula's frequencies or a file's samples, and a band or zeros. */
    double frequency_hz, corners_hz[CORNERS], given_first_s, band_hz[CORNERS];
    uint64_t hash;
    /* Sample k is at delay_s + first_s + k interval_s. A formula has none, unless it has a band. */
    float *samples;
    int64_t sample_count;
    double first_s, interval_s;
} Wavelet;

/* The spec gives the delay, amplitude and band. The samples are copied, and must be finite and not
 * all zero. One of many has its frequencies measured more coarsely, which is quicker. After a
 * failure of either function the wavelet must still be destroyed. */
MUST_CHECK Status wavelet_from_samples(const WaveletSpec *spec, const float *samples, int64_t count,
                                       double first_s, double interval_s, bool is_one_of_many,
                                       Wavelet *wavelet, Error *error);
MUST_CHECK Status wavelet_from_formula(const WaveletSpec *spec, Wavelet *wavelet, Error *error);
void wavelet_destroy(Wavelet *wavelet); /* accepts a zeroed Wavelet */

/* When the wavelet first reaches a hundredth of its peak, before any delay. */
double wavelet_onset_s(const Wavelet *wavelet);

/* When it is strongest, with its delay. */
double wavelet_peak_s(const Wavelet *wavelet);

/* When it has faded, with its delay: a period after its peak, or later if more than a
 * thousandth of its energy is still to come then. */
double wavelet_end_s(const Wavelet *wavelet);

/* The trace interval for a run file that gives none: the largest of 1, 2 or 4 times a power of
 * ten that has 8 samples in the shortest period. */
double wavelet_default_interval_s(const Wavelet *wavelet);

/* How one source fires the wavelet. */
typedef struct {
    double dt_s;
    int64_t steps;             /* with any extra ones; see resample_steps_needed */
    double delay_s, amplitude; /* of an array element, on top of the wavelet's own; else 0 and 1 */
    bool correct_dispersion;   /* warp the spectrum, as the traces' correction expects */
} Firing;

/* Fills values[0 .. steps] with s(n dt): one row of Job.wavelets. */
MUST_CHECK Status wavelet_sample(const Wavelet *wavelet, Firing firing, float *values,
                                 Error *error);

#endif
