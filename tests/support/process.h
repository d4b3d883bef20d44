/* What /proc says of processes. */
#ifndef ISOFD_TESTS_SUPPORT_PROCESS_H
#define ISOFD_TESTS_SUPPORT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#if defined(__SANITIZE_ADDRESS__)
#define HAS_LEAK_CHECKER true
#else
#define HAS_LEAK_CHECKER false
#endif

/* False for a zombie too. */
bool pid_is_alive(pid_t pid);
bool pid_is_stopped(pid_t pid);

/* A living child whose command line, with spaces between its words, holds `text`; or 0. */
pid_t process_find_child(pid_t parent, const char *text);

/* A member of a process group, even a zombie; or 0.
 *
 * With AddressSanitizer, a copy that never called exec does not count. The leak check makes one
 * while a program exits, and if the program is killed just then, nobody could have waited for that
 * copy. */
pid_t process_find_in_group(pid_t group);

#endif
