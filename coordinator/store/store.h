/* A run's results folder, as docs/results.md describes it. Call everything from one thread; the
 * slow work (syncing a checkpoint, finishing traces) is done by threads of the output's own.
 *
 *   output_open
 *     for each shot not output_shot_is_kept:
 *       output_begin_shot, output_take ..., [output_begin_checkpoint, output_commit_checkpoint]
 *       ..., then output_finish_shot or output_stop_shot
 *     output_poll until output_is_idle
 *   output_write_report, output_destroy */
#ifndef ISOFD_COORDINATOR_STORE_STORE_H
#define ISOFD_COORDINATOR_STORE_STORE_H

#include "coordinator/plan/decomposition.h"
#include "coordinator/task/work.h"

typedef struct Output Output;
typedef struct ShotOutput ShotOutput;

/* What to do about earlier results of the chosen shots. */
typedef enum { EXISTING_REFUSE, EXISTING_RESUME, EXISTING_OVERWRITE } ExistingPolicy;

typedef struct {
    ExistingPolicy policy;
    /* Coordinators that share the chosen shots, as under mpirun, have the same `launch`, of at most
     * 63 characters. The one of rank 0 opens first and is destroyed last: it does the checks and
     * the removals, and holds the locks, for all. A lone coordinator leaves it NULL. */
    const char *launch;
} OutputOptions;

/* A name that no other launch has. */
void output_name_launch(char *name, size_t size);

/* Locks the chosen shots, then refuses (STATUS_INPUT), keeps or removes their earlier results, and
 * checks the disk (STATUS_OUTPUT). A refusal changes no result. Borrows the plan. */
MUST_CHECK Status output_open(const Plan *plan, const OutputOptions *options, Output **output,
                              Error *error);

/* Cancels what is still in the background, and unlocks. Every begun shot must have been finished or
 * stopped. Accepts NULL. */
void output_destroy(Output *output);

/* Whether --resume found this shot finished, so that there is nothing to do for it. */
bool output_shot_is_kept(const Output *output, int64_t id);

/* Where a shot's stepping starts: JobHead.resume_step and resume_path. */
typedef struct {
    int64_t step; /* 0 to start from rest */
    char path[MAX_PATH_BYTES];
} StartPoint;

/* Opens a shot's files. If the shot has a checkpoint, from an earlier run or an earlier try in this
 * one, it reads the newest to see that it is whole, falls back to an older one or to the start if
 * not, and says what it did. That takes as long as the disk needs. */
MUST_CHECK Status output_begin_shot(Output *output, int64_t id, ShotOutput **shot,
                                    StartPoint *start, Error *error);

/* Tells the shot who steps it. Call it once, before the first record. Copies what it needs. */
MUST_CHECK Status output_assign_shot(ShotOutput *shot, const Decomposition *decomposition,
                                     Error *error);

/* Stores a record. Each member's come in order; between members any order will do. A record that
 * does not fit the job is STATUS_WORKER, and a failure to write, also in the background, is
 * STATUS_OUTPUT. After any failure of a call on a shot, stop it. */
MUST_CHECK Status output_take(ShotOutput *shot, int member, const Record *record, Error *error);

/* Notes the step that every member has reached, for the progress line, and about twice a second
 * brings the partial files up to date. Cheap; call it on every turn of the event loop. */
MUST_CHECK Status output_advance(ShotOutput *shot, int64_t step, int64_t cells_updated,
                                 Error *error);

/* Whether the last checkpoint is still being committed. Beginning another would wait for it. */
bool output_is_committing(const ShotOutput *shot);

/* Makes the data file of a checkpoint at `step`, and fills in the SAVE message. */
MUST_CHECK Status output_begin_checkpoint(ShotOutput *shot, int64_t step, Save *save, Error *error);

/* Call it once every member has answered SAVED and every ring is drained. It returns at once, and
 * stepping may go on; the checkpoint counts when its manifest is written, in the background. */
MUST_CHECK Status output_commit_checkpoint(ShotOutput *shot, Error *error);

/* Ends a shot whose records have all been taken, and owns `shot` from here on. Its files are made
 * whole in the background, and output_poll tells of a failure. */
void output_finish_shot(ShotOutput *shot, const TeamWork *work);

/* Ends a shot that failed, or with `fault` NULL one that was interrupted, and frees `shot`. Waits
 * for a commit that is under way, drops a checkpoint that was only begun, and leaves the partial
 * files readable. `work` may be NULL. `*saved_step` becomes the step of the newest checkpoint, or
 * 0. Fails only if the last commit did. The shot may be begun again. */
MUST_CHECK Status output_stop_shot(ShotOutput *shot, const TeamWork *work, const Fault *fault,
                                   int64_t *saved_step, Error *error);

/* An eventfd that becomes readable when background work ends. output_poll clears it. */
int output_fd(const Output *output);

/* Collects background work that has ended and shows progress; call it on every turn of the event
 * loop. When a shot could not be finished, it fills `fault` and returns its status, once. */
MUST_CHECK Status output_poll(Output *output, Fault *fault);

/* False while so many shots are being finished that output_finish_shot would wait for one. */
bool output_has_room(const Output *output);

/* Whether output_poll has collected every shot given to output_finish_shot. */
bool output_is_idle(const Output *output);

/* Makes background work give up as soon as it can, for a second signal. */
void output_cancel(Output *output);

/* For the report. A worker replaces an earlier one of its rank. */
void output_note_worker(Output *output, const WorkerInfo *worker);
/* A fault that a retry overcame. Note it once that is known: the cause of a failed run goes to
 * output_note_fault instead, where the first call counts. */
void output_note_recovered(Output *output, const Fault *fault);
void output_note_fault(Output *output, const Fault *fault);

/* Merges report.json from every shot's record. Call it on every end once output_open has worked.
 * `cause` is the run's Error or NULL, and is reported when no fault was noted. */
MUST_CHECK Status output_write_report(Output *output, Outcome outcome, const Error *cause,
                                      Error *error);

#endif
