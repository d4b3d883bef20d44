/* Random jobs for a batch, and their comparison with each shot stepped alone. */
#ifndef ISOFD_TESTS_UNIT_KERNELS_BATCH_CASE_H
#define ISOFD_TESTS_UNIT_KERNELS_BATCH_CASE_H

#include "kernels/batch.h"
#include "tests/unit/kernels/harness.h"

typedef struct {
    SlabCase grid;
    SourceMode mode;
    int shots, media, steps;
    int source_cells, receivers; /* at most, for a shot */
    int widest_taps;
} BatchCase;

typedef struct {
    Partition partition;
    BatchJob job;
    BatchShot *shots;
    Block samples;
    char name[200];
} BatchSample;

/* Skips the test on a back end that has none. */
const BatchOperators *batch_case_operators(void);

/* Shots differ in their points and in how many they have, but some share them. */
BatchSample batch_case_create(BatchCase setup, Dice *dice);
void batch_case_destroy(BatchSample *sample);

/* Loads the job and launches all of it. Returns the number of launches. */
int batch_case_run(const BatchSample *sample, Batch *batch);

/* Asserts that a shot's samples and checks have the bits that the separate kernels give. */
void batch_case_compare(const BatchSample *sample, const Batch *batch, int64_t shot);

#endif
