/* A shot's record, shot.json, and the parts of it that the report and the manifests share. */
#ifndef ISOFD_COORDINATOR_STORE_SHOT_RECORD_H
#define ISOFD_COORDINATOR_STORE_SHOT_RECORD_H

#include "coordinator/store/folder.h"
#include "coordinator/store/stored.h"

#define RECORD_RUNNING "running"

const char *outcome_name(Outcome outcome);

/* A fingerprint as it is stored. */
json_t *record_job(const Fingerprint *job);

/* How many of `job`'s values `stored` does not share. Each is told in `text`, while it has room.
 */
int record_compare_jobs(const Fingerprint *job, const json_t *stored, char *text, size_t size);

/* Whether the record of shot `id` is of that shot of the store's job. */
bool record_is_of_job(const Store *store, int64_t id, const json_t *record);

/* The record of a shot that starts running. It carries on the tries of `earlier`, if that is not
 * NULL and is from the same launch. */
json_t *record_create(const Store *store, const Shot *shot, int64_t start_step,
                      const json_t *earlier);
/* Ends the current attempt. `work` and `fault` may be NULL. */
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

/* As layout_names, the files that any shot of the store's job may write. */
json_t *record_planned_names(const Store *store);

/* Lists a whole result in the record, with its size and its checksum. */
MUST_CHECK Status record_add_file(json_t *record, const char *folder, const char *name,
                                  Error *error);

typedef enum { CHECK_SIZES, CHECK_BYTES } Scrutiny;

/* Whether a finished shot's folder holds its results as they were. If not, `why` says of the first
 * that it "is missing" or "has changed". Records of the first release have no checksums. */
bool record_has_files(const char *folder, const json_t *record, Scrutiny scrutiny, Error *why);

#endif
