#include "config/key.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const Key *key_find(const Key *section, const char *name) {
    for (const Key *key = section->keys; key && key->name; key++)
        if (strcasecmp(key->name, name) == 0)
            return key;
    return NULL;
}

const Key *key_find_flagged(const Key *section, unsigned flag) {
    for (const Key *key = section->keys; key && key->name; key++)
        if (key->flags & flag)
            return key;
    return NULL;
}

const InputArray *key_find_array(const SettingsStore *store, const char *name) {
    for (const InputArray *array = store->arrays; name && array && array->name; array++)
        if (strcmp(array->name, name) == 0)
            return array;
    return NULL;
}

Phrase key_names(const Key *section, unsigned flags, const char *last) {
    Phrase names = {0};
    int count = 0, index = 0;
    for (const Key *key = section->keys; key->name; key++)
        count += (key->flags & flags) == flags;
    for (const Key *key = section->keys; key->name; key++)
        if ((key->flags & flags) == flags)
            phrase_add_item(&names, key->name, index++, count, last);
    return names;
}

bool key_word_is_first(const Key *key, const KeyWord *word) {
    const KeyWord *first = key->words;
    while (first->value != word->value)
        first++;
    return first == word;
}

static void add_words(Phrase *phrase, const Key *key, const char *last) {
    int count = 0, index = 0;
    for (const KeyWord *word = key->words; word->text; word++)
        count += key_word_is_first(key, word);
    for (const KeyWord *word = key->words; word->text; word++)
        if (key_word_is_first(key, word))
            phrase_add_item(phrase, word->text, index++, count, last);
}

static void add_bound(Phrase *phrase, const char *before, double bound) {
    if (fabs(bound) >= 1e7)
        phrase_add(phrase, "%s%se%.0f", before, bound < 0 ? "-1" : "1", log10(fabs(bound)));
    else
        phrase_add(phrase, "%s%.0f", before, bound);
}

static void add_range(Phrase *phrase, const Key *key) {
    Range range = key->range;
    add_bound(phrase, range.excludes_least ? " above " : " from ", range.least);
    add_bound(phrase, range.excludes_least ? " and up to " : " to ", range.most);
    if (key->unit)
        phrase_add(phrase, " %s", key->unit);
}

static void add_numbers(Phrase *phrase, const Key *key) {
    if (key->type == KEY_COUNTS)
        phrase_add(phrase, "one to three whole numbers");
    else if (key->type == KEY_TRIPLE)
        phrase_add(phrase, "%s[x, y, z] (2D: [x, z]), %s",
                   key->flags & KEY_UNIFORM ? "one number or " : "",
                   key->flags & KEY_WHOLE ? "whole numbers" : "each");
    else
        phrase_add(phrase, key->type == KEY_INTEGER ? "a whole number" : "a number");
    add_range(phrase, key);
}

Phrase key_expects(const Key *key) {
    Phrase phrase = {0};
    const Key *bare = key_find_flagged(key, KEY_BARE);
    if (key->flags & KEY_AUTO)
        phrase_add(&phrase, "auto, or ");

    if (key->words) {
        phrase_add(&phrase, "%s", key->type == KEY_CHOICES ? "one or more of " : "");
        add_words(&phrase, key, key->type == KEY_CHOICES ? " and " : " or ");
    } else if (bare) {
        phrase_add(&phrase, "%s, or a map with one of %s", key_expects(bare).text,
                   key_names(key, KEY_ONE_OF, " or ").text);
    } else if (key->type == KEY_SECTION) {
        phrase_add(&phrase, "a map of keys");
    } else if (key->type == KEY_LIST) {
        phrase_add(&phrase, "a list, each item %s", key_expects(key->item).text);
    } else if (key->type == KEY_NAME) {
        phrase_add(&phrase, "up to %d ASCII letters, digits, _, - and .", MAX_NAME_BYTES);
    } else if (key->type == KEY_AXES) {
        phrase_add(&phrase, "xyz in any order (2D: xz or zx)");
    } else if (key->type == KEY_TEXT) {
        phrase_add(&phrase, "a name");
    } else if (key->type == KEY_PATH) {
        phrase_add(&phrase, "a path");
    } else {
        add_numbers(&phrase, key);
    }
    return phrase;
}
