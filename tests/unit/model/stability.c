#include "coordinator/model/stability.h"
#include "tests/support/dice.h"
#include "tests/support/models.h"
#include "tests/support/reference.h"

static const int ORDERS[] = {2, 4, 6, 8, 12, 16};

Test(stability, the_uniform_limit_is_the_known_one_at_every_order) {
    const double courant[] = {0.5774, 0.5, 0.4697, 0.4529, 0.4342, 0.4237};
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        const char *grid = scratch_format("shape: [9, 9, 9], spacing: 10, order: %d", ORDERS[i]);
        assert_near(load(grid, "velocity: 2000")->stable_dt_s * 2000 / 10, courant[i], 5e-5);
    }
    const Model *flat = load("shape: [9, 9], spacing: [30, 40], order: 2", "velocity: 2400");
    assert_near(flat->stable_dt_s, 0.01, 1e-15);
}

/* How much a random field has grown after many steps of the float64 reference. */
static double growth(const Model *model, int order, double dt_s) {
    const Grid *grid = &model->grid;
    Domain domain = {
        .dimensions = grid->dimensions, .order = order, .dt_s = dt_s, .has_density = 1};
    memcpy(domain.window_shape, grid->shape, sizeof grid->shape);
    memcpy(domain.spacing_m, grid->spacing_m, sizeof grid->spacing_m);
    Reference *reference = reference_create(&domain);
    reference_set_medium(reference, model->velocity.values, model->density.values);
    Dice dice = {7};
    for (int64_t i = 0; i < reference->cells; i++)
        reference->current[i] = reference->previous[i] = dice_real(&dice, -1, 1);
    for (int step = 0; step < 300; step++)
        reference_step(reference);
    double peak = 0;
    for (int64_t i = 0; i < reference->cells; i++)
        peak = isnan(reference->current[i]) ? INFINITY : fmax(peak, fabs(reference->current[i]));
    reference_destroy(reference);
    return peak;
}

static double contrast;

static double uniform(int64_t x, int64_t y, int64_t z) {
    return 2000 + 0 * ramp(x, y, z);
}

static double heavy_bed(int64_t x, int64_t y, int64_t z) {
    return uniform(x, y, z) * (z == 9 ? contrast : 1);
}

static double light_wall(int64_t x, int64_t y, int64_t z) {
    return uniform(x, y, z) * (x == 0 ? 1 : contrast);
}

static double alternating(int64_t x, int64_t y, int64_t z) {
    return uniform(x, y, z) * ((x + y + z) % 2 ? contrast : 1);
}

static double speckled(int64_t x, int64_t y, int64_t z) {
    Dice dice = {(uint64_t)(x * 10000 + y * 100 + z)};
    return uniform(x, y, z) * (dice_chance(&dice, 0.5) ? contrast : 1);
}

static const Model *load_density(Field *density, int order, int64_t ny) {
    const char *axes = ny > 1 ? "xyz" : "xz";
    write_npy("v.npy", axes, false, (Cube){.shape = {20, ny, 24}, .field = uniform});
    write_npy("d.npy", axes, false, (Cube){.shape = {20, ny, 24}, .field = density});
    return load(scratch_format("spacing: %s, order: %d", ny > 1 ? "[10, 8, 12]" : "10", order),
                "velocity: {file: v.npy}, density: {file: d.npy}");
}

Test(stability, the_sharpest_densities_allowed_are_stable_at_the_limit) {
    Field *densities[] = {heavy_bed, light_wall, alternating, speckled};
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++)
        for (size_t k = 0; k < COUNT_OF(densities); k++) {
            contrast = stability_max_contrast(&(StencilWeights){.order = ORDERS[i]});
            const Model *model = load_density(densities[k], ORDERS[i], i == 3 && k == 3 ? 5 : 1);
            double grown = growth(model, ORDERS[i], model->stable_dt_s);
            cr_assert_lt(grown, 100, "order %d, density %zu grew %g times", ORDERS[i], k, grown);
        }
}

Test(stability, a_thin_heavy_bed_shortens_the_limit_and_needs_to) {
    contrast = 10;
    const Model *model = load_density(heavy_bed, 8, 1);
    assert_near(model->density_dt_factor, 0.825, 0.005);
    cr_assert_gt(growth(model, 8, model->stable_dt_s / model->density_dt_factor), 1e6);
    cr_assert_gt(growth(model, 8, model->stable_dt_s * 1.15), 1e6);
}

Test(stability, layers_have_the_limit_of_the_same_values_in_a_file) {
    contrast = 10;
    double from_file_s = load_density(heavy_bed, 8, 1)->stable_dt_s;
    const Model *model = load("shape: [20, 24], spacing: 10",
                              "velocity: 2000, density: {layers: [{top: 0, value: 2000}, "
                              "{top: 90, value: 20000}, {top: 100, value: 2000}]}");
    cr_assert_eq(model->stable_dt_s, from_file_s);
}

Test(stability, a_density_step_away_from_the_fastest_rock_costs_nothing) {
    const Model *model =
        load("shape: [20, 40], spacing: 10",
             "velocity: {layers: [{top: 0, value: 1500}, {top: 300, value: 4000}]}, "
             "density: {layers: [{top: 0, value: 1000}, {top: 100, value: 2200}]}");
    cr_assert_eq(model->density_dt_factor, 1);
}

Test(stability, air_is_refused_with_the_free_surface_as_the_remedy) {
    assert_says(
        refusal("shape: [9, 9, 20], spacing: 10",
                "velocity: 1500, density: {layers: [{top: 0, value: 1.2}, {top: 100, value: "
                "1000}]}"),
        "run.yaml:2:", "833 to 1", "depth of 100 m", "free_surface");
}

Test(stability, a_contrast_counts_only_within_a_stencil_and_along_any_axis) {
    load("shape: [9, 200], spacing: 10",
         "velocity: 1500, density: {layers: [{top: 0, value: 100, gradient: 2}]}");
    contrast = 11;
    write_npy("d.npy", "xyz", false, (Cube){.shape = {6, 5, 4}, .field = light_wall});
    const char *grid = "shape: [6, 5, 4], spacing: 10";
    assert_says(refusal(grid, "velocity: 1500, density: {file: d.npy}"), "11 to 1",
                "x 1, y 0, z 0");
    assert_says(refusal("shape: [5, 6, 4], spacing: 10",
                        "velocity: 1500, density: {file: d.npy, axes: yxz}"),
                "x 0, y 1, z 0");
}
