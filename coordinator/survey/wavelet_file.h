/* A wavelet's samples from a table or an npy file. */
#ifndef ISOFD_COORDINATOR_SURVEY_WAVELET_FILE_H
#define ISOFD_COORDINATOR_SURVEY_WAVELET_FILE_H

#include "coordinator/survey/wavelet.h"

/* Sets the samples, which are finite and not all zero, with first_s and interval_s. After a
 * failure the wavelet must still be destroyed. */
MUST_CHECK Status wavelet_file_read(const WaveletSpec *spec, Wavelet *wavelet, Error *error);

#endif
