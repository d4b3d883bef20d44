/* The data file of a checkpoint: the state of a whole domain at one step, in a layout that
 * depends on neither the workers nor the back end.
 *
 * A header is followed by one record for each x plane, in little-endian float32: the field at the
 * step, the field one step before, then both memory fields of each PML region that has the plane,
 * then with Q the relaxation fields, all [y][z]. A record ends with the XXH3 of its floats, seeded
 * with the step and the plane. */
#ifndef ISOFD_PROTO_CHECKPOINT_H
#define ISOFD_PROTO_CHECKPOINT_H

#include "proto/error.h"
#include "proto/slab_arrays.h"

/* Version 2 adds the relaxation fields. A domain without Q has none, and stays at version 1. */
static inline int checkpoint_version(const Domain *domain) {
    return domain_has_q(domain) ? 2 : 1;
}

/* The arrays of a record, in its order. Field 0 is the one at the step. */
ArrayList checkpoint_arrays(const Domain *domain);

int64_t checkpoint_bytes(const Domain *domain);

/* The floats in the record of plane `x`; its buffer has room for CHECKPOINT_SUM_FLOATS more. */
int64_t checkpoint_plane_floats(const Domain *domain, int64_t x);
enum { CHECKPOINT_SUM_FLOATS = 2 };

/* A buffer for any plane's record, which the caller frees; NULL without memory. */
float *checkpoint_allocate_record(const Domain *domain);

/* The coordinator makes the file, with its header; workers then fill in their planes. */
MUST_CHECK Status checkpoint_create(const char *path, const Domain *domain, int64_t step,
                                    Error *error);

/* Reads the whole file, and fails with STATUS_INPUT unless it is this domain's at `step`. */
MUST_CHECK Status checkpoint_verify(const char *path, const Domain *domain, int64_t step,
                                    Error *error);

typedef struct {
    int fd;
    const char *path;
    const Domain *domain;
    int64_t step;
} CheckpointFile;

/* Checks the header and the size. The file borrows `path` and `domain`. */
MUST_CHECK Status checkpoint_open(CheckpointFile *file, const char *path, const Domain *domain,
                                  int64_t step, bool for_writing, Error *error);
MUST_CHECK Status checkpoint_write_plane(const CheckpointFile *file, int64_t x, float *record,
                                         Error *error);
/* Workers that share a plane each write their parts of its record. Then one of them seals it. */
MUST_CHECK Status checkpoint_write_part(const CheckpointFile *file, int64_t x, const float *record,
                                        int64_t first, int64_t floats, Error *error);
MUST_CHECK Status checkpoint_seal_plane(const CheckpointFile *file, int64_t x, float *record,
                                        Error *error);
MUST_CHECK Status checkpoint_read_plane(const CheckpointFile *file, int64_t x, float *record,
                                        Error *error);
MUST_CHECK Status checkpoint_sync(const CheckpointFile *file, Error *error);
void checkpoint_close(CheckpointFile *file);

#endif
