/* The sources that fire together in each shot, spelled out from points, lines, grids and files. */
#ifndef ISOFD_COORDINATOR_SURVEY_SOURCE_ARRAY_H
#define ISOFD_COORDINATOR_SURVEY_SOURCE_ARRAY_H

#include "coordinator/survey/wavelets.h"

typedef struct {
    double offset_m[AXES]; /* from the shot's position */
    double delay_s, amplitude;
    const Wavelet *wavelet; /* NULL where it fires the shot's */
} SourceElement;

typedef struct {
    SourceElement *elements;
    int64_t count;      /* with none, one source stands at the shot's position */
    Wavelets *wavelets; /* of each item of source.array */
    int64_t item_count;
} SourceArray;

/* Destroy `array` whether or not this works. */
MUST_CHECK Status source_array_create(const Settings *settings, int dimensions, SourceArray *array,
                                      Error *error);
void source_array_destroy(SourceArray *array);

/* A checksum of the elements' own wavelets; 0 where none has one. */
uint64_t source_array_hash_wavelets(const SourceArray *array);

#endif
