#include "coordinator/task/image_filter.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>

static const Grid CUBE = {.dimensions = 3, .shape = {29, 23, 41}, .spacing_m = {10, 12.5, 5}};

static double *high_pass_wave(const double wavenumbers[AXES]) {
    double *image = scratch_alloc(grid_nodes(&CUBE), sizeof *image);
    for (int64_t i = 0; i < grid_nodes(&CUBE); i++) {
        int64_t node[AXES];
        volume_node(&CUBE, i, node);
        image[i] = 1;
        for (int axis = 0; axis < AXES; axis++) {
            int64_t from_middle = node[axis] - CUBE.shape[axis] / 2;
            image[i] *= cos(wavenumbers[axis] * (double)from_middle * CUBE.spacing_m[axis]);
        }
    }
    Error error;
    double *scratch = scratch_alloc(grid_nodes(&CUBE), sizeof *scratch);
    cr_assert_eq(image_filter_high_pass(&CUBE, 25, image, scratch, &error), STATUS_OK);
    return image;
}

Test(image_filter, a_constant_is_removed_up_to_the_corners) {
    const double *image = high_pass_wave((double[]){0, 0, 0});
    for (int64_t i = 0; i < grid_nodes(&CUBE); i++)
        cr_assert(fabs(image[i]) < 1e-12);
}

Test(image_filter, a_wave_along_any_axis_loses_the_gaussian_of_its_wavenumber) {
    for (int axis = 0; axis < AXES; axis++) {
        double wavenumbers[AXES] = {0};
        wavenumbers[axis] = 0.05;
        double middle = high_pass_wave(wavenumbers)[grid_nodes(&CUBE) / 2];
        cr_assert(fabs(middle - (1 - exp(-0.5 * pow(0.05 * 25, 2)))) < 1e-3, "%g", middle);
    }
}

Test(image_filter, dark_nodes_are_divided_by_a_thousandth_of_the_mean_and_no_light_gives_zero) {
    const Grid pair = {.dimensions = 2, .shape = {1, 1, 2}};
    double image[] = {3, 5};
    image_filter_balance(&pair, (double[]){2000, 0}, image);
    cr_assert(fabs(image[0] - 3.0 / 2001) < 1e-15 && fabs(image[1] - 5) < 1e-12);
    image_filter_balance(&pair, (double[]){0, 0}, image);
    cr_assert(image[0] == 0 && image[1] == 0);
}

Test(image_filter, light_spreads_into_nulls_along_every_axis) {
    const int64_t middle = grid_nodes(&CUBE) / 2;
    double *light = scratch_alloc(grid_nodes(&CUBE), sizeof *light);
    for (int64_t i = 0; i < grid_nodes(&CUBE); i++)
        light[i] = i == middle ? 1 : 1e-3;
    image_filter_fill_nulls(&CUBE, 25, light);
    for (int64_t i = 0; i < grid_nodes(&CUBE); i++) {
        int64_t node[AXES];
        volume_node(&CUBE, i, node);
        double path_m = 0;
        for (int axis = 0; axis < AXES; axis++) {
            int64_t from_middle = node[axis] - CUBE.shape[axis] / 2;
            path_m += fabs((double)from_middle) * CUBE.spacing_m[axis];
        }
        cr_assert(fabs(light[i] - fmax(exp(-path_m / 25), 1e-3)) < 1e-12);
    }
}
