/* The shot-by-shot half of a sink that takes finished traces alone (SinkGathers). It keeps a shot's
 * records in memory, resamples them in the background, and hands them over. These are
 * SinkOperations. */
#ifndef ISOFD_COORDINATOR_TASK_COLLECTOR_H
#define ISOFD_COORDINATOR_TASK_COLLECTOR_H

#include "coordinator/task/sink.h"

MUST_CHECK Status collector_begin(Sink *sink, const Decomposition *decomposition, SinkShot **made,
                                  StartPoint *start, Error *error);
MUST_CHECK Status collector_take(SinkShot *base, int member, const Record *record, Error *error);
MUST_CHECK Status collector_advance(SinkShot *base, int64_t step, Error *error);
void collector_finish(SinkShot *base, const TeamWork *work);
MUST_CHECK Status collector_stop(SinkShot *base, const TeamWork *work, const Fault *fault,
                                 int64_t *saved_step, Error *error);

#define COLLECTOR_OPERATIONS                                                                       \
    .begin = collector_begin, .take = collector_take, .advance = collector_advance,                \
    .finish = collector_finish, .stop = collector_stop

#endif
