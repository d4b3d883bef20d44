/* Signals as requests to stop: SIGINT, SIGTERM and SIGHUP. The first asks for a checkpoint and an
 * orderly end; a second asks for an end at once, and ends the process itself if that takes two
 * seconds. */
#ifndef ISOFD_COORDINATOR_CLI_SIGNALS_H
#define ISOFD_COORDINATOR_CLI_SIGNALS_H

#include "coordinator/task/stop.h"
#include "proto/error.h"

/* Installs the handlers for the rest of the process, and ignores SIGPIPE and SIGXFSZ. Call it just
 * before the first output file is made: until then a signal may simply end the process. It works
 * whatever threads exist, and a further call does nothing. */
MUST_CHECK Status signals_catch(Error *error);

/* Ends a request that has been obeyed, so that the next signal is a first one again. */
void signals_forget(void);

/* Its wake_fd is also rung when a child ends. */
const StopRequest *signals_request(void);

#endif
