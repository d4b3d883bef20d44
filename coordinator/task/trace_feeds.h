/* Follows the records of traces that each member of a team sends, and refuses any out of order. */
#ifndef ISOFD_COORDINATOR_TASK_TRACE_FEEDS_H
#define ISOFD_COORDINATOR_TASK_TRACE_FEEDS_H

#include "coordinator/task/decomposition.h"
#include "proto/ring.h"

typedef struct {
    const int64_t *receivers; /* behind each column; borrowed from the decomposition */
    int64_t count;
    /* With more receivers than a record holds, a level comes in several. Count what has come. */
    int64_t whole_levels, open_levels, open_floats;
} TraceFeed;

typedef struct {
    int members;
    int64_t levels;
    TraceFeed feeds[MAX_MEMBERS];
} TraceFeeds;

/* Of `levels` in all, those before `first_level` have come already. */
void trace_feeds_start(TraceFeeds *feeds, const Decomposition *decomposition, int64_t first_level,
                       int64_t levels);

/* Counts a record in. One that is not the next of that member's is STATUS_WORKER. */
MUST_CHECK Status trace_feeds_accept(TraceFeeds *feeds, int member, const Record *record,
                                     Error *error);

/* Copies one row of an accepted record to its receivers' places in `level`. */
void trace_feeds_scatter(const TraceFeeds *feeds, int member, const Record *record, int64_t row,
                         float *level);

/* The levels that every member has given; INT64_MAX when all receivers are dead. */
int64_t trace_feeds_whole_levels(const TraceFeeds *feeds);

#endif
