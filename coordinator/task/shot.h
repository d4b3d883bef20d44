/* One shot of a task: the part of the model that it steps, and its points and slices there. */
#ifndef ISOFD_COORDINATOR_TASK_SHOT_H
#define ISOFD_COORDINATOR_TASK_SHOT_H

#include "coordinator/task/task.h"

/* A slice or a volume that crosses the shot's window. Its frames cover what lies in that. */
typedef struct {
    const Slice *slice;
    Lattice nodes; /* of the model */
    int rank;      /* of a frame */
    int axes[AXES];
    int64_t shape[AXES]; /* along those axes */
} ShotSlice;

ShotSlice shot_slice_of(const Slice *slice, Lattice nodes);

/* Positions are as users write them, with y = 0 in 2D. */
typedef struct {
    const Task *task; /* borrowed */
    int64_t item, id;
    int32_t record, shot_point; /* the field's numbers, or else its id */
    const Model *model;
    Domain domain;
    double position_m[AXES];

    int64_t source_count;
    double *sources_m; /* [source_count][AXES] */
    float *wavelets;   /* [source_count][steps + 1]: the scheme's, unless it owns them */
    bool owns_wavelets;

    int64_t receiver_count;
    double *receivers_m; /* [receiver_count][AXES] */
    int32_t *channels;   /* [receiver_count] */
    bool *is_dead; /* [receiver_count]: outside the grid or marked dead; no member records it */
    int64_t dead_count;
    int64_t trace_count; /* a receiver has one for each of the Recording's components */

    ShotSlice
        *slices; /* Record.slice counts these: under an aperture, maybe not all the scheme's */
    int64_t slice_count;
} Shot;

/* Fails only for want of memory. */
MUST_CHECK Status shot_create(const Task *task, int64_t item, Shot **shot, Error *error);
void shot_destroy(Shot *shot);

/* Fails with STATUS_NUMERICAL unless `count` of the shot's finished traces are finite. */
MUST_CHECK Status shot_check_traces(const Shot *shot, const float *traces, int64_t count,
                                    Error *error);

#endif
