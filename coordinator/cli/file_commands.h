/* The commands that take data files and no run file: --inspect and --export. */
#ifndef ISOFD_COORDINATOR_CLI_FILE_COMMANDS_H
#define ISOFD_COORDINATOR_CLI_FILE_COMMANDS_H

#include "coordinator/cli/arguments.h"

MUST_CHECK Status file_commands_run(const Arguments *arguments, Error *error);

#endif
