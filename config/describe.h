/* The table of keys, written out for people and for editors. */
#ifndef ISOFD_CONFIG_DESCRIBE_H
#define ISOFD_CONFIG_DESCRIBE_H

#include "proto/error.h"

/* Every key with its meaning, as plain text: for --help. */
void describe_keys(FILE *stream);

/* A commented run file that runs as it is: for --init. */
void describe_starter(FILE *stream);

/* A JSON Schema of the run file: for --schema. */
MUST_CHECK Status describe_schema(FILE *stream, Error *error);

/* The Markdown tables of docs/run-file.md. */
void describe_reference(FILE *stream);

#endif
