/* Sleeping on a word that several processes share. */
#ifndef ISOFD_PROTO_FUTEX_H
#define ISOFD_PROTO_FUTEX_H

#include "proto/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns at once unless the word is still `seen`, and may return early for no reason. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t seen, double timeout_s) {
    struct timespec span = clock_span(timeout_s);
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &span, NULL, 0);
}

static inline void futex_wake_all(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

#endif
