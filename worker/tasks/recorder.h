/* Slices and traces, from the device into this member's ring. */
#ifndef ISOFD_WORKER_TASKS_RECORDER_H
#define ISOFD_WORKER_TASKS_RECORDER_H

#include "worker/comm/member.h"

typedef struct {
    Member *member;
    const Slab *slab;
    const Job *job;
    int64_t first_level, rows; /* what the device's block of traces holds */
    int64_t next_slice_step;   /* INT64_MAX when no frame is left */
    double flushed_s;
} Recorder;

/* `level` is the first to be recorded. */
Recorder recorder_start(Member *member, const Slab *slab, const Job *job, int64_t level);

/* Samples the receivers and takes any frames of the next level, which is in `field`. */
MUST_CHECK Status recorder_take(Recorder *recorder, int field, Error *error);

/* How many levels may be sampled from row `recorder->rows` on, with no frame before the last. */
int64_t recorder_room(const Recorder *recorder);
/* As recorder_take, for levels that are sampled already. The last of them is in `field`. */
MUST_CHECK Status recorder_accept(Recorder *recorder, int64_t levels, int field, Error *error);

/* Sends the traces that the device still holds. */
MUST_CHECK Status recorder_flush(Recorder *recorder, Error *error);

#endif
