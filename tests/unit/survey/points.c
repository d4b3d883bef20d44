#include "coordinator/survey/point_list.h"

#include <criterion/criterion.h>
#include <string.h>

static PointsItem shaped(PointsKind kind, Triple to_m, int64_t a, int64_t b, int64_t c) {
    return (PointsItem){kind, {"run.yaml", 7, 3}, {to_m.count, {0, 0, 20}}, to_m, {a, b, c}, NULL,
                        NULL};
}

static void assert_point(PointsItem item, int64_t count, int64_t index, const char *name) {
    PointsSpec spec = {&item, 1};
    PointList list;
    Error error;
    cr_assert_eq(points_create(&spec, item.to_m.count, "shot", 1000, &list, &error), STATUS_OK,
                 "%s", error.fact);
    cr_assert_eq(list.count, count);
    PointName found = points_name(&list, index, item.to_m.count);
    cr_assert_str_eq(found.text, name);
    points_destroy(&list);
}

static void assert_refused(PointsItem item, int dimensions, const char *words) {
    PointList list;
    Error error;
    cr_assert_eq(points_create(&(PointsSpec){&item, 1}, dimensions, "shot", 1000, &list, &error),
                 STATUS_INPUT);
    cr_assert(strstr(error.fact, words) && strstr(error.fact, "run.yaml:7:3:"), "%s", error.fact);
}

Test(points, a_line_has_both_its_ends) {
    Triple end = {3, {2000, 100, 40}};
    assert_point(shaped(POINTS_LINE, end, 101, 0, 0), 101, 1, "shot 2 at [20, 1, 20.2]");
    assert_point(shaped(POINTS_LINE, end, 101, 0, 0), 101, 100, "shot 101 at [2000, 100, 40]");
    assert_point(shaped(POINTS_LINE, end, 1, 0, 0), 1, 0, "shot 1 at [0, 0, 20]");
}

Test(points, a_grid_runs_fastest_along_its_last_axis) {
    assert_point(shaped(POINTS_GRID, (Triple){3, {200, 160, 20}}, 21, 17, 0), 357, 18,
                 "shot 19 at [10, 10, 20]");
    assert_point(shaped(POINTS_GRID, (Triple){3, {200, 160, 40}}, 3, 2, 2), 12, 5,
                 "shot 6 at [100, 0, 40]");
    assert_point(shaped(POINTS_GRID, (Triple){2, {200, 0, 40}}, 3, 2, 0), 6, 3,
                 "shot 4 at [100, 40]");
}

Test(points, two_counts_make_an_upright_grid_or_a_single_row_where_the_corners_say_so) {
    assert_point(shaped(POINTS_GRID, (Triple){3, {0, 160, 40}}, 3, 2, 0), 6, 3,
                 "shot 4 at [0, 80, 40]");
    assert_point(shaped(POINTS_GRID, (Triple){3, {0, 160, 20}}, 1, 3, 0), 3, 1,
                 "shot 2 at [0, 80, 20]");
}

Test(points, a_shape_that_does_not_fit_is_refused) {
    Triple corner = {3, {200, 160, 40}};
    assert_refused(shaped(POINTS_GRID, corner, 3, 2, 0), 3, "corners differ along 3 axes");
    assert_refused(shaped(POINTS_GRID, (Triple){3, {200, 0, 20}}, 3, 2, 0), 3, "2 points along y");
    assert_refused(shaped(POINTS_ONE, corner, 0, 0, 0), 2,
                   "3 coordinates here, but the grid is 2D");
    assert_refused(shaped(POINTS_LINE, corner, 1001, 0, 0), 3, "the limit is 1000");
    assert_refused(shaped(POINTS_GRID, corner, INT64_MAX, INT64_MAX, 2), 3, "the limit is 1000");
}

Test(points, items_keep_their_order_and_their_places) {
    Triple end = {2, {40, 0, 20}};
    PointsItem items[] = {shaped(POINTS_ONE, end, 0, 0, 0), shaped(POINTS_LINE, end, 3, 0, 0)};
    items[1].where.line = 8;
    PointsSpec spec = {items, 2};
    PointList list;
    Error error;
    cr_assert_eq(points_create(&spec, 2, "receiver", 4, &list, &error), STATUS_OK);
    PointName name = points_name(&list, 2, 2);
    cr_assert_str_eq(name.text, "receiver 3 (point 2 of the line) at [20, 20]");
    cr_assert(points_where(&list, 0).line == 7 && points_where(&list, 3).line == 8);
    points_destroy(&list);
}
