#include "tests/unit/geometry/made_up.h"

static bool is_old; /* the layout of 1990 */

static const char *point(char type, int line, int number, double east, double depth) {
    const char *place = scratch_format("%9.1f%10.1f%6.1f123120000\n", east, 10.0 * line, -2.0);
    return is_old ? scratch_format("%c%-16s%8d1G1   0%4.1f   0 0 0.0%s", type,
                                   scratch_format("L%d", line), number, depth, place)
                  : scratch_format("%c%10.2f%10.2f  1G1   0%4.1f   0 0   0.0%s", type, (double)line,
                                   (double)number, depth, place);
}

static const char *relation(int record, int source, int from, int to, int first, int last) {
    return is_old ? scratch_format("XT1    %4d11%-16s%8d1%4d%4d1%-16s%8d%8d1\n", record, "L1",
                                   source, from, to, "L2", first, last)
                  : scratch_format("XT1    %8d11%10.2f%10.2f1%5d%5d1%10.2f%10.2f%10.2f1\n", record,
                                   1.0, (double)source, from, to, 2.0, (double)first, (double)last);
}

static const char *sources(void) {
    return scratch_format("%s%s", point('S', 1, 5, 100, 10), point('S', 1, 1006, 200, 12.5));
}

static const char *receivers(void) {
    return scratch_format("%s%s%s%s", point('R', 2, 14, 40, 0), point('R', 2, 10, 10, 0),
                          point('R', 2, 11, 20, 0), point('R', 2, 12, 30, 0));
}

static const char *relations(void) {
    return scratch_format("%s%s%s", relation(31, 1006, 1, 3, 14, 10), relation(32, 5, 8, 8, 10, 10),
                          relation(31, 1006, 4, 6, 11, 14));
}

static const char ONE_FILE[] = "geometry: all.txt";
static const char SURVEY[] =
    "31 at 200 10 14.5: 1 at 40 20 2, 2 at 30 20 2, 3 at 10 20 2, 4 at 20 20 2, "
    "5 at 30 20 2, 6 at 40 20 2 | 32 at 100 10 12: 8 at 10 20 2";

static void write_all(const char *before, const char *after) {
    scratch_write("all.txt", "%s%s%s%s%s", before, sources(), receivers(), relations(), after);
}

Test(sps, both_layouts_give_one_survey_in_one_file_or_three_whatever_the_header_claims) {
    for (int old = 0; old < 2; old++) {
        is_old = old;
        const char *const heads[] = {"", "H00 SPS format version number    SPS 2.1\n",
                                     "Survey of 2004\n\nH00 SPS format version num.     SPS001;\n"};
        for (size_t i = 0; i < COUNT_OF(heads); i++) {
            write_all(heads[i], "\nC a comment\n");
            assert_survey(3, ONE_FILE, SURVEY);
        }
        scratch_write("a.sps", "%s", sources());
        scratch_write("a.rps", "%s", receivers());
        scratch_write("a.xps", "%s", relations());
        assert_survey(3, "geometry: {file: [a.xps, a.rps, a.sps]}", SURVEY);
        assert_has(refusal_with(3, "geometry: {file: [a.rps, a.sps]}"), "no X records");
    }
}

Test(sps, feet_are_taken_from_either_header_and_a_conflict_is_refused) {
    const char *const heads[] = {
        "H20 Description of grid units   Feet\n",
        "H200Description of grid units   N/A;\nH201Factor to metre             0.3048;\n"};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        write_all(heads[i], "");
        assert_has(spell_out(plan_with(3, ONE_FILE)), "31 at 60.96 3.048 4.4196: 1 at 12.192");
    }
    write_all("H20 Description of grid units   US survey feet\n", "");
    assert_has(spell_out(plan_with(3, ONE_FILE)), "31 at 60.96012 ");
    write_all("H20 Description of grid units   FEET\nH201Factor to meters            1.00000000\n",
              "");
    assert_has(refusal_with(3, ONE_FILE), "all.txt:2: the unit of length is 1 m here");
    assert_survey(3, "geometry: {file: all.txt, unit: m}", SURVEY);
    write_all("H20 Description of grid units   Yards\n", "");
    assert_has(refusal_with(3, ONE_FILE), "all.txt:1: this unit");
}

Test(sps, a_bad_record_is_refused_with_its_line) {
    const char *const cases[][2] = {
        {relation(33, 7, 1, 1, 10, 10), "no S record places source 7 of line 1"},
        {relation(33, 5, 1, 2, 10, 19), "no R record places receiver 19 of line 2"},
        {relation(33, 5, 1, 5, 10, 14), "has 5 channels, but line 2 has 4 receivers"},
        {scratch_format("%.62s", point('R', 2, 15, 50, 0)), "the line ends before it does"},
        {"R\t2\t15\t50\t20\n", "replace the tabs"},
        {scratch_format(" %s", point('R', 2, 15, 50, 0)), "first column"},
        {point('R', 2, 14, 41, 0), "receiver 14 of line 2 has another position"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_all("", cases[i][0]);
        const char *message = refusal_with(3, ONE_FILE);
        assert_has(message, cases[i][1]);
        assert_has(message, "all.txt:10");
    }
}
