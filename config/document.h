/* YAML text to a tree of nodes, within limits that keep any input quick to read or refuse. */
#ifndef ISOFD_CONFIG_DOCUMENT_H
#define ISOFD_CONFIG_DOCUMENT_H

#include "config/node.h"

enum {
    MAX_RUN_FILE_BYTES = 32 << 20,
    MAX_NESTING = 32,
    MAX_VALUES = 5000000, /* keys, values, lists and maps, with all that aliases repeat */
    MAX_VALUE_BYTES = 4000
};

typedef struct {
    const char *name; /* for messages; must outlive the nodes */
    const char *text; /* UTF-8 */
    bool has_lines;   /* false for the value of a --set, where they would not help */
} YamlSource;

/* `*root` is NODE_EMPTY when the text holds nothing. Duplicate keys are kept. */
MUST_CHECK Status document_parse(YamlSource source, Arena *arena, Node **root, Error *error);

#endif
