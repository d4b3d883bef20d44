#include "coordinator/store/spool.h"

#include "coordinator/task/trace_feeds.h"

#include <stdlib.h>
#include <string.h>

/* One member's receivers may lie anywhere in a level, so levels are put together in a few blocks of
 * memory and written whole. A member that lags by more than those hold costs a read and a second
 * write of each block; nothing else depends on the members keeping pace. */
enum { BLOCK_FLOATS = 1 << 19, CACHE_FLOATS = 1 << 24, MAX_BLOCKS = CACHE_FLOATS / BLOCK_FLOATS };

typedef struct {
    float *values;
    int64_t first_level;
    int64_t changed_lo, changed_hi; /* the levels that the file lacks */
} LevelBlock;

struct Spool {
    Partial *file;
    int64_t width, levels_in_file;
    int64_t block_levels, block_count;
    bool uses_blocks; /* until then, whole levels go straight to the file */
    LevelBlock blocks[MAX_BLOCKS];
    TraceFeeds feeds;
};

Status spool_create(Partial *file, int64_t levels, const Decomposition *decomposition, Spool **made,
                    Error *error) {
    Spool *spool = *made = calloc(1, sizeof *spool);
    if (!spool)
        return disk_no_memory(file->path, error);
    spool->file = file;
    spool->width = file->shape[0];
    spool->levels_in_file = file->published;
    spool->block_levels = clamp_i64(BLOCK_FLOATS / spool->width, 1, levels);
    spool->block_count =
        clamp_i64(CACHE_FLOATS / (spool->block_levels * spool->width), 2, MAX_BLOCKS);
    trace_feeds_start(&spool->feeds, decomposition, file->published, levels);
    return STATUS_OK;
}

void spool_destroy(Spool *spool) {
    if (!spool)
        return;
    for (int i = 0; i < MAX_BLOCKS; i++)
        free(spool->blocks[i].values);
    free(spool);
}

static Status write_levels(Spool *spool, int64_t first, int64_t count, const float *values,
                           Error *error) {
    TRY(partial_write(spool->file, first * spool->width, count * spool->width, values, error));
    spool->levels_in_file = max_i64(spool->levels_in_file, first + count);
    return STATUS_OK;
}

static Status write_block(Spool *spool, LevelBlock *block, Error *error) {
    if (block->changed_lo >= block->changed_hi)
        return STATUS_OK;
    const float *values = block->values + (block->changed_lo - block->first_level) * spool->width;
    TRY(write_levels(spool, block->changed_lo, block->changed_hi - block->changed_lo, values,
                     error));
    block->changed_lo = block->changed_hi = 0;
    return STATUS_OK;
}

/* Brings `level` into memory. Each stretch of levels has one block that it can be in. */
static Status find_block(Spool *spool, int64_t level, LevelBlock **found, Error *error) {
    int64_t stretch = level / spool->block_levels, first = stretch * spool->block_levels;
    LevelBlock *block = *found = &spool->blocks[stretch % spool->block_count];
    if (block->values && block->first_level == first)
        return STATUS_OK;
    TRY(write_block(spool, block, error));
    int64_t floats = spool->block_levels * spool->width;
    if (!block->values)
        block->values = malloc((size_t)floats * sizeof(float));
    if (!block->values)
        return disk_no_memory(spool->file->path, error);
    int64_t stored =
        clamp_i64(spool->levels_in_file - first, 0, spool->block_levels) * spool->width;
    memset(block->values + stored, 0, (size_t)(floats - stored) * sizeof(float));
    block->first_level = first;
    return partial_read(spool->file, first * spool->width, stored, block->values, error);
}

static Status scatter(Spool *spool, int member, const Record *record, Error *error) {
    spool->uses_blocks = true;
    for (int64_t row = 0; row < record->rows; row++) {
        int64_t level = record->first_row + row;
        LevelBlock *block;
        TRY(find_block(spool, level, &block, error));
        trace_feeds_scatter(&spool->feeds, member, record, row,
                            block->values + (level - block->first_level) * spool->width);
        bool was_changed = block->changed_lo < block->changed_hi;
        block->changed_lo = was_changed ? min_i64(block->changed_lo, level) : level;
        block->changed_hi = max_i64(block->changed_hi, level + 1);
    }
    return STATUS_OK;
}

Status spool_take(Spool *spool, int member, const Record *record, Error *error) {
    TRY(trace_feeds_accept(&spool->feeds, member, record, error));
    if (record->columns == spool->width && !spool->uses_blocks)
        return write_levels(spool, record->first_row, record->rows, record->values, error);
    return scatter(spool, member, record, error);
}

Status spool_publish(Spool *spool, int64_t step, Error *error) {
    int64_t whole = trace_feeds_whole_levels(&spool->feeds);
    if (whole == INT64_MAX)
        return partial_cut(spool->file,
                           clamp_i64(step + 1, spool->file->published, spool->feeds.levels), error);
    for (int64_t i = 0; i < spool->block_count; i++)
        if (spool->blocks[i].changed_lo < whole)
            TRY(write_block(spool, &spool->blocks[i], error));
    return partial_publish(spool->file, whole, error);
}
