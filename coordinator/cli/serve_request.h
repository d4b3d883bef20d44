/* One request of a client: a JSON object in one packet, whose arrays lie in shared buffers.
 *
 *   {"version": 1, "id": 7, "type": "forward", "options": {...},
 *    "arrays": [{"name": "v", "buffer": 0, "offset": 0, "dtype": "float32", "shape": [851, 176]}]}
 *
 * `buffer` counts among the descriptors that came with the packet. Arrays are in C order. */
#ifndef ISOFD_COORDINATOR_CLI_SERVE_REQUEST_H
#define ISOFD_COORDINATOR_CLI_SERVE_REQUEST_H

#include "coordinator/log/wording.h"
#include "proto/error.h"

#include <jansson.h>
#include <stdint.h>

enum {
    REQUEST_VERSION = 1,
    MAX_REQUEST_BYTES = 1 << 16,
    MAX_REQUEST_BUFFERS = 32,
    MAX_REQUEST_ARRAYS = 256,
    MAX_REQUEST_RANK = 5
};

typedef enum { ELEMENT_FLOAT32, ELEMENT_FLOAT64, ELEMENT_INT64, ELEMENT_UINT8 } ElementType;

typedef struct {
    const char *name;
    int buffer, rank;
    ElementType type;
    int64_t offset_bytes, bytes, count; /* it is aligned, and lies within its buffer */
    int64_t shape[MAX_REQUEST_RANK];
} RequestArray;

typedef struct {
    json_t *root; /* owns the strings and the options */
    int64_t id;
    const char *type;
    json_t *options; /* an object, or NULL */
    int array_count;
    RequestArray arrays[MAX_REQUEST_ARRAYS];
} Request;

/* `buffer_bytes` has the size of each buffer. Destroy `request` whether or not it works. */
MUST_CHECK Status request_parse(const char *text, size_t size, const int64_t *buffer_bytes,
                                int buffer_count, Request *request, Error *error);
void request_destroy(Request *request);

/* `*array` becomes NULL if there is none of that name; one of another type is refused. */
MUST_CHECK Status request_find(const Request *request, const char *name, ElementType type,
                               const RequestArray **array, Error *error);

/* The indices of an array's value at `offset`, such as "[3, 0, 17]". */
Wording request_index_text(const RequestArray *array, int64_t offset);

/* For what only a faulty client can cause. */
#define request_refuse(error, ...)                                                                 \
    (error_write(error, STATUS_INPUT, (Where){.file = "a request to isofd-coord"}, __VA_ARGS__),   \
     error_hint(error, "the package isofd and isofd-coord must come from the same build"))

#endif
