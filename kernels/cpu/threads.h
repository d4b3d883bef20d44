/* The one place where the CPU back end's arithmetic is spread over threads. */
#ifndef ISOFD_KERNELS_CPU_THREADS_H
#define ISOFD_KERNELS_CPU_THREADS_H

#include <stdint.h>

void threads_set(int count);
int threads_count(void);

/* How many threads are worth waking for about this many cell updates. */
int threads_for_work(int64_t cells);

/* Does items [first, end). `thread` is below the `threads` of the call. */
typedef void ThreadBody(const void *context, int64_t first, int64_t end, int thread);

/* Runs `task` over items [0, count) with denormals flushed, and restores each thread's mode.
 * Threads take runs of items as they come free, so no result may depend on who does what. They take
 * them in order, so an item may wait for an earlier one. */
void threads_run(int threads, int64_t count, ThreadBody *task, const void *context);

#endif
