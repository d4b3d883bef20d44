/* The source's time function s(t): a formula, or a file's samples joined by sinc interpolation. */
#ifndef ISOFD_COORDINATOR_SURVEY_WAVELET_H
#define ISOFD_COORDINATOR_SURVEY_WAVELET_H

#include "config/settings.h"

enum { MAX_WAVELET_SAMPLES = 10000000 };

typedef struct {
    WaveletKind kind;
    double amplitude, delay_s;
    double dominant_hz; /* a formula's frequency, or the peak of a file's spectrum; positive */
    double highest_hz;  /* above it the spectrum stays under a thirtieth of its peak */
    /* A file's sample k is at delay_s + first_s + k interval_s. A formula has none. */
    float *samples;
    int64_t sample_count;
    double first_s, interval_s;
} Wavelet;

/* Reads the file, if there is one. Warns when t = 0 cuts off the start of the wavelet. */
MUST_CHECK Status wavelet_create(const WaveletSpec *spec, Wavelet *wavelet, Error *error);
void wavelet_destroy(Wavelet *wavelet); /* accepts a zeroed Wavelet */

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
