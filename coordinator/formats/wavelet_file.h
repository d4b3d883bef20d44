/* Wavelets from a table, an array, or the traces of a SEG-Y or SU file. */
#ifndef ISOFD_COORDINATOR_FORMATS_WAVELET_FILE_H
#define ISOFD_COORDINATOR_FORMATS_WAVELET_FILE_H

#include "config/settings.h"
#include "coordinator/log/notes.h"

enum { MAX_WAVELET_SAMPLES = 10000000, MAX_WAVELET_FILE_SAMPLES = 250000000 };

typedef struct {
    float *samples;  /* [count][sample_count]: finite, and no row all zero */
    double *first_s; /* [count] */
    int64_t count, sample_count;
    double interval_s;
    ModelNotes notes;
} WaveletFile;

/* After a failure the file must still be destroyed. */
MUST_CHECK Status wavelet_file_read(const WaveletSpec *spec, WaveletFile *file, Error *error);
void wavelet_file_destroy(WaveletFile *file);

#endif
