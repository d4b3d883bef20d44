/* Files that isofd did not write, where it would write its own. Not even --overwrite replaces one.
 * Refusals are STATUS_INPUT. */
#ifndef ISOFD_COORDINATOR_STORE_FOREIGN_H
#define ISOFD_COORDINATOR_STORE_FOREIGN_H

#include "coordinator/store/disk.h"

#include <jansson.h>

/* Whether anything but an empty file has this name. */
bool foreign_is_in_the_way(const char *path);

/* `remedy` is the other way out, such as "set another output.directory". */
MUST_CHECK Status foreign_refuse(const char *path, const char *remedy, Error *error);

/* The names that are isofd's own in a shot's folder: those of its `record` or, where that is NULL,
 * the `planned` ones if a sidecar shows that isofd wrote there. Both are as from layout_names. */
json_t *foreign_own_names(const char *folder, const json_t *record, json_t *planned);

/* Refuses a file with a `planned` name that is not among the `own`. */
MUST_CHECK Status foreign_check_shot(const char *folder, json_t *planned, const json_t *own,
                                     Error *error);

/* Checks the folder's own files. Beside isofd's shots, one that is no JSON is its own, damaged. */
MUST_CHECK Status foreign_check_folder(const char *directory, bool has_shots, Error *error);

#endif
