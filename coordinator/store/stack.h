/* The results of a stack of models: one array for all of them, in place of a folder for each shot.
 *
 *   stack.json    the job, written first
 *   traces.npy    [model][chosen shot][most receivers][sample]; partial-traces.npy until whole
 *   traces.sums   a little-endian XXH3 for each gather, 0 until that is written
 *
 * A resume keeps the gathers that match their checksums, so nothing has to be synced in any order.
 */
#ifndef ISOFD_COORDINATOR_STORE_STACK_H
#define ISOFD_COORDINATOR_STORE_STACK_H

#include "coordinator/store/folder.h"

/* Makes store->stack, and refuses what a stack cannot be written with. It touches no file. */
MUST_CHECK Status stack_create(Store *store, Error *error);
void stack_destroy(Store *store);

/* Refuses existing files that the policy does not allow, and changes nothing. `*spare_bytes` grows
 * by what they take. */
MUST_CHECK Status stack_examine(Store *store, double *spare_bytes, Error *error);

/* Makes the files, or finds which gathers to keep. */
MUST_CHECK Status stack_start(Store *store, Error *error);

/* As SinkOperations.is_kept and SinkGathers.put. */
bool stack_is_kept(const Sink *sink, int64_t item);
MUST_CHECK Status stack_put(Sink *sink, int64_t item, const float *traces, const TeamWork *work,
                            Error *error);

/* Gives the array its name if every gather is in it. */
MUST_CHECK Status stack_finish(Store *store, Error *error);

/* This run's work in the form of a shot's record, for the report's totals. */
json_t *stack_record(const Store *store);

#endif
