#include "config/bind.h"

#include "config/entry.h"
#include "config/value.h"

#include <inttypes.h>
#include <string.h>

/* Stops at the first unknown or repeated key, so its work is bounded by the table's size. */
static Status check_names(const Entry *section, Error *error) {
    for (const Node *child = section->node->first; child; child = child->next) {
        const Key *key = key_find(section->key, child->key);
        if (!key)
            return entry_refuse_unknown(section, child, error);
        const Node *first = node_find(section->node, child->key);
        if (first == child)
            continue;
        Entry repeated = entry_child(section, key);
        error_at(error, child->key_where, "duplicate key: %s is given twice",
                 entry_label(&repeated).text);
        if (first->key_where.line > 0)
            error_detail(error, "it is first given on line %d", first->key_where.line);
        return error_hint(error, "keep one of them");
    }
    return STATUS_OK;
}

static Status refuse_rivals(const Entry *first, const Entry *second, Error *error) {
    /* A place with no line is a --set, which is then the cause. */
    bool first_is_set = first->node->key_where.line == 0;
    const Entry *kept = first_is_set ? first : second, *other = first_is_set ? second : first;
    error_at(error, kept->node->key_where, "%s has both %s and %s, but takes only one of them",
             entry_label(first->parent).text, first->key->name, second->key->name);
    if (kept->node->key_where.line == 0)
        return error_hint(error, "add --set %s=null", entry_label(other).text);
    return error_hint(error, "remove one%s",
                      first->parent->key->name ? "" : ", or start a new item with a dash");
}

/* Checks which keys are given together. */
static Status check_company(const Entry *section, Error *error) {
    Entry chosen = {0};
    for (const Key *key = section->key->keys; key->name; key++) {
        Entry child = entry_child(section, key);
        if (child.node && key->flags & KEY_ONE_OF) {
            if (chosen.node)
                return refuse_rivals(&chosen, &child, error);
            chosen = child;
        }
    }
    const char *unless = section->key->unless;
    if (!chosen.node && key_find_flagged(section->key, KEY_ONE_OF) &&
        !(unless && node_given(section->parent->node, unless)))
        return error_at(error, section->node->where, "%s needs %s", entry_label(section).text,
                        key_names(section->key, KEY_ONE_OF, " or ").text);

    for (const Key *key = section->key->keys; key->name; key++) {
        Entry child = entry_child(section, key);
        if (child.node && key->needs && !node_given(section->node, key->needs)) {
            error_at(error, child.node->key_where, "%s needs %s beside it",
                     entry_label(&child).text, key->needs);
            return error_hint(error, "add %s, or remove %s", key->needs, key->name);
        }
    }
    return STATUS_OK;
}

static bool is_plain_section(const Key *key) {
    return key->type == KEY_SECTION && !key_find_flagged(key, KEY_BARE) && !key->example &&
           !(key->flags & KEY_ONE_OF);
}

/* A plain section that is absent is read as an empty one, for its defaults and demands. */
static Status bind_absent(Entry entry, void *base, Error *error) {
    const Key *key = entry.key;
    Node stand_in = {.where = entry.parent->node->where};
    if (key->preset || is_plain_section(key)) {
        stand_in.kind = key->preset ? NODE_TEXT : NODE_EMPTY;
        stand_in.text = key->preset;
        entry.node = &stand_in;
        return bind_entry(&entry, base, error);
    }
    if (!(key->flags & KEY_REQUIRED))
        return STATUS_OK;
    error_at(error, stand_in.where, "%s is missing", entry_label(&entry).text);
    if (key->example)
        return error_hint(error, "for example, %s: %s", key->name, key->example);
    return error_hint(error, "give %s", key_expects(key).text);
}

static Status bind_section(const Entry *entry, void *target, Error *error) {
    const Node *node = entry->node;
    const Key *bare = node->kind == NODE_MAP ? NULL : key_find_flagged(entry->key, KEY_BARE);
    if (!bare) {
        if (node->kind != NODE_MAP && node->kind != NODE_EMPTY)
            return entry_refuse(entry, error);
        TRY(check_names(entry, error));
        TRY(check_company(entry, error));
    } else if (node->kind == NODE_EMPTY ||
               (node->kind == NODE_LIST && bare->type != KEY_TRIPLE && bare->type != KEY_LIST)) {
        return entry_refuse(entry, error);
    }

    for (const Key *key = entry->key->keys; key->name; key++) {
        Entry child = entry_child(entry, key);
        if (key == bare)
            child.node = node;
        TRY(child.node ? bind_entry(&child, target, error) : bind_absent(child, target, error));
    }
    return entry->key->rule ? entry->key->rule(entry, target, error) : STATUS_OK;
}

/* One item may stand for a list of one. So may one point, though it is a list itself. */
static bool is_lone_item(const Entry *entry) {
    const Node *node = entry->node;
    if (node->kind != NODE_LIST)
        return node->kind != NODE_EMPTY;
    bool holds_only_text = node->first && key_find_flagged(entry->key->item, KEY_BARE);
    for (const Node *item = node->first; item && holds_only_text; item = item->next)
        holds_only_text = item->kind == NODE_TEXT;
    return holds_only_text;
}

static Status bind_list(const Entry *entry, char *base, Error *error) {
    const Key *key = entry->key;
    bool is_lone = is_lone_item(entry);
    int64_t count = is_lone ? 1 : node_count(entry->node);
    if ((double)count < key->range.least)
        return error_at(error, entry->node->where, "%s is empty, but needs at least one item",
                        entry_label(entry).text);
    if ((double)count > key->range.most)
        return error_at(error, entry->node->where, "%s has %" PRId64 " items; the limit is %.0f",
                        entry_label(entry).text, count, key->range.most);

    char *items = arena_allocate(&entry->store->arena, (size_t)count * key->item_size, error);
    if (!items)
        return error_status(error);
    memcpy(base + key->offset, &items, sizeof items);
    memcpy(base + key->count_offset, &count, sizeof count);

    Entry item = {key->item, is_lone ? entry->node : entry->node->first, entry, 0, entry->store};
    for (; item.node && item.index < count; item.index++, item.node = item.node->next)
        TRY(bind_entry(&item, items + (size_t)item.index * key->item_size, error));
    return STATUS_OK;
}

Status bind_entry(const Entry *entry, void *base, Error *error) {
    if (entry->key->type == KEY_LIST)
        return bind_list(entry, base, error);
    void *target = (char *)base + entry->key->offset;
    return entry->key->type == KEY_SECTION ? bind_section(entry, target, error)
                                           : value_read(entry, target, error);
}
