/* A YAML document as a tree that remembers where everything stood. */
#ifndef ISOFD_CONFIG_NODE_H
#define ISOFD_CONFIG_NODE_H

#include "config/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NODE_EMPTY, /* nothing was written */
    NODE_NULL,  /* `null` or `~`, which counts as not given */
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
} NodeKind;

/* An alias shares its children with its anchor: call node_own_children before changing them. */
typedef struct Node {
    NodeKind kind;
    bool follows_bare_comma; /* like the 000 of 1,000 */
    Where where;
    const char *text;
    const char *key; /* under which its parent holds it; NULL in a list */
    Where key_where;
    struct Node *first, *next; /* its first child; its next sibling */
} Node;

/* The first child under `key`, in any letter case, or NULL. `map` may be NULL, or not a map. */
Node *node_find(const Node *map, const char *key);

/* The same, but NULL also for a null. */
const Node *node_given(const Node *map, const char *key);

/* Item `index` of a list, from 0, or NULL. */
Node *node_item(const Node *list, int64_t index);

int64_t node_count(const Node *node);

MUST_CHECK Status node_own_children(Node *node, Arena *arena, Error *error);

/* One step of a path such as "output.slices[0].at", in which "slices.0" would do as well. */
typedef struct {
    char name[64];
    int64_t index; /* -1 unless the name is a number */
} PathStep;

/* Takes the first step off `*path`. Returns false at its end, or where it is malformed. */
bool node_path_next(const char **path, PathStep *step);

/* The child that `step` names, or NULL. */
Node *node_step(const Node *node, const PathStep *step);

#endif
