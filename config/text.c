#include "config/text.h"

#include "proto/box.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE_AS_UTF8 "save it as plain text in UTF-8"

typedef struct {
    const char *name; /* as iconv knows it; NULL when the file does not tell */
    const char *mark;
    int64_t mark_size;
} TextEncoding;

/* UTF-32LE comes before UTF-16LE, whose mark it starts with. */
static const TextEncoding MARKED[] = {
    {"UTF-8", "\xEF\xBB\xBF", 3}, {"UTF-32LE", "\xFF\xFE\0\0", 4}, {"UTF-32BE", "\0\0\xFE\xFF", 4},
    {"UTF-16LE", "\xFF\xFE", 2},  {"UTF-16BE", "\xFE\xFF", 2},
};

static TextEncoding detect_encoding(const char *bytes, int64_t size) {
    for (size_t i = 0; i < COUNT_OF(MARKED); i++)
        if (size >= MARKED[i].mark_size &&
            memcmp(bytes, MARKED[i].mark, (size_t)MARKED[i].mark_size) == 0)
            return MARKED[i];

    /* In unmarked UTF-16, most characters are ASCII beside a zero byte. */
    int64_t pairs = min_i64(size / 2, 512), little = 0, big = 0;
    for (int64_t i = 0; i < pairs; i++) {
        little += bytes[2 * i] != 0 && bytes[2 * i + 1] == 0;
        big += bytes[2 * i] == 0 && bytes[2 * i + 1] != 0;
    }
    if (2 * little > pairs)
        return (TextEncoding){"UTF-16LE", "", 0};
    if (2 * big > pairs)
        return (TextEncoding){"UTF-16BE", "", 0};
    return (TextEncoding){NULL, "", 0};
}

/* Converts as much as is valid, and tells whether that was everything. `text` has room for three
 * bytes for each one given, which is the most that any of the encodings needs. */
static bool convert(const char *encoding, const char *bytes, int64_t size, Text *text) {
    text->size = 0;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *from = (char *)bytes, *to = text->bytes;
    size_t left = (size_t)size, room = 3 * (size_t)size;
    bool whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    text->size = to - text->bytes;
    return whole;
}

/* Also drops the marks that joining two files leaves, and the Ctrl-Z with which DOS ends one. */
static void unify_line_ends(Text *text) {
    char *to = text->bytes;
    const char *end = text->bytes + text->size;
    text->bytes[text->size] = '\0';
    for (const char *from = text->bytes; from < end; from++) {
        if (from[0] == '\xEF' && from[1] == '\xBB' && from[2] == '\xBF') {
            from += 2;
        } else if (*from == '\r') {
            *to++ = '\n';
            if (from[1] == '\r' && from[2] == '\n') /* CRLF that was converted twice */
                from++;
            from += from[1] == '\n';
        } else if (*from != '\x1A' || from + 1 < end) {
            *to++ = *from;
        }
    }
    *to = '\0';
    text->size = to - text->bytes;
}

static Status refuse_binary(const char *path, const char *bytes, int64_t size, Error *error) {
    bool is_office =
        size >= 4 && (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "\xD0\xCF\x11\xE0", 4) == 0);
    error_at(error, ((Where){path, 0, 0}), "this is %s, not a text file",
             is_office ? "a spreadsheet, a document or a zip archive" : "binary data");
    return error_hint(error, "%s",
                      is_office ? SAVE_AS_UTF8 " (for a table: CSV)"
                                : "check that it is the file you meant, and " SAVE_AS_UTF8);
}

static Status decode_into(const char *path, const char *bytes, int64_t size, Text *text,
                          Error *error) {
    TextEncoding encoding = detect_encoding(bytes, size);
    if (!encoding.name && memchr(bytes, 0, (size_t)size))
        return refuse_binary(path, bytes, size, error);

    bool whole = convert(encoding.name ? encoding.name : "UTF-8", bytes + encoding.mark_size,
                         size - encoding.mark_size, text);
    if (!whole && !encoding.name) {
        text->guessed = true;
        whole = convert("CP1252", bytes, size, text);
    }
    unify_line_ends(text);
    if (memchr(text->bytes, 0, (size_t)text->size))
        return refuse_binary(path, bytes, size, error);
    if (!whole) {
        error_at(error, text_where(path, text->bytes, text->size), "the text here is not valid %s",
                 encoding.name ? encoding.name : "UTF-8 or Windows-1252");
        return error_hint(error, SAVE_AS_UTF8);
    }
    return STATUS_OK;
}

Status text_decode(const char *path, const void *bytes, int64_t size, Text *text, Error *error) {
    *text = (Text){.bytes = malloc(3 * (size_t)size + 1)};
    if (!text->bytes)
        return error_set(error, STATUS_INPUT, "not enough memory to read %s", path);
    Status status = size > 0 ? decode_into(path, bytes, size, text, error) : STATUS_OK;
    if (status == STATUS_OK)
        text->bytes[text->size] = '\0';
    else
        text_destroy(text);
    return status;
}

static Status refuse_unreadable(const char *path, Error *error) {
    return error_set(error, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static Status refuse_too_large(const char *path, int64_t most_bytes, Error *error) {
    error_set(error, STATUS_INPUT, "%s is larger than the limit of %" PRId64 " bytes", path,
              most_bytes);
    return error_hint(error, "check that it is the file you meant");
}

/* Reads to the end rather than to the stated size, which a pipe does not have. */
static Status read_all(int fd, const char *path, int64_t most_bytes, Text *raw, Error *error) {
    struct stat about;
    if (fstat(fd, &about) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        return refuse_unreadable(path, error);
    if (S_ISREG(about.st_mode) && about.st_size > most_bytes)
        return refuse_too_large(path, most_bytes, error);

    for (int64_t room = 0; raw->size <= most_bytes;) {
        if (raw->size == room) {
            room = min_i64(max_i64(2 * room + 4096, about.st_size + 1), most_bytes + 1);
            char *grown = realloc(raw->bytes, (size_t)room);
            if (!grown)
                return refuse_unreadable(path, error);
            raw->bytes = grown;
        }
        ssize_t count = read(fd, raw->bytes + raw->size, (size_t)(room - raw->size));
        if (count == 0)
            return STATUS_OK;
        if (count < 0 && errno != EINTR)
            return refuse_unreadable(path, error);
        raw->size += max_i64(count, 0);
    }
    return refuse_too_large(path, most_bytes, error);
}

Status text_read(const char *path, int64_t most_bytes, Text *text, Error *error) {
    *text = (Text){0};
    /* Without O_NONBLOCK, opening a named pipe that has no writer would wait for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return refuse_unreadable(path, error);
    Text raw = {0};
    Status status = read_all(fd, path, most_bytes, &raw, error);
    close(fd);
    if (status == STATUS_OK)
        status = text_decode(path, raw.bytes, raw.size, text, error);
    text_destroy(&raw);
    return status;
}

void text_destroy(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

Where text_where(const char *path, const char *bytes, int64_t offset) {
    Where where = {path, 1, 1};
    for (int64_t i = 0; i < offset; i++) {
        if (bytes[i] == '\n')
            where = (Where){path, where.line + 1, 1};
        else if ((bytes[i] & 0xC0) != 0x80)
            where.column++;
    }
    return where;
}
