#include "proto/error.h"

#include <stdarg.h>
#include <string.h>

static size_t write_place(char *text, size_t size, Where where) {
    text[0] = '\0';
    if (where.file && where.line > 0 && where.column > 0)
        snprintf(text, size, "%s:%d:%d: ", where.file, where.line, where.column);
    else if (where.file && where.line > 0)
        snprintf(text, size, "%s:%d: ", where.file, where.line);
    else if (where.file)
        snprintf(text, size, "%s: ", where.file);
    return strlen(text);
}

void error_write(Error *error, Status status, Where where, const char *format, ...) {
    /* Built apart, because the arguments may point into `error`. */
    Error made = {.status = status};
    size_t used = write_place(made.fact, sizeof made.fact / 2, where);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.fact + used, sizeof made.fact - used, format, arguments);
    va_end(arguments);
    *error = made;
}

void error_write_detail(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
}

void error_write_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

void error_locate(Error *error, Where where) {
    Error located;
    error_write(&located, error->status, where, "%s", error->fact);
    memcpy(error->fact, located.fact, sizeof error->fact);
}

void error_print(const Error *error, FILE *stream) {
    fprintf(stream, "%s\n", error->fact);
    if (error->detail[0])
        fprintf(stream, "  %s\n", error->detail);
    if (error->hint[0])
        fprintf(stream, "  hint: %s\n", error->hint);
}
