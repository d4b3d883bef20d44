/* Walks a run file's tree and the table of keys together, filling in the settings. */
#ifndef ISOFD_CONFIG_BIND_H
#define ISOFD_CONFIG_BIND_H

#include "config/key.h"

/* Reads `entry` into the object at `base`, from which its key's offset counts. */
MUST_CHECK Status bind_entry(const Entry *entry, void *base, Error *error);

#endif
