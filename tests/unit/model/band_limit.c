/* model.sampling: band-limited, on files and on layers. */
#include "tests/support/messages.h"
#include "tests/support/models.h"

#include <sched.h>

#define FILTERED ", sampling: band-limited"

static int wave_axis;
static double wave_nodes;

static double slowness_squared(double node) {
    return (1 + 0.3 * sin(2 * M_PI * node / wave_nodes)) / (2000.0 * 2000);
}

static double wavy(int64_t x, int64_t y, int64_t z) {
    const int64_t node[AXES] = {x, y, z};
    return 1 / sqrt(slowness_squared((double)node[wave_axis]));
}

Test(band_limit, each_axis_keeps_what_the_grid_can_hold_and_loses_what_would_alias) {
    for (int i = 0; i < 2 * AXES; i++) {
        bool is_kept = i < AXES;
        wave_axis = i % AXES;
        wave_nodes = is_kept ? 19 : 3.4; /* of the file's, at a third of the grid's spacing */
        write_npy("v.npy", "xyz", false, (Cube){{43, 43, 43}, .field = wavy});
        const Model *model = load("spacing: 30", "velocity: {file: v.npy, spacing: 10}" FILTERED);
        for (int64_t k = 4; k <= 10; k++) {
            double wanted = is_kept ? 1 / sqrt(slowness_squared(3.0 * (double)k)) : 2000;
            assert_near(velocity_at(model, k, k, k), wanted, 2);
        }
    }
    assert_has(
        notes_of(load("spacing: 30", "velocity: {file: v.npy, spacing: 10}" FILTERED), false),
        "band-limited");
}

/* A block with corners and a thin sheet, where the filter overshoots most. */
static bool is_salt(int64_t x, int64_t y, int64_t z) {
    return (x > 20 && x < 50 && y > 20 && z > 30) || (z > 10 && z < 14);
}

static double salt_velocity(int64_t x, int64_t y, int64_t z) {
    return is_salt(x, y, z) ? 4500 : 1500;
}

static double salt_density(int64_t x, int64_t y, int64_t z) {
    return is_salt(x, y, z) ? 2200 : 1000;
}

Test(band_limit, salt_stays_positive_and_capped) {
    write_npy("v.npy", "xyz", false, (Cube){{66, 66, 66}, .field = salt_velocity});
    write_npy("rho.npy", "xyz", false, (Cube){{66, 66, 66}, .field = salt_density});
    const Model *model = load("spacing: 13", "velocity: {file: v.npy, spacing: 10}, "
                                             "density: {file: rho.npy, spacing: 10}" FILTERED);
    cr_assert(model->velocity.least > 1200 && model->velocity.most <= 4950);
    cr_assert(model->density.least > 800 && model->density.most <= 2750);
    assert_near(velocity_at(model, 27, 40, 45), 4500, 45);
    model =
        load("spacing: 13", "velocity: {file: v.npy, spacing: 10}, max_velocity: 4600" FILTERED);
    cr_assert(model->velocity.most > 4500 && model->velocity.most <= 4600);
}

/* A smaller grid would be left to one thread. */
Test(band_limit, one_core_gives_the_bits_of_all) {
    write_npy("v.npy", "xyz", false, (Cube){{4, 80, 80}, .field = salt_velocity});
    const char *grid = "spacing: [10, 0.54, 0.54]",
               *model = "velocity: {file: v.npy, spacing: 10}" FILTERED;
    uint64_t hash = load(grid, model)->velocity.hash;
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    cr_assert_eq(sched_setaffinity(0, sizeof core, &core), 0);
    cr_assert_eq(load(grid, model)->velocity.hash, hash);
}

/* The sum of 1 / v^2 down a column says where the top is, even where the overshoot is capped. */
Test(band_limit, layers_keep_the_depth_of_a_top_and_a_bed_between_nodes) {
    for (int quarter = 0; quarter < 4; quarter++) {
        double top_m = 300 + 2.5 * quarter, depth_m = -5;
        const Model *model = load(
            "shape: [2, 2, 61], spacing: 10",
            scratch_format("velocity: {layers: [{top: 0, value: 1500}, {top: %g, value: 4500}, "
                           "{top: 502, value: 1500}, {top: 505, value: 4500}]}" FILTERED,
                           top_m));
        for (int64_t z = 0; z < 61; z++)
            depth_m += 10 * (pow(4500 / velocity_at(model, 0, 0, z), 2) - 1) / 8;
        assert_near(depth_m, top_m + 3, 0.2);
        cr_assert_str_eq(notes_of(model, true), "");
    }
}

Test(band_limit, a_file_on_the_grids_own_nodes_is_left_alone) {
    write_npy("v.npy", "xyz", false, (Cube){.shape = {5, 6, 7}});
    assert_holds(load("spacing: 10", "velocity: {file: v.npy}" FILTERED),
                 (Cube){.shape = {5, 6, 7}});
}

/* The absorbing layers repeat them. */
Test(band_limit, the_grid_covers_the_file_and_its_edges_have_the_models_own_values) {
    write_npy("v.npy", "xyz", false, (Cube){{22, 32, 32}, .field = salt_velocity});
    const Model *model = load("spacing: 20", "velocity: {file: v.npy, spacing: 10}" FILTERED);
    cr_assert(model->grid.shape[AXIS_X] == 12 && model->grid.shape[AXIS_Z] == 17);
    assert_near(velocity_at(model, 11, 16, 16), 4500, 2);
    model = load("shape: [2, 2, 11], spacing: 10",
                 "velocity: {layers: [{top: 0, value: 2000}, {top: 92, value: 2200}]}" FILTERED);
    assert_near(velocity_at(model, 0, 0, 10), 2200, 0.01);
}
