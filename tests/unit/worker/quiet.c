#include "worker/propagator/quiet.h"
#include "tests/support/domains.h"

#include <criterion/criterion.h>

static void assert_box(Box got, Box wanted) {
    cr_assert(box_contains(got, wanted) && box_contains(wanted, got));
}

Test(quiet, the_active_box_is_a_radius_wider_for_each_step_and_aligned_along_z) {
    Domain domain = domain_of(100, 100, 100, 8, 10);
    Quiet quiet = quiet_start(&domain, box_of_cell(60, 50, 40), true);
    quiet_widen(&quiet, 2);
    assert_box(quiet.active, (Box){{52, 42, 32}, {69, 59, 64}});
    cr_assert(quiet.is_tracking);
}

Test(quiet, a_region_that_is_touched_is_taken_whole) {
    Domain domain = domain_of(100, 100, 100, 8, 10);
    Quiet quiet = quiet_start(&domain, box_of_cell(17, 102, 56), true);
    quiet_widen(&quiet, 1);
    assert_box(quiet.active, (Box){{0, 98, 48}, {22, 120, 64}});
}

Test(quiet, tracking_ends_once_the_domain_is_covered) {
    Domain domain = domain_of(20, 20, 20, 8, 0);
    Quiet quiet = quiet_start(&domain, (Box){{4, 4, 4}, {16, 16, 16}}, true);
    quiet_widen(&quiet, 1);
    cr_assert_not(quiet.is_tracking);
    assert_box(quiet.active, domain_box(&domain));
}

Test(quiet, a_negative_zero_is_not_quiet) {
    const float values[] = {0, 0, 0, 0, -0.0F, 0};
    assert_box(quiet_bound(values, (Box){{7, 2, 5}, {8, 4, 8}}), box_of_cell(7, 3, 6));
    cr_assert(box_is_empty(quiet_bound(values, (Box){{0, 0, 0}, {1, 1, 4}})));
}
