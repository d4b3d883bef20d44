#include "tests/support/models.h"

static const Cube CUBE = {.shape = {4, 3, 5}};
static const char RSF[] = "velocity: {file: m/v.rsf}";

static void write_rsf(const char *more) {
    scratch_write("m/v.rsf", "n1=5 n2=4 n3=3 d1=5 d2=5 d3=5 in=\"v.rsf@\"\n%s\n", more);
    write_array("m/v.rsf@", "", "yxz", CUBE);
}

Test(rsf, axes_1_2_3_are_z_x_y_and_the_last_of_a_key_counts) {
    write_rsf("sfput it's a \"history line\r\n\td1=0.0123 unit1=\"km\" o1=0.6\r\n"
              "label2=\"not n1=9\" d2=20 o2=100 o3=-7 unit3=m");
    const Model *model = load("", RSF);
    assert_holds(model, CUBE);
    cr_assert_arr_eq(model->grid.spacing_m, ((double[]){20, 5, 12.3}), sizeof(double[AXES]));
    cr_assert_arr_eq(model->grid.origin_m, ((double[]){100, -7, 600}), sizeof(double[AXES]));
}

Test(rsf, samples_may_follow_the_header_and_be_big_endian) {
    Cube line = {.shape = {4, 1, 5}, .is_big_endian = true};
    write_array("m/v.rsf", "n1=5 n2=4 n3=1 data_format=\"xdr_float\" in=\"stdin\"\n\f\f\004", "xz",
                line);
    const Model *model = load("spacing: 5", RSF);
    assert_holds(model, line);
    cr_assert_eq(model->grid.dimensions, 2);
}

Test(rsf, samples_that_were_moved_with_their_header_are_found_beside_it) {
    write_rsf(scratch_format("in=\"%s\"", scratch_path("old place/v.rsf@")));
    assert_says(notes_of(load("", RSF), false), "old place/v.rsf@ is absent");
}

Test(rsf, in_is_only_ever_a_path) {
    write_rsf(scratch_format("in=\"touch %s |\"", scratch_path("ran")));
    assert_says(refusal("", RSF), "cannot open", "in=");
    cr_assert(!scratch_exists("ran"));
}

Test(rsf, a_bad_header_is_refused_with_its_key) {
    const char *cases[][2] = {
        {"n1=6", "240 bytes of samples, but 288"},
        {"n2=4.5", "n2=4.5"},
        {"n3=0", "n3=0"},
        {"d2=fast", "d2=fast"},
        {"n4=2", "n4=2"},
        {"data_format=native_complex", "native_complex"},
        {"in=stdin", "no samples"},
        {"unit1=s", "unit1 is s, not a length"},
        {"d1=-5", "d1 is -5, as for elevations"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_rsf(cases[i][0]);
        assert_says(refusal("", RSF), "v.rsf", cases[i][1]);
    }
}

Test(rsf, a_spacing_that_looks_like_kilometres_draws_a_warning) {
    write_rsf("d1=0.01 d2=0.01 d3=0.01");
    assert_says(notes_of(load("", RSF), true), "only 0.01 m");
}

static double in_km_s(int64_t x, int64_t y, int64_t z) {
    return 1.5 + (double)(x + y + z) / 4;
}

Test(rsf, the_headers_unit_of_the_values_is_used) {
    write_rsf("unit=\"km/s\"");
    write_array("m/v.rsf@", "", "yxz", (Cube){.shape = {4, 3, 5}, .field = in_km_s});
    cr_assert_eq(load("", RSF)->velocity.least, 1500);
}

Test(rsf, a_header_typed_by_hand_means_what_it_says) {
    write_rsf("# was d1=10\no2 = 1500 # not o2=7\nO3=40 label1= d3= 8 in='v.rsf@' title='a d2=9'");
    const Model *model = load("", RSF);
    assert_holds(model, CUBE);
    cr_assert_arr_eq(model->grid.spacing_m, ((double[]){5, 8, 5}), sizeof(double[AXES]));
    cr_assert_arr_eq(model->grid.origin_m, ((double[]){1500, 40, 0}), sizeof(double[AXES]));
}

Test(rsf, a_negative_spacing_reverses_its_axis) {
    write_rsf("o1=40 d1=-10 o2=100 d2=-5");
    const Model *model = load("", RSF);
    cr_assert_eq(velocity_at(model, 0, 1, 0), ramp(3, 1, 4));
    cr_assert_arr_eq(model->grid.origin_m, ((double[]){85, 0, 0}), sizeof(double[AXES]));
    write_rsf("o1=0 d1=-5");
    assert_holds(load("spacing: 5", RSF), CUBE);
}

Test(rsf, a_unit_is_known_in_its_usual_spellings_or_announced) {
    const char *const feet[] = {"ft/sec", "'Feet per second'", "fps"};
    for (size_t i = 0; i < COUNT_OF(feet); i++) {
        write_rsf(scratch_format("unit=%s", feet[i]));
        assert_near(load("", RSF)->velocity.least, 457.2, 1e-4);
    }
    write_rsf("unit=m/sec");
    cr_assert_str_empty(notes_of(load("", RSF), true));
    write_rsf("unit=cm/s");
    assert_says(notes_of(load("", RSF), true), "unit=cm/s, which is not known");
}
