/* The slips that people make in YAML: mended where there is one reading, else explained. */
#ifndef ISOFD_CONFIG_SYNTAX_H
#define ISOFD_CONFIG_SYNTAX_H

#include "proto/error.h"

#define SYNTAX_BACKSLASH_HINT "a backslash in double quotes starts an escape; write paths with /"

/* Turns invisible characters that would stop the parser, or end up in a key, into plain spaces,
 * and passes over Markdown fences. Lines and columns stay as they are. */
void syntax_tidy(char *text);

/* The remedy for text such as "spacing:10" or "spacing = 10"; NULL when it is not like that. */
const char *syntax_colon_hint(const char *text);

/* What the parser said. */
typedef struct {
    const char *problem, *context; /* the context may be NULL */
    Where where, context_where;
} SyntaxFault;

/* Fills `error` with the likely cause, found by looking at the lines of `text` around the fault. */
Status syntax_explain(const SyntaxFault *fault, const char *text, Error *error);

#endif
