#include "coordinator/task/trace_feeds.h"

#include <inttypes.h>
#include <string.h>

void trace_feeds_start(TraceFeeds *feeds, const Decomposition *decomposition, int64_t first_level,
                       int64_t levels) {
    feeds->members = decomposition->partition.members;
    feeds->levels = levels;
    for (int member = 0; member < feeds->members; member++) {
        const RankJob *job = &decomposition->jobs[member];
        feeds->feeds[member] = (TraceFeed){job->receiver_index, job->job.head.receiver_count,
                                           first_level, first_level, 0};
    }
}

static bool is_in_range(int64_t first, int64_t count, int64_t lo, int64_t hi) {
    return first >= lo && first < hi && count > 0 && count <= hi - first;
}

Status trace_feeds_accept(TraceFeeds *feeds, int member, const Record *record, Error *error) {
    TraceFeed *feed = &feeds->feeds[member];
    if (record->kind != RECORD_TRACES ||
        !is_in_range(record->first_row, record->rows, feed->whole_levels, feeds->levels) ||
        !is_in_range(record->first_column, record->columns, 0, feed->count) ||
        record->first_row > feed->open_levels || record->rows * record->columns > RECORD_FLOATS)
        return error_set(error, STATUS_WORKER,
                         "a worker sent traces for step %" PRId64 " that do not follow its last",
                         record->first_row);
    feed->open_levels = max_i64(feed->open_levels, record->first_row + record->rows);
    feed->open_floats += record->rows * record->columns;
    if (feed->open_floats == (feed->open_levels - feed->whole_levels) * feed->count) {
        feed->whole_levels = feed->open_levels;
        feed->open_floats = 0;
    }
    return STATUS_OK;
}

void trace_feeds_scatter(const TraceFeeds *feeds, int member, const Record *record, int64_t row,
                         float *level) {
    const int64_t *receivers = feeds->feeds[member].receivers + record->first_column;
    int64_t columns = record->columns;
    const float *from = record->values + row * columns;
    if (receivers[columns - 1] - receivers[0] == columns - 1)
        memcpy(level + receivers[0], from, (size_t)columns * sizeof *level);
    else
        for (int64_t column = 0; column < columns; column++)
            level[receivers[column]] = from[column];
}

int64_t trace_feeds_whole_levels(const TraceFeeds *feeds) {
    int64_t whole = INT64_MAX;
    for (int member = 0; member < feeds->members; member++)
        if (feeds->feeds[member].count > 0)
            whole = min_i64(whole, feeds->feeds[member].whole_levels);
    return whole;
}
