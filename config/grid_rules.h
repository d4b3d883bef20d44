/* What grid.accuracy and grid.size ask of the other keys, and the defaults that they change. */
#ifndef ISOFD_CONFIG_GRID_RULES_H
#define ISOFD_CONFIG_GRID_RULES_H

#include "config/key.h"

/* `root` is the whole run file, which has been read into `settings`. */
MUST_CHECK Status grid_rules_apply(const Entry *root, Settings *settings, Error *error);

#endif
