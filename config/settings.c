#include "config/settings.h"

#include "config/bind.h"
#include "config/document.h"
#include "config/override.h"
#include "config/syntax.h"
#include "config/text.h"

#include <stdlib.h>

#define INIT_HINT "isofd-coord --init gives a run file to start from"

static Status read_tree(SettingsStore *store, const char *path, Text *text, Error *error) {
    const char *name = store->settings.path = arena_print(&store->arena, error, "%s", path);
    if (!name)
        return error_status(error);
    if (text->guessed)
        store->settings.notice = "the run file is not UTF-8, and was read as Windows-1252";

    syntax_tidy(text->bytes);
    TRY(document_parse((YamlSource){name, text->bytes, true}, &store->arena, &store->root, error));
    Node *root = store->root;
    if (root->kind == NODE_MAP) {
        root->where = (Where){name, 0, 0};
        return STATUS_OK;
    }
    const char *hint = root->kind == NODE_TEXT ? syntax_colon_hint(root->text) : NULL;
    error_at(error, root->where, "%s",
             root->kind == NODE_EMPTY ? "the run file is empty"
                                      : "this is not a run file, which has `key: value` lines");
    return error_hint(error, "%s", hint ? hint : INIT_HINT);
}

/* Takes over `text`. */
static Status create_from_text(const char *path, Text *text, const char *const *overrides,
                               int override_count, const InputArray *arrays, Settings **settings,
                               Error *error) {
    SettingsStore *store = calloc(1, sizeof *store);
    if (!store) {
        text_destroy(text);
        return error_set(error, STATUS_INPUT, "not enough memory to read %s", path);
    }
    store->settings.store = store;
    store->arrays = arrays;

    Status status = read_tree(store, path, text, error);
    text_destroy(text);
    for (int i = 0; status == STATUS_OK && i < override_count; i++)
        status = override_apply(store->root, overrides[i], arrays != NULL, &store->arena, error);
    if (status == STATUS_OK)
        status = bind_entry(&(Entry){&RUN_FILE, store->root, NULL, 0, store}, store, error);
    if (status == STATUS_OK)
        *settings = &store->settings;
    else
        settings_destroy(&store->settings);
    return status;
}

static Status load(const char *path, const char *const *overrides, int override_count,
                   const InputArray *arrays, Settings **settings, Error *error) {
    *settings = NULL;
    Text text;
    Status status = text_read(path, MAX_RUN_FILE_BYTES, &text, error);
    if (status != STATUS_OK)
        return error->hint[0] ? status : error_hint(error, "check the path; " INIT_HINT);
    return create_from_text(path, &text, overrides, override_count, arrays, settings, error);
}

Status settings_load(const char *path, const char *const *overrides, int override_count,
                     Settings **settings, Error *error) {
    return load(path, overrides, override_count, NULL, settings, error);
}

Status settings_parse(const char *path, const void *bytes, int64_t size,
                      const char *const *overrides, int override_count, Settings **settings,
                      Error *error) {
    return settings_parse_with_arrays(path, bytes, size, overrides, override_count, NULL, settings,
                                      error);
}

Status settings_parse_with_arrays(const char *path, const void *bytes, int64_t size,
                                  const char *const *overrides, int override_count,
                                  const InputArray *arrays, Settings **settings, Error *error) {
    *settings = NULL;
    Text text;
    TRY(text_decode(path, bytes, size, &text, error));
    return create_from_text(path, &text, overrides, override_count, arrays, settings, error);
}

Status settings_from_keywords(const char *path, const char *const *overrides, int override_count,
                              const InputArray *arrays, Settings **settings, Error *error) {
    return path ? load(path, overrides, override_count, arrays, settings, error)
                : settings_parse_with_arrays("<keywords>", "{}", 2, overrides, override_count,
                                             arrays, settings, error);
}

void settings_destroy(Settings *settings) {
    if (!settings)
        return;
    SettingsStore *store = settings->store;
    arena_destroy(&store->arena);
    free(store);
}

Where settings_where(const Settings *settings, const char *key) {
    /* Settings that were filled in by a program have no tree. */
    if (!settings->store)
        return (Where){settings->path, 0, 0};
    const Node *node = settings->store->root;
    PathStep step;
    while (node_path_next(&key, &step) && node_step(node, &step))
        node = node_step(node, &step);
    return node->where;
}
