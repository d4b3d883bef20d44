/* Numbers as files store them. */
#ifndef ISOFD_COORDINATOR_FORMATS_SAMPLES_H
#define ISOFD_COORDINATOR_FORMATS_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SAMPLE_FLOAT32,
    SAMPLE_FLOAT64,
    SAMPLE_IBM32,
    SAMPLE_INT8,
    SAMPLE_INT16,
    SAMPLE_INT32,
    SAMPLE_INT64,
    SAMPLE_UINT8,
    SAMPLE_UINT16,
    SAMPLE_UINT32,
    SAMPLE_UINT64
} SampleType;

typedef struct {
    SampleType type;
    bool is_big_endian;
} Encoding;

static inline bool encoding_is_native(Encoding encoding) {
    return encoding.type == SAMPLE_FLOAT32 && !encoding.is_big_endian;
}

int64_t sample_bytes(SampleType type);
const char *sample_name(SampleType type);

/* One sample. `bytes` needs no alignment, here or below. */
double sample_decode(Encoding encoding, const void *bytes);

/* `count` samples, each times `scale` and then rounded once. What float32 cannot hold becomes
 * infinite. */
void samples_decode(Encoding encoding, const void *bytes, int64_t count, double scale,
                    float *values);

/* A value to so many significant digits, as it would be typed. It makes 0.0123 km the same double
 * as 12.3 m, and the float nearest to 12.3 too. */
double decimal_round(double value, int digits);

#endif
