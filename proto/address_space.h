/* The limit of `ulimit -v`, which binds each process by itself. */
#ifndef ISOFD_PROTO_ADDRESS_SPACE_H
#define ISOFD_PROTO_ADDRESS_SPACE_H

#include <malloc.h>
#include <math.h>
#include <stdbool.h>
#include <sys/resource.h>

/* Infinite when there is none. */
static inline double address_space_limit_bytes(void) {
    struct rlimit limit;
    bool is_limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_limited ? (double)limit.rlim_cur : INFINITY;
}

/* Under a limit, stops malloc from reserving 64 MiB for each thread, which the plan does not count.
 */
static inline void address_space_spare(void) {
    if (isfinite(address_space_limit_bytes()))
        mallopt(M_ARENA_MAX, 1);
}

#endif
