/* How a failure travels: a status that must be checked, and the caller's Error filled in. */
#ifndef ISOFD_PROTO_ERROR_H
#define ISOFD_PROTO_ERROR_H

#include <stdbool.h>
#include <stdio.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The values are isofd-coord's exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_INPUT = 2,     /* bad command line, run file or input file, or a job that does not fit */
    STATUS_WORKER = 3,    /* a worker or its device failed or stalled */
    STATUS_NUMERICAL = 4, /* the field went non-finite, or grew without cause */
    STATUS_OUTPUT = 5     /* a file could not be written */
} Status;

/* A place in a user's file. A line or column of 0, or a NULL file, is left out of messages. */
typedef struct {
    const char *file;
    int line, column;
} Where;

typedef struct {
    Status status;
    char fact[1024];  /* what is wrong, with the value */
    char detail[768]; /* what it follows from; may be empty */
    char hint[512];   /* what to do; may be empty */
    bool is_from_gpu; /* as against the host, whose failures are no reason to distrust a card */
} Error;

/* Sets the fact, with `where` before it, and clears the detail and the hint. */
void error_write(Error *error, Status status, Where where, const char *format, ...)
    PRINTF_LIKE(4, 5);
void error_write_detail(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_write_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each of these fills `error` and has its status as its value, so that it can be returned.
 * They are macros so that static analysis sees that the value is never STATUS_OK. */
#define error_set(error, status, ...)                                                              \
    (error_write(error, status, (Where){NULL, 0, 0}, __VA_ARGS__), error_status(error))
#define error_at(error, where, ...)                                                                \
    (error_write(error, STATUS_INPUT, where, __VA_ARGS__), error_status(error))
#define error_detail(error, ...) (error_write_detail(error, __VA_ARGS__), error_status(error))
#define error_hint(error, ...) (error_write_hint(error, __VA_ARGS__), error_status(error))

#define error_no_memory(error, what)                                                               \
    error_set(error, STATUS_INPUT, "there is not enough memory for %s", what)

static inline Status error_status(const Error *error) {
    return error->status == STATUS_OK ? STATUS_INPUT : error->status;
}

/* Puts a place before the fact of an error that came from code which did not know it. */
void error_locate(Error *error, Where where);

void error_print(const Error *error, FILE *stream);

/* Returns from the calling function when `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status try_status = (call);                                                                \
        if (try_status != STATUS_OK)                                                               \
            return try_status;                                                                     \
    } while (0)

#endif
