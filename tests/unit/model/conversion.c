#include "tests/support/models.h"

static const Cube CUBE = {.shape = {4, 3, 5}}, LINE = {.shape = {11, 1, 21}};

Test(conversion, any_axes_can_be_flipped) {
    const char *const flips[] = {"x", "y", "[x, y]", "[z]", "[z, x]", "[y, z]", "[x, y, z]"};
    write_npy("v.npy", "zyx", false, CUBE);
    for (int i = 1; i < 8; i++) {
        const Model *model =
            load("spacing: 5",
                 scratch_format("velocity: {file: v.npy, axes: zyx, flip: %s}", flips[i - 1]));
        cr_assert_eq(velocity_at(model, 1, 0, 1),
                     ramp(i & 1 ? 2 : 1, i & 2 ? 2 : 0, i & 4 ? 3 : 1));
    }
    write_npy("v.npy", "xz", false, LINE);
    assert_says(refusal("spacing: 5", "velocity: {file: v.npy, flip: y}"), "is 2D");
}

static double metres, power;
static double slowness(int64_t x, int64_t y, int64_t z) {
    return pow(metres / ramp(x, y, z), power);
}

Test(conversion, slowness_and_its_square_are_suggested_and_converted) {
    const char *const units[] = {"s/m", "s/km", "s2/m2", "s2/km2"};
    for (int i = 0; i < 4; i++) {
        metres = i % 2 ? 1000 : 1;
        power = i < 2 ? 1 : 2;
        write_npy("v.npy", "xz", false, (Cube){.shape = {11, 1, 21}, .field = slowness});
        assert_says(refusal("spacing: 5", "velocity: {file: v.npy}"),
                    scratch_format("`unit: %s` (%sslowness) makes them 1500 to 3600 m/s", units[i],
                                   i < 2 ? "" : "squared "));
        const Model *model =
            load("spacing: 5", scratch_format("velocity: {file: v.npy, unit: %s}", units[i]));
        assert_near(velocity_at(model, 3, 0, 7), ramp(3, 0, 7), 1e-3);
    }
    cr_assert_null(strstr(refusal("spacing: 5", "velocity: {file: v.npy}"), "km/s"));
}

Test(conversion, a_spacing_that_may_be_a_placeholder_draws_a_warning) {
    write_traces("v.sgy", LINE, NULL, BY_INLINE);
    assert_says(notes_of(load("spacing: 10", "velocity: {file: v.sgy}"), true), "v.sgy",
                "5 m along z", "placeholder", "[10, 10]");
    assert_says(refusal("spacing: 10, shape: [11, 21]", "velocity: {file: v.sgy}"),
                "`spacing: [10, 10]`");
    cr_assert_str_empty(notes_of(load("spacing: 5", "velocity: {file: v.sgy}"), true));
    assert_holds(load("spacing: 10", "velocity: {file: v.sgy, spacing: [10, 10]}"), LINE);
}

Test(conversion, an_axis_that_collapses_draws_a_warning) {
    write_npy("v.npy", "xz", false, LINE);
    assert_says(notes_of(load("spacing: 25", "velocity: {file: v.npy, spacing: [25, 1]}"), true),
                "v.npy collapses along z");
}

Test(conversion, a_raw_shape_one_column_short_is_not_taken_for_a_header) {
    write_array("v.bin", "", "xz", LINE);
    const char *message =
        refusal("spacing: 5, shape: [10, 21]", "velocity: {file: v.bin, axes: xz}");
    assert_says(message, "would fit 11 x 21");
    cr_assert_null(strstr(message, "`offset"));
}
