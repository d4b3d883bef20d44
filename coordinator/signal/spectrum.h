/* Measuring and filtering a short signal's spectrum. */
#ifndef ISOFD_COORDINATOR_SIGNAL_SPECTRUM_H
#define ISOFD_COORDINATOR_SIGNAL_SPECTRUM_H

#include "proto/error.h"

#include <stdint.h>

/* Of the spectrum's peak: what counts as its end. */
#define SPECTRUM_FLOOR 0.0328

/* The largest size of any sample. */
float spectrum_peak(const float *samples, int64_t count);

/* Where the spectrum peaks, and where it ends. The samples are not all zero, and are padded to
 * `padding` times their length. */
MUST_CHECK Status spectrum_measure(const float *samples, int64_t count, double interval_s,
                                   int padding, double *dominant_hz, double *highest_hz,
                                   Error *error);

/* A weak scatterer multiplies a spectrum by the frequency squared, which counts here only up to
 * `most`. For each of `tails`, finds where so much of that product's norm lies above. Frequencies
 * are in cycles a sample, and 0 for a signal that is all zero. */
MUST_CHECK Status spectrum_scattered_band(const float *samples, int64_t count, double most,
                                          const double *tails, int tail_count, double *edges,
                                          Error *error);

/* A zero-phase band-pass in place, with slopes of half a cosine. The caller leaves room at both
 * ends for the signal to spread. */
MUST_CHECK Status spectrum_filter(float *samples, int64_t count, double interval_s,
                                  const double band_hz[4], Error *error);

#endif
