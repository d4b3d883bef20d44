#include "config/arena.h"

#include "proto/box.h"

#include <stdarg.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 32768 };

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t used, size;
    _Alignas(double) char bytes[];
} ArenaBlock;

void *arena_allocate(Arena *arena, size_t size, Error *error) {
    size = (size_t)round_up((int64_t)size, sizeof(double));
    ArenaBlock *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        block = calloc(1, sizeof *block + room);
        if (!block) {
            error_set(error, STATUS_INPUT, "not enough memory to read the run file");
            return NULL;
        }
        block->older = arena->newest;
        block->size = room;
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

char *arena_print(Arena *arena, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_allocate(arena, size, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_destroy(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
