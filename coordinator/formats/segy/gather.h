/* Writes gathers as SEG-Y, big-endian with IEEE samples, or as SU. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_GATHER_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_GATHER_H

#include "config/settings.h"

/* Positions are as users write them, with z as depth. */
typedef struct {
    double source_m[AXES], receiver_m[AXES];
    int32_t record, shot_point, channel;
    int32_t cdp, bin[2]; /* zeros for none; the bins along x and y are written in 3D */
    bool is_dead;
} SegyTrace;

/* What a file's positions need of its scalars. Start from a zeroed one, and measure every trace. */
typedef struct {
    int digits[2]; /* after the point: of coordinates and midpoints, then of depths */
    double largest_m[2];
} SegyExtent;

void segy_measure(SegyExtent *extent, const SegyTrace *trace);

/* Everything is borrowed. */
typedef struct {
    int fd;
    const char *path; /* for messages */
    bool is_su;       /* little-endian traces alone, with nothing in SU's own part of the headers */
    int dimensions;   /* in 2D, offsets are signed: negative before the source */
    int64_t samples;
    double interval_s;
    int64_t gather_traces; /* the most in one gather */
    bool is_by_receiver, is_velocity;
    SegyExtent extent;
} SegyWriter;

/* The scalar of byte 71 for x and y of that extent. */
int segy_coordinate_scalar(const SegyExtent *extent);

/* FORMAT_SEGY or FORMAT_SU by the end of a file's name, in any case; else FORMAT_AUTO. */
FileFormat segy_kind_of_name(const char *name);

/* Before a run: each fails with STATUS_INPUT and a remedy where SEG-Y cannot hold the value.
 * The first also checks that this machine can write the text header. The caller adds the place,
 * with error_locate. */
MUST_CHECK Status segy_check_sampling(int64_t samples, double interval_s, Error *error);

/* Whether text headers are written in EBCDIC on this machine, or else in ASCII. */
bool segy_has_ebcdic(void);
MUST_CHECK Status segy_check_position(const double position_m[AXES], Error *error);

/* 1, or 2 for more samples than the signed counts of revision 1 hold. */
int segy_revision(int64_t samples);

/* The size of the whole file. */
int64_t segy_gather_bytes(int64_t receiver_count, int64_t samples);

/* Writes the file's headers. In the text header, `title` comes before the places of the fields and
 * `description` after them. Their lines end in '\n', and are wrapped and cut to fit. The caller
 * syncs, closes and renames the file. */
MUST_CHECK Status segy_begin(const SegyWriter *writer, const char *title, const char *description,
                             Error *error);

/* Writes the file's traces [first, first + count) from `samples`, which is [count][samples]. Calls
 * may come in any order, and from several threads. */
MUST_CHECK Status segy_write_traces(const SegyWriter *writer, int64_t first, int64_t count,
                                    const SegyTrace *traces, const float *samples, Error *error);

/* The inverse, for the samples of a SEG-Y file that was written so. */
MUST_CHECK Status segy_read_samples(int fd, const char *path, int64_t first, int64_t count,
                                    int64_t samples, float *values, Error *error);

#endif
