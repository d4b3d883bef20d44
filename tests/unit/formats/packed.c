/* HDF5 and gzip. */
#include "tests/support/models.h"

#include <hdf5.h>
#include <zlib.h>

static const Cube CUBE = {.shape = {4, 3, 5}};

static hid_t create_hdf5(const char *name, hsize_t user_bytes) {
    hid_t properties = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_userblock(properties, user_bytes);
    hid_t root = H5Fcreate(scratch_path(name), H5F_ACC_TRUNC, properties, H5P_DEFAULT);
    cr_assert_geq(root, 0);
    H5Pclose(properties);
    return root;
}

/* The cube, or with a rank of 1 its first column. */
static void add_dataset(hid_t root, const char *name, int rank, hid_t type, bool is_chunked) {
    double values[60];
    for (int i = 0; i < 60; i++)
        values[i] = ramp(i / 15, i / 5 % 3, i % 5);
    hid_t space = H5Screate_simple(rank, (hsize_t[]){4, 3, 5}, NULL);
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE), links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    if (is_chunked) {
        H5Pset_chunk(properties, rank, (hsize_t[]){3, 2, 2});
        H5Pset_deflate(properties, 3);
    }
    hid_t set = H5Dcreate2(root, name, type, space, links, properties, H5P_DEFAULT);
    cr_assert_geq(H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), 0);
    H5Dclose(set);
    H5Pclose(links);
    H5Pclose(properties);
    H5Sclose(space);
}

static void gzip_file(const char *name) {
    int64_t size;
    const char *bytes = scratch_read(name, &size);
    gzFile packed = gzopen(scratch_path(scratch_format("%s.gz", name)), "wb");
    cr_assert_eq(gzwrite(packed, bytes, (unsigned)size), size);
    gzclose(packed);
    scratch_remove(name);
}

Test(packed, hdf5_of_any_type_and_layout_gives_one_model_also_behind_matlabs_header) {
    const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64BE, H5T_STD_I16LE, H5T_STD_U32BE};
    for (size_t i = 0; i < 4 * COUNT_OF(types); i++) {
        hid_t root = create_hdf5("v.mat", i & 2 ? 512 : 0);
        add_dataset(root, "spacing", 1, H5T_IEEE_F32LE, false);
        add_dataset(root, "model/vp", 3, types[i / 4], i & 1);
        H5Fclose(root);
        assert_holds(load("spacing: 5", "velocity: {file: v.mat, axes: xyz}"), CUBE);
        gzip_file("v.mat");
        assert_holds(load("spacing: 5", "velocity: {file: v.mat.gz}"), CUBE);
    }
    cr_assert_str_eq(json_string_value(json_object_get(inspection("v.mat.gz"), "dataset")),
                     "model/vp");
}

Test(packed, one_of_several_datasets_must_be_named) {
    hid_t root = create_hdf5("v.h5", 0);
    add_dataset(root, "vp", 3, H5T_IEEE_F32LE, false);
    add_dataset(root, "rho", 2, H5T_IEEE_F32LE, false);
    add_dataset(root, "n", 1, H5T_IEEE_F32LE, false);
    H5Fclose(root);
    assert_says(refusal("spacing: 5", "velocity: {file: v.h5}"), "2 arrays", "rho, vp");
    assert_says(refusal("spacing: 5", "velocity: {file: v.h5, dataset: v}"), "no dataset v",
                "rho, vp");
    assert_says(refusal("spacing: 5", "velocity: {file: v.h5, dataset: n}"), "not a 2D or 3D");
    assert_holds(load("spacing: 5", "velocity: {file: v.h5, dataset: /vp}"), CUBE);
    json_t *vp = json_object_get(json_object_get(inspection("v.h5"), "datasets"), "vp");
    cr_assert_eq(json_real_value(json_object_get(vp, "max")), 1932);

    root = create_hdf5("link.h5", 0);
    H5Lcreate_external("v.h5", "vp", root, "v", H5P_DEFAULT, H5P_DEFAULT);
    H5Fclose(root);
    assert_holds(load("spacing: 5", "velocity: {file: link.h5, dataset: v}"), CUBE);

    cut_file("v.h5", 1000, 500);
    assert_says(refusal("spacing: 5", "velocity: {file: v.h5}"), "cannot read the HDF5",
                "truncated");
}

Test(packed, any_format_may_be_gzipped) {
    write_npy("v.npy", "xyz", false, CUBE);
    write_array("v.bin", "", "zyx", CUBE);
    write_traces("v.sgy", CUBE, label_lines, SHUFFLED);
    write_traces("v.su", CUBE, label_lines, BY_INLINE);
    write_array("v.rsf@", "", "yxz", CUBE);
    scratch_write("v.rsf", "n1=5 n2=4 n3=3 in=v.rsf@\n");
    gzip_file("v.rsf@");
    const char *const files[][2] = {
        {"v.npy", ""}, {"v.bin", ", axes: zyx"}, {"v.sgy", ""}, {"v.su", ""}, {"v.rsf", ""}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        gzip_file(files[i][0]);
        assert_holds(load("spacing: 5, shape: [4, 3, 5]",
                          scratch_format("velocity: {file: %s.gz%s}", files[i][0], files[i][1])),
                     CUBE);
    }
    cr_assert_str_eq(json_string_value(json_object_get(inspection("v.sgy.gz"), "format")), "segy");
    int64_t size;
    scratch_read("v.npy.gz", &size);
    cut_file("v.npy.gz", size - 2, 2);
    assert_says(inspection_refusal("v.npy.gz"), "v.npy.gz is cut short");
}

Test(packed, bare_numbers_that_start_as_gzip_does_are_read_as_they_are) {
    write_array("v.bin", "", "xyz", CUBE);
    patch_file("v.bin", 1, 4, 0x1f8b0845);
    const Model *model = load("spacing: 5, shape: [4, 3, 5]", "velocity: {file: v.bin, axes: xyz}");
    assert_near(velocity_at(model, 0, 0, 0), 2184.695, 1e-3);
}

Test(packed, the_outside_models_have_their_known_values) {
    const char *path = scratch_outside_data("judi/overthrust_model.h5");
    const Model *model =
        load("spacing: 25",
             scratch_format("velocity: {file: %s, dataset: m, axes: zx, unit: s2/km2}", path));
    cr_assert_arr_eq(model->grid.shape, ((int64_t[]){401, 1, 121}), sizeof(int64_t[AXES]));
    assert_near(model->velocity.least, 1500, 0.01);
    assert_near(model->velocity.most, 5500, 0.01);
    path = scratch_outside_data("foldsfault3d/foldsfaultmod3D.h5");
    model = load("spacing: 100", scratch_format("velocity: {file: %s, axes: zxy}", path));
    assert_near(velocity_at(model, 71, 35, 40), 2623.810, 1e-3);
}
