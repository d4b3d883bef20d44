/* Turning the traces of a SEG-Y or SU file into a volume. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_TRACE_HEADERS_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_TRACE_HEADERS_H

#include "coordinator/formats/volume_file.h"

enum { KEY_INLINE, KEY_CROSSLINE, KEY_RECORD, KEY_CDP, KEY_OFFSET, KEYS };

/* What a trace's header says about its place. */
typedef struct {
    int32_t key[KEYS];
    double position_m[2];
} TracePlace;

typedef struct {
    TracePlace *places;
    int64_t count;
    int key_byte[KEYS];
    bool key_varies[KEYS];
    bool has_positions; /* they are lengths, and not all the same */
    double quantum_m;   /* to which the positions were rounded */
} Traces;

/* Reads the trace headers and places the traces: sets the file's shape along x and y, its columns,
 * and the geometry that the coordinates give. The encoding, the data offset and the shape along z
 * are already set. `metres` is the length of the file's unit. */
MUST_CHECK Status trace_headers_arrange(VolumeFile *file, int64_t count, const Triple *shape,
                                        double metres, Error *error);

/* The steps of trace_headers_arrange, after the headers are read. */
MUST_CHECK Status trace_order_place(VolumeFile *file, const Traces *traces, const Triple *shape,
                                    Error *error);
void trace_frame_fit(VolumeFile *file, const Traces *traces);

#endif
