/* report.json: what this run noted, merged with every shot's record. */
#ifndef ISOFD_COORDINATOR_STORE_REPORT_H
#define ISOFD_COORDINATOR_STORE_REPORT_H

#include "coordinator/store/lock.h"
#include "coordinator/store/shot_record.h"

/* What one coordinator knows beyond its shots' records. */
typedef struct {
    Author author;
    Outcome outcome;
    json_t *workers;   /* a list, as from record_worker, where later ones replace earlier */
    json_t *recovered; /* a list, as from record_fault */
    json_t *fault;     /* or NULL */
} RunNotes;

/* Costs one read of each shot's record. Hold the folder's turn until the result is written:
 * coordinators of one launch learn of each other from the report that is there. `*report` is NULL
 * if memory ran out. */
MUST_CHECK Status report_merge(const Plan *plan, const RunNotes *notes, const FolderLock *lock,
                               json_t **report, Error *error);

#endif
