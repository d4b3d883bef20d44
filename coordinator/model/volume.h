/* One property at every node of a grid, in memory that workers can map. */
#ifndef ISOFD_COORDINATOR_MODEL_VOLUME_H
#define ISOFD_COORDINATOR_MODEL_VOLUME_H

#include "coordinator/grid/grid.h"
#include "proto/error.h"
#include "proto/job.h"

/* In a Model, the values are in m/s or kg/m3, and all finite and positive. */
typedef struct {
    SharedVolume shared; /* close-on-exec; once sealed, it cannot be changed through the fd */
    float *values;       /* the same memory, mapped: [x][y][z], or [z] for a profile */
    int64_t count;       /* of values */
    float least, most;
    bool is_borrowed; /* the memory and its descriptor belong to another */
    uint64_t hash;    /* of the values alone, so the same whatever kind of file they came from */
} Volume;

#define VOLUME_EMPTY ((Volume){.shared.array.fd = -1})

/* Refuses a volume that the host's memory cannot hold. `name` is for the message. */
MUST_CHECK Status volume_create(const Grid *grid, bool is_profile, const char *name, Volume *volume,
                                Error *error);
/* Maps the memfd of a volume that has only that and its count, and faults all of it in. */
MUST_CHECK Status volume_map(Volume *volume, const char *name, Error *error);
/* Shared memory for `count` values of any kind, all faulted in. */
MUST_CHECK Status volume_create_array(int64_t count, const char *name, Volume *volume,
                                      Error *error);
/* A volume over values that another has mapped, after one pass for their range and hash. */
Volume volume_borrow(const Grid *grid, SharedVolume shared, const float *values);
void volume_destroy(Volume *volume);

/* How many threads a pass over so many values is worth. */
int volume_threads(int64_t count);

/* Gets the memory under these values in huge pages, which is far quicker than a fault for each
 * small one. Getting memory is most of the cost of loading a model. */
void volume_prepare(const Volume *volume, int64_t first, int64_t count);
void volume_prepare_all(const Volume *volume); /* on several threads */

/* The range and the hash, gathered column by column in any order while each is in the cache.
 * Positive floats sort as their bits do, and every other value sorts outside them, so the range of
 * the bits also tells whether all values are usable. */
typedef struct {
    int32_t least_bits, most_bits;
    uint64_t hash;
} VolumeDigest;

#define DIGEST_EMPTY ((VolumeDigest){INT32_MAX, INT32_MIN, 0})

void volume_digest_column(VolumeDigest *digest, int64_t column, const float *values, int64_t count);
void volume_digest_merge(VolumeDigest *total, const VolumeDigest *part);

/* Ends the filling. `least` and `most` are NaN unless every value is finite and positive. */
void volume_seal(Volume *volume, const VolumeDigest *digest);

/* The values under node (x, y), from the top down. */
static inline const float *volume_column(const Volume *volume, const Grid *grid, int64_t x,
                                         int64_t y) {
    int64_t column = volume->shared.is_profile ? 0 : x * grid->shape[AXIS_Y] + y;
    return volume->values + column * grid->shape[AXIS_Z];
}

/* The node of values[index]. */
void volume_node(const Grid *grid, int64_t index, int64_t node[AXES]);

#endif
