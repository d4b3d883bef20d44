/* Existing results of the chosen shots: refused, kept or removed, and the room that remains. */
#ifndef ISOFD_COORDINATOR_STORE_EXISTING_H
#define ISOFD_COORDINATOR_STORE_EXISTING_H

#include "coordinator/store/folder.h"

/* Looks at every chosen shot and changes nothing. Refusals are STATUS_INPUT. */
MUST_CHECK Status existing_examine(const Store *store, ExistingResults *found, Error *error);

/* Fails with STATUS_OUTPUT if the results will not fit. */
MUST_CHECK Status existing_check_room(const Store *store, const ExistingResults *found,
                                      Error *error);
/* Only warns, since a short run takes no checkpoint. */
void existing_check_checkpoint_room(const Store *store, const ExistingResults *found);

/* Removes what the run does not keep, and reads every byte of what it does: a shot that has changed
 * is no longer finished, nor counted in `found`. Call it only after both checks have passed. */
MUST_CHECK Status existing_clear(const Store *store, ExistingResults *found, Error *error);

/* Whether the shot's record says that it is finished, and its results are there at their sizes. */
bool existing_is_finished(const Store *store, int64_t id);

#endif
