/* A bounded queue of records in shared memory, from one worker to the coordinator. */
#ifndef ISOFD_PROTO_RING_H
#define ISOFD_PROTO_RING_H

#include <stdatomic.h>
#include <stdint.h>

enum { RING_RECORDS = 8, RECORD_FLOATS = 1 << 20 };

typedef enum { RECORD_SLICE, RECORD_TRACES } RecordKind;

/* A piece of a matrix of pressures, stored row by row in `values`.
 *
 * RECORD_SLICE: of frame `frame` of slice `slice`. The matrix is the slice's cells in x, y, z
 * order, with a row for each x.
 * RECORD_TRACES: the rows are time levels, from 0 to the job's `steps`, and the columns are the
 * receivers of this worker's Job.
 *
 * A resumed job records only what follows its resume_step. */
typedef struct {
    int64_t kind, slice, frame;
    int64_t first_row, rows, first_column, columns;
    _Alignas(64) float values[RECORD_FLOATS];
} Record;

typedef struct {
    _Alignas(64) _Atomic uint32_t written;
    _Alignas(64) _Atomic uint32_t read;
    Record records[RING_RECORDS];
} Ring;

/* The worker's end: the next free record, or NULL while the ring is full; then hand it over. */
Record *ring_claim(Ring *ring);
void ring_publish(Ring *ring);

/* The coordinator's end: the oldest record, or NULL while there is none; then give it back. */
const Record *ring_peek(Ring *ring);
void ring_release(Ring *ring);

#endif
