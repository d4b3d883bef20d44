/* Files that every run in a results folder writes. Without the folder's lock another run may be
 * writing one too, so it is then made under a name that no other can have. */
#ifndef ISOFD_COORDINATOR_STORE_SHARED_FILE_H
#define ISOFD_COORDINATOR_STORE_SHARED_FILE_H

#include "coordinator/store/folder.h"

Path store_private_path(const Store *store, const char *name);

/* Takes `root`. */
MUST_CHECK Status store_write_shared(const Store *store, const char *name, json_t *root,
                                     bool has_lock, Error *error);

#endif
