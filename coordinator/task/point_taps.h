/* The taps of a shot's sources and traces. */
#ifndef ISOFD_COORDINATOR_TASK_POINT_TAPS_H
#define ISOFD_COORDINATOR_TASK_POINT_TAPS_H

#include "coordinator/task/shot.h"

Taps shot_source_taps(const Shot *shot, int64_t source);

/* Of a live trace. Those of a particle velocity give the pressure's slope over the density, or over
 * 1 where that is uniform; a TraceMaker does the rest. */
Taps shot_trace_taps(const Shot *shot, int64_t trace);

static inline bool shot_trace_is_dead(const Shot *shot, int64_t trace) {
    return shot->is_dead[trace % shot->receiver_count];
}

#endif
