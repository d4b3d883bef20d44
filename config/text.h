/* A user's text file as UTF-8, however it was saved. */
#ifndef ISOFD_CONFIG_TEXT_H
#define ISOFD_CONFIG_TEXT_H

#include "proto/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Valid UTF-8 with no byte-order mark and no NUL but the one after it. Lines end in '\n' alone. */
typedef struct {
    char *bytes;
    int64_t size;
    bool guessed; /* it was not Unicode, and was read as Windows-1252 */
} Text;

/* Reads a file or a pipe of at most `most_bytes`. It may be UTF-8 or UTF-16, with or without a
 * byte-order mark, UTF-32 with one, or Windows-1252; with LF, CRLF or CR. Binary files are refused.
 * After a failure `text` is empty. */
MUST_CHECK Status text_read(const char *path, int64_t most_bytes, Text *text, Error *error);

/* The same for bytes in memory. `path` is for messages. */
MUST_CHECK Status text_decode(const char *path, const void *bytes, int64_t size, Text *text,
                              Error *error);

void text_destroy(Text *text);

/* The line and column, in characters, of the byte at `offset`. */
Where text_where(const char *path, const char *bytes, int64_t offset);

#endif
