/* Running a job through the real programs, and holding its traces against exact answers. */
#ifndef ISOFD_TESTS_PHYSICS_EXPERIMENT_H
#define ISOFD_TESTS_PHYSICS_EXPERIMENT_H

#include "proto/box.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

#include <math.h>
#include <stdlib.h>

/* What the exact answers assume: this medium, and a 10 Hz Ricker wavelet with its default delay.
 * The shortest wavelength, at 25 Hz, is 80 m. */
#define VELOCITY_M_S 2000.0
#define UNIFORM_MODEL "model: {velocity: 2000}\n"
#define RICKER "wavelet: {type: ricker, frequency: 10}"

typedef struct {
    double m[AXES]; /* y is 0 in 2D */
} Place;

/* As a run file has them: "[x, y, z]", and a list of those. */
const char *place_text(int dimensions, Place place);
const char *places_text(int dimensions, const Place *places, int64_t count);

double ricker_at(double time_s);

/* The pressure at `receiver` from a source in an endless uniform medium. */
double exact_pressure(int dimensions, Place source, Place receiver, double time_s);

/* A source with its image in a level plane, which may be given no strength. */
typedef struct {
    int dimensions;
    Place source;
    double direct, image, mirror_m; /* the two strengths, and the plane's depth */
    double interval_s;
} Exact;

double *exact_trace(Exact exact, Place receiver, int64_t samples);

/* The relative L2 error of the worst trace. */
double exact_worst_error(Exact exact, const Place *receivers, Tensor traces);

/* Runs run.yaml, with any further arguments, and loads the first shot's traces. */
#define run_traces(...)                                                                            \
    (coord_ok("run.yaml", "--overwrite", __VA_ARGS__), tensor_load("out/shot-0001/traces.npy"))

/* Fails the test unless the value is under the limit. --verbose shows both. */
void expect_under(const char *what, double value, double limit);

#endif
