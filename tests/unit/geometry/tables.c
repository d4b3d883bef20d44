#include "tests/support/results.h"
#include "tests/unit/geometry/made_up.h"

static const char TABLE[] = "geometry: {file: g.csv}";

Test(tables, a_table_of_traces_may_be_headed_and_separated_in_many_ways) {
    const char *const texts[] = {
        "shot,sx,sy,sz,gx,gy,gz\n9,10,1,5,20,2,8\n0,50,1,5,60,2,8\n9,10,1,5,30,2,8.5\n",
        "9 10 1 5 20 2 8\n0 50 1 5 60 2 8\n9 10 1 5 30 2 8.5\n",
        "My survey\n\nReceiver Depth;Shot No;Source X (km);SourceY;src_z;rec x;Group Y\r\n"
        "8;9;0,01;1;5;20;2\r\n8;0;0,05;1;5;60;2\r\n8,5;9;0,01;1;5;30;2\r\n",
        "FFID\tSX\tSY\tSZ\tRX\tRY\tRZ\n9\t10\t1\t5\t20\t2\t8\n0\t50\t1\t5\t60\t2\t8\n"
        "9\t10\t1\t5\t30\t2\t8.5\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        scratch_write("g.csv", "%s", texts[i]);
        assert_survey(3, TABLE,
                      "9 at 10 1 5: 1 at 20 2 8, 2 at 30 2 8.5 | 0 at 50 1 5: 1 at 60 2 8");
    }
    cr_assert_str_empty(warnings_so_far());
}

Test(tables, a_2d_table_or_array_has_no_y_and_given_depths_need_no_column) {
    const char wanted[] = "4 at 10 0 5: 1 at 20 0 8";
    scratch_write("g.csv", "shot,sx,sz,gx,gz\n4,10,5,20,8\n");
    assert_survey(2, TABLE, wanted);
    assert_has(refusal_with(3, TABLE), "no column for sy");
    scratch_write("g.csv", "shot,sx,gx\n4,10,20\n");
    assert_survey(2, "geometry: {file: g.csv, source_depth: 5, receiver_depth: 8}", wanted);
    assert_has(refusal_with(2, TABLE), "no column for sz");
    tensor_save("g.npy", (Tensor){2, {1, 5, 1}, 5, (float[]){4, 10, 5, 20, 8}});
    assert_survey(2, "geometry: g.npy", wanted);
}

Test(tables, a_shot_that_moves_and_a_point_outside_are_refused_with_their_lines) {
    scratch_write("g.csv", "shot,sx,sz,gx,gz\n4,10,5,20,8\n4,11,5,30,8\n");
    assert_has(refusal_with(2, TABLE), "g.csv:3: shot 4 has sx = 11 here, but 10 on line 2");
    scratch_write("g.csv", "shot,sx,sz,gx,gz\n0,10,5,20,8\n0,11,5,30,8\n");
    assert_has(refusal_with(2, TABLE), "g.csv:3: shot 0 has sx = 11");
    scratch_write("g.csv", "shot,sx,sz,gx,gz\n4,10,5,20,8\n4,10,5,30,-8\n");
    assert_has(refusal_with(2, TABLE), "g.csv:3: receiver 2 of shot 1 at [30, -8] is outside");
    assert_has(refusal_with(2, "geometry: {file: g.csv, elevations: down}"), "does not apply");
}

Test(tables, a_receivers_table_with_a_shot_column_never_gives_every_shot_every_row) {
    const char keys[] = "shots: [[10, 5], [50, 5]]\nreceivers: {file: r.csv}";
    scratch_write("r.csv", "shot,x,z\n2,60,8\n1,20,8\n2,70,8\n");
    assert_survey(2, keys, "1 at 10 0 5: 1 at 20 0 8 | 2 at 50 0 5: 1 at 60 0 8, 2 at 70 0 8");
    assert_has(refusal_with(2, "shots: [[10, 5], [50, 5]]\nstreamer: {file: r.csv}"),
               "shot column");
    const char *const others[] = {"shot,x,z\n0,60,8\n1,20,8\n", "Shot ID,x,z\nA,60,8\nB,20,8\n",
                                  "x,z,ffid\n60,8,101\n20,8,102\n"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        scratch_write("r.csv", "%s", others[i]);
        assert_has(refusal_with(2, keys), "geometry: {file");
    }
    scratch_write("r.csv", "shot,x,z\n1,60,8\n1,20,8\n");
    cr_assert_eq(survey_receiver_count(&plan_with(2, keys)->survey, 2), 2);
    assert_has(warnings_so_far(), "every shot gets them");
}
