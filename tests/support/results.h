/* Reading and comparing what a run wrote. It shares no code with the writers that it checks. */
#ifndef ISOFD_TESTS_SUPPORT_RESULTS_H
#define ISOFD_TESTS_SUPPORT_RESULTS_H

#include "tests/support/scratch.h"

#include <jansson.h>
#include <string.h>

/* A float32 array in C order. The entries of `shape` past `rank` are 1. */
typedef struct {
    int rank;
    int64_t shape[3], count;
    float *values;
} Tensor;

/* Zeroed. Pass 1 for the entries past `rank`. */
Tensor tensor_create(int rank, int64_t a, int64_t b, int64_t c);
/* As an npy file. Loading fails the test unless the file's size is what its header says. */
Tensor tensor_load(const char *name);
void tensor_save(const char *name, Tensor tensor);

/* One trace of a gather, or one frame of a slice. */
static inline float *tensor_row(Tensor tensor, int64_t index) {
    return tensor.values + index * tensor.shape[1] * tensor.shape[2];
}

/* The largest magnitude; NaN if any value is. */
double tensor_peak(Tensor tensor);

/* |values - wanted| / |wanted|. It is infinite when a value is not finite or `wanted` is all zero,
 * so that neither can pass a tolerance. */
double relative_l2(const float *values, const float *wanted, int64_t count);
double relative_l2_double(const float *values, const double *wanted, int64_t count);

static inline bool same_bits(float a, float b) {
    uint32_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

/* Fails the test, naming the first value that differs, unless two npy files are alike to the bit
 * and hold finite values that are not all zero. */
void assert_same_npy(const char *name, const char *wanted_name);

/* A JSON file such as "out/report.json". */
json_t *document_load(const char *name);
/* Follows a path such as "shots.0.status"; NULL when there is nothing there. */
json_t *document_find(json_t *root, const char *path);
/* These fail the test unless the path leads to a value of their type. */
const char *document_text(json_t *root, const char *path);
double document_number(json_t *root, const char *path);
int64_t document_integer(json_t *root, const char *path);
int64_t document_length(json_t *root, const char *path);

#endif
