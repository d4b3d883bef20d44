#include "coordinator/formats/rsf_header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\f\v"
#define LINE_ENDS "\r\n"

/* Copies a value without its quotes, and returns what follows it. A quote that is still open at the
 * end of a line closes there. */
static const char *copy_value(const char *in, char **out) {
    const char *start = in + strspn(in, BLANKS);
    bool is_quoted = *start == '"' || *start == '\'';
    const char *ends = !is_quoted      ? BLANKS LINE_ENDS
                       : *start == '"' ? "\"" LINE_ENDS
                                       : "'" LINE_ENDS;
    size_t length = strcspn(start + is_quoted, ends);
    if (!is_quoted && start > in &&
        (*start == '#' || start[strcspn(start, "=" BLANKS LINE_ENDS)] == '='))
        return in; /* the value is empty, and this is the next key */
    *out = mempcpy(*out, start + is_quoted, length);
    const char *end = start + is_quoted + length;
    return end + (is_quoted && *end == *start);
}

char *rsf_header_split(const char *in, char *out) {
    while (*(in += strspn(in, BLANKS LINE_ENDS))) {
        size_t length = strcspn(in, "=" BLANKS LINE_ENDS);
        const char *sign = in + length + strspn(in + length, BLANKS);
        if (*in == '#') {
            in += strcspn(in, LINE_ENDS);
        } else if (*in == '"') {
            in += 1 + strcspn(in + 1, "\"" LINE_ENDS);
            in += *in == '"';
        } else if (*sign == '=') {
            out = mempcpy(mempcpy(out, in, length), "=", 1);
            in = copy_value(sign + 1, &out);
            *out++ = '\0';
        } else {
            in += length;
        }
    }
    return out;
}

const char *rsf_header_find(const RsfHeader *header, const char *name, int number) {
    char key[32];
    snprintf(key, sizeof key, number ? "%s%d=" : "%s=", name, number);
    const char *value = NULL;
    for (const char *word = header->words; word < header->end; word += strlen(word) + 1)
        if (strncasecmp(word, key, strlen(key)) == 0)
            value = word + strlen(key);
    return value;
}

Status rsf_header_number(const RsfHeader *header, const char *name, int number, double *value,
                         Error *error) {
    const char *text = rsf_header_find(header, name, number);
    char *end = NULL;
    *value = text ? strtod(text, &end) : NAN;
    if (text && (end == text || *end || !(fabs(*value) < 1e15)))
        return error_set(error, STATUS_INPUT, "%s: %s%d=%.40s is not a usable number", header->path,
                         name, number, text);
    return STATUS_OK;
}
