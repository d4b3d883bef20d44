#include "coordinator/signal/taps.h"

#include <criterion/criterion.h>
#include <math.h>

static Domain cube(int order, int layer_width, bool free_surface) {
    return (Domain){.window_shape = {40, 40, 40},
                    .dimensions = 3,
                    .order = order,
                    .layer_width = layer_width,
                    .free_surface = free_surface};
}

/* What the taps of one axis make of sin(wavenumber * cell + phase). */
static double read_sine(const Taps *taps, int axis, double wavenumber, double phase) {
    double sum = 0;
    for (int i = 0; i < taps->count[axis]; i++)
        sum += taps->weight[axis][i] * sin(wavenumber * (taps->first[axis] + i) + phase);
    return sum;
}

Test(taps, a_point_on_a_node_has_one_tap_even_after_rounding) {
    Domain domain = cube(8, 10, false);
    Taps taps = taps_place(&domain, (double[]){0.3 / 0.1, 0, 39 + 1e-9});
    const int32_t cells[AXES] = {13, 10, 49};
    for (int axis = 0; axis < AXES; axis++) {
        cr_assert_eq(taps.first[axis], cells[axis]);
        cr_assert_eq(taps.count[axis], 1);
        cr_assert_eq(taps.weight[axis][0], 1);
    }
}

Test(taps, every_order_reads_the_shortest_wave_that_it_can_carry) {
    const struct {
        int order;
        double nodes_per_wavelength;
    } cases[] = {{2, 4}, {8, 4}, {8, 30}, {12, 3}, {16, 2.7}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        Domain domain = cube(cases[c].order, 0, false);
        double wavenumber = 2 * M_PI / cases[c].nodes_per_wavelength;
        for (int i = 1; i < 50; i++) {
            double x = 20 + i / 50.0;
            Taps taps = taps_place(&domain, (double[]){x, 20, 20});
            cr_assert_eq(taps.count[AXIS_X], 2 * taps_reach(cases[c].order));
            cr_assert_eq(taps_home_plane(&taps, AXIS_X), 20);
            double in_phase = read_sine(&taps, AXIS_X, wavenumber, M_PI / 2 - wavenumber * x);
            double out_of_phase = read_sine(&taps, AXIS_X, wavenumber, -wavenumber * x);
            cr_assert_lt(hypot(in_phase - 1, out_of_phase), 0.0014, "order %d at %g",
                         cases[c].order, x);
        }
    }
}

Test(taps, under_a_free_surface_they_read_an_odd_field) {
    Domain domain = cube(8, 10, true);
    for (int i = 0; i < 45; i++) {
        double z = i / 10.0;
        Taps taps = taps_place(&domain, (double[]){5, 5, z});
        cr_assert(taps.first[AXIS_Z] >= 1 || i == 0);
        cr_assert_lt(fabs(read_sine(&taps, AXIS_Z, 1.2, 0) - sin(1.2 * z)), 0.0014, "z = %g", z);
    }
}

Test(taps, those_past_a_wall_are_dropped) {
    Domain domain = cube(8, 0, false);
    Taps edge = taps_place(&domain, (double[]){0.25, 38.25, 20.25});
    cr_assert(edge.first[AXIS_X] == 0 && edge.count[AXIS_X] == 5);
    cr_assert(edge.first[AXIS_Y] == 35 && edge.count[AXIS_Y] == 5);
    cr_assert_arr_eq(edge.weight[AXIS_X], edge.weight[AXIS_Z] + 3, 5 * sizeof(float));
    cr_assert_arr_eq(edge.weight[AXIS_Y], edge.weight[AXIS_Z], 5 * sizeof(float));
    cr_assert_eq(edge.weight[AXIS_Y][5], 0);
}

Test(taps, an_aperture_moves_them_and_leaves_their_weights_alone) {
    Domain whole = cube(8, 10, false), cut = whole;
    cut.window_first[AXIS_X] = 17;
    const double node[AXES] = {20.123456789, 7.7, 3.3};
    Taps a = taps_place(&whole, node), b = taps_place(&cut, node);
    cr_assert_eq(a.first[AXIS_X] - b.first[AXIS_X], 17);
    cr_assert_arr_eq(a.weight, b.weight, sizeof a.weight);
}
