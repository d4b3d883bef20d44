/* Where the traces of a SEG-Y or SU file lie, whatever they hold. All have one length. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_TRACE_FILE_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_TRACE_FILE_H

#include "config/settings.h"
#include "coordinator/formats/samples.h"
#include "coordinator/formats/segy/fields.h"
#include "coordinator/log/notes.h"

typedef struct {
    const char *path; /* the caller sets these three, and zeroes the rest */
    int fd;
    int64_t size;

    bool is_su;
    Encoding encoding;
    int64_t data_offset, end; /* of the first trace, and of the last */
    int64_t header_bytes;     /* of each trace, with any extensions */
    int64_t count, samples;
    double interval_us; /* 0 where the headers give none */
    double metres;      /* in the file's unit of length */
    unsigned char first_header[SEGY_TRACE_HEADER_BYTES];
} TraceFile;

/* Whether a file that starts with these bytes seems to be SEG-Y. */
bool trace_file_is_segy(const unsigned char *start, int64_t size);

MUST_CHECK Status trace_file_read_segy(TraceFile *file, ModelNotes *notes, Error *error);
MUST_CHECK Status trace_file_read_su(TraceFile *file, Endian endian, Error *error);

/* Where a trace's header starts. */
static inline int64_t trace_file_offset(const TraceFile *file, int64_t trace) {
    return file->data_offset +
           trace * (file->header_bytes + file->samples * sample_bytes(file->encoding.type));
}

/* The time of the first sample, from a trace's header. */
double trace_file_delay_ms(const TraceFile *file, const unsigned char *trace);

#endif
