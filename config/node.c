#include "config/node.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

Node *node_find(const Node *map, const char *key) {
    if (!map || map->kind != NODE_MAP)
        return NULL;
    Node *child = map->first;
    while (child && strcasecmp(child->key, key) != 0)
        child = child->next;
    return child;
}

const Node *node_given(const Node *map, const char *key) {
    const Node *child = node_find(map, key);
    return child && child->kind != NODE_NULL ? child : NULL;
}

Node *node_item(const Node *list, int64_t index) {
    Node *item = list->kind == NODE_LIST && index >= 0 ? list->first : NULL;
    for (; item && index > 0; index--)
        item = item->next;
    return item;
}

int64_t node_count(const Node *node) {
    int64_t count = 0;
    for (const Node *child = node->first; child; child = child->next)
        count++;
    return count;
}

Status node_own_children(Node *node, Arena *arena, Error *error) {
    for (Node **link = &node->first; *link; link = &(*link)->next) {
        Node *copy = arena_allocate(arena, sizeof *copy, error);
        if (!copy)
            return error_status(error);
        *copy = **link;
        *link = copy;
    }
    return STATUS_OK;
}

bool node_path_next(const char **path, PathStep *step) {
    bool is_bracketed = **path == '[';
    const char *name = *path + is_bracketed;
    size_t size = strcspn(name, ".[]");
    if (size == 0 || size >= sizeof step->name || is_bracketed != (name[size] == ']'))
        return false;
    snprintf(step->name, sizeof step->name, "%.*s", (int)size, name);
    step->index = strspn(step->name, "0123456789") == size ? strtoll(step->name, NULL, 10) : -1;

    const char *rest = name + size + is_bracketed;
    *path = rest + (rest[0] == '.' && rest[1] != '\0');
    return true;
}

Node *node_step(const Node *node, const PathStep *step) {
    return step->index >= 0 ? node_item(node, step->index) : node_find(node, step->name);
}
