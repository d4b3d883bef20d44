/* output.traces.merge: one file of all of a survey's shots, for each component. It is whole or
 * absent. merge.json lists those that isofd wrote, and the shots' checksums that they hold. */
#ifndef ISOFD_COORDINATOR_STORE_MERGE_H
#define ISOFD_COORDINATOR_STORE_MERGE_H

#include "coordinator/store/folder.h"
#include "coordinator/task/stop.h"

/* Refuses (STATUS_INPUT) to replace a file that isofd did not write. `*bytes` becomes the size of
 * those that it did. */
MUST_CHECK Status merge_examine(const Store *store, double *bytes, Error *error);

/* Whether a file of this name in the folder is a merged one. */
bool merge_lists(const Store *store, const char *name);

/* Removes the merged files of earlier runs, as a shot that they hold is about to be replaced. */
MUST_CHECK Status merge_remove(const Store *store, Error *error);

/* Writes the files if every shot of the survey is finished, whichever run did it, and they are not
 * there already. Otherwise it says why not. It gives up, with no failure, once `stop` is asked. */
MUST_CHECK Status merge_write(Store *store, const StopRequest *stop, Error *error);

#endif
