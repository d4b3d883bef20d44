/* Writes a shot gather as SEG-Y: big-endian, IEEE samples. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_GATHER_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_GATHER_H

#include "proto/box.h"
#include "proto/error.h"

/* Positions are as users write them, with z as depth. Everything is borrowed. */
typedef struct {
    int64_t shot_id;
    double source_m[AXES];
    int64_t receiver_count;
    const double *receivers_m; /* [receiver_count][AXES] */
    const bool *is_dead;       /* [receiver_count], or NULL when all are live */
    int dimensions;            /* in 2D, offsets are signed: negative before the source */
    int64_t samples;
    double interval_s;
    /* For the text header: lines that end in '\n', or NULL. Long lines are wrapped, and 26 fit.
     * The shot, the sampling and the places of the fields are added by the writer. */
    const char *description;
} SegyGather;

/* Before a run: each fails with STATUS_INPUT and a remedy where SEG-Y cannot hold the value.
 * The first also checks that this machine can write the text header. The caller adds the place,
 * with error_locate. */
MUST_CHECK Status segy_check_sampling(int64_t samples, double interval_s, Error *error);
MUST_CHECK Status segy_check_position(const double position_m[AXES], Error *error);

/* 1, or 2 for more samples than the signed counts of revision 1 hold. */
int segy_revision(int64_t samples);

/* The size of the whole file. */
int64_t segy_gather_bytes(int64_t receiver_count, int64_t samples);

typedef struct {
    int fd;
    const char *path; /* for messages */
    const SegyGather *gather;
    int coordinate_scalar, depth_scalar;
} SegyWriter;

/* Chooses the scalars from the positions and writes the file's headers. The writer borrows its
 * arguments and needs no clean-up; the caller syncs, closes and renames the file. */
MUST_CHECK Status segy_begin(SegyWriter *writer, int fd, const char *path, const SegyGather *gather,
                             Error *error);

/* Writes receivers [first, first + count) from `traces`, which is [count][samples]. Calls may come
 * in any order, and from several threads. */
MUST_CHECK Status segy_write_traces(const SegyWriter *writer, int64_t first, int64_t count,
                                    const float *traces, Error *error);

#endif
