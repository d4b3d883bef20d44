#include "coordinator/formats/samples.h"

#include "coordinator/grid/clones.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t bytes;
} TYPES[] = {
    [SAMPLE_FLOAT32] = {"float32", 4}, [SAMPLE_FLOAT64] = {"float64", 8},
    [SAMPLE_IBM32] = {"ibm32", 4},     [SAMPLE_INT8] = {"int8", 1},
    [SAMPLE_INT16] = {"int16", 2},     [SAMPLE_INT32] = {"int32", 4},
    [SAMPLE_INT64] = {"int64", 8},     [SAMPLE_UINT8] = {"uint8", 1},
    [SAMPLE_UINT16] = {"uint16", 2},   [SAMPLE_UINT32] = {"uint32", 4},
    [SAMPLE_UINT64] = {"uint64", 8},
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "isofd needs a little-endian machine");

int64_t sample_bytes(SampleType type) {
    return TYPES[type].bytes;
}

const char *sample_name(SampleType type) {
    return TYPES[type].name;
}

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* fraction / 2^24 * 16^(exponent - 64). A double holds every such number exactly, so fractions
 * with leading zeros need no care. */
static inline double double_from_ibm(uint32_t bits) {
    uint64_t sign = (uint64_t)(bits >> 31) << 63;
    uint64_t exponent = 4 * (uint64_t)(bits >> 24 & 0x7f) + (1023 - 4 * 64 - 24);
    return (int32_t)(bits & 0xffffff) * double_from_bits(sign | exponent << 52);
}

/* A mask chooses the byte order, since GCC vectorises no loop with a `?:` here. */
static inline uint32_t word_at(const void *bytes, int64_t index, bool is_big_endian) {
    uint32_t word, swap = -(uint32_t)is_big_endian;
    memcpy(&word, (const char *)bytes + 4 * index, sizeof word);
    return (__builtin_bswap32(word) & swap) | (word & ~swap);
}

static inline uint64_t long_word_at(const void *bytes, int64_t index, bool is_big_endian) {
    uint64_t word, swap = -(uint64_t)is_big_endian;
    memcpy(&word, (const char *)bytes + 8 * index, sizeof word);
    return (__builtin_bswap64(word) & swap) | (word & ~swap);
}

double sample_decode(Encoding encoding, const void *bytes) {
    const unsigned char *byte = bytes;
    bool big = encoding.is_big_endian;
    switch (encoding.type) {
    case SAMPLE_FLOAT32:
        return float_from_bits(word_at(bytes, 0, big));
    case SAMPLE_FLOAT64:
        return double_from_bits(long_word_at(bytes, 0, big));
    case SAMPLE_IBM32:
        return double_from_ibm(word_at(bytes, 0, big));
    case SAMPLE_INT8:
        return (int8_t)byte[0];
    case SAMPLE_INT16:
        return (int16_t)(byte[!big] << 8 | byte[big]);
    case SAMPLE_INT32:
        return (int32_t)word_at(bytes, 0, big);
    case SAMPLE_INT64:
        return (double)(int64_t)long_word_at(bytes, 0, big);
    case SAMPLE_UINT8:
        return byte[0];
    case SAMPLE_UINT16:
        return byte[!big] << 8 | byte[big];
    case SAMPLE_UINT32:
        return word_at(bytes, 0, big);
    case SAMPLE_UINT64:
        return (double)long_word_at(bytes, 0, big);
    }
    return 0;
}

/* The types that large models come in have loops of their own, so that they keep up with a disk. */
VECTOR_CLONES static void decode_singles(const void *bytes, bool big, int64_t count, double scale,
                                         float *values) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(scale * float_from_bits(word_at(bytes, i, big)));
}

VECTOR_CLONES static void decode_doubles(const void *bytes, bool big, int64_t count, double scale,
                                         float *values) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(scale * double_from_bits(long_word_at(bytes, i, big)));
}

VECTOR_CLONES static void decode_ibm(const void *bytes, bool big, int64_t count, double scale,
                                     float *values) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(scale * double_from_ibm(word_at(bytes, i, big)));
}

void samples_decode(Encoding encoding, const void *bytes, int64_t count, double scale,
                    float *values) {
    int64_t size = sample_bytes(encoding.type);
    if (encoding_is_native(encoding) && scale == 1)
        memcpy(values, bytes, (size_t)(count * size));
    else if (encoding.type == SAMPLE_FLOAT32)
        decode_singles(bytes, encoding.is_big_endian, count, scale, values);
    else if (encoding.type == SAMPLE_FLOAT64)
        decode_doubles(bytes, encoding.is_big_endian, count, scale, values);
    else if (encoding.type == SAMPLE_IBM32)
        decode_ibm(bytes, encoding.is_big_endian, count, scale, values);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)(scale * sample_decode(encoding, (const char *)bytes + i * size));
}

double decimal_round(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}
