/* What grid.weights and grid.accuracy choose, refuse and warn of. */
#include "tests/unit/plan/planning.h"

#include <math.h>
#include <stdlib.h>

/* 50 wavelengths along x, in 3D. */
#define FAR(keys)                                                                                  \
    scratch_format("grid={size: [10400, 1000, 1000], %s}", keys),                                  \
        "source.position=[200, 500, 500]", "receivers=[[10200, 500, 500]]", "time.duration=5.3"
#define TWO_LAYERS(top)                                                                            \
    scratch_format("model.velocity={layers: [{top: 0, value: 2000}, {top: %d, value: 3000}]}", top)
#define SHORT FLAT, "grid={size: [1000, 1000], accuracy: 0.02}", "receivers=[[900, 500]]"

static double estimate_of(const Solver *solver) {
    return trace_error_total(solver->scheme.error);
}

/* From a least-squares fit made apart from this code. */
Test(design, optimised_weights_are_the_least_squares_fit_for_each_axis) {
    static const double AT_4_POINTS[] = {1.677473151, -0.241494695, 0.038706354, -0.003740722};
    const Domain *domain =
        &planned("grid.weights=optimised", "grid.spacing=[20, 10, 20]")->scheme.domain;
    for (int d = 1; d <= 4; d++) {
        cr_assert_float_eq(domain_second_weight(domain, AXIS_X, d), AT_4_POINTS[d - 1], 1e-6);
        cr_assert_float_eq(domain_second_weight(domain, AXIS_Z, d), AT_4_POINTS[d - 1], 1e-6);
        cr_assert_lt(fabs(domain->weight_changes.of[AXIS_Y][d - 1]),
                     fabs(domain->weight_changes.of[AXIS_X][d - 1]) / 3);
    }
}

Test(design, dt_is_limited_by_the_optimised_weights_at_every_order_and_spacing) {
    static const int ORDERS[] = {2, 4, 6, 8, 12, 16};
    static const double SPACINGS_M[] = {60, 30, 20, 10, 5};
    for (size_t i = 0; i < COUNT_OF(ORDERS) * COUNT_OF(SPACINGS_M); i++) {
        int order = ORDERS[i % COUNT_OF(ORDERS)];
        double spacing_m = SPACINGS_M[i / COUNT_OF(ORDERS)], most = 0;
        const Discretisation *scheme =
            &planned("grid.weights=optimised", scratch_format("grid.order=%d", order),
                     scratch_format("grid.spacing=%g", spacing_m))
                 ->scheme;
        for (int k = 1; k <= 100; k++) {
            double symbol = 0;
            for (int d = 1; d <= order / 2; d++)
                symbol += 2 * domain_second_weight(&scheme->domain, AXIS_X, d) *
                          (1 - cos(d * k * M_PI / 100));
            cr_assert_gt(symbol, 0, "order %d at %g m", order, spacing_m);
            most = fmax(most, symbol);
        }
        cr_assert_float_eq(scheme->timing.stable_dt_s * 2000 * sqrt(3 * most) / (2 * spacing_m), 1,
                           1e-5, "order %d at %g m", order, spacing_m);
    }
}

Test(design, an_accuracy_picks_a_grid_that_covers_the_size_and_keeps_what_is_given) {
    const Solver *solver = planned(FAR("accuracy: 0.01, order: 8"), "boundary.width=25");
    const Grid *grid = &solver->scheme.grid;
    cr_assert(solver->scheme.domain.order == 8 && solver->scheme.domain.layer_width == 25);
    cr_assert_leq(80 / grid->spacing_m[AXIS_X], 4.3);
    double spare_m = grid_length_m(grid, AXIS_X) - 10400;
    cr_assert(spare_m >= 0 && spare_m < grid->spacing_m[AXIS_X]);
    cr_assert(estimate_of(solver) > 0.005 && estimate_of(solver) < 0.01);

    double order_8_m = grid->spacing_m[AXIS_X];
    solver = planned(FAR("accuracy: 0.01"));
    cr_assert_gt(solver->scheme.grid.spacing_m[AXIS_X], order_8_m);
    cr_assert_lt(solver->scheme.domain.layer_width, 20);
    cr_assert_lt(estimate_of(solver), 0.01);
    solver = planned(FAR("accuracy: 0.01, order: 8, weights: taylor"));
    cr_assert_geq(80 / solver->scheme.grid.spacing_m[AXIS_X], 5.5);
    cr_assert_str_eq(warnings(), "");
}

Test(design, the_choice_depends_on_neither_the_machine_nor_the_chosen_shots) {
#define SHOTS "source.position=null", "shots={line: {from: [0, 20], to: [800, 20], count: 5}}"
    Domain first = planned(SHORT, SHOTS)->scheme.domain;
    machine_add_gpus(2, 8 * GIB);
    machine()->shots = "4";
    Domain second = planned(SHORT, SHOTS)->scheme.domain;
    cr_assert(first.spacing_m[AXIS_X] == second.spacing_m[AXIS_X] && first.dt_s == second.dt_s &&
              first.order == second.order && first.layer_width == second.layer_width);
}

Test(design, an_accuracy_that_no_spacing_gives_is_refused_with_one_that_works) {
#define THIN                                                                                       \
    FLAT, "grid={size: [1000, 1000], order: 8}", "receivers=[[900, 10]]", "boundary.width=6"
    const char *message = refusal(THIN, "grid.accuracy=0.00001");
    assert_has(message, "the best that can be had is");
    assert_has(message, "boundary.width");
    double best = strtod(strstr(message, "accuracy of 0.0") + strlen("accuracy of "), NULL);
    cr_assert_leq(estimate_of(planned(THIN, scratch_format("grid.accuracy=%g", best))), best);
    assert_has(refusal(THIN, scratch_format("grid.accuracy=%g", best / 2)), "no spacing gives");
}

Test(design, an_accuracy_that_the_users_spacing_misses_is_a_warning) {
    const Solver *solver = planned(FAR("accuracy: 0.01, spacing: 40"));
    cr_assert_eq(solver->scheme.grid.spacing_m[AXIS_X], 40);
    assert_has(warnings(), "misses the grid.accuracy of 0.01");
    assert_has(warnings(), "remove grid.spacing");
}

Test(design, a_long_path_at_enough_points_for_a_short_one_is_warned_of) {
    planned(FAR("spacing: 12.5"));
    cr_assert_str_eq(warnings(), "");
    planned(FAR("spacing: 20"));
    assert_has(warnings(), "dispersion");
    assert_has(warnings(), "grid.accuracy");
}

Test(design, a_top_that_the_nodes_move_is_warned_of) {
    planned("receivers=[[600, 500, 500]]", TWO_LAYERS(700), "model.sampling=band-limited");
    planned("receivers=[[600, 500, 500]]", TWO_LAYERS(705));
    cr_assert_str_eq(warnings(), "");
    planned("receivers=[[600, 500, 500]]", TWO_LAYERS(700));
    assert_has(warnings(), "`model.sampling: band-limited`");
    assert_has(warnings(), "`grid.size: [1000, 1000, 1000]`");
}

Test(design, limits_on_the_velocity_give_every_model_the_same_scheme) {
#define LIMITED SHORT, "model.min_velocity=1900", "model.max_velocity=3400"
    Domain first = planned(LIMITED, TWO_LAYERS(700))->scheme.domain;
    Domain second =
        planned(LIMITED,
                "model.velocity={layers: [{top: 0, value: 2100}, {top: 650, value: 2900}]}")
            ->scheme.domain;
    cr_assert(first.dt_s == second.dt_s && first.spacing_m[AXIS_X] == second.spacing_m[AXIS_X] &&
              first.weight_changes.of[AXIS_X][0] == second.weight_changes.of[AXIS_X][0]);
}

Test(design, receivers_near_the_source_get_a_short_stencil_and_the_plan_tells_how_near) {
    const Solver *solver = planned(FAR("accuracy: 0.01"));
    cr_assert(solver->scheme.domain.order > 8 && solver->scheme.error.beyond_m == 0);
    solver = planned(FAR("accuracy: 0.01"), "receivers=[[210, 500, 500], [10200, 500, 500]]");
    cr_assert(solver->scheme.error.beyond_m > 10 && solver->scheme.error.beyond_m <= 160);
}

Test(design, an_aperture_brings_the_sides_nearer_and_so_their_echoes) {
#define WIDE                                                                                       \
    "grid={size: [3000, 3000, 3000], spacing: 20}", "source.position=[200, 1500, 1500]",           \
        "receivers=[[2800, 1500, 1500]]", "boundary.width=8", "time.duration=2"
    double whole = planned(WIDE)->scheme.error.layers;
    cr_assert_gt(planned(WIDE, "model.aperture=100")->scheme.error.layers, 3 * whole);
}
