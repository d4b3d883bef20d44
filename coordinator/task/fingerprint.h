/* What a task's results depend on, for telling whether a stored run is of the same job. Names and
 * values are stored with the results: a change to either stops older runs from resuming. */
#ifndef ISOFD_COORDINATOR_TASK_FINGERPRINT_H
#define ISOFD_COORDINATOR_TASK_FINGERPRINT_H

#include "coordinator/task/task.h"

enum { MAX_FINGERPRINT_ENTRIES = 64 };

typedef struct {
    const char *name; /* such as "time.dt" or "model.velocity" */
    char value[160];  /* plain text; a checksum where the thing is large */
    /* The value that a run had if it was stored before this entry existed. Only the entries of
     * format 1 have none. */
    const char *by_default;
} FingerprintEntry;

typedef struct {
    FingerprintEntry entries[MAX_FINGERPRINT_ENTRIES];
    int count;
} Fingerprint;

/* What all of the survey's shots share, whichever are chosen. */
void fingerprint_of_task(const Task *task, Fingerprint *fingerprint);

/* Adds what belongs to shot `id` alone. Its observed traces count only once they have been read. */
void fingerprint_add_shot(const Task *task, int64_t id, Fingerprint *fingerprint);

/* Adds an entry, for which a stored run that lacks it counts as having had `by_default`. */
void fingerprint_add(Fingerprint *fingerprint, const char *name, const char *by_default,
                     const char *format, ...) PRINTF_LIKE(4, 5);

bool fingerprint_is_default(const FingerprintEntry *entry);

#endif
