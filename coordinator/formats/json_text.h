/* A user's text, such as a path, as JSON, which has no text but UTF-8. */
#ifndef ISOFD_COORDINATOR_FORMATS_JSON_TEXT_H
#define ISOFD_COORDINATOR_FORMATS_JSON_TEXT_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static inline json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    for (char *letter = plain; letter && *letter; letter++)
        if ((unsigned char)*letter > '~')
            *letter = '?';
    string = plain ? json_string(plain) : string;
    free(plain);
    return string;
}

#endif
