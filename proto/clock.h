#ifndef ISOFD_PROTO_CLOCK_H
#define ISOFD_PROTO_CLOCK_H

#include <time.h>

/* Seconds on a clock that never goes back, and is the same for every process of a machine. */
static inline double clock_now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline struct timespec clock_span(double seconds) {
    struct timespec span = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    return span;
}

/* May return early on a signal. */
static inline void clock_sleep(double seconds) {
    struct timespec span = clock_span(seconds);
    nanosleep(&span, NULL);
}

#endif
