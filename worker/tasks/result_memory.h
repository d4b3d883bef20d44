/* The shared arrays that batches write their results to, or read recorded traces from. Mapping and
 * pinning one costs more than filling it, and a client tends to name the same few again, so the
 * latest are kept. */
#ifndef ISOFD_WORKER_TASKS_RESULT_MEMORY_H
#define ISOFD_WORKER_TASKS_RESULT_MEMORY_H

#include "worker/comm/member.h"

enum { KEPT_RESULTS = 4 };

typedef struct {
    SharedArray array;
    SharedMapping mapping;
    bool *is_pinned; /* by chunk */
} ResultFile;

/* Zeroed, it holds nothing. */
typedef struct {
    ResultFile files[KEPT_RESULTS]; /* the latest first */
    bool cannot_pin;                /* the system has refused once */
} ResultMemory;

/* Makes the file of `array`, which must have `bytes` from its start, the latest. Lets go of those
 * that their owner has closed. */
MUST_CHECK Status result_memory_open(ResultMemory *results, const Member *member, SharedArray array,
                                     int64_t bytes, Error *error);
void result_memory_release(ResultMemory *results, const Member *member);

static inline void *result_memory_at(const ResultMemory *results, int64_t offset_bytes) {
    return results->files[0].mapping.base + offset_bytes;
}

/* Queue a copy from the device into the latest file, or the other way, on STREAM_EDGE. */
void result_memory_fill(ResultMemory *results, Member *member, int64_t offset_bytes,
                        const void *from, int64_t bytes);
void result_memory_fetch(ResultMemory *results, Member *member, int64_t offset_bytes, void *to,
                         int64_t bytes);

#endif
