#include "coordinator/store/spool.h"

#include <inttypes.h>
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

typedef struct {
    int64_t *receivers; /* behind each column */
    int64_t count;
    /* With more receivers than a record holds, a level comes in several. Count what has come. */
    int64_t whole_levels, open_levels, open_floats;
} Feed;

struct Spool {
    Partial *file;
    int64_t width, levels, levels_in_file;
    int64_t block_levels, block_count;
    bool uses_blocks; /* until then, whole levels go straight to the file */
    LevelBlock blocks[MAX_BLOCKS];
    int members;
    Feed feeds[MAX_MEMBERS];
};

Status spool_create(Partial *file, int64_t levels, const Decomposition *decomposition, Spool **made,
                    Error *error) {
    Spool *spool = *made = calloc(1, sizeof *spool);
    if (!spool)
        return disk_no_memory(file->path, error);
    spool->file = file;
    spool->width = file->shape[0];
    spool->levels = levels;
    spool->levels_in_file = file->published;
    spool->block_levels = clamp_i64(BLOCK_FLOATS / spool->width, 1, levels);
    spool->block_count =
        clamp_i64(CACHE_FLOATS / (spool->block_levels * spool->width), 2, MAX_BLOCKS);
    spool->members = decomposition->partition.members;
    for (int member = 0; member < spool->members; member++) {
        const RankJob *rank_job = &decomposition->jobs[member];
        Feed *feed = &spool->feeds[member];
        feed->count = rank_job->job.head.receiver_count;
        feed->whole_levels = feed->open_levels = file->published;
        if (feed->count == 0)
            continue;
        size_t bytes = (size_t)feed->count * sizeof *feed->receivers;
        feed->receivers = malloc(bytes);
        if (!feed->receivers)
            return disk_no_memory(file->path, error);
        memcpy(feed->receivers, rank_job->receiver_index, bytes);
    }
    return STATUS_OK;
}

void spool_destroy(Spool *spool) {
    if (!spool)
        return;
    for (int i = 0; i < MAX_BLOCKS; i++)
        free(spool->blocks[i].values);
    for (int member = 0; member < spool->members; member++)
        free(spool->feeds[member].receivers);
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

static Status scatter(Spool *spool, const Feed *feed, const Record *record, Error *error) {
    const int64_t *receivers = feed->receivers + record->first_column;
    int64_t columns = record->columns;
    bool are_neighbours = receivers[columns - 1] - receivers[0] == columns - 1;
    spool->uses_blocks = true;
    for (int64_t row = 0; row < record->rows; row++) {
        int64_t level = record->first_row + row;
        LevelBlock *block;
        TRY(find_block(spool, level, &block, error));
        const float *from = record->values + row * columns;
        float *to = block->values + (level - block->first_level) * spool->width;
        if (are_neighbours)
            memcpy(to + receivers[0], from, (size_t)columns * sizeof *to);
        else
            for (int64_t column = 0; column < columns; column++)
                to[receivers[column]] = from[column];
        bool was_changed = block->changed_lo < block->changed_hi;
        block->changed_lo = was_changed ? min_i64(block->changed_lo, level) : level;
        block->changed_hi = max_i64(block->changed_hi, level + 1);
    }
    return STATUS_OK;
}

static bool is_in_range(int64_t first, int64_t count, int64_t lo, int64_t hi) {
    return first >= lo && first < hi && count > 0 && count <= hi - first;
}

Status spool_take(Spool *spool, int member, const Record *record, Error *error) {
    Feed *feed = &spool->feeds[member];
    if (!is_in_range(record->first_row, record->rows, feed->whole_levels, spool->levels) ||
        !is_in_range(record->first_column, record->columns, 0, feed->count) ||
        record->first_row > feed->open_levels || record->rows * record->columns > RECORD_FLOATS)
        return error_set(error, STATUS_WORKER,
                         "a worker sent traces for step %" PRId64 " that do not follow its last",
                         record->first_row);

    if (record->columns == spool->width && !spool->uses_blocks)
        TRY(write_levels(spool, record->first_row, record->rows, record->values, error));
    else
        TRY(scatter(spool, feed, record, error));

    feed->open_levels = max_i64(feed->open_levels, record->first_row + record->rows);
    feed->open_floats += record->rows * record->columns;
    if (feed->open_floats == (feed->open_levels - feed->whole_levels) * feed->count) {
        feed->whole_levels = feed->open_levels;
        feed->open_floats = 0;
    }
    return STATUS_OK;
}

Status spool_publish(Spool *spool, int64_t step, Error *error) {
    int64_t whole = INT64_MAX;
    for (int member = 0; member < spool->members; member++)
        if (spool->feeds[member].count > 0)
            whole = min_i64(whole, spool->feeds[member].whole_levels);
    if (whole == INT64_MAX)
        return partial_cut(spool->file, clamp_i64(step + 1, spool->file->published, spool->levels),
                           error);
    for (int64_t i = 0; i < spool->block_count; i++)
        if (spool->blocks[i].changed_lo < whole)
            TRY(write_block(spool, &spool->blocks[i], error));
    return partial_publish(spool->file, whole, error);
}
