#include "proto/ring.h"

#include <stdbool.h>
#include <stddef.h>

/* Each counter has one writer. They wrap together, since RING_RECORDS divides 2^32. */

Record *ring_claim(Ring *ring) {
    uint32_t written = atomic_load(&ring->written);
    bool is_full = written - atomic_load(&ring->read) >= RING_RECORDS;
    return is_full ? NULL : &ring->records[written % RING_RECORDS];
}

void ring_publish(Ring *ring) {
    atomic_fetch_add(&ring->written, 1);
}

const Record *ring_peek(Ring *ring) {
    uint32_t read = atomic_load(&ring->read);
    return read == atomic_load(&ring->written) ? NULL : &ring->records[read % RING_RECORDS];
}

void ring_release(Ring *ring) {
    atomic_fetch_add(&ring->read, 1);
}
