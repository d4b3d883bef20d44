#include "coordinator/store/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_STORED_BYTES = 1 << 30 };

json_t *stored_create(const char *kind, json_t *body) {
    json_t *root =
        json_pack("{si ss ss}", "format", STORED_FORMAT, "kind", kind, "isofd", ISOFD_VERSION);
    if (json_object_update_new(root, body) == 0)
        return root;
    json_decref(root);
    return NULL;
}

/* The bytes of the UTF-8 character that starts `text`, or 0 if none does. */
static size_t character_bytes(const char *text, size_t length) {
    for (size_t bytes = 1; bytes <= 4 && bytes <= length; bytes++) {
        json_t *character = json_stringn(text, bytes);
        json_decref(character);
        if (character)
            return bytes;
    }
    return 0;
}

static json_t *mended_string(const char *text, size_t length) {
    static const char replacement[3] = "\xef\xbf\xbd";
    json_t *string = json_stringn(text, length);
    if (string)
        return string;
    char *mended = malloc(length * sizeof replacement + 1);
    if (!mended)
        return NULL;
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        size_t bytes = character_bytes(text + at, length - at);
        size_t made = bytes ? bytes : sizeof replacement;
        memcpy(mended + used, bytes ? text + at : replacement, made);
        used += made;
        at += bytes ? bytes : 1;
    }
    string = json_stringn(mended, used);
    free(mended);
    return string;
}

json_t *stored_text(const char *text) {
    return mended_string(text, strlen(text));
}

json_t *stored_lines(const char *text) {
    json_t *lines = json_array();
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        json_array_append_new(lines, mended_string(text, length));
        text += length + (text[length] == '\n');
    }
    return lines;
}

json_t *stored_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void print_table(FILE *stream, const StoredTable *table) {
    json_t *row = json_array();
    for (int column = 0; column < table->columns; column++)
        json_array_append_new(row, json_real(0));
    fprintf(stream, ",\n  \"%s\": [", table->key);
    for (int64_t i = 0; i < table->rows; i++) {
        for (int column = 0; column < table->columns; column++)
            json_real_set(json_array_get(row, (size_t)column),
                          table->values[i * table->columns + column]);
        fputs(i > 0 ? ",\n    " : "\n    ", stream);
        json_dumpf(row, stream, 0);
    }
    fputs("\n  ]", stream);
    json_decref(row);
}

bool stored_print(FILE *stream, json_t *root, const StoredTable *tables, int table_count) {
    char *text = json_dumps(root, JSON_INDENT(2));
    if (!text)
        return false;
    fwrite(text, 1, strlen(text) - strlen("\n}"), stream);
    free(text);
    for (int i = 0; i < table_count; i++)
        print_table(stream, &tables[i]);
    fputs("\n}\n", stream);
    return !ferror(stream);
}

static Status print_into(const Draft *draft, json_t *root, const StoredTable *tables,
                         int table_count, Error *error) {
    int fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream) {
        Status status = file_output_error(error, "write", draft->path.text);
        if (fd >= 0)
            close(fd);
        return status;
    }
    char buffer[1 << 16];
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    bool has_failed = !stored_print(stream, root, tables, table_count);
    if (fclose(stream) != 0 || has_failed)
        return file_output_error(error, "write", draft->path.text);
    return STATUS_OK;
}

Status stored_write(const char *path, json_t *root, const StoredTable *tables, int table_count,
                    Durability durability, Error *error) {
    if (!root)
        return disk_no_memory(path, error);
    Draft draft;
    Status status = draft_create(&draft, path, error);
    if (status == STATUS_OK)
        status = print_into(&draft, root, tables, table_count, error);
    if (status == STATUS_OK)
        status = draft_commit(&draft, durability, error);
    draft_destroy(&draft);
    json_decref(root);
    return status;
}

Found stored_read_bytes(const char *path, char **bytes, size_t *size, Error *why) {
    *bytes = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        bool is_absent = errno == ENOENT || errno == ENOTDIR;
        error_set(why, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
        return is_absent ? FOUND_NOTHING : FOUND_DAMAGED;
    }
    off_t length = lseek(fd, 0, SEEK_END);
    char *read = length >= 0 && length <= MAX_STORED_BYTES ? malloc((size_t)length + 1) : NULL;
    Status status = read ? file_read_at(fd, path, read, length, 0, why)
                         : error_set(why, STATUS_INPUT, "%s is not a file of isofd's", path);
    close(fd);
    if (status != STATUS_OK) {
        free(read);
        return FOUND_DAMAGED;
    }
    *bytes = read;
    *size = (size_t)length;
    return FOUND_WHOLE;
}

Found stored_parse(const char *bytes, size_t size, const char *path, const char *kind,
                   json_t **root, Error *why) {
    json_error_t trouble;
    *root = json_loadb(bytes, size, JSON_REJECT_DUPLICATES, &trouble);
    if (!*root) {
        error_set(why, STATUS_INPUT, "%s is damaged at line %d", path, trouble.line);
        return FOUND_DAMAGED;
    }
    int64_t format = stored_get_integer(*root, "format");
    if (format == STORED_FORMAT && strcmp(stored_get_text(*root, "kind"), kind) == 0)
        return FOUND_WHOLE;
    json_decref(*root);
    *root = NULL;
    if (format <= STORED_FORMAT) {
        error_set(why, STATUS_INPUT, "%s is not one of isofd's %s files", path, kind);
        return FOUND_DAMAGED;
    }
    error_set(why, STATUS_INPUT, "%s has format %" PRId64 ", but isofd %s reads only up to %d",
              path, format, ISOFD_VERSION, STORED_FORMAT);
    error_hint(why, "use the later release that wrote it, or --overwrite to start again");
    return FOUND_NEWER;
}

Found stored_read(const char *path, const char *kind, json_t **root, Error *why) {
    char *bytes;
    size_t size;
    *root = NULL;
    Found found = stored_read_bytes(path, &bytes, &size, why);
    if (found == FOUND_WHOLE)
        found = stored_parse(bytes, size, path, kind, root, why);
    free(bytes);
    return found;
}

bool stored_is_foreign(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    char start[128] = "";
    ssize_t size = read(fd, start, sizeof start - 1);
    close(fd);
    return size > 0 && !strstr(start, "\"isofd\":");
}

const char *stored_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t stored_get_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

double stored_get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}
