/* Models, points and wavelets from a client's arrays in shared memory. */
#include "coordinator/survey/point_list.h"
#include "coordinator/survey/wavelets.h"
#include "tests/support/messages.h"
#include "tests/support/models.h"

#include <sys/mman.h>
#include <unistd.h>

enum { NX = 6, NZ = 8, NODES = NX * NZ };
static const Cube LINE = {.shape = {NX, 1, NZ}};
static const char WITH_DENSITY[] =
    "velocity: {file: v.npy}, density: {layers: [{top: 0, value: 1000}, {top: 35, value: 3000}]}";

static float *ramp_values(void) {
    float *values = scratch_alloc(NODES, sizeof *values);
    for (int i = 0; i < NODES; i++)
        values[i] = (float)ramp(i / NZ, 0, i % NZ);
    return values;
}

static const Model *first_model(void) {
    write_npy("v.npy", "xz", false, LINE);
    return load("spacing: 10", WITH_DENSITY);
}

Test(shared, another_velocity_has_the_range_hash_and_limit_of_its_file) {
    const Model *first = first_model();
    Model *model;
    Error error;
    const float *values = ramp_values();
    cr_assert_eq(
        model_with_velocity(first, "v", first->velocity.shared, values, INFINITY, &model, &error),
        STATUS_OK);
    cr_assert(model->velocity.values == values && model->density.values == first->density.values);
    cr_assert_eq(model->velocity.hash, first->velocity.hash);
    cr_assert_eq(model->velocity.most, 2250);
    cr_assert_eq(model->stable_dt_s, first->stable_dt_s);
    model_destroy(model);

    cr_assert_eq(
        model_with_velocity(first, "v", first->velocity.shared, values, 1e-4, &model, &error),
        STATUS_OK);
    cr_assert(model->stable_dt_s > 1e-4 && model->stable_dt_s < first->stable_dt_s);
    model_destroy(model);
    cr_assert_eq(first->density.values[NZ - 1], 3000);
}

Test(shared, a_bad_value_is_refused_with_its_array_and_node) {
    const Model *first = first_model();
    Model *model;
    Error error;
    float *values = ramp_values();
    values[2 * NZ + 5] = NAN;
    cr_assert_neq(
        model_with_velocity(first, "v[3]", first->velocity.shared, values, 0, &model, &error),
        STATUS_OK);
    assert_says(error.fact, "v[3] is NaN at node x 2, z 5");
    for (int i = 0; i < NODES; i++)
        values[i] = 1.5F;
    cr_assert_neq(
        model_with_velocity(first, "v", first->velocity.shared, values, 0, &model, &error),
        STATUS_OK);
    assert_says(error.fact, "looks like km/s");
}

Test(shared, an_array_may_stand_wherever_a_file_does) {
    const double numbers[] = {10, 20, 30, 40, 0, 1, -1};
    int fd = memfd_create("arrays", 0);
    cr_assert_eq(write(fd, numbers, sizeof numbers), (ssize_t)sizeof numbers);
    cr_assert_eq(write(fd, ramp_values(), sizeof(float[NODES])), (ssize_t)sizeof(float[NODES]));
    InputArray arrays[] = {{"<shots>", fd, 0, DTYPE_FLOAT64, 2, {2, 2}},
                           {"<wavelet>", fd, 32, DTYPE_FLOAT64, 1, {3}},
                           {"<velocity>", fd, sizeof numbers, DTYPE_FLOAT32, 2, {NX, NZ}},
                           {0}};
    const char job[] = "grid: {spacing: 10}\nmodel: {velocity: {file: <velocity>}}\n"
                       "time: {steps: 1}\nshots: {file: <shots>}\n"
                       "source: {wavelet: {file: <wavelet>, dt: 0.002}}\n";
    Settings *settings;
    Error error;
    cr_assert_eq(
        settings_parse_with_arrays("a/b", job, sizeof job - 1, NULL, 0, arrays, &settings, &error),
        STATUS_OK);
    Model *model;
    cr_assert_eq(model_create(settings, &model, &error), STATUS_OK, "%s", whole_message(&error));
    assert_holds(model, LINE);
    model_destroy(model);

    PointList shots;
    cr_assert_eq(points_create(&settings->shots, 2, "shot", 9, &shots, &error), STATUS_OK);
    cr_assert_eq(shots.count, 2);
    cr_assert_arr_eq(shots.points[1].position_m, ((double[]){30, 0, 40}), sizeof(double[AXES]));
    points_destroy(&shots);
    cr_assert_neq(points_create(&settings->shots, 3, "shot", 9, &shots, &error), STATUS_OK);
    assert_says(error.fact, "<shots> does not have the shape (n, 3)");

    Wavelets made;
    cr_assert_eq(wavelets_create(&settings->wavelet, &made, &error), STATUS_OK);
    cr_assert_arr_eq(made.items->samples, ((float[]){0, 1, -1}), sizeof(float[3]));
    wavelets_destroy(&made);

    arrays[2].shape[0]++;
    cr_assert_neq(model_create(settings, &model, &error), STATUS_OK);
    assert_says(error.fact, "<velocity> does not lie within");
    settings_destroy(settings);
}
