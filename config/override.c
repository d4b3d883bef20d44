#include "config/override.h"

#include "config/document.h"
#include "config/phrase.h"

#include <inttypes.h>
#include <string.h>

static Status refuse_form(Where where, Error *error) {
    error_at(error, where, "this is not of the form KEY=VALUE");
    return error_hint(error, "for example: --set run.workers=3, or --set 'output.slices[0].at=50'");
}

static Status add_key(Node *map, const char *name, Where where, Arena *arena, Error *error) {
    Node **link = &map->first;
    while (*link)
        link = &(*link)->next;
    *link = arena_allocate(arena, sizeof **link, error);
    if (!*link || !((*link)->key = arena_print(arena, error, "%s", name)))
        return error_status(error);
    (*link)->where = (*link)->key_where = where;
    return STATUS_OK;
}

/* Makes sure that `node` has the child that `step` names, and that no alias shares it. */
static Status prepare_step(Node *node, const PathStep *step, Where where, Arena *arena,
                           Error *error) {
    bool is_list = node->kind == NODE_LIST;
    if ((is_list || step->index >= 0) && !node_item(node, step->index)) {
        error_at(error, where, "there is no item [%s] to change", phrase_of_input(step->name).text);
        if (is_list)
            error_detail(error, "the list has a length of %" PRId64, node_count(node));
        return error_hint(error, "number the items of a list from 0, or set the whole list");
    }
    if (!is_list && node->kind != NODE_MAP) {
        node->kind = NODE_MAP;
        node->where = where;
    }
    TRY(node_own_children(node, arena, error));
    return node_step(node, step) ? STATUS_OK : add_key(node, step->name, where, arena, error);
}

Status override_apply(Node *root, const char *assignment, bool is_keyword, Arena *arena,
                      Error *error) {
    const char *equals = strchrnul(assignment, '=');
    const char *path = arena_print(arena, error, "%.*s", (int)(equals - assignment), assignment);
    Where where = {.file = is_keyword ? path
                                      : arena_print(arena, error, "--set %s",
                                                    phrase_of_input(assignment).text)};
    if (!where.file || !path)
        return error_status(error);
    if (*equals != '=')
        return refuse_form(where, error);

    Node *value;
    TRY(document_parse((YamlSource){where.file, equals + 1, false}, arena, &value, error));
    if (value->kind == NODE_EMPTY) {
        error_at(error, where, "there is no value after the =");
        return error_hint(error, "give one, or null to remove the key");
    }

    Node *node = root;
    PathStep step;
    while (node_path_next(&path, &step)) {
        TRY(prepare_step(node, &step, where, arena, error));
        node = node_step(node, &step);
    }
    if (node == root || *path)
        return refuse_form(where, error);
    value->key = node->key;
    value->key_where = where;
    value->next = node->next;
    *node = *value;
    return STATUS_OK;
}
