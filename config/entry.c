#include "config/entry.h"

#include "config/suggest.h"
#include "config/syntax.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COMMA_HINT "write numbers with a decimal point, and no separator between thousands"
#define ASCII_HINT "it holds characters outside ASCII, which may look like plain ones; retype it"

Entry entry_child(const Entry *section, const Key *key) {
    return (Entry){key, node_given(section->node, key->name), section, 0, section->store};
}

Phrase entry_label(const Entry *entry) {
    if (!entry->parent)
        return (Phrase){"the run file"};
    Phrase label = entry->parent->parent ? entry_label(entry->parent) : (Phrase){0};
    if (entry->node && entry->node == entry->parent->node)
        return label; /* a value that stands for its whole section or list */
    if (entry->key->name)
        phrase_add(&label, "%s%s", label.text[0] ? "." : "", entry->key->name);
    else
        phrase_add(&label, "[%" PRId64 "]", entry->index);
    return label;
}

static Phrase show_value(const Node *node) {
    Phrase shown = {0};
    if (node->kind == NODE_TEXT)
        phrase_add(&shown, "'%s'", phrase_of_input(node->text).text);
    else if (node->kind == NODE_LIST)
        phrase_add(&shown, "a list of %" PRId64, node_count(node));
    else
        phrase_add(&shown, node->kind == NODE_MAP ? "a map" : "empty");
    return shown;
}

static bool has_bare_comma(const Node *list) {
    for (const Node *item = list->first; item; item = item->next)
        if (item->follows_bare_comma)
            return true;
    return false;
}

static bool is_ascii(const char *text) {
    while (*text && isascii(*text))
        text++;
    return *text == '\0';
}

/* For text where a number or a section should be. */
static void hint_at_text(const Entry *entry, Error *error) {
    const char *text = entry->node->text;
    const Key *key = entry->key;
    char *after;
    (void)strtod(text, &after);
    bool starts_as_number = after != text && !isalpha((unsigned char)*text);
    const char *rest = after + strspn(after, " ");
    bool may_be_file = key->flags & KEY_BARE && key_find(entry->parent->key, "file");

    if (syntax_colon_hint(text))
        error_hint(error, "%s", syntax_colon_hint(text));
    else if (starts_as_number && key->type == KEY_TRIPLE && strpbrk(after, " ,;") &&
             strpbrk(after, "0123456789") && !(key->flags & KEY_UNIFORM))
        error_hint(error, "write the numbers in square brackets, with commas between them");
    else if (starts_as_number && (*after == ',' || *after == '\'' || isdigit((unsigned char)*rest)))
        error_hint(error, COMMA_HINT);
    else if (starts_as_number && isalpha((unsigned char)*rest))
        error_hint(error, "write the number alone%s%s", key->unit ? ", in " : "",
                   key->unit ? key->unit : "");
    else if (!starts_as_number && may_be_file && strchr(text, '.'))
        error_hint(error, "for a file, write {file: %s}", phrase_of_input(text).text);
}

static void hint_at_word(const Entry *entry, Error *error) {
    Suggestion suggestion = {.typed = entry->node->text};
    for (const KeyWord *word = entry->key->words; word->text; word++)
        if (key_word_is_first(entry->key, word) && isalpha((unsigned char)word->text[1]))
            suggest_offer(&suggestion, word->text);
    if (suggestion.nearest)
        error_hint(error, "did you mean %s?", suggestion.nearest);
}

Status entry_refuse(const Entry *entry, Error *error) {
    const Node *node = entry->node;
    const Key *key = entry->key;
    error_at(error, node->where, "%s is %s, but it must be %s", entry_label(entry).text,
             show_value(node).text, key_expects(key).text);
    if (key->type == KEY_SECTION)
        error_detail(error, "its keys are %s", key_names(key, 0, " and ").text);

    if (key->example)
        error_hint(error, "for example, %s: %s", key->name, key->example);
    if (node->kind == NODE_EMPTY && key->preset)
        error_hint(error, "give a value, or remove the key to have %s", key->preset);
    else if (node->kind == NODE_LIST && node_count(node) > AXES && has_bare_comma(node))
        error_hint(error, COMMA_HINT);
    else if (node->kind == NODE_TEXT && !is_ascii(node->text) && !strchr(node->text, '.'))
        error_hint(error, ASCII_HINT);
    else if (node->kind == NODE_TEXT && key->words)
        hint_at_word(entry, error);
    else if (node->kind == NODE_TEXT && key->type != KEY_NAME)
        hint_at_text(entry, error);
    return error_status(error);
}

static const Key *find_by_other_name(const Key *section, const char *name) {
    Phrase spaced = {0};
    phrase_add(&spaced, " %s ", name);
    for (const Key *key = section->keys; key->name; key++)
        if (key->also && strcasestr(key->also, spaced.text))
            return key;
    return NULL;
}

/* Looks below `section`, which was given as `node`, for one that takes a key of this name and does
 * not have it yet, and appends the way to it. Words such as `top` and `file` mean many things, so
 * lists and volumes count only where the key stands just outside them. */
static bool find_home(const Key *section, const Node *node, const char *name, bool is_near,
                      Phrase *path) {
    if (key_find(section, name))
        return !node_given(node, name);
    for (const Key *key = section->keys; key && key->name; key++) {
        const Node *child = node_given(node, key->name);
        if ((key->item || key->form) && !(is_near && child))
            continue;
        Phrase longer = *path;
        phrase_add(&longer, "%s%s", path->text[0] ? "." : "", key->name);
        if (find_home(key->item ? key->item : key, child, name, is_near, &longer)) {
            *path = longer;
            return true;
        }
    }
    return false;
}

/* A key that belongs elsewhere was most likely indented too little, or else too much. */
static bool hint_at_home(const Entry *section, const char *name, Error *error) {
    for (const Entry *above = section; above; above = above->parent) {
        Phrase path = above->parent ? entry_label(above) : (Phrase){0};
        if (find_home(above->key, above->node, name, above == section, &path)) {
            error_hint(error, "%s belongs %s%s; check its indentation", name,
                       path.text[0] ? "under " : "at the top level", path.text);
            return true;
        }
    }
    return false;
}

Status entry_refuse_unknown(const Entry *section, const Node *child, Error *error) {
    const char *name = child->key;
    error_at(error, child->key_where, "unknown key '%s' in %s", phrase_of_input(name).text,
             entry_label(section).text);
    error_detail(error, "the keys there are %s", key_names(section->key, 0, " and ").text);

    if (syntax_colon_hint(name))
        return error_hint(error, "%s", syntax_colon_hint(name));
    if (isdigit((unsigned char)name[0]) && child->kind == NODE_EMPTY)
        return error_hint(error, COMMA_HINT "; put a list in square brackets");
    if (!is_ascii(name))
        return error_hint(error, ASCII_HINT);
    if (strchr(name, '.'))
        return error_hint(error, "dots are for --set; in a file, indent a key under its section");

    const Key *meant = find_by_other_name(section->key, name);
    Suggestion suggestion = {.typed = name, .nearest = meant ? meant->name : NULL};
    for (const Key *key = section->key->keys; key->name; key++)
        suggest_offer(&suggestion, key->name);
    bool is_sure = suggestion.nearest && suggestion.distance <= 1;
    if (!is_sure && hint_at_home(section, name, error))
        return error_status(error);
    if (!suggestion.nearest)
        return error_hint(error, "remove it, or make it a comment with #");
    /* The value may have to change with the name, as from an index to metres. */
    meant = key_find(section->key, suggestion.nearest);
    return error_hint(error, "did you mean %s? (%s%s%s)", meant->name, meant->help,
                      meant->unit ? "; in " : "", meant->unit ? meant->unit : "");
}
