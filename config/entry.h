/* Messages about a value of the run file. Each fills `error` and returns STATUS_INPUT. */
#ifndef ISOFD_CONFIG_ENTRY_H
#define ISOFD_CONFIG_ENTRY_H

#include "config/key.h"

/* The entry for a section's key. Its node is NULL when the key was not given. */
Entry entry_child(const Entry *section, const Key *key);

/* The way to it, such as "output.slices[0].at". */
Phrase entry_label(const Entry *entry);

/* "LABEL is VALUE, but it must be ...", with a hint where the slip is a known one. */
Status entry_refuse(const Entry *entry, Error *error);

/* For a child of `section` whose key is not in the table: suggests what was meant. */
Status entry_refuse_unknown(const Entry *section, const Node *child, Error *error);

#endif
