/* report.json: what this run noted, merged with every shot's record. */
#ifndef ISOFD_COORDINATOR_STORE_REPORT_H
#define ISOFD_COORDINATOR_STORE_REPORT_H

#include "coordinator/store/folder.h"

/* Costs one read of each shot's record. Hold the folder's lock until the result is written:
 * coordinators of one launch learn of each other from the report that is there. `*report` is NULL
 * if memory ran out. */
MUST_CHECK Status report_merge(const Store *store, Outcome outcome, json_t **report, Error *error);

#endif
