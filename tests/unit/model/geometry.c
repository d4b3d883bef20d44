#include "tests/support/models.h"

static const Cube CUBE = {.shape = {9, 5, 13}};
static const char COARSE[] = "velocity: {file: v.npy, spacing: 20}";

Test(geometry, a_grid_needs_a_shape_and_a_spacing_from_somewhere) {
    assert_says(refusal("spacing: 5", "velocity: 2000"), "run.yaml:1:", "grid.shape is missing");
    assert_says(refusal("shape: [4, 4]", "velocity: 2000"), "grid.spacing is missing");
    write_npy("v.npy", "xyz", false, CUBE);
    assert_says(refusal("", "velocity: {file: v.npy}"), "grid.spacing", "v.npy gives no spacing");
}

Test(geometry, two_and_three_dimensions_do_not_mix) {
    assert_says(refusal("shape: [4, 4], spacing: [5, 5, 5]", "velocity: 2000"),
                "grid.spacing has 3 entries", "2D");
    write_npy("v.npy", "xyz", false, CUBE);
    assert_says(refusal("shape: [9, 13], spacing: 5", "velocity: {file: v.npy}"), "v.npy is 3D",
                "is 2D");
    assert_says(refusal("", "velocity: {file: v.npy, spacing: [5, 5]}"), "spacing has 2 entries");
}

Test(geometry, keys_beside_the_file_come_before_the_file_and_the_file_before_the_grid) {
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    const Model *model = load("spacing: 10", "velocity: {file: v.sgy}");
    cr_assert_str_eq(grid_shape_text(&model->grid).text, "9 x 5 x 7");
    assert_says(notes_of(model, false), "[10, 10, 5] m (x and y from grid, z from the file)",
                "resampled");
    model = load("spacing: 10", "velocity: {file: v.sgy, spacing: 10}");
    assert_holds(model, CUBE);
    cr_assert(!strstr(notes_of(model, false), "resampled"));
}

static double window(int64_t x, int64_t y, int64_t z) {
    return ramp(x + 2, y + 1, z + 3);
}

Test(regrid, a_grid_on_some_of_the_files_nodes_takes_their_values_exactly) {
    write_npy("v.npy", "xyz", false, CUBE);
    const Model *model = load("shape: [4, 3, 5], origin: [500000.6, 0.3, 0.9]",
                              "velocity: {file: v.npy, spacing: 0.3, origin: [500000, 0, 0]}");
    assert_holds(model, (Cube){.shape = {4, 3, 5}, .field = window});
    cr_assert_str_empty(notes_of(model, true));
}

Test(regrid, an_array_larger_than_the_grid_is_cut_with_a_warning) {
    write_npy("v.npy", "xyz", false, CUBE);
    const Model *model = load("shape: [5, 3, 7], spacing: 10", "velocity: {file: v.npy}");
    assert_says(notes_of(model, true), "only a corner", "9 x 5 x 13");
}

static double refined(int64_t x, int64_t y, int64_t z) {
    return 1500 + 25 * (double)z + 5 * (double)x + 0.5 * (double)y;
}

Test(regrid, a_finer_grid_is_interpolated_linearly) {
    write_npy("v.npy", "xyz", false, CUBE);
    const Model *model = load("spacing: [10, 10, 5]", COARSE);
    assert_holds(model, (Cube){.shape = {17, 9, 49}, .field = refined});
    assert_says(notes_of(model, false), "resampled from 9 x 5 x 13", "linear");
}

static int striped_axis;

static double stripes(int64_t x, int64_t y, int64_t z) {
    return (int64_t[]){x, y, z}[striped_axis] % 2 ? 1500 : 4500;
}

Test(regrid, a_coarser_grid_averages_slowness_and_density_along_every_axis) {
    for (striped_axis = 0; striped_axis < AXES; striped_axis++) {
        write_npy("v.npy", "xyz", false, (Cube){.shape = {9, 5, 13}, .field = stripes});
        const Model *model =
            load("spacing: 40", scratch_format("%s, density: {file: v.npy, spacing: 20}", COARSE));
        cr_assert_str_eq(grid_shape_text(&model->grid).text, "5 x 3 x 7");
        cr_assert_eq(velocity_at(model, 1, 1, 1), 2250);
        cr_assert_eq(volume_column(&model->density, &model->grid, 1, 1)[1], 3000);
        assert_says(notes_of(model, false), "averaging slowness");
    }
}

static double beds(int64_t x, int64_t y, int64_t z) {
    return z < 4 || z > 95 ? 2000 : (double)(1500 + (z * z * 37 + x + y) % 3000);
}

Test(regrid, coarsening_by_an_odd_ratio_keeps_the_vertical_travel_time) {
    write_npy("v.npy", "xz", false, (Cube){.shape = {2, 1, 101}, .field = beds});
    const Model *model = load("spacing: [1, 2.7]", "velocity: {file: v.npy, spacing: 1}");
    int64_t depths = model->grid.shape[AXIS_Z];
    double fine_s = (2.7 * (double)depths - 101) / 2000, coarse_s = 0;
    for (int64_t z = 0; z < 101; z++)
        fine_s += 1 / beds(0, 0, z);
    for (int64_t z = 0; z < depths; z++)
        coarse_s += 2.7 / velocity_at(model, 0, 0, z);
    assert_near(coarse_s / fine_s, 1, 1e-7);
}

Test(regrid, a_grid_may_reach_past_the_file_by_less_than_a_cell) {
    write_npy("v.npy", "xyz", false, CUBE);
    const Model *model = load("shape: [18, 9, 25], spacing: 10", COARSE);
    cr_assert_eq(velocity_at(model, 17, 0, 0), ramp(8, 0, 0));
    assert_says(notes_of(model, false), "continued for 10 m along x");
    assert_says(refusal("shape: [19, 9, 25], spacing: 10", COARSE), "spans 0 to 180 m along x",
                "covers only 0 to 160 m");
    assert_says(refusal("origin: [0, 0, -20]", "velocity: {file: v.npy, spacing: 20, origin: 0}"),
                "spans -20 to 240 m along z");
    assert_says(refusal("origin: [900, 0, 0]", "velocity: {file: v.npy, spacing: 20, origin: 0}"),
                "past the end");
}

Test(regrid, a_shape_in_another_order_is_refused_as_such) {
    write_npy("v.npy", "zyx", false, CUBE);
    assert_says(refusal("shape: [9, 5, 13], spacing: 10", "velocity: {file: v.npy}"), "13 x 5 x 9",
                "another order", "`axes`");
}

Test(regrid, a_grid_that_the_host_cannot_hold_is_refused_with_the_sizes) {
    write_npy("v.npy", "xyz", false, CUBE);
    assert_says(refusal("spacing: 0.001", COARSE), "GB of host memory", "GB is free");
}
