/* A test's own folder and memory. Criterion runs each test in a process of its own, and both go
 * when that ends, so nothing that tests/support returns is freed by the caller.
 *
 * Every helper in tests/support fails the test itself when it cannot do its job, so none may be
 * called from a forked child. A `name` is relative to the folder, unless it starts with a slash.
 * ISOFD_TEST_KEEP=1 leaves the folder behind and prints where it is. */
#ifndef ISOFD_TESTS_SUPPORT_SCRATCH_H
#define ISOFD_TESTS_SUPPORT_SCRATCH_H

#include "proto/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Zeroed memory. */
void *scratch_alloc(int64_t count, int64_t size);
/* Frees memory from any scratch_ function before the test ends, for tests that loop. */
void scratch_free(const void *memory);
char *scratch_format(const char *format, ...) PRINTF_LIKE(1, 2);

const char *scratch_folder(void);
const char *scratch_path(const char *name);

/* These two make the folders on the way, and return the whole path. */
const char *scratch_write(const char *name, const char *format, ...) PRINTF_LIKE(2, 3);
const char *scratch_write_bytes(const char *name, const void *bytes, int64_t size);

/* The whole file with a NUL after it. `size` may be NULL. */
char *scratch_read(const char *name, int64_t *size);
bool scratch_exists(const char *name);
/* Removes a file or a whole folder, if it is there. */
void scratch_remove(const char *name);

/* The whole path of a file under ../shared/data. Skips the test when it is not there. */
const char *scratch_outside_data(const char *name);

#endif
