/* Whole reads and writes at an offset, past short counts and signals. */
#ifndef ISOFD_PROTO_FILE_H
#define ISOFD_PROTO_FILE_H

#include "proto/error.h"

#include <stdint.h>

/* `path` is for the message. A failure, or an early end of the file, is STATUS_INPUT. */
MUST_CHECK Status file_read_at(int fd, const char *path, void *bytes, int64_t size, int64_t offset,
                               Error *error);

/* A failure is STATUS_OUTPUT. */
MUST_CHECK Status file_write_at(int fd, const char *path, const void *bytes, int64_t size,
                                int64_t offset, Error *error);

/* Fills `error` from errno as "cannot ACTION PATH: cause", with a hint. Returns STATUS_OUTPUT. */
#define file_output_error(error, action, path)                                                     \
    (file_describe_failure(error, action, path), error_status(error))
void file_describe_failure(Error *error, const char *action, const char *path);

#endif
