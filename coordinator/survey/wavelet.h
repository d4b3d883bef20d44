/* The wavelet that a run file asks for. */
#ifndef ISOFD_COORDINATOR_SURVEY_WAVELET_H
#define ISOFD_COORDINATOR_SURVEY_WAVELET_H

#include "coordinator/signal/wavelet.h"

/* Reads the file, if there is one. Warns when t = 0 cuts off the start of the wavelet. */
MUST_CHECK Status wavelet_create(const WaveletSpec *spec, Wavelet *wavelet, Error *error);

#endif
