/* An array in a memfd of another process of this user, which is opened through /proc/PID/fd. The
 * owner keeps the descriptor open for as long as a job that names it runs. */
#ifndef ISOFD_PROTO_SHARED_ARRAY_H
#define ISOFD_PROTO_SHARED_ARRAY_H

#include "proto/error.h"

#include <stdint.h>

/* Has no padding bytes, so that it can be compared as memory. */
typedef struct {
    int32_t pid, fd; /* fd is -1 for none */
    int64_t offset_bytes;
    /* New for each content, so that a change in place or a reused descriptor is noticed. */
    uint64_t serial;
} SharedArray;

/* Names what process `pid` now has at the start of `fd`, with a serial that no call gave before. */
SharedArray shared_array_name(int32_t pid, int32_t fd);

/* The whole file that holds a SharedArray. Zeroed, it holds nothing. */
typedef struct {
    char *base;
    int64_t bytes;
    uint64_t device, inode;
} SharedMapping;

/* Whether `mapping` is the whole of the file that `array` is in now. */
bool shared_array_is_mapped(SharedArray array, const SharedMapping *mapping);

/* Puts that file in `mapping`, unless it is there already, and checks that it holds `bytes` of the
 * array. They start at mapping->base + array.offset_bytes. `name` is for the message. */
MUST_CHECK Status shared_array_map(SharedArray array, int64_t bytes, bool is_writable,
                                   const char *name, SharedMapping *mapping, Error *error);
void shared_array_unmap(SharedMapping *mapping);

#endif
