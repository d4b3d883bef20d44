/* Tables are tested through their main use, as lists of points. */
#include "coordinator/log/log.h"
#include "coordinator/survey/point_list.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static Status read_points(const char *text, int dimensions, PointList *list, Error *error) {
    static PointsItem item;
    static const PointsSpec spec = {&item, 1};
    item = (PointsItem){.kind = POINTS_FILE, .path = scratch_write("p.csv", "%s", text)};
    log_mute(true);
    return points_create(&spec, dimensions, "receiver", 3, list, error);
}

static void assert_all_read(const char *const *texts, size_t count, int dimensions) {
    const double wanted[2][AXES] = {{1250, -7.5, 20}, {500.25, 6543210.125, 30}};
    for (size_t t = 0; t < count; t++) {
        PointList list;
        Error error;
        cr_assert_eq(read_points(texts[t], dimensions, &list, &error), STATUS_OK, "%s\n%s",
                     texts[t], error.fact);
        cr_assert_eq(list.count, 2, "%s", texts[t]);
        for (int i = 0; i < 2; i++)
            for (int axis = 0; axis < AXES; axis++)
                cr_assert_float_eq(list.points[i].position_m[axis],
                                   axis == AXIS_Y && dimensions == 2 ? 0 : wanted[i][axis], 1e-8,
                                   "%s", texts[t]);
        points_destroy(&list);
    }
    cr_assert_null(log_kept_warning(0));
}

Test(table, any_separator_and_spelling_of_numbers_gives_the_same_points) {
    const char *const texts[] = {
        "1250,-7.5,20\n500.25,6543210.125,30",
        "\uFEFF1250, -7.5, 20,\r\n500.25, 6543210.125, 30,\r\n\x1A",
        "1250;-7,5;20\n500,25;6543210,125;30\n",
        "sep=;\n1.250;-7,5;20\n500,25;6.543.210,125;30\n",
        "1 250;\u22127,5;20\n500,25;6\u00A0543\u00A0210,125;30\n",
        "\"1,250\",\"-7.5\",20\n500.25,\"6,543,210.125\",30\n",
        "1250\t-7,5\t20\n500,25\t6543210,125\t30\n",
        "1250\t\t-7.5\t\t20\n500.25\t6543210.125\t30\n",
        "  1.25D+03   -7.5 \t+20.\n  5.0025e2 6543210.125  3E1\n",
        "1250,0 -7,5 20,0\n500,25 6543210,125 30,0\n",
        "| x | y | z |\n|---|---|---|\n| 1250 | -7.5 | 20 |\n| 500.25 | 6543210.125 | 30 |\n",
    };
    assert_all_read(texts, COUNT_OF(texts), 3);
}

Test(table, titles_comments_and_empty_rows_are_passed_over) {
    const char *const texts[] = {
        "Survey 12, line 3\n\n1250,-7.5,20\n,,\n# moved\n500.25,6543210.125,30 # by 5 m\n\n",
        "Receivers,,\nCrew,2024,3\n,,\nx,y,z\n1250,-7.5,20\n500.25,6543210.125,30\n",
        "```csv\nx,y,z\n-,-,-\n1250,-7.5,20\n500.25,6543210.125,30\n```\n",
        "% made by a script\n// on 3 May 2024\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "2\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "x y z\n2\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "Survey 12 2024\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "# line along x\n# every 25 ft\n#1 2 3\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "# x y h\n1250 -7.5 20\n500.25 6543210.125 30\n",
        "# x y z are in metres\nx,y,z\n1250,-7.5,20\nx,y,z\n500.25,6543210.125,30\n",
    };
    assert_all_read(texts, COUNT_OF(texts), 3);
}

Test(table, a_header_gives_the_order_and_the_units) {
    const char *const texts[] = {
        "Z (m),X (km),Y [m]\n20,1.25,-7.5\n30,0.50025,6543210.125\n",
        "Z (m)  X (km)  Y (m)\n20 1.25 -7.5\n30 0.50025 6543210.125\n",
        "depth_m;Easting;NORTHING\n20;1250;-7,5\n30;500,25;6543210,125\n",
        "GroupY,Receiver X,z in cm\n-7.5,1250,2000\n6543210.125,500.25,3000\n",
        "z,x,y\nm,km,m\n20,1.25,-7.5\n30,0.50025,6543210.125\n",
        "Northing (NAD83),Easting (WGS 84 / UTM zone 31N),z\n-7.5,1250,20\n6543210.125,500.25,30\n",
        "Y_UTM31N,X_UTM31N,Z\n-7.5,1250,20\n6543210.125,500.25,30\n",
        "N,E,Z\n-7.5,1250,20\n6543210.125,500.25,30\n",
        "# z x y\n20 1250 -7.5\n30 500.25 6543210.125\n",
        "# columns: z, x, y\n20 1250 -7.5\n30 500.25 6543210.125\n",
    };
    assert_all_read(texts, COUNT_OF(texts), 3);
}

Test(table, other_columns_are_ignored) {
    const char *const texts[] = {
        "n,distance,x,y,z\n1,0,1250,-7.5,20\n2,9,500.25,6543210.125,30\n",
        "Line Station x y z Remark\n1 101 1250 -7.5 20\n1 102 500.25 6543210.125 30 moved\n",
        "ID x y z Water Level\n1 1250 -7.5 20 4\n2 500.25 6543210.125 30 4\n",
        "name,x,y,z\n\"#1\",1250,-7.5,20\n#R9,1,2,3\nR2,500.25,6543210.125,30\n",
        "Name x y z Comment\nR1 1250 -7.5 20 2024\nR2 500.25 6543210.125 30 2024\n",
        ",x,y,z\n0,1250,-7.5,20\n1,500.25,6543210.125,30\n",
        "#,x,y,z,water depth\n1,1250,-7.5,20,90\n2,500.25,6543210.125,30,\n",
        "Station #,x,y,z\n\"A, 1\",1250,-7.5,20\n5\" pipe,500.25,6543210.125,30\n",
        "x,y,z,note\n1250,-7.5,20,\"two\nlines\"\n500.25,6543210.125,30,\n",
        "Rec 1\t1250\t-7.5\t20\nRec 2\t500.25\t6543210.125\t30\n",
        "R1 1250 -7.5 20 by the road\nR2 500.25 6543210.125 30\n",
        "x y z note\n1250 -7.5 20 by road 66\n500.25 6543210.125 30\n",
    };
    assert_all_read(texts, COUNT_OF(texts), 3);
}

Test(table, in_2d_the_columns_are_x_and_z) {
    const char *const texts[] = {
        "1250,20\n500.25,30\n",           "1250,0 20,0\n500,25 30,0\n",
        "1250;20\n500,25;30\n",           "Depth (m),Distance (km)\n20,1.25\n30,0.50025\n",
        "# x y\n1250 20\n500.25 30\n",    "Survey 12 2024\n1250 20\n500.25 30\n",
        "z,y,x\n20,5,1250\n30,5,500.25\n"};
    assert_all_read(texts, COUNT_OF(texts), 2);
}

Test(table, what_is_wrong_or_in_doubt_is_refused_at_its_line) {
    const struct {
        const char *text;
        int dimensions;
        const char *words;
    } cases[] = {
        {"1,100,200,20\n2,110,200,20\n", 3, "p.csv:1: this row has 4 numbers"},
        {"100,20\n", 3, "p.csv:1: this row has 2 numbers"},
        {"1O0,200,20\n110,200,20\n", 3, "p.csv:1:"},
        {"nan,nan,20\n110,200,20\n", 3, "p.csv:1:"},
        {"x,y,z\nn/a,n/a,n/a\n110,200,20\n", 3, "p.csv:2: x is \"n/a\""},
        {"x,y,z\n1,2,3\n#N/A,2,3\n", 3, "p.csv:3: x is \"#N/A\""},
        {"x,y,z\n1,2,3\n-,-,-\n", 3, "p.csv:3: x is \"-\""},
        {"R1 1O0 20 by the road\nR2 110 20\n", 2, "p.csv:1:"},
        {"about 5,20\n110,20\n", 2, "p.csv:1:"},
        {"n/a,n/a\n110,20\n", 2, "p.csv:1:"},
        {"x,y,z\n\n1,,3\n", 3, "p.csv:3: y is missing"},
        {"x,y,z\n1,2,1e999\n", 3, "p.csv:2: z is \"1e999\""},
        {"x,y,z\n1,2,3\n1,000,2,3\n", 3, "p.csv:3: this row has 4 columns"},
        {"x;y;z\n1,250;2;3\n", 3, "p.csv:2: in \"1,250\" the comma could mark"},
        {"x;y;z\n1.250;2;3\n", 3, "p.csv:2: in \"1.250\" the point could mark"},
        {"x,y,elevation\n1,2,3\n", 3, "p.csv:1: the header has no column for z"},
        {"x,y\n1,2\n", 2, "p.csv:1: the header has no column for z"},
        {"x,y,z\n1,2,3\n1,4,3\n", 2, "p.csv:3: y changes from 2 to 4"},
        {"sx,gx,z\n1,2,3\n", 2, "p.csv:1: both \"sx\" and \"gx\" could be x"},
        {"x (deg),z\n1,2\n", 2, "p.csv:1: the unit in \"x (deg)\""},
        {"x,z\n1,2\nz,x\n3,4\n", 2, "p.csv:3: x is \"z\""},
        {"1,2\nx,z\n3,4\n", 2, "p.csv:1: this row of numbers stands above the header"},
        {"name,x,z\nA,1,2\nTotal,1,2\n", 2, "p.csv:3: the row \"Total\""},
        {"1,2\n1,2\n1,2\n1,2\n", 2, "p.csv:4: the table has more than 3 receivers"},
        {"# x_km y_km elev_km\n1 2 0.5\n", 3, "p.csv:1: these headings"},
        {"# northing easting elevation\n1 2 3\n", 3, "p.csv:1: these headings"},
        {"# northing, easting, h\n1 2 3\n", 3, "p.csv:1: these headings"},
        {"# depth offset\n1 2\n", 2, "p.csv:1: these headings"},
        {"a_ft,b_ft\n1,2\n", 2, "p.csv:1: these headings"},
        {"lon,lat,h\n1,2,3\n", 3, "p.csv:1: these headings"},
        {"Station ID  X  Y  Z  Static\n101  1250  100  12  4\n", 3, "p.csv:2: there is no telling"},
        {"Station ID X Z Remark\n101 1250 12 2024\n", 2, "p.csv:2: there is no telling"},
        {"# name z x remark\nR1 12 1250\n", 2, "p.csv:1: these headings"},
        {"Source X Source Z Note\n1250 12 7 8\n", 2, "p.csv:2: there is no telling"},
        {"Source X Z Static\n1250 12 4\n", 2, "p.csv:2: there is no telling"},
        {"id x z static\n1 1250 12 4\n1250 12 4\n", 2, "p.csv:3: there is no telling"},
        {"Name X Y Z Remark\nWell 7 1250 100 12\n", 3, "p.csv:2: there is no telling"},
        {"R1 1250 12 ok\nWell 7 1250 12\n", 2, "p.csv:2: there is no telling"},
        {"R1,100,,\nR2,300,200,20\n", 3, "p.csv:1:"},
        {"north,100,,\nsouth,300,200,20\n", 3, "p.csv:1:"},
        {"R1\nR2 300 200 20\n", 3, "p.csv:1:"},
        {"#1,100,200,20\nR2,300,200,20\n", 3, "p.csv:1: \"#1\" could be the name"},
        {"name,x,z\nA,1,2\n#2,3,4\n", 2, "p.csv:3: \"#2\" could be the name"},
        {"3\n1 2\n3 4\n", 2, "p.csv:1: this row holds only 3"},
        {"X (WGS84),Y (WGS84),z\n3.2,60.1,5\n", 3, "p.csv:1: the unit in"},
        {"n,x,z\n1,2,3\n", 3, "p.csv:1: the header has no column for y"},
        {"x,z\n", 2, "no rows of numbers"},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        PointList list;
        Error error;
        Status status = read_points(cases[c].text, cases[c].dimensions, &list, &error);
        cr_assert_eq(status, STATUS_INPUT, "%s", cases[c].text);
        cr_expect(strstr(error.fact, cases[c].words), "%s\n%s", cases[c].text, error.fact);
    }
}

Test(table, unknown_headings_are_announced_and_a_point_knows_its_line) {
    PointList list;
    Error error;
    cr_assert_eq(read_points("a,b\n\n1,2\n", 2, &list, &error), STATUS_OK);
    cr_assert_eq(points_where(&list, 0).line, 3);
    cr_assert_not_null(log_kept_warning(0));
    cr_assert(strstr(log_kept_warning(0), "p.csv:1: no heading here is known"));
    points_destroy(&list);
}

Test(table, a_unit_in_a_title_and_a_doubtful_comment_are_announced) {
    PointList list;
    Error error;
    cr_assert_eq(read_points("# all positions are in km\nx,z\n1,2\n", 2, &list, &error), STATUS_OK);
    cr_assert(strstr(log_kept_warning(0), "p.csv:1: this line names a unit"));
    points_destroy(&list);
    cr_assert_eq(read_points("id,x,z\n#1,1,2\n2,1,2\n", 2, &list, &error), STATUS_OK);
    cr_assert(strstr(log_kept_warning(1), "it is left out"));
    points_destroy(&list);
}

Test(table, columns_can_be_given_by_number) {
    PointsItem item = {.kind = POINTS_FILE,
                       .counts = {1, 3},
                       .path = scratch_outside_data("geometry/denise/source_OBC_VSP.dat")};
    PointsSpec spec = {&item, 1};
    PointList list;
    Error error;
    cr_assert_eq(points_create(&spec, 2, "shot", 100, &list, &error), STATUS_OK, "%s", error.fact);
    cr_assert_eq(list.count, 100);
    cr_assert_arr_eq(list.points[1].position_m, ((double[]){880, 0, 40}), sizeof(double[AXES]));
    points_destroy(&list);
    cr_assert_neq(points_create(&spec, 3, "shot", 100, &list, &error), STATUS_OK);
}
