/* A shot's record, shot.json, and the parts of it that the report and the manifests share. */
#ifndef ISOFD_COORDINATOR_STORE_SHOT_RECORD_H
#define ISOFD_COORDINATOR_STORE_SHOT_RECORD_H

#include "coordinator/plan/shot.h"
#include "coordinator/store/stored.h"
#include "coordinator/task/work.h"

#define RECORD_RUNNING "running"

/* Which coordinator of which run this is. */
typedef struct {
    char launch[64];
    char host[128];
    int coordinator;
} Author;

const char *outcome_name(Outcome outcome);

/* The named values that decide a shot's results. With `shot` NULL, those common to all shots. */
json_t *record_job(const Plan *plan, const Shot *shot);

/* How many of `job`'s values `earlier` does not share. Each is told in `text`, while it has room.
 */
int record_compare_jobs(json_t *job, const json_t *earlier, char *text, size_t size);

/* The record of a shot that starts running. It carries on the tries of `earlier`, if that is not
 * NULL and is from the same launch. */
json_t *record_create(const Author *author, const Shot *shot, int64_t start_step,
                      const json_t *earlier);
/* Ends the current try. `work` and `fault` may be NULL. */
void record_end(json_t *record, const Author *author, Outcome outcome, const TeamWork *work,
                const Fault *fault);

json_t *record_worker(const Author *author, const WorkerInfo *worker);
json_t *record_fault(const Author *author, const Fault *fault);

/* `path` is for the message. What is accepted has an id, a known status and a job; any other member
 * may be missing or of any type. */
Found record_parse(const char *bytes, size_t size, const char *path, json_t **record, Error *why);
/* These take the shot's folder. */
Found record_read(const char *folder, json_t **record, Error *why);
MUST_CHECK Status record_write(const char *folder, json_t *record, Durability durability,
                               Error *error);

bool record_has_status(const json_t *record, const char *status);

/* The names of the plan's slices and of any in `record`, which may be NULL, for layout_find. */
json_t *record_slice_names(const Plan *plan, const json_t *record);

/* The first result that a finished shot's folder lacks, or holds at another size; else NULL. */
const char *record_lost_file(const char *folder, const json_t *record);

#endif
