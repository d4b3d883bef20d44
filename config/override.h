/* --set: changes the tree of a run file before it is checked. */
#ifndef ISOFD_CONFIG_OVERRIDE_H
#define ISOFD_CONFIG_OVERRIDE_H

#include "config/node.h"

/* Applies "dotted.key=YAML value", making the sections on the way that are missing.
 * Messages name the flag, or with `is_keyword` the key alone. */
MUST_CHECK Status override_apply(Node *root, const char *assignment, bool is_keyword, Arena *arena,
                                 Error *error);

#endif
