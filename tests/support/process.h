/* What /proc says of processes. */
#ifndef ISOFD_TESTS_SUPPORT_PROCESS_H
#define ISOFD_TESTS_SUPPORT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* False for a zombie too. */
bool pid_is_alive(pid_t pid);
bool pid_is_stopped(pid_t pid);

/* A living child whose command line, with spaces between its words, holds `text`; or 0. */
pid_t process_find_child(pid_t parent, const char *text);

/* A member of a process group that runs a program of its own, even as a zombie; or 0.
 *
 * A copy that never called exec does not count. LeakSanitizer makes one while a program exits, and
 * if the program is killed just then, that copy is an orphan which nobody could have waited for. */
pid_t process_find_in_group(pid_t group);

#endif
