/* The JSON files of a results folder: each with its format and kind. */
#ifndef ISOFD_COORDINATOR_STORE_STORED_H
#define ISOFD_COORDINATOR_STORE_STORED_H

#include "coordinator/store/disk.h"

#include <jansson.h>

enum { STORED_FORMAT = 1 };

/* An object with `format`, `kind` and `isofd`, then the members of `body`, which it takes. NULL
 * when `body` is, or memory ran out. */
json_t *stored_create(const char *kind, json_t *body);

/* A string in which every byte that is not UTF-8 has become U+FFFD. */
json_t *stored_text(const char *text);
/* Text as a list of its lines. */
json_t *stored_lines(const char *text);
/* null for what is not finite. */
json_t *stored_real(double value);

/* A member that is too long to be built as JSON values: a list of rows of finite numbers. */
typedef struct {
    const char *key;
    int64_t rows;
    int columns;
    double *values;
} StoredTable;

/* Prints an object that is not empty, and then tables as its last members. Reals are exact. */
bool stored_print(FILE *stream, json_t *root, const StoredTable *tables, int table_count);

/* Writes a file that appears whole or not at all. Takes `root`; NULL means that memory ran out. */
MUST_CHECK Status stored_write(const char *path, json_t *root, const StoredTable *tables,
                               int table_count, Durability durability, Error *error);

typedef enum { FOUND_WHOLE, FOUND_NOTHING, FOUND_DAMAGED, FOUND_NEWER } Found;

/* The bytes of a file, which the caller frees. Anything but FOUND_WHOLE fills `why`, here and
 * below. */
Found stored_read_bytes(const char *path, char **bytes, size_t *size, Error *why);
/* Parses an object of this kind. `path` is for the message. */
Found stored_parse(const char *bytes, size_t size, const char *path, const char *kind,
                   json_t **root, Error *why);
Found stored_read(const char *path, const char *kind, json_t **root, Error *why);

/* Whether a file is there that no release of isofd wrote. An empty one does not count. */
bool stored_is_foreign(const char *path);

/* Members of what was read, as "" and 0 where they are missing or of another type. */
const char *stored_get_text(const json_t *object, const char *key);
int64_t stored_get_integer(const json_t *object, const char *key);
double stored_get_number(const json_t *object, const char *key);

#endif
