/* What the table of keys (keys.c) is made of. A key is declared there and nowhere else: reading,
 * checking, --help, --init, --schema and the reference all follow from its row. */
#ifndef ISOFD_CONFIG_KEY_H
#define ISOFD_CONFIG_KEY_H

#include "config/node.h"
#include "config/phrase.h"
#include "config/settings.h"

#include <stddef.h>

/* What the table's offsets count from, at the top level. */
typedef struct SettingsStore {
    Settings settings;
    Triple position_m; /* source.position, until it becomes the one shot */
    const InputArray *arrays;
    Node *root;
    Arena arena;
} SettingsStore;

/* Beside each type stands what it is stored as. */
typedef enum {
    KEY_SECTION, /* whatever its `keys` count their offsets from */
    KEY_LIST,    /* a pointer to the items, and an int64_t at `count_offset` */
    KEY_NUMBER,  /* double */
    KEY_INTEGER, /* int64_t */
    KEY_TRIPLE,  /* Triple */
    KEY_COUNTS,  /* int64_t[AXES], as written */
    KEY_FLAG,    /* bool */
    KEY_CHOICE,  /* an enum or int */
    KEY_CHOICES, /* unsigned: the words' values, or'ed */
    KEY_NAME,    /* const char *, safe as part of a file's name */
    KEY_TEXT,    /* const char * */
    KEY_AXES,    /* const char *, in lower case */
    KEY_PATH     /* const char *, resolved */
} KeyType;

enum {
    KEY_REQUIRED = 1 << 0,
    KEY_ONE_OF = 1 << 1,  /* of a section's keys with this flag, exactly one is given */
    KEY_BARE = 1 << 2,    /* its value alone may stand for the whole section */
    KEY_AUTO = 1 << 3,    /* may be `auto`, which leaves it 0 */
    KEY_WHOLE = 1 << 4,   /* a triple of whole numbers */
    KEY_UNIFORM = 1 << 5, /* a triple for which one number may stand */
    KEY_INPUT = 1 << 6,   /* a path that is read */
    KEY_STARTER = 1 << 7  /* --init sets it, where other keys are commented out */
};

enum { MAX_NAME_BYTES = 64 };

typedef struct {
    double least, most;
    bool excludes_least;
} Range;

/* Of words with the same value, the first is the one that is documented. */
typedef struct {
    const char *text;
    int value;
} KeyWord;

typedef struct Key Key;

/* A value of the run file, with its key and the way to it. */
typedef struct Entry {
    const Key *key;
    const Node *node;
    const struct Entry *parent;
    int64_t index; /* in its parent, where the key has no name */
    SettingsStore *store;
} Entry;

/* Checks what spans a section's keys, once they are read into `target`, and fills in the rest. */
typedef Status KeyRule(const Entry *entry, void *target, Error *error);

/* Lists of keys and of words end with a row of zeros. */
struct Key {
    const char *name; /* NULL for the items of a list */
    KeyType type;
    size_t offset;
    const char *help;
    uint64_t flags;
    const char *unit;
    Range range;           /* of a number, or of a list's length */
    const KeyWord *words;  /* of a choice; or the only values that an integer may have */
    const char *preset;    /* the default, read as if the user had written it */
    const char *otherwise; /* the default in words, where it is no value */
    const char *example;   /* YAML, for --init and for hints */
    const char *needs;     /* a key that must be given beside it */
    const char *unless;    /* a key beside this section that makes it, and its choice, needless */
    const char *also;      /* what other programs call it, between spaces; only ever suggested */

    const Key *keys; /* of a section */
    KeyRule *rule;
    const char *form; /* names a section or list that is documented once for all its uses */

    const Key *item; /* of a list */
    size_t item_size, count_offset;
};

extern const Key RUN_FILE;

/* The section's key of that name, in any letter case, or with that flag; or NULL. */
const Key *key_find(const Key *section, const char *name);
const Key *key_find_flagged(const Key *section, unsigned flag);

/* The names of the section's keys that have all of `flags`, with `last` before the last one. */
Phrase key_names(const Key *section, unsigned flags, const char *last);

static inline bool key_is_whole(const Key *key) {
    return key->type == KEY_INTEGER || key->type == KEY_COUNTS || key->flags & KEY_WHOLE;
}

/* The client's array of that name, or NULL. `name` may be NULL. */
const InputArray *key_find_array(const SettingsStore *store, const char *name);

/* Whether the word is the documented one for its value. */
bool key_word_is_first(const Key *key, const KeyWord *word);

/* What the key takes, to follow "it must be". */
Phrase key_expects(const Key *key);

#endif
