/* Files that other programs wrote, with their known values. */
#include "coordinator/formats/npy.h"
#include "tests/support/models.h"

#include <stdlib.h>

static const char *shape_of(json_t *found) {
    const char *shape = "";
    for (int64_t i = 0; i < document_length(found, "shape"); i++)
        shape = scratch_format("%s%s%d", shape, i ? " " : "",
                               (int)document_integer(found, scratch_format("shape.%d", (int)i)));
    return shape;
}

static json_t *assert_known(const char *name, const char *shape, double least, double most) {
    json_t *found = inspection(scratch_outside_data(name));
    cr_assert_str_eq(shape_of(found), shape, "%s is %s", name, shape_of(found));
    assert_near(document_number(found, "min"), least, 2e-6 * fabs(least));
    assert_near(document_number(found, "max"), most, 2e-6 * fabs(most));
    return found;
}

Test(outside, the_f3_crop_reads_alike_in_five_forms) {
    const char *names[] = {"Format1lsb", "Format1msb", "Format5lsb", "Format5msb", "f3"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *found =
            assert_known(scratch_format("segy/segyio/%s.sgy", names[i]), "23 18 75", -10239, 10827);
        cr_assert_eq(document_number(found, "sum"), 780251);
        assert_near(document_number(found, "spacing.0"), 25, 0.02);
        assert_near(document_number(found, "spacing.1"), 25, 0.02);
        assert_near(document_number(found, "rotation_degrees"), 91.6, 0.05);
    }
}

Test(outside, every_small_cube_has_its_line_numbers_as_its_values) {
    const char *names[] = {
        "segyio/small.sgy",    "segyio/small-lsb.sgy",       "segyio/small.su",
        "segyio/small-lsb.su", "seismic-zfp/small-ieee.sgy", "seismic-zfp/small_reverse_il.sgy"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = scratch_format("segy/%s", names[i]);
        assert_known(name, "5 5 50", 1.2, 5.24049);
        const Model *model = load("spacing: 4", scratch_format("velocity: {file: '%s', unit: km/s}",
                                                               scratch_outside_data(name)));
        for (int64_t x = 0; x < 5; x++)
            assert_near(velocity_at(model, x, 3, 40), 1000 * (double)(x + 1) + 230.4, 0.01);
    }
}

Test(outside, lines_are_2d) {
    cr_assert_str_eq(shape_of(inspection(scratch_outside_data("segy/seismic-zfp/small-2d.sgy"))),
                     "25 50");
    assert_known("segy/seismic-zfp/small-2d-INLINE_3D.sgy", "5 50", 1.2, 5.20049);
}

Test(outside, the_missing_trace_and_the_prestack_file_are_refused_by_name) {
    assert_says(inspection_refusal(scratch_outside_data("segy/seismic-zfp/small_hole.sgy")),
                "inline 3, crossline 22");
    assert_says(inspection_refusal(scratch_outside_data("segy/segyio/small-ps.sgy")), "prestack");
}

Test(outside, field_traces_have_the_values_stored_beside_them) {
    const char *names[] = {"00001034", "ld0042_file_00018"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path =
            scratch_outside_data(scratch_format("segy/obspy/%s.sgy_first_trace", names[i]));
        NpyHeader header;
        double *wanted, sum = 0, size = 0;
        Error error;
        cr_assert_eq(npy_load(scratch_format("%s.npy", path), NULL, 9999, &header, &wanted, &error),
                     STATUS_OK);
        const char *samples = scratch_read(path, NULL) + 3840;
        for (int64_t k = 0; k < header.count; k++) {
            cr_assert_eq(sample_decode((Encoding){SAMPLE_IBM32, i == 1}, samples + 4 * k),
                         wanted[k]);
            sum += wanted[k];
            size += fabs(wanted[k]);
        }
        free(wanted);
        json_t *found = inspection(path);
        cr_assert_eq(document_integer(found, "shape.1"), header.count);
        assert_near(document_number(found, "sum"), sum, 1e-12 * size);
    }
}

Test(outside, rsf_files_have_their_known_values) {
    json_t *found = assert_known("rsf/den.rsf", "357 401", 0, 2.93137);
    cr_assert_eq(document_number(found, "spacing.0"), 25);
    cr_assert_eq(document_number(found, "spacing.1"), 4);
    cr_assert_eq(document_number(found, "origin.1"), 600);
    assert_known("rsf/image2d.rsf", "128 512", -1, 0.8457581);
}

static const Model *load_raw(const char *shape, const char *name, const char *keys) {
    return load(scratch_format("shape: %s, spacing: 20", shape),
                scratch_format("velocity: {file: '%s', format: raw, %s}",
                               scratch_outside_data(name), keys));
}

Test(outside, marmousi_loads_quietly_and_draws_a_warning_when_transposed) {
    const char *name = "marmousi2/marmousi_vp_20m_176x851.bin";
    const Model *model = load_raw("[851, 176]", name, "axes: xz");
    assert_near(velocity_at(model, 425, 0, 88), 2767.8, 0.05);
    cr_assert_str_empty(notes_of(model, true));
    assert_says(notes_of(load_raw("[851, 176]", name, "axes: zx"), true), "mixed up");
    assert_says(notes_of(load_raw("[176, 851]", name, "axes: zx"), true), "mixed up");
    assert_says(notes_of(load_raw("[176, 851]", name, "axes: xz"), true), "mixed up");
}

Test(outside, the_thrust_model_loads_quietly_and_draws_a_warning_with_depth_on_another_axis) {
    const char *name = "foldsfault3d/foldsfaultmod3D.h5", *shape = "[143, 70, 81]";
    const Model *model = load_raw(shape, name, "axes: zxy, offset: 2048");
    assert_near(velocity_at(model, 71, 35, 40), 2623.810, 0.001);
    cr_assert_str_empty(notes_of(model, true));
    const char *wrong[] = {"xyz", "xzy", "yxz", "yzx"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_says(
            notes_of(load_raw(shape, name, scratch_format("axes: %s, offset: 2048", wrong[i])),
                     true),
            "mixed up");
}
