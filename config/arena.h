/* Many small allocations that are freed together. */
#ifndef ISOFD_CONFIG_ARENA_H
#define ISOFD_CONFIG_ARENA_H

#include "proto/error.h"

/* Empty when zeroed. */
typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* These return zeroed memory and formatted text; or NULL, with `error` filled in. */
void *arena_allocate(Arena *arena, size_t size, Error *error);
char *arena_print(Arena *arena, Error *error, const char *format, ...) PRINTF_LIKE(3, 4);

void arena_destroy(Arena *arena);

#endif
