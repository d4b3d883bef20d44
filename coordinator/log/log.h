/* Notices, warnings and the progress line, all on standard error. Any thread may call these.
 * Failures are not logged: they travel to main as an Error. */
#ifndef ISOFD_COORDINATOR_LOG_LOG_H
#define ISOFD_COORDINATOR_LOG_LOG_H

#include "proto/error.h"

#include <stdbool.h>

enum { MAX_KEPT_WARNINGS = 64 };

/* The text has no final newline. Its later lines, such as "\n  hint: ...", are indented by the
 * caller. A warning starts with "warning: ". */
void log_notice(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* Warns with the fact, the detail and the hint of a failure that the run outlives. */
void log_warning_from(const Error *error);

/* The first MAX_KEPT_WARNINGS warnings of this process, for the report; NULL past the last. */
const char *log_kept_warning(int index);

/* Whether a progress line can be redrawn in place. */
bool log_is_terminal(void);

/* On a terminal, shows one line that the next replaces; notices and warnings appear above it, and
 * "" takes it away. Elsewhere it does nothing, and progress is an occasional notice. */
void log_progress(const char *line);

/* Puts "[label] " before every later message, to tell coordinators that share a log apart. */
void log_set_label(const char *label);

/* Hands every later notice and warning to `listener`, one at a time, in place of printing it. */
typedef void LogListener(bool is_warning, const char *text);
void log_redirect(LogListener *listener);

/* While muted, notices and warnings are not printed; warnings are still kept. */
void log_mute(bool muted);

#endif
