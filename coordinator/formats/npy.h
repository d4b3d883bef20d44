/* NumPy's .npy files: the header, read and written, and small arrays read whole. */
#ifndef ISOFD_COORDINATOR_FORMATS_NPY_H
#define ISOFD_COORDINATOR_FORMATS_NPY_H

#include "config/settings.h"
#include "coordinator/formats/samples.h"

enum { NPY_MAX_RANK = 8, NPY_HEADER_BYTES = 128 };

typedef struct {
    Encoding encoding;
    bool is_fortran_order; /* the first index is the fastest */
    int rank;
    int64_t shape[NPY_MAX_RANK];
    int64_t count; /* of values */
    int64_t data_offset;
} NpyHeader;

/* Whether the first `size` bytes of a file are those of an npy file. */
bool npy_has_magic(const void *bytes, int64_t size);

/* Reads the header of an array of real numbers, and checks that the file is as long as it says.
 * A client's `array`, if not NULL, stands in for the header. `path` is for messages. Failures are
 * STATUS_INPUT. */
MUST_CHECK Status npy_read_header(int fd, const char *path, const InputArray *array,
                                  NpyHeader *header, Error *error);

/* Whether the input is a client's array, or is named as an npy file is. */
bool npy_is_meant(const char *path, const InputArray *array);

/* Reads a whole array of at most `max_count` values, in C order whatever the file's. The caller
 * frees `*values`. */
MUST_CHECK Status npy_load(const char *path, const InputArray *array, int64_t max_count,
                           NpyHeader *header, double **values, Error *error);

/* The header of a little-endian float32 array in C order, of rank 1 to 4. Its size never changes,
 * so it can be written again as a file grows. */
void npy_format_header(char header[NPY_HEADER_BYTES], int rank, const int64_t *shape);
/* The same for an array whose first index is the fastest. */
void npy_format_fortran_header(char header[NPY_HEADER_BYTES], int rank, const int64_t *shape);

#endif
