/* An npy file that grows by equal units, frames or time levels, and can be read at any moment. */
#ifndef ISOFD_COORDINATOR_STORE_PARTIAL_H
#define ISOFD_COORDINATOR_STORE_PARTIAL_H

#include "coordinator/store/disk.h"

typedef struct {
    char *path;
    int fd; /* -1 between calls, unless it `stays_open` */
    bool stays_open;
    int rank;            /* of a unit. 1: the file is [shape[0], units], in Fortran order */
    int64_t shape[AXES]; /* of a unit, and 1 past its rank */
    int64_t published;   /* the units that the header counts */
    /* The running checksum of the first `summed` units. One thread at a time uses these. */
    struct XXH3_state_s *sum;
    int64_t summed;
} Partial;

/* Touches no file. `rank` and `shape` are a unit's. `stays_open` starts true. */
MUST_CHECK Status partial_create(Partial *partial, const char *path, int rank, const int64_t *shape,
                                 Error *error);
void partial_destroy(Partial *partial); /* accepts a zeroed Partial */

/* Makes a new file with no units. */
MUST_CHECK Status partial_start(Partial *partial, Error *error);

/* Opens an earlier file. Fails with STATUS_INPUT unless its first `units` have this checksum. */
MUST_CHECK Status partial_reopen(Partial *partial, int64_t units, uint64_t checksum, Error *error);

/* Drops whatever follows the first `units`, and counts those in the header. */
MUST_CHECK Status partial_cut(Partial *partial, int64_t units, Error *error);

/* `first` and `count` are in floats, from the start of the array. */
MUST_CHECK Status partial_write(const Partial *partial, int64_t first, int64_t count,
                                const float *values, Error *error);
MUST_CHECK Status partial_read(const Partial *partial, int64_t first, int64_t count, float *values,
                               Error *error);

MUST_CHECK Status partial_sync(const Partial *partial, Error *error);

/* Counts `units` in the header. They must be in the file. */
MUST_CHECK Status partial_publish(Partial *partial, int64_t units, Error *error);

/* The checksum of the first `units`, which are no fewer than last time. It reads only what is new,
 * and may run while later units are written. */
MUST_CHECK Status partial_checksum(Partial *partial, int64_t units, uint64_t *checksum,
                                   Error *error);

#endif
