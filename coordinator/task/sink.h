/* Where a task's results go: to disk, or to memory. The pool calls everything from one thread, and
 * a sink does its slow work in the background.
 *
 *   for each shot that is not kept:
 *     begin, take ..., [begin_checkpoint, commit_checkpoint] ..., then finish or stop
 *   poll its finisher until that is idle */
#ifndef ISOFD_COORDINATOR_TASK_SINK_H
#define ISOFD_COORDINATOR_TASK_SINK_H

#include "coordinator/task/decomposition.h"
#include "coordinator/task/finisher.h"
#include "coordinator/task/imaging.h"

/* The first member of a sink's own struct, and of the one that it keeps for each shot. */
typedef struct Sink Sink;
typedef struct {
    Sink *sink;
    Shot *shot;
} SinkShot;

/* Where a shot's stepping starts: JobHead.resume_step and resume_path. */
typedef struct {
    int64_t step; /* 0 to start from rest */
    char path[MAX_PATH_BYTES];
} StartPoint;

typedef struct {
    /* Whether the last checkpoint is still being committed. Beginning another would wait for it. */
    bool (*is_committing)(const SinkShot *shot);
    /* Makes the data file of a checkpoint at `step`, and fills in the SAVE message. */
    MUST_CHECK Status (*begin)(SinkShot *shot, int64_t step, Save *save, Error *error);
    /* Follows once every member has answered SAVED and every ring is drained. Stepping may go on
     * at once; the checkpoint counts when it has been committed, in the background. */
    MUST_CHECK Status (*commit)(SinkShot *shot, Error *error);
} SinkCheckpoints;

/* How a sink takes finished traces, [receiver][sample], as a batch makes them. It has either
 * `locate` or `put`. */
typedef struct {
    /* Where in shared memory an item's traces are to be written. Nothing more is needed then. */
    SharedArray (*locate)(Sink *sink, int64_t item, float **traces);
    /* Stores them. It is called in the background, on several threads at once. */
    MUST_CHECK Status (*put)(Sink *sink, int64_t item, const float *traces, const TeamWork *work,
                             Error *error);
    /* In place of both, and as `put`, for a task that makes images. */
    MUST_CHECK Status (*put_share)(Sink *sink, int64_t item, const ShotShare *share,
                                   const TeamWork *work, Error *error);
    /* Called on the event loop before any `put`. May be NULL, as the next may. */
    MUST_CHECK Status (*prepare)(Sink *sink, Error *error);
    /* Whether an item has a checkpoint to go on from, which it cannot do in a batch. */
    bool (*has_checkpoint)(const Sink *sink, int64_t item);
} SinkGathers;

typedef struct {
    /* Whether the sink has this item's results already. */
    bool (*is_kept)(const Sink *sink, int64_t item);

    /* Borrows the decomposition and its shot until `finish` or `stop`. `start` comes zeroed, and is
     * set if the shot has a checkpoint. After any failure of a call on a shot, stop it, if there is
     * one. */
    MUST_CHECK Status (*begin)(Sink *sink, const Decomposition *decomposition, SinkShot **shot,
                               StartPoint *start, Error *error);
    /* Each member's records come in order; between members any order will do. One that does not fit
     * the job is STATUS_WORKER. */
    MUST_CHECK Status (*take)(SinkShot *shot, int member, const Record *record, Error *error);
    /* Notes the step that every member has reached. It is cheap, and called often. */
    MUST_CHECK Status (*advance)(SinkShot *shot, int64_t step, Error *error);
    SinkGathers gathers;
    const SinkCheckpoints *checkpoints; /* NULL if it keeps none */

    /* Ends a shot whose records have all been taken, and owns its Shot from here on. */
    void (*finish)(SinkShot *shot, const TeamWork *work);
    /* Ends a shot that failed, or with `fault` NULL one that was interrupted. It may be begun
     * again. `*saved_step` becomes the step of its newest checkpoint, or 0. */
    MUST_CHECK Status (*stop)(SinkShot *shot, const TeamWork *work, const Fault *fault,
                              int64_t *saved_step, Error *error);

    /* A worker replaces an earlier one of its rank. */
    void (*note_worker)(Sink *sink, const WorkerInfo *worker);
    /* The task's first fault that no retry overcame, or else one that a retry did. */
    void (*note_fault)(Sink *sink, const Fault *fault, bool was_overcome);
} SinkOperations;

struct Sink {
    const SinkOperations *operations;
    bool is_resumable;  /* what a failed task has finished is kept, so other shots go on */
    int64_t kept_count; /* of the task's items */
    Finisher finisher;  /* has the shots that `finish` was given */
};

#endif
