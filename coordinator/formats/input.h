/* Opening a user's data file. */
#ifndef ISOFD_COORDINATOR_FORMATS_INPUT_H
#define ISOFD_COORDINATOR_FORMATS_INPUT_H

#include "config/settings.h"

#include <stdint.h>

/* Opens a regular file that is not empty. A pipe or a device is refused without waiting on it.
 * With `array`, the descriptor is a copy of that one's. `*fd` is -1 after a failure. */
MUST_CHECK Status input_open(const char *path, const InputArray *array, int *fd, int64_t *size,
                             Error *error);

/* A file with no name in TMPDIR, into which `path` is to be unpacked, and a write to it. */
MUST_CHECK Status input_create_scratch(const char *path, int *fd, Error *error);
MUST_CHECK Status input_write_scratch(const char *path, int fd, const void *bytes, int64_t size,
                                      int64_t offset, Error *error);

/* If the open file is gzipped, replaces it with an unpacked copy. */
MUST_CHECK Status input_gunzip(const char *path, int *fd, int64_t *size, bool *was_packed,
                               Error *error);

#define input_no_memory(error, path)                                                               \
    error_set(error, STATUS_INPUT, "there is not enough memory to read %s", path)

#endif
