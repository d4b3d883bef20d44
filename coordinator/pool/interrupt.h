/* SIGINT, SIGTERM and SIGHUP, as requests to stop. The first asks for a checkpoint and an orderly
 * end; a second asks for an end at once, and ends the process itself if that takes two seconds. */
#ifndef ISOFD_COORDINATOR_POOL_INTERRUPT_H
#define ISOFD_COORDINATOR_POOL_INTERRUPT_H

#include "proto/error.h"

#include <stdbool.h>

/* Installs the handlers for the rest of the process, and ignores SIGPIPE and SIGXFSZ. Call it just
 * before the first output file is made: until then a signal may simply end the process. It works
 * whatever threads exist, and a further call does nothing. */
MUST_CHECK Status interrupt_catch(Error *error);

/* The first signal that came, or 0. */
int interrupt_signal(void);

/* Whether a second signal has come. */
bool interrupt_is_urgent(void);

/* Whether the process was started with `signal` ignored, as by nohup, and has kept it so. */
bool interrupt_ignores(int signal);

/* An eventfd that becomes readable on each of these signals, and when a child ends. */
int interrupt_fd(void);

#endif
