/* Model files made by the tests, with no code of the product's, and loading them by a run file. */
#ifndef ISOFD_TESTS_SUPPORT_MODELS_H
#define ISOFD_TESTS_SUPPORT_MODELS_H

#include "coordinator/formats/samples.h"
#include "coordinator/model/model.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>
#include <math.h>

typedef double Field(int64_t x, int64_t y, int64_t z);

/* Whole numbers, which every sample type holds, that differ at every node of a small grid and rise
 * mainly with depth. */
double ramp(int64_t x, int64_t y, int64_t z);

/* A zero stands for: the ramp, float32, little-endian. */
typedef struct {
    int64_t shape[AXES];
    Field *field;
    SampleType type;
    bool is_big_endian;
} Cube;

/* `head`, then the values with `axes` slowest first. */
void write_array(const char *name, const char *head, const char *axes, Cube cube);
/* `axes` are the indices as NumPy shows them. */
void write_npy(const char *name, const char *axes, bool is_fortran_order, Cube cube);

typedef struct {
    unsigned char *bytes;
    bool is_big_endian;
} HeaderBytes;

/* `byte` counts from 1. */
void header_put(HeaderBytes header, int byte, int size, int64_t value);
typedef void Labeller(HeaderBytes trace, int64_t x, int64_t y);

/* Inlines 100, 102, ... and crosslines 7, 8, ... in the standard bytes. */
void label_lines(HeaderBytes trace, int64_t x, int64_t y);

typedef enum { BY_INLINE, BY_CROSSLINE, BACKWARDS, SHUFFLED } Sorting;

/* A name that ends in .su leaves the file's headers out. The sample interval is 5000. */
void write_traces(const char *name, Cube cube, Labeller *label, Sorting sorting);
/* Changes a big-endian field of a file. */
void patch_file(const char *name, int byte, int size, int64_t value);
/* Takes bytes out of a file, or with a negative count puts zeros in. */
void cut_file(const char *name, int64_t offset, int64_t count);

/* `grid` and `model` are the insides of those maps. A model lasts until the next is loaded. */
const Model *load(const char *grid, const char *model);
/* The whole message. */
const char *refusal(const char *grid, const char *model);
const char *notes_of(const Model *model, bool warnings);

/* The JSON, or the whole message. */
json_t *inspection(const char *name);
const char *inspection_refusal(const char *name);

void assert_holds(const Model *model, Cube cube);

static inline float velocity_at(const Model *model, int64_t x, int64_t y, int64_t z) {
    return volume_column(&model->velocity, &model->grid, x, y)[z];
}

void assert_words(const char *text, const char *const *words);
#define assert_says(text, ...) assert_words(text, (const char *const[]){__VA_ARGS__, NULL})
#define assert_near(value, wanted, tolerance)                                                      \
    cr_assert(fabs((double)(value) - (wanted)) <= (tolerance), "%s is %.12g, not %.12g", #value,   \
              (double)(value), (double)(wanted))

#endif
