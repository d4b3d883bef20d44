/* Many small shots of one domain shape, for a lone worker, which finishes their traces itself.
 * There are no grants, slices or checkpoints. The imaging tasks run as batches too, whatever the
 * size of their shots. Every member of a team then gets the same request.
 *
 * Shots are finished in order, and each raises WorkerSlot.shots_finished once its traces are in
 * place. So if the worker fails, those that it counted since the BATCH was sent are whole, and the
 * next is the one at fault. For FAULT_NUMERICAL, `step` and `fault_cell` are as in a job of that
 * shot; where the field stayed finite but the traces overflow, fault_cell is -1 on every axis. */
#ifndef ISOFD_PROTO_BATCH_H
#define ISOFD_PROTO_BATCH_H

#include "proto/imaging.h"
#include "proto/signal/resample.h"

/* Shots may share taps and wavelets. It is quickest when those that share are neighbours. */
typedef struct {
    /* These replace the values in BatchHead's setup and traces. */
    int64_t window_first[AXES];
    int64_t velocity_offset_bytes, density_offset_bytes;
    int64_t traces_offset_bytes; /* of its float32 [receiver_count][timing.samples], or its share */
    int64_t input_offset_bytes;  /* replaces that of ImagingHead.input */
    int64_t first_window;        /* in a task that makes images, it has receiver_count of them */

    int64_t first_source, source_count;     /* in BatchRequest.taps */
    int64_t first_receiver, receiver_count; /* likewise; a dead one is taps_dead() */
    int64_t first_wavelet;                  /* its sources have source_count rows from this one */
} ShotEntry;

typedef struct {
    Setup setup; /* of one member, unless it is for imaging */
    ImagingHead imaging;
    SharedArray traces;
    TraceTiming timing;
    int64_t steps;
    int64_t shot_count, taps_count, wavelet_count, window_count; /* at least one shot */
    int32_t source_mode, skip_quiet;
} BatchHead;

/* The arrays are borrowed, as a Job's are. */
typedef struct {
    BatchHead head;
    const ShotEntry *shots;     /* [shot_count] */
    const Taps *taps;           /* [taps_count], in domain coordinates */
    const float *wavelets;      /* [wavelet_count][steps + 1] */
    const TraceWindow *windows; /* [window_count] */
} BatchRequest;

/* A receiver whose trace is +0. */
static inline Taps taps_dead(void) {
    Taps taps = {{0, 0, 0}, {1, 1, 1}, {{0}}};
    return taps;
}

/* The bytes of one shot's traces. */
static inline int64_t batch_trace_bytes(const BatchRequest *batch, int64_t shot) {
    return batch->shots[shot].receiver_count * batch->head.timing.samples * (int64_t)sizeof(float);
}

static inline ShareLayout batch_share_layout(const BatchRequest *batch, int64_t shot) {
    const BatchHead *head = &batch->head;
    return share_layout(&head->imaging, &head->setup.partition, batch->shots[shot].receiver_count,
                        head->timing.samples);
}

/* The bytes that one shot writes: its traces, or its share of the images. */
static inline int64_t batch_result_bytes(const BatchRequest *batch, int64_t shot) {
    return task_makes_images(batch->head.imaging.task) ? batch_share_layout(batch, shot).bytes
                                                       : batch_trace_bytes(batch, shot);
}

/* One of its shots as a job of its own, which borrows from `batch`. */
void batch_get_job(const BatchRequest *batch, int64_t shot, Job *job);

/* Whether every value is in range and every point lies in the domain. */
bool batch_is_valid(const BatchRequest *batch);

#endif
