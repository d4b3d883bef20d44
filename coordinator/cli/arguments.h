/* isofd-coord's command line. */
#ifndef ISOFD_COORDINATOR_CLI_ARGUMENTS_H
#define ISOFD_COORDINATOR_CLI_ARGUMENTS_H

#include "coordinator/store/folder.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_PREVIEW,
    COMMAND_DEVICES,
    COMMAND_INSPECT,
    COMMAND_EXPORT,
    COMMAND_INIT,
    COMMAND_SCHEMA,
    COMMAND_SERVE,
    COMMAND_VERSION,
    COMMAND_HELP
} Command;

/* The strings are borrowed from argv. */
typedef struct {
    Command command;
    const char *path;   /* the run file, or the file to inspect or to write; NULL if none */
    const char *folder; /* of --preview */
    const char *shots;  /* NULL for all */
    const char **files; /* all that are named, of which `path` is the first */
    int file_count;
    bool with_samples; /* of --export */
    ExistingPolicy policy;
    const char **overrides;
    int override_count;
} Arguments;

/* `argv` ends with NULL. Destroy `arguments` whether or not it works. */
MUST_CHECK Status arguments_create(int argc, const char *const *argv, Arguments *arguments,
                                   Error *error);
void arguments_destroy(Arguments *arguments);

void arguments_print_help(FILE *stream);

#endif
