/* Slices and traces, from the device into this member's ring. */
#ifndef ISOFD_WORKER_TASKS_RECORDER_H
#define ISOFD_WORKER_TASKS_RECORDER_H

#include "worker/propagator/propagator.h"

typedef struct {
    Member *member;
    Propagator *propagator;
    const Job *job;
    int64_t frame_level; /* of the next frame; INT64_MAX when none is left */
    int64_t full_level;  /* the one that fills the device's block of traces */
    double flushed_s;
} Recorder;

/* Sets the propagator's first two hooks. */
void recorder_start(Recorder *recorder, Propagator *propagator, const Job *job);

/* Sends the traces that the device holds. */
MUST_CHECK Status recorder_flush(Recorder *recorder, Error *error);
/* Does so if it has held them for long. */
MUST_CHECK Status recorder_flush_old(Recorder *recorder, Error *error);

#endif
