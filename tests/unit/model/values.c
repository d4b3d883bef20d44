#include "tests/support/models.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static const char GRID[] = "shape: [4, 3, 9], spacing: 10";

Test(profile, a_layer_holds_the_nodes_at_and_under_its_top) {
    const Model *model = load(GRID, "velocity: {layers: [{top: -5, value: 1500}, {top: 20, value: "
                                    "2000}, {top: 45, value: 2500, gradient: 0.6}]}");
    const float wanted[] = {1500, 1500, 2000, 2000, 2000, 2503, 2509, 2515, 2521};
    cr_assert(model->velocity.shared.is_profile);
    cr_assert_arr_eq(volume_column(&model->velocity, &model->grid, 3, 2), wanted, sizeof wanted);
    cr_assert(model->velocity.least == 1500 && model->velocity.most == 2521);
}

Test(profile, rounding_does_not_move_a_top_off_its_node) {
    const Model *model =
        load("shape: [4, 9], spacing: 0.3",
             "velocity: {layers: [{top: 0, value: 1500}, {top: 2.1, value: 2000}]}");
    cr_assert(velocity_at(model, 0, 0, 6) == 1500 && velocity_at(model, 0, 0, 7) == 2000);
}

Test(profile, costs_nothing_on_the_largest_grid) {
    const Model *model =
        load("shape: [1000000, 1000000, 1000], spacing: 1",
             "velocity: 2000, density: {layers: [{top: 0, value: 1000, gradient: 1}]}");
    cr_assert(model->has_density && model->density.count == 1000);
}

Test(profile, layers_that_leave_nodes_without_a_value_are_refused) {
    assert_says(refusal(GRID, "velocity: {layers: [{top: 5, value: 1500}]}"),
                "run.yaml:2:", "top at 5 m", "top: 0");
    assert_says(refusal(GRID, "velocity: {layers: [{top: 0, value: 1500, gradient: -30}]}"),
                "0 at a depth of 50 m");
}

Test(profile, a_layer_that_holds_no_node_draws_a_warning) {
    const Model *model = load(GRID, "velocity: {layers: [{top: 0, value: 1500}, {top: 12, value: "
                                    "900}, {top: 18, value: 2000}]}");
    assert_says(notes_of(model, true), "top at 12 m", "thinner");
}

Test(values, workers_can_map_a_volume_but_not_change_it) {
    int fd = load(GRID, "velocity: 2000")->velocity.shared.array.fd;
    const float *mapped = mmap(NULL, 9 * sizeof(float), PROT_READ, MAP_SHARED, fd, 0);
    cr_assert(mapped != MAP_FAILED && mapped[8] == 2000);
    cr_assert_eq(pwrite(fd, "x", 1, 0), -1);
}

Test(values, a_limit_on_file_sizes_gives_a_message_and_not_a_signal) {
    struct rlimit before;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max}), 0);
    const char *message = refusal("shape: [4, 500000], spacing: 1", "velocity: 2000");
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_says(message, "2000000 bytes", "ulimit");
}

static double spoiler;

static double spoiled(int64_t x, int64_t y, int64_t z) {
    return x >= 2 && y == 1 && z == 7 ? spoiler : ramp(x, y, z);
}

Test(values, an_unusable_value_is_refused_with_its_node) {
    const double spoilers[] = {NAN, -NAN, INFINITY, 0, -0.0, -999.25, 1e30, 1e-30};
    const char *shown[] = {"is NaN", "is NaN",     "is inf",   "is 0",
                           "is -0",  "is -999.25", "is 1e+30", "is 1e-30"};
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        spoiler = spoilers[i];
        write_npy("v.npy", "xyz", i & 1, (Cube){.shape = {4, 3, 9}, .field = spoiled});
        assert_says(refusal(GRID, i & 2 ? "velocity: 2000, density: {file: v.npy}"
                                        : "velocity: {file: v.npy}"),
                    i & 2 ? "the density in" : "the velocity in", shown[i], "x 2, y 1, z 7",
                    "[20, 10, 70] m", "2 of 108");
    }
}

static double in_thousands(int64_t x, int64_t y, int64_t z) {
    return ramp(x, y, z) / 1000;
}

static double in_feet(int64_t x, int64_t y, int64_t z) {
    return (1500 + 2 * (ramp(x, y, z) - 1500)) / 0.3048;
}

Test(values, what_looks_like_another_unit_is_refused_with_the_remedy) {
    write_npy("v.npy", "xyz", false, (Cube){{4, 3, 9}, in_thousands, SAMPLE_FLOAT64, false});
    assert_says(refusal(GRID, "velocity: {file: v.npy}"), "1.5 to 2.332", "`unit: km/s`");
    assert_says(refusal(GRID, "velocity: 2000, density: {file: v.npy}"), "`unit: g/cm3`");
    assert_says(refusal(GRID, "velocity: 2.5"), "run.yaml:2:", "looks like km/s", "2500");
    assert_says(refusal(GRID, "velocity: 2000, density: 2.2"), "looks like g/cm3", "2200");
    assert_says(refusal(GRID, "velocity: {layers: [{top: 0, value: 1500}, {top: 9, value: 3}]}"),
                "km/s in places");
    assert_holds(load(GRID, "velocity: {file: v.npy, unit: km/s}"), (Cube){.shape = {4, 3, 9}});
    cr_assert_eq(load(GRID, "velocity: 2000, density: {file: v.npy, unit: g/cm3}")->density.least,
                 1500);
    cr_assert_eq(load(GRID, "velocity: {file: v.npy, unit: m/s}")->velocity.least, 1.5);
    write_npy("v.npy", "xyz", false, (Cube){.shape = {4, 3, 9}});
    assert_says(refusal(GRID, "velocity: {file: v.npy, unit: km/s}"), "too high", "`unit: m/s`");
}

Test(values, feet_a_second_draw_a_warning_and_can_be_converted) {
    write_npy("v.npy", "xyz", false, (Cube){{4, 3, 9}, in_feet, SAMPLE_FLOAT64, false});
    assert_says(notes_of(load(GRID, "velocity: {file: v.npy}"), true), "looks like ft/s");
    cr_assert_eq(load(GRID, "velocity: {file: v.npy, unit: ft/s}")->velocity.least, 1500);
}

Test(values, a_uniform_density_is_dropped) {
    const Model *model = load(GRID, "velocity: 2000, density: 1000");
    cr_assert(!model->has_density && model->density.shared.array.fd == -1);
    cr_assert_eq(model->density_dt_factor, 1);
}

static double dipping(int64_t x, int64_t y, int64_t z) {
    int64_t bed = (z + x / 8 + y) / 4;
    return 1500 + 200 * (double)bed;
}

Test(values, axes_that_are_mixed_up_draw_a_warning) {
    write_npy("v.npy", "zx", false, (Cube){.shape = {40, 1, 40}, .field = dipping});
    assert_says(notes_of(load("spacing: 5", "velocity: {file: v.npy}"), true), "sideways",
                "`axes`");
    cr_assert_str_empty(notes_of(load("spacing: 5", "velocity: {file: v.npy, axes: zx}"), true));
    const char *grid = "shape: [93, 40], spacing: 5";
    for (int form = 0; form < 4; form++) {
        write_array("v.bin", "", form & 1 ? "zx" : "xz",
                    (Cube){.shape = {93, 1, 40}, .field = dipping});
        const Model *model = load(grid, form & 2 ? "velocity: {file: v.bin, axes: zx}"
                                                 : "velocity: {file: v.bin, axes: xz}");
        cr_assert_eq(strstr(notes_of(model, true), "mixed up") != NULL, form == 1 || form == 2,
                     "form %d", form);
    }
}
