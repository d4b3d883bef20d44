#include "config/value.h"

#include "config/document.h"
#include "config/entry.h"
#include "config/syntax.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DIGITS "0123456789"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Takes what C takes, with YAML's 1_000, Fortran's 1d-3 and a typeset minus. 010 is ten. */
static bool parse_number(const char *text, double *number) {
    static const char MINUS[] = "\u2212";
    char plain[MAX_VALUE_BYTES + 1];
    size_t size = 0;
    bool is_hex = strcasestr(text, "0x") != NULL;
    for (const char *at = text + strspn(text, " "); *at; at++) {
        if (starts_with(at, MINUS)) {
            plain[size++] = '-';
            at += strlen(MINUS) - 1;
        } else if (!is_hex && (*at == 'd' || *at == 'D')) {
            plain[size++] = 'e';
        } else if (*at != '_' || size == 0 || !isdigit((unsigned char)plain[size - 1])) {
            plain[size++] = *at;
        }
    }
    plain[size] = '\0';
    char *end;
    *number = strtod(plain, &end);
    return end != plain && end[strspn(end, " ")] == '\0' && isfinite(*number);
}

static bool is_allowed(const Key *key, double number) {
    Range range = key->range;
    if (number < range.least || number > range.most ||
        (range.excludes_least && number == range.least))
        return false;
    if (key_is_whole(key) && number != floor(number))
        return false;
    const KeyWord *word = key->words;
    while (word && word->text && word->value != number)
        word++;
    return !word || word->text;
}

/* `node` is the entry's own, or one of its items. */
static Status refuse_item(const Entry *entry, const Node *node, Error *error) {
    if (node == entry->node)
        return entry_refuse(entry, error);
    const Key *key = entry->key;
    Key single = {.type = key_is_whole(key) ? KEY_INTEGER : KEY_NUMBER,
                  .unit = key->unit,
                  .range = key->range,
                  .words = key->words};
    Entry item = {&single, node, entry, 0, entry->store};
    for (const Node *before = entry->node->first; before != node; before = before->next)
        item.index++;
    return entry_refuse(&item, error);
}

static Status read_number(const Entry *entry, const Node *node, double *number, Error *error) {
    *number = 0;
    if (node->kind != NODE_TEXT)
        return refuse_item(entry, node, error);
    const char *text = node->text;
    if (entry->key->flags & KEY_AUTO && strcasecmp(text, "auto") == 0)
        return STATUS_OK;
    if (node->follows_bare_comma && text[0] == '0' && strspn(text, DIGITS) == 3) {
        error_at(error, node->where, "in %s, the comma before %s starts a new item",
                 entry_label(entry).text, phrase_of_input(text).text);
        return error_hint(error, "write 1000 for 1,000; between two items, add a space");
    }
    if (!parse_number(text, number) || !is_allowed(entry->key, *number))
        return refuse_item(entry, node, error);
    return STATUS_OK;
}

/* Reads one number, or a list of up to three. */
static Status read_numbers(const Entry *entry, int fewest, Triple *numbers, Error *error) {
    const Node *node = entry->node;
    bool is_list = node->kind == NODE_LIST;
    int64_t count = is_list ? node_count(node) : 1;
    if (count < fewest || count > AXES)
        return entry_refuse(entry, error);
    *numbers = (Triple){.count = (int)count};
    for (int i = 0; i < count; i++)
        TRY(read_number(entry, is_list ? node_item(node, i) : node, &numbers->value[i], error));
    return STATUS_OK;
}

static Status read_triple(const Entry *entry, Triple *triple, Error *error) {
    TRY(read_numbers(entry, entry->key->flags & KEY_UNIFORM ? 1 : 2, triple, error));
    double *value = triple->value;
    if (triple->count == 1) {
        value[AXIS_Y] = value[AXIS_Z] = value[0];
    } else if (triple->count == 2) {
        value[AXIS_Z] = value[1];
        value[AXIS_Y] = entry->key->flags & KEY_WHOLE ? 1 : 0;
    }
    return STATUS_OK;
}

static Status read_integers(const Entry *entry, int64_t *integers, Error *error) {
    Triple numbers = {.count = 1};
    TRY(entry->key->type == KEY_COUNTS ? read_numbers(entry, 1, &numbers, error)
                                       : read_number(entry, entry->node, numbers.value, error));
    for (int i = 0; i < numbers.count; i++)
        integers[i] = (int64_t)numbers.value[i];
    return STATUS_OK;
}

static Status read_word(const Entry *entry, const Node *node, int *value, Error *error) {
    for (const KeyWord *word = entry->key->words; node->kind == NODE_TEXT && word->text; word++) {
        if (strcasecmp(word->text, node->text) == 0) {
            *value = word->value;
            return STATUS_OK;
        }
    }
    return refuse_item(entry, node, error);
}

static Status read_flag(const Entry *entry, bool *flag, Error *error) {
    int value = 0;
    TRY(read_word(entry, entry->node, &value, error));
    *flag = value;
    return STATUS_OK;
}

static Status read_words(const Entry *entry, int *bits, Error *error) {
    if (entry->node->kind != NODE_LIST || !entry->node->first)
        return read_word(entry, entry->node, bits, error);
    for (const Node *item = entry->node->first; item; item = item->next) {
        int bit = 0;
        TRY(read_word(entry, item, &bit, error));
        *bits |= bit;
    }
    return STATUS_OK;
}

static Status read_name(const Entry *entry, const char **name, Error *error) {
    *name = entry->node->text;
    for (const char *at = *name; *at; at++)
        if (at - *name == MAX_NAME_BYTES || !(isalnum((unsigned char)*at) || strchr("_-.", *at)))
            return entry_refuse(entry, error);
    return STATUS_OK;
}

static Status read_axes(const Entry *entry, const char **axes, Error *error) {
    static const char *const ORDERS[] = {"xyz", "xzy", "yxz", "yzx", "zxy", "zyx", "xz", "zx"};
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        if (strcasecmp(entry->node->text, ORDERS[i]) == 0) {
            *axes = ORDERS[i];
            return STATUS_OK;
        }
    }
    return entry_refuse(entry, error);
}

static Status refuse_path(const Entry *entry, const char *cause, const char *hint, Error *error) {
    error_at(error, entry->node->where, "%s is '%s', which %s", entry_label(entry).text,
             phrase_of_input(entry->node->text).text, cause);
    return error_hint(error, "%s", hint);
}

static Status check_path(const Entry *entry, const char *text, Error *error) {
    if (isalpha((unsigned char)text[0]) && text[1] == ':' && text[2] && strchr("/\\", text[2]))
        return refuse_path(entry, "starts with a Windows drive",
                           "give the path on this machine, or from the run file's folder", error);
    if (starts_with(text, "\u201C") || starts_with(text, "\u2018") || starts_with(text, "\u201E"))
        return refuse_path(entry, "is in curly quotes", "use straight quotes, or none", error);
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return refuse_path(entry, "holds a control character", SYNTAX_BACKSLASH_HINT, error);
    return STATUS_OK;
}

static Status read_path(const Entry *entry, const char **path, Error *error) {
    const char *text = entry->node->text;
    TRY(check_path(entry, text, error));

    Arena *arena = &entry->store->arena;
    const char *run_file = entry->store->settings.path, *home = getenv("HOME");
    const char *slash = strrchr(run_file, '/');
    bool is_relative = text[0] != '/' && !key_find_array(entry->store, text);
    int folder_size = slash && is_relative ? (int)(slash + 1 - run_file) : 0;
    if (home && starts_with(text, "~/"))
        *path = arena_print(arena, error, "%s%s", home, text + 1);
    else
        *path = arena_print(arena, error, "%.*s%s", folder_size, run_file, text);
    if (!*path)
        return error_status(error);

    if (entry->key->flags & KEY_INPUT && strchr(text, '\\') && access(*path, F_OK) != 0)
        return refuse_path(entry, "does not exist", "write / for the backslash", error);
    return STATUS_OK;
}

Status value_read(const Entry *entry, void *target, Error *error) {
    const Node *node = entry->node;
    bool has_text = node->kind == NODE_TEXT && node->text[0];
    switch (entry->key->type) {
    case KEY_NUMBER:
        return read_number(entry, node, target, error);
    case KEY_INTEGER:
    case KEY_COUNTS:
        return read_integers(entry, target, error);
    case KEY_TRIPLE:
        return read_triple(entry, target, error);
    case KEY_FLAG:
        return read_flag(entry, target, error);
    case KEY_CHOICE:
        return read_word(entry, node, target, error);
    case KEY_CHOICES:
        return read_words(entry, target, error);
    case KEY_NAME:
        return has_text ? read_name(entry, target, error) : entry_refuse(entry, error);
    case KEY_TEXT:
        *(const char **)target = node->text;
        return has_text ? STATUS_OK : entry_refuse(entry, error);
    case KEY_AXES:
        return has_text ? read_axes(entry, target, error) : entry_refuse(entry, error);
    default:
        return has_text ? read_path(entry, target, error) : entry_refuse(entry, error);
    }
}
