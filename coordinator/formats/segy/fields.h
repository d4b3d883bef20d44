/* The layout of a SEG-Y file: a text header, a binary header, then traces that each have a header
 * of their own. SU files are such traces alone. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_FIELDS_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_FIELDS_H

#include <stdbool.h>
#include <stdint.h>

enum { SEGY_TEXT_BYTES = 3200, SEGY_FILE_HEADER_BYTES = 3600, SEGY_TRACE_HEADER_BYTES = 240 };

typedef enum { FIELD_INT16, FIELD_UINT16, FIELD_INT32 } FieldType;

/* `byte` counts from 1, as the standard does: from the start of the file for the binary header,
 * and from the start of the trace for a trace header. */
typedef struct {
    int byte;
    FieldType type;
} SegyField;

static const SegyField BINARY_TRACES_PER_GATHER = {3213, FIELD_INT16};
static const SegyField BINARY_INTERVAL = {3217, FIELD_UINT16};
static const SegyField BINARY_FIELD_INTERVAL = {3219, FIELD_UINT16};
static const SegyField BINARY_SAMPLES = {3221, FIELD_UINT16};
static const SegyField BINARY_FIELD_SAMPLES = {3223, FIELD_UINT16};
static const SegyField BINARY_FORMAT = {3225, FIELD_INT16};
static const SegyField BINARY_SORTING = {3229, FIELD_INT16};
static const SegyField BINARY_LENGTH_UNIT = {3255, FIELD_INT16};
static const SegyField BINARY_LONG_SAMPLES = {3269, FIELD_INT32};
static const SegyField BINARY_REVISION = {3501, FIELD_UINT16};
static const SegyField BINARY_FIXED_LENGTH = {3503, FIELD_INT16};
static const SegyField BINARY_EXTRA_TEXTS = {3505, FIELD_INT16};

/* Revision 2. The last three have eight bytes. */
static const SegyField BINARY_BYTE_ORDER = {3297, FIELD_INT32};
static const SegyField BINARY_EXTENSIONS = {3507, FIELD_UINT16};
static const SegyField BINARY_EXTENSIONS_2_0 = {3507, FIELD_INT32};
static const SegyField BINARY_TRAILERS = {3529, FIELD_INT32};
enum {
    BINARY_EXACT_INTERVAL_BYTE = 3273,
    BINARY_TRACE_COUNT_BYTE = 3513,
    BINARY_FIRST_TRACE_BYTE = 3521
};

static const SegyField TRACE_NUMBER_IN_LINE = {1, FIELD_INT32};
static const SegyField TRACE_NUMBER_IN_FILE = {5, FIELD_INT32};
static const SegyField TRACE_RECORD = {9, FIELD_INT32};
static const SegyField TRACE_CHANNEL = {13, FIELD_INT32};
static const SegyField TRACE_SHOT_POINT = {17, FIELD_INT32};
static const SegyField TRACE_CDP = {21, FIELD_INT32};
static const SegyField TRACE_KIND = {29, FIELD_INT16};
static const SegyField TRACE_OFFSET = {37, FIELD_INT32};
static const SegyField TRACE_RECEIVER_ELEVATION = {41, FIELD_INT32};
static const SegyField TRACE_SOURCE_DEPTH = {49, FIELD_INT32};
static const SegyField TRACE_DEPTH_SCALAR = {69, FIELD_INT16};
static const SegyField TRACE_COORDINATE_SCALAR = {71, FIELD_INT16};
static const SegyField TRACE_SOURCE_X = {73, FIELD_INT32};
static const SegyField TRACE_SOURCE_Y = {77, FIELD_INT32};
static const SegyField TRACE_RECEIVER_X = {81, FIELD_INT32};
static const SegyField TRACE_RECEIVER_Y = {85, FIELD_INT32};
static const SegyField TRACE_COORDINATE_UNIT = {89, FIELD_INT16};
static const SegyField TRACE_DELAY = {109, FIELD_INT16};
static const SegyField TRACE_SAMPLES = {115, FIELD_UINT16};
static const SegyField TRACE_INTERVAL = {117, FIELD_UINT16};
static const SegyField TRACE_CDP_X = {181, FIELD_INT32};
static const SegyField TRACE_CDP_Y = {185, FIELD_INT32};
static const SegyField TRACE_INLINE = {189, FIELD_INT32};
static const SegyField TRACE_CROSSLINE = {193, FIELD_INT32};
static const SegyField TRACE_VALUE_UNIT = {203, FIELD_INT16};
enum { SEGY_METRES_A_SECOND = 6 };
static const SegyField TRACE_DELAY_SCALAR = {215, FIELD_INT16};

/* Values that those fields take. */
enum { SEGY_FORMAT_IEEE = 5, SEGY_REVISION_1 = 0x0100, SEGY_SORTED_AS_RECORDED = 1 };
enum { SEGY_REVISION_2 = 0x0200, SEGY_BYTE_ORDER = 0x01020304 };
enum { SEGY_METRES = 1, SEGY_FEET = 2 };
enum { SEGY_LIVE = 1, SEGY_DEAD = 2 };
enum { SEGY_LENGTHS = 1, SEGY_ARC_SECONDS = 2, SEGY_DEGREES_MINUTES_SECONDS = 4 };

static inline int segy_field_bytes(SegyField field) {
    return field.type == FIELD_INT32 ? 4 : 2;
}

static inline int32_t segy_get(const unsigned char *header, SegyField field, bool is_big_endian) {
    int size = segy_field_bytes(field);
    uint32_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | header[field.byte - 1 + (is_big_endian ? i : size - 1 - i)];
    return field.type == FIELD_INT16 ? (int16_t)bits : (int32_t)bits;
}

/* Writes big-endian. The value must fit the field. */
static inline void segy_put(unsigned char *header, SegyField field, int64_t value) {
    int size = segy_field_bytes(field);
    for (int i = 0; i < size; i++)
        header[field.byte - 1 + i] = (unsigned char)((uint64_t)value >> 8 * (size - 1 - i));
}

/* A positive scalar multiplies, a negative one divides, and 0 stands for 1. */
static inline double segy_scaled(int32_t value, int32_t scalar) {
    return scalar < 0 ? value / -(double)scalar : value * (double)(scalar ? scalar : 1);
}

#endif
