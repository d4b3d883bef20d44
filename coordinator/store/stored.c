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

/* The bytes of the UTF-8 character at `text`, or 0 if none starts there. */
static size_t character_bytes(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    size_t bytes = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[bytes] && code <= 0x10ffff && !is_surrogate ? bytes : 0;
}

/* `text` goes on to a NUL or a newline at `length`, so no character runs past it. */
static json_t *mended_string(const char *text, size_t length) {
    static const char replacement[3] = "\xef\xbf\xbd";
    char *mended = malloc(length * sizeof replacement + 1);
    if (!mended)
        return NULL;
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        size_t bytes = character_bytes((const unsigned char *)text + at);
        size_t made = bytes ? bytes : sizeof replacement;
        memcpy(mended + used, bytes ? text + at : replacement, made);
        used += made;
        at += bytes ? bytes : 1;
    }
    json_t *string = json_stringn(mended, used);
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

/* jansson would print 0.1 as 0.10000000000000001. Most numbers here are round decimals, which are
 * printed as such, and several times faster than printf would. */
static void print_real(FILE *stream, double value) {
    enum { PLACES = 6 };
    char text[32];
    double millionths = rint(fabs(value) * 1e6);
    if (millionths >= 1e15 || millionths / 1e6 != fabs(value)) {
        snprintf(text, sizeof text, "%.17g", value);
        fputs(text, stream);
        if (!strpbrk(text, ".e"))
            fputs(".0", stream);
        return;
    }
    char *start = text + sizeof text, *end = start;
    int64_t digits = (int64_t)millionths;
    for (int place = 0; place <= PLACES || digits > 0; place++, digits /= 10) {
        if (place == PLACES)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (value < 0)
        *--start = '-';
    while (end[-1] == '0' && end[-2] != '.')
        end--;
    fwrite(start, 1, (size_t)(end - start), stream);
}

static void print_key(FILE *stream, const char *key) {
    json_t *string = json_string(key);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    fputs(": ", stream);
}

/* What comes before item `index` of a list or an object at `depth`. */
static void print_gap(FILE *stream, size_t index, int depth, bool on_one_line) {
    if (index > 0)
        fputs(on_one_line ? ", " : ",", stream);
    if (!on_one_line)
        fprintf(stream, "\n%*s", 2 * depth, "");
}

static void print_value(FILE *stream, json_t *value, int depth, bool on_one_line);

static void print_members(FILE *stream, json_t *object, int depth, bool on_one_line) {
    const char *key;
    json_t *member;
    size_t index = 0;
    json_object_foreach (object, key, member) {
        print_gap(stream, index++, depth + 1, on_one_line);
        print_key(stream, key);
        print_value(stream, member, depth + 1, on_one_line);
    }
}

/* Each item of a list takes one line, except that numbers and a few words share one. */
static void print_list(FILE *stream, json_t *list, int depth, bool on_one_line) {
    json_t *item = json_array_get(list, 0);
    bool has_few_words = json_is_string(item) && json_string_length(item) <= 8 &&
                         json_array_size(list) <= MAX_MEMBERS;
    on_one_line = on_one_line || !item || json_is_number(item) || has_few_words;
    size_t index;
    fputc('[', stream);
    json_array_foreach (list, index, item) {
        print_gap(stream, index, depth + 1, on_one_line);
        print_value(stream, item, depth + 1, true);
    }
    print_gap(stream, 0, depth, on_one_line);
    fputc(']', stream);
}

static void print_value(FILE *stream, json_t *value, int depth, bool on_one_line) {
    if (json_is_object(value)) {
        fputc('{', stream);
        print_members(stream, value, depth, on_one_line);
        print_gap(stream, 0, depth, on_one_line);
        fputc('}', stream);
    } else if (json_is_array(value)) {
        print_list(stream, value, depth, on_one_line);
    } else if (json_is_real(value)) {
        print_real(stream, json_real_value(value));
    } else {
        json_dumpf(value, stream, JSON_ENCODE_ANY);
    }
}

static void print_table(FILE *stream, const StoredTable *table) {
    fputs(",\n  ", stream);
    print_key(stream, table->key);
    fputc('[', stream);
    for (int64_t row = 0; row < table->rows; row++) {
        fputs(row > 0 ? ",\n    [" : "\n    [", stream);
        for (int column = 0; column < table->columns; column++) {
            print_gap(stream, (size_t)column, 0, true);
            print_real(stream, table->values[row * table->columns + column]);
        }
        fputc(']', stream);
    }
    print_gap(stream, 0, 1, table->rows == 0);
    fputc(']', stream);
}

void stored_print(FILE *stream, json_t *root, const StoredTable *tables, int table_count) {
    fputc('{', stream);
    print_members(stream, root, 0, false);
    for (int i = 0; i < table_count; i++)
        print_table(stream, &tables[i]);
    fputs("\n}\n", stream);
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
    stored_print(stream, root, tables, table_count);
    bool has_failed = ferror(stream);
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
