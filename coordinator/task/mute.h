/* Where the traces of a gradient or a migration start to count. */
#ifndef ISOFD_COORDINATOR_TASK_MUTE_H
#define ISOFD_COORDINATOR_TASK_MUTE_H

#include "coordinator/task/imaging.h"

/* The length of the taper; 0 where the task has no mute. */
float mute_taper_samples(const Task *task);

/* Gives each of an item's receivers a window from its mute to the trace's end. */
void mute_fill_windows(const Task *task, int64_t item, TraceWindow *windows);

#endif
