#include "coordinator/formats/npy.h"
#include "tests/support/models.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *const ORDERS[] = {"xyz", "xzy", "yxz", "yzx", "zxy", "zyx"};
static const Cube CUBE = {.shape = {4, 3, 19}};
static const char GRID[] = "shape: [4, 3, 19], spacing: 5";

Test(arrays, raw_files_of_any_axis_order_type_and_byte_order_give_one_model) {
    uint64_t hash = 0;
    for (int form = 0; form < 4 * (int)COUNT_OF(ORDERS); form++) {
        Cube cube = CUBE;
        cube.type = form & 1 ? SAMPLE_FLOAT64 : SAMPLE_FLOAT32;
        cube.is_big_endian = form & 2;
        write_array("v.bin", "skip me", ORDERS[form / 4], cube);
        const Model *model =
            load(GRID, scratch_format("velocity: {file: v.bin, format: raw, axes: %s, offset: 7, "
                                      "dtype: %s, endian: %s}",
                                      ORDERS[form / 4], form & 1 ? "float64" : "float32",
                                      form & 2 ? "big" : "little"));
        assert_holds(model, CUBE);
        cr_assert(form == 0 || model->velocity.hash == hash);
        hash = model->velocity.hash;
        cr_assert_eq(model->velocity.least, 1500);
        cr_assert_eq(model->velocity.most, 3332);
        cr_assert_str_empty(notes_of(model, true));
    }
}

Test(arrays, npy_files_in_c_or_fortran_order_give_one_model_and_their_own_shape) {
    const SampleType types[] = {SAMPLE_FLOAT32, SAMPLE_FLOAT64, SAMPLE_INT16, SAMPLE_UINT32,
                                SAMPLE_INT64};
    for (size_t form = 0; form < 4 * COUNT_OF(ORDERS); form++) {
        Cube cube = CUBE;
        cube.type = types[form % COUNT_OF(types)];
        cube.is_big_endian = form & 2;
        write_npy("v.npy", ORDERS[form / 4], form & 1, cube);
        const char *axes = form < 4 ? "" : scratch_format(", axes: %s", ORDERS[form / 4]);
        assert_holds(load("spacing: 5", scratch_format("velocity: {file: v.npy%s}", axes)), CUBE);
    }
}

Test(arrays, a_file_with_two_axes_makes_a_2d_grid) {
    Cube line = {.shape = {6, 1, 5}};
    for (int form = 0; form < 4; form++) {
        write_npy("v.npy", form & 2 ? "zx" : "xz", form & 1, line);
        const Model *model = load("spacing: [4, 2]", form & 2 ? "velocity: {file: v.npy, axes: zx}"
                                                              : "velocity: {file: v.npy}");
        assert_holds(model, line);
        cr_assert_eq(model->grid.dimensions, 2);
        cr_assert_eq(model->grid.spacing_m[AXIS_Z], 2);
    }
}

static double noise(int64_t x, int64_t y, int64_t z) {
    return (double)(1500 + (x * 7919 + y * 1049 + z * 131) % 2003);
}

Test(arrays, a_file_of_many_batches_reads_alike_in_every_axis_order) {
    Cube cube = {.shape = {61, 47, 53}, .field = noise};
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        write_npy("v.npy", ORDERS[i], false, cube);
        assert_holds(
            load("spacing: 5", scratch_format("velocity: {file: v.npy, axes: %s}", ORDERS[i])),
            cube);
    }
}

Test(arrays, a_file_large_enough_for_several_threads_is_read_whole) {
    Cube cube = {.shape = {211, 200, 200}, .field = noise, .type = SAMPLE_INT16};
    write_npy("v.npy", "xyz", true, cube);
    const Model *model = load("spacing: 5", "velocity: {file: v.npy}");
    assert_holds(model, cube);
    cr_assert(model->velocity.least == 1500 && model->velocity.most == 3502);
}

static double swapped_ramp(int64_t x, int64_t y, int64_t z) {
    return ramp(x < 2 ? 1 - x : x, y, z);
}

Test(arrays, the_hash_changes_when_two_columns_change_places) {
    write_npy("v.npy", "xyz", false, CUBE);
    uint64_t hash = load(GRID, "velocity: {file: v.npy}")->velocity.hash;
    write_npy("v.npy", "xyz", false, (Cube){.shape = {4, 3, 19}, .field = swapped_ramp});
    cr_assert_neq(load(GRID, "velocity: {file: v.npy}")->velocity.hash, hash);
}

Test(arrays, a_raw_file_of_the_wrong_size_is_refused_with_both_sizes_and_a_guess) {
    const char *model = "velocity: {file: v.bin, axes: xyz}";
    write_array("v.bin", "", "xyz", CUBE);
    assert_says(refusal("shape: [4, 3, 20], spacing: 5", model),
                "run.yaml:2:", "v.bin has 912 bytes", "960 are expected", "4 x 3 x 20");
    write_array("v.bin", "sixteen bytes...", "xyz", CUBE);
    assert_says(refusal(GRID, model), "takes `offset`");
    write_array("v.bin", "", "xyz", (Cube){.shape = {4, 3, 19}, .type = SAMPLE_FLOAT64});
    assert_says(refusal(GRID, model), "dtype: float64");
    write_npy("v.bin", "xyz", false, CUBE);
    assert_says(refusal(GRID, "velocity: {file: v.bin, format: raw, axes: xyz}"), "format: npy");
    assert_holds(load(GRID, "velocity: {file: v.bin}"), CUBE);
}

Test(arrays, one_fortran_record_is_read_past_its_markers) {
    write_array("v.bin", "mark", "xyz", CUBE);
    cut_file("v.bin", 4 + 912, -4);
    patch_file("v.bin", 1, 4, __builtin_bswap32(912));
    assert_says(refusal(GRID, "velocity: {file: v.bin, axes: xyz}"), "Fortran", "offset: 4");
    assert_holds(load(GRID, "velocity: {file: v.bin, axes: xyz, offset: 4}"), CUBE);
}

Test(arrays, the_wrong_byte_order_is_named) {
    write_array("v.bin", "", "xyz", (Cube){.shape = {4, 3, 19}, .is_big_endian = true});
    assert_says(refusal(GRID, "velocity: {file: v.bin, axes: xyz}"), "endian: big");
}

Test(arrays, a_raw_file_needs_its_axes_and_a_shape) {
    write_array("v.bin", "", "xyz", CUBE);
    assert_says(refusal(GRID, "velocity: {file: v.bin}"), "format", "axes");
    assert_says(refusal("spacing: 5", "velocity: {file: v.bin, axes: xyz}"), "grid.shape");
    assert_says(refusal(GRID, "velocity: {file: v.bin, axes: xz}"), "names 2 axes");
}

Test(arrays, a_key_that_the_format_has_no_use_for_is_refused) {
    write_npy("v.npy", "xyz", false, CUBE);
    assert_says(refusal(GRID, "velocity: {file: v.npy, offset: 128}"), "`offset` does not apply");
    assert_says(refusal(GRID, "velocity: {file: v.npy, endian: big}"), "`endian` does not apply");
    assert_says(refusal(GRID, "velocity: {file: v.npy, headers: {x: 73}}"), "`headers` does not");
    assert_says(refusal(GRID, "velocity: {file: v.npy, shape: [3, 4, 19]}"), "holds 4 x 3 x 19");
}

Test(arrays, what_is_not_a_model_file_is_named_for_what_it_is) {
    assert_says(inspection_refusal("absent.npy"), "absent.npy", "No such file");
    scratch_write("empty.sgy", "%s", "");
    assert_says(inspection_refusal("empty.sgy"), "is empty");
    scratch_write("folder.npy/inside", "x");
    assert_says(inspection_refusal("folder.npy"), "is a folder");
    cr_assert_eq(mkfifo(scratch_path("pipe.npy"), 0600), 0);
    assert_says(inspection_refusal("pipe.npy"), "is a pipe");
    scratch_write("packed.sgy", "\x1f\x8b\x08 and so on");
    assert_says(inspection_refusal("packed.sgy"), "gzip");
    scratch_write("text.npy", "1500 1600");
    assert_says(inspection_refusal("text.npy"), "not an npy file");
}

static const char *npy_refusal(const char *dictionary) {
    scratch_write_bytes(
        "v.npy", scratch_format("\x93NUMPY\1%c%c%c%-118s%8s", 0, 118, 0, dictionary, ""), 136);
    return inspection_refusal("v.npy");
}

Test(npy, an_array_that_is_no_volume_is_refused_with_the_reason) {
    assert_says(npy_refusal("{'descr': '<c8', 'fortran_order': False, 'shape': (1, 1)}"), "'<c8'");
    assert_says(npy_refusal("{'descr': '|O', 'fortran_order': False, 'shape': (1, 1)}"), "'|O'");
    assert_says(npy_refusal("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (2,)}"),
                "records");
    assert_says(npy_refusal("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}"), "1D");
    assert_says(npy_refusal("{'descr': '<f4', 'fortran_order': False, 'shape': (3, 1)}"),
                "has 136 bytes", "140", "cut short");
    assert_says(npy_refusal("{'descr': '<f4', 'fortran_order': False, 'shape': (-2, -1)}"),
                "damaged");
    assert_says(npy_refusal("{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, "
                            "4294967296)}"),
                "damaged");
}

Test(npy, a_small_array_is_loaded_in_c_order_whatever_the_files) {
    write_npy("v.npy", "xyz", true, CUBE);
    NpyHeader header;
    double *values;
    Error error;
    cr_assert_eq(npy_load(scratch_path("v.npy"), NULL, 228, &header, &values, &error), STATUS_OK);
    for (int64_t i = 0; i < 228; i++)
        cr_assert_eq(values[i], ramp(i / 57, i / 19 % 3, i % 19));
    free(values);
    cr_assert_eq(npy_load(scratch_path("v.npy"), NULL, 227, &header, &values, &error),
                 STATUS_INPUT);
    assert_says(error.fact, "228 values", "limit is 227");
}

Test(npy, a_written_header_is_what_numpy_writes) {
    char header[NPY_HEADER_BYTES];
    npy_format_header(header, 1, (int64_t[]){5000000000});
    const char *wanted =
        scratch_format("\x93NUMPY\1%c%c%c%-117s\n", 0, 118, 0,
                       "{'descr': '<f4', 'fortran_order': False, 'shape': (5000000000,), }");
    cr_assert_arr_eq(header, wanted, NPY_HEADER_BYTES);
}

Test(samples, ibm_floats_decode_exactly_whether_normalised_or_not) {
    Encoding ibm = {SAMPLE_IBM32, true};
    cr_assert_eq(sample_decode(ibm, "\xc2\x76\xa0\x00"), -118.625);
    cr_assert_eq(sample_decode(ibm, "\x41\x10\x00\x00"), 1);
    cr_assert_eq(sample_decode(ibm, "\x44\x00\x01\x00"), 1);
    cr_assert_eq(sample_decode(ibm, "\x42\x00\x00\x00"), 0);
    cr_assert_eq(sample_decode(ibm, "\x00\x00\x00\x01"), 0x1p-280);
}

Test(samples, integers_keep_their_sign) {
    cr_assert_eq(sample_decode((Encoding){SAMPLE_INT8, false}, "\xfe"), -2);
    cr_assert_eq(sample_decode((Encoding){SAMPLE_UINT8, false}, "\xfe"), 254);
    cr_assert_eq(sample_decode((Encoding){SAMPLE_INT16, true}, "\xff\xfe"), -2);
    cr_assert_eq(sample_decode((Encoding){SAMPLE_UINT16, false}, "\xff\xfe"), 0xfeff);
    cr_assert_eq(sample_decode((Encoding){SAMPLE_INT32, true}, "\xff\xff\xff\xfe"), -2);
}

static double with_holes(int64_t x, int64_t y, int64_t z) {
    return z == 0 ? NAN : (double)(x - y);
}

Test(inspect, values_that_are_not_finite_are_counted_apart) {
    write_npy("caf\xe9 \"1\".npy", "xyz", false, (Cube){.shape = {3, 2, 2}, .field = with_holes});
    json_t *found = inspection("caf\xe9 \"1\".npy");
    assert_says(document_text(found, "file"), "caf? \"1\".npy");
    cr_assert_str_eq(document_text(found, "format"), "npy");
    cr_assert_eq(document_number(found, "min"), -1);
    cr_assert_eq(document_number(found, "max"), 2);
    cr_assert_eq(document_number(found, "sum"), 3);
    cr_assert_eq(document_integer(found, "non_finite"), 6);
    cr_assert_eq(document_integer(found, "non_positive"), 3);
    cr_assert(json_is_null(document_find(found, "spacing.0")));
}
