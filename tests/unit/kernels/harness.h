/* A slab of the back end under test, filled with random values. One SlabCase and seed give the same
 * values whatever the member, the kernels or the steps a pass, so harnesses can be compared. */
#ifndef ISOFD_TESTS_UNIT_KERNELS_HARNESS_H
#define ISOFD_TESTS_UNIT_KERNELS_HARNESS_H

#include "kernels/backend.h"
#include "tests/support/dice.h"
#include "tests/support/reference.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>

enum { PREVIOUS, CURRENT, MIDDLE, LAST };
enum { ORDERS = 6, WAVELET_SAMPLES = 16 };
extern const int EVERY_ORDER[ORDERS];

typedef struct {
    int64_t shape[AXES]; /* of the window; 0 along y makes it 2D */
    int order, layer_width;
    bool free_surface, density, two_steps, q;
    int members, member; /* 0 members stands for 1 */
    KernelKind kernel;
} SlabCase;

typedef struct {
    Slab *slab;
    Wavefield *wave;
    const Backend *backend;
    Reference *reference; /* the same values, over the whole domain */
    Box all;
    char name[240];
    const char *note; /* what the test is doing, to follow the name in a failure */
    /* The host's copies of the points. The sources are those of the whole domain. */
    Sources sources;
    Taps *taps;
    double *root_density;
} Harness;

const Backend *harness_unopened_backend(void);
/* Opens the device on the first call. */
const Backend *harness_backend(void);
const Device *harness_device(void);
/* Lists the kernel families that the device offers, and returns how many there are. */
int harness_families(KernelKind families[KERNEL_KINDS]);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        Error error = {0};                                                                         \
        cr_assert_eq(call, STATUS_OK, "%s: %s", #call, error.fact);                                \
    } while (0)

Partition harness_partition(SlabCase setup);
Harness *harness_create(SlabCase setup);
void harness_destroy(Harness *harness);

/* Gives the slab sources, some in corners and some that share cells, and receivers with taps of
 * every width. Its block of traces has WAVELET_SAMPLES rows. */
void harness_add_points(Harness *harness, SourceMode mode, int receivers);
/* The sum of a source cell's terms. */
double harness_source_value(const Harness *harness, int64_t cell, int64_t step);
/* The whole block of traces, in scratch memory. */
float *harness_traces(const Harness *harness);

/* The index, in a volume over the whole domain, of the window's cell nearest to cell `index`. */
int64_t harness_nearest_in_window(const Domain *domain, int64_t index);
/* Writes the cells that `array` holds from a volume over the whole domain. */
void harness_upload(const Harness *harness, const Array *array, const double *volume);
void harness_set_cell(const Harness *harness, const Array *array, Box cell, float value);
/* Sets the fields and the memory fields to zero, in the reference too. */
void harness_clear(Harness *harness);
/* Copies device memory to scratch memory, once both streams have drained. */
void *harness_fetch(const void *memory, int64_t bytes);

/* A box in `within` that `advance` accepts. */
Box harness_random_box(const Harness *harness, Dice *dice, Box within);

#define FOR_CELLS(box, x, y, z)                                                                    \
    for (int64_t(x) = (box).lo[AXIS_X]; (x) < (box).hi[AXIS_X]; (x)++)                             \
        for (int64_t(y) = (box).lo[AXIS_Y]; (y) < (box).hi[AXIS_Y]; (y)++)                         \
            for (int64_t(z) = (box).lo[AXIS_Z]; (z) < (box).hi[AXIS_Z]; (z)++)

#endif
