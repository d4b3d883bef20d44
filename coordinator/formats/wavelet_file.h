/* A wavelet's samples from a table or an array. */
#ifndef ISOFD_COORDINATOR_FORMATS_WAVELET_FILE_H
#define ISOFD_COORDINATOR_FORMATS_WAVELET_FILE_H

#include "config/settings.h"
#include "coordinator/log/notes.h"

enum { MAX_WAVELET_SAMPLES = 10000000 };

typedef struct {
    float *samples; /* [count][sample_count]: finite, and in no wavelet all zero */
    int64_t count, sample_count;
    double first_s, interval_s;
    ModelNotes notes;
} WaveletFile;

/* After a failure the file must still be destroyed. */
MUST_CHECK Status wavelet_file_read(const WaveletSpec *spec, WaveletFile *file, Error *error);
void wavelet_file_destroy(WaveletFile *file);

#endif
