/* The wavelet that a run file asks for, or one for each shot. */
#ifndef ISOFD_COORDINATOR_SURVEY_WAVELETS_H
#define ISOFD_COORDINATOR_SURVEY_WAVELETS_H

#include "coordinator/signal/wavelet.h"

typedef struct {
    Wavelet *items;
    int64_t count;
} Wavelets;

/* Reads the file, if there is one. Warns when t = 0 cuts off the start of a wavelet. */
MUST_CHECK Status wavelets_create(const WaveletSpec *spec, Wavelets *wavelets, Error *error);
/* From samples[wavelet][sample], the first at t = 0. None may be all zero, or not finite. Destroy
 * `wavelets` whether or not it works. */
MUST_CHECK Status wavelets_from_samples(const float *samples, int64_t count, int64_t sample_count,
                                        double interval_s, Wavelets *wavelets, Error *error);
void wavelets_destroy(Wavelets *wavelets); /* accepts zeroed ones */

/* A checksum of what was given, and not of samples whose last bits depend on the machine. */
uint64_t wavelets_hash(const Wavelet *wavelet);

#endif
