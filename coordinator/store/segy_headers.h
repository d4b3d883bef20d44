/* What the SEG-Y headers say of a task's traces, in a shot's file and in a merged one. */
#ifndef ISOFD_COORDINATOR_STORE_SEGY_HEADERS_H
#define ISOFD_COORDINATOR_STORE_SEGY_HEADERS_H

#include "coordinator/formats/segy/gather.h"
#include "coordinator/store/disk.h"
#include "coordinator/task/fingerprint.h"
#include "coordinator/task/shot.h"

/* Starts the file of shot `id` or, with `id` 0, of all the survey's shots. */
MUST_CHECK Status segy_headers_begin(const Task *task, const Fingerprint *job, int64_t id,
                                     Component component, const Draft *draft, SegyWriter *writer,
                                     Error *error);

/* Writes the shot's receivers [first, first + count), whose first is the file's trace `place`. */
MUST_CHECK Status segy_headers_write(const SegyWriter *writer, const Shot *shot, bool is_merged,
                                     int64_t place, int64_t first, int64_t count,
                                     const float *samples, Error *error);

#endif
