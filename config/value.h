/* Reads the values that hold no further keys: numbers, words, names and paths. */
#ifndef ISOFD_CONFIG_VALUE_H
#define ISOFD_CONFIG_VALUE_H

#include "config/key.h"

/* Stores the entry's value at `target`, as its KeyType says. */
MUST_CHECK Status value_read(const Entry *entry, void *target, Error *error);

#endif
