#include "coordinator/plan/place.h"

#include <criterion/criterion.h>

Test(place, the_last_node_is_inside_after_rounding_to_float32) {
    Grid grid = {.dimensions = 2, .shape = {102, 1, 102}, .spacing_m = {6.096, 6.096, 6.096}};
    double node[AXES];
    cr_assert(place_locate(&grid, (double[]){615.696044921875, 0, 0}, node));
    cr_assert_eq(node[AXIS_X], 101);
    cr_assert_not(place_locate(&grid, (double[]){615.697, 0, 0}, node));
}
