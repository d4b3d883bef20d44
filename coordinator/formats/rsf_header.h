/* The key=value pairs of an RSF header. */
#ifndef ISOFD_COORDINATOR_FORMATS_RSF_HEADER_H
#define ISOFD_COORDINATOR_FORMATS_RSF_HEADER_H

#include "proto/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    const char *words, *end;
    int64_t data_offset; /* of samples that follow the header; 0 for none */
} RsfHeader;

/* Copies the pairs of `in` as "key=value", each with a NUL after it, and returns their end. History
 * lines are free text, and a # starts a comment. `out` needs twice the room of `in`. */
char *rsf_header_split(const char *in, char *out);

/* The last value of a key, with `number` after its name unless that is 0; or NULL. */
const char *rsf_header_find(const RsfHeader *header, const char *name, int number);

/* NaN for a key that is absent. */
MUST_CHECK Status rsf_header_number(const RsfHeader *header, const char *name, int number,
                                    double *value, Error *error);

#endif
