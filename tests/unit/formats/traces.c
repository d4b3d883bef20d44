#include "tests/support/models.h"

static const Cube CUBE = {.shape = {5, 4, 6}, .is_big_endian = true};
static const Cube LINE = {.shape = {9, 1, 6}, .is_big_endian = true};
static const char SEGY[] = "velocity: {file: v.sgy}", SU[] = "velocity: {file: v.su}";
enum { TRACE_BYTES = 240 + 6 * 4 };

Test(segy, every_sample_type_byte_order_and_sorting_gives_the_model_of_an_npy_file) {
    write_npy("v.npy", "xyz", false, CUBE);
    uint64_t hash = load("spacing: 5", "velocity: {file: v.npy}")->velocity.hash;
    const SampleType types[] = {SAMPLE_IBM32, SAMPLE_FLOAT32, SAMPLE_FLOAT64, SAMPLE_INT16,
                                SAMPLE_INT32, SAMPLE_UINT16,  SAMPLE_INT64};
    for (size_t form = 0; form < 8 * COUNT_OF(types); form++) {
        Cube cube = {{5, 4, 6}, ramp, types[form / 8], form & 4};
        write_traces("v.sgy", cube, label_lines, (Sorting)(form % 4));
        const Model *model = load("spacing: 5", SEGY);
        assert_holds(model, CUBE);
        cr_assert_eq(model->velocity.hash, hash);
        assert_says(notes_of(model, false), "inlines 100 to 108", "crosslines 7 to 10",
                    "x and y from grid, z from the file");
    }
}

Test(segy, a_missing_trace_is_named) {
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    cut_file("v.sgy", 3600 + 9 * TRACE_BYTES, TRACE_BYTES);
    assert_says(refusal("spacing: 5", SEGY), "missing the trace at inline 104, crossline 8",
                "19 traces", "20 places");
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    cut_file("v.sgy", 3600 + 19 * TRACE_BYTES, TRACE_BYTES);
    assert_says(refusal("spacing: 5", SEGY), "inline 108, crossline 10");
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    cut_file("v.sgy", 3600 + 4 * TRACE_BYTES, 4 * (int64_t)TRACE_BYTES);
    assert_says(refusal("spacing: 5", SEGY), "missing the trace at inline 102, crossline 7");
}

static void label_gathers(HeaderBytes trace, int64_t x, int64_t y) {
    label_lines(trace, x, y / 2);
    header_put(trace, 37, 4, 100 * (y % 2));
}

static void label_line_gathers(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 21, 4, x + 1);
    header_put(trace, 37, 4, 100 * y);
}

Test(segy, prestack_data_and_repeated_traces_are_refused_as_such) {
    write_traces("v.sgy", CUBE, label_gathers, BY_INLINE);
    assert_says(refusal("spacing: 5", SEGY), "prestack gathers", "offsets 0 and 100");
    write_traces("v.sgy", CUBE, label_line_gathers, BY_INLINE);
    assert_says(refusal("spacing: 5", SEGY), "prestack gathers", "CDP 1");
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    patch_file("v.sgy", 3600 + TRACE_BYTES + 193, 4, 7);
    assert_says(refusal("spacing: 5", SEGY), "two traces at inline 100, crossline 7", "1 and 2");
}

Test(segy, a_file_cut_short_is_refused_with_its_sizes) {
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    cut_file("v.sgy", 8870, 10);
    assert_says(refusal("spacing: 5", SEGY), "ends inside trace 20", "8870 bytes", "8880");
    cut_file("v.sgy", 3600, 5270);
    assert_says(refusal("spacing: 5", SEGY), "no traces");
    cut_file("v.sgy", 100, 3500);
    assert_says(refusal("spacing: 5", SEGY), "100 bytes, fewer than");
}

Test(segy, odd_file_headers_are_seen_through) {
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    patch_file("v.sgy", 3505, 2, 2);
    assert_holds(load("spacing: 5", SEGY), CUBE);
    cut_file("v.sgy", 3600, -6400);
    assert_holds(load("spacing: 5", SEGY), CUBE);
    patch_file("v.sgy", 3221, 2, 7);
    assert_says(notes_of(load("spacing: 5", SEGY), false), "6 samples, not the binary header's 7");
    patch_file("v.sgy", 3225, 2, 4);
    assert_says(refusal("spacing: 5", SEGY), "sample format 4");
}

Test(segy, counts_above_32767_are_read_as_unsigned) {
    Cube deep = {.shape = {2, 1, 60000}, .is_big_endian = true};
    write_traces("v.sgy", deep, label_lines, BY_INLINE);
    patch_file("v.sgy", 3217, 2, 50000);
    json_t *found = inspection("v.sgy");
    cr_assert_eq(document_integer(found, "shape.1"), 60000);
    cr_assert_eq(document_number(found, "spacing.1"), 50);
}

static void label_elsewhere(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 221, 4, x + 1);
    header_put(trace, 225, 4, y + 1);
    header_put(trace, 201, 4, 10000 + 125 * x);
    header_put(trace, 205, 4, 250 * y);
    header_put(trace, 209, 2, -10);
}

Test(segy, the_bytes_of_the_header_fields_can_be_set) {
    write_traces("v.sgy", CUBE, label_elsewhere, SHUFFLED);
    const Model *model = load("", "velocity: {file: v.sgy, headers: {inline: 221, crossline: 225, "
                                  "x: 201, y: 205, scalar: 209}}");
    assert_holds(model, CUBE);
    cr_assert_str_eq(grid_values_text(&model->grid, model->grid.spacing_m).text, "[12.5, 25, 5]");
    cr_assert_str_eq(grid_values_text(&model->grid, model->grid.origin_m).text, "[1000, 0, 0]");
    assert_says(
        refusal("spacing: 5", "velocity: {file: v.sgy, headers: {inline: 5, crossline: 9}}"),
        "same line numbers at bytes 5 and 9");
}

static void label_old_style(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 9, 4, x + 1);
    header_put(trace, 21, 4, y + 1);
}

static void label_coordinates(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 73, 4, 500000 + 20 * x);
    header_put(trace, 77, 4, 6000000 + 30 * y);
}

Test(segy, a_cube_without_line_numbers_is_placed_by_what_it_has) {
    write_traces("v.sgy", CUBE, label_old_style, SHUFFLED);
    assert_holds(load("spacing: 5", SEGY), CUBE);
    write_traces("v.sgy", CUBE, label_coordinates, SHUFFLED);
    assert_holds(load("", SEGY), CUBE);
    write_traces("v.sgy", CUBE, NULL, BY_INLINE);
    assert_holds(load("shape: [5, 4, 6], spacing: 5", SEGY), CUBE);
    assert_says(refusal("shape: [5, 5, 6], spacing: 5", SEGY), "2D model of 20 x 6", "`headers`");
    write_traces("v.sgy", CUBE, NULL, BY_CROSSLINE);
    assert_holds(load("spacing: 5", "velocity: {file: v.sgy, shape: [5, 4, 6], axes: yxz}"), CUBE);
}

static void label_cdp(HeaderBytes trace, int64_t x, int64_t y) {
    label_coordinates(trace, x, y);
    header_put(trace, 21, 4, 31 + x);
}

static void label_crosslines(HeaderBytes trace, int64_t x, int64_t y) {
    label_lines(trace, y, x);
}

static void label_diagonal(HeaderBytes trace, int64_t x, int64_t y) {
    label_lines(trace, x, x + y);
    header_put(trace, 181, 4, 1000 + 6 * x);
    header_put(trace, 185, 4, 2000 - 8 * x);
}

Test(segy, a_line_is_2d_however_it_is_numbered) {
    Labeller *labels[] = {label_lines, label_crosslines, label_cdp, label_coordinates,
                          label_diagonal};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        write_traces("v.sgy", LINE, labels[i], SHUFFLED);
        const Model *model = load(i < 2 ? "spacing: 5" : "", SEGY);
        assert_holds(model, LINE);
        cr_assert_eq(model->grid.dimensions, 2);
        cr_assert_eq(model->grid.origin_m[AXIS_X],
                     labels[i] == label_diagonal || i < 2 ? 0 : 500000);
    }
    const Model *diagonal = load("", SEGY);
    cr_assert_eq(diagonal->grid.spacing_m[AXIS_X], 10);
    assert_says(notes_of(diagonal, false), "distance along the line", "(1000, 2000)");
    write_traces("v.sgy", LINE, label_cdp, BY_INLINE);
    cut_file("v.sgy", 3600 + 3 * TRACE_BYTES, TRACE_BYTES);
    assert_says(refusal("", SEGY), "missing the trace at CDP 34");
}

static void label_bend(HeaderBytes trace, int64_t x, int64_t y) {
    header_put(trace, 21, 4, 1 + x + y);
    header_put(trace, 181, 4, 20 * min_i64(x, 4));
    header_put(trace, 185, 4, 20 * max_i64(x - 4, 0));
}

Test(segy, a_line_that_bends_is_unrolled) {
    write_traces("v.sgy", LINE, label_bend, BY_INLINE);
    cr_assert_eq(load("", SEGY)->grid.spacing_m[AXIS_X], 20);
}

/* The survey that label_survey describes. */
static struct {
    double degrees, side;
    int64_t divisor;
} survey;

static void survey_position(double x, double y, double position_m[AXES]) {
    double angle = survey.degrees * M_PI / 180, along_m = 12.5 * x, across_m = survey.side * 25 * y;
    position_m[AXIS_X] = 431000 + along_m * cos(angle) - across_m * sin(angle);
    position_m[AXIS_Y] = 6712000 + along_m * sin(angle) + across_m * cos(angle);
    position_m[AXIS_Z] = 0;
}

static void label_survey(HeaderBytes trace, int64_t x, int64_t y) {
    double position_m[AXES];
    survey_position((double)x, (double)y, position_m);
    label_lines(trace, x, y);
    header_put(trace, 71, 2, survey.divisor == 1 ? 0 : -survey.divisor);
    header_put(trace, 181, 4, llround(position_m[AXIS_X] * (double)survey.divisor));
    header_put(trace, 185, 4, llround(position_m[AXIS_Y] * (double)survey.divisor));
}

static void write_survey(const char *name, double degrees, double side, int64_t divisor) {
    survey.degrees = degrees;
    survey.side = side;
    survey.divisor = divisor;
    write_traces(name, (Cube){.shape = {9, 8, 6}, .is_big_endian = true}, label_survey, SHUFFLED);
}

Test(segy, world_positions_are_carried_to_a_cubes_frame_and_back_at_any_angle) {
    const double angles[] = {0, 1.6, 30, 90, 137, 180, -61};
    for (size_t form = 0; form < 4 * COUNT_OF(angles); form++) {
        write_survey("v.sgy", angles[form / 4], form & 1 ? -1 : 1, form & 2 ? 1 : 100);
        const Grid *grid = &load("", SEGY)->grid;
        cr_assert_str_eq(grid_values_text(grid, grid->spacing_m).text, "[12.5, 25, 5]");
        cr_assert_eq(grid->is_rotated, form >= 4 || form & 1);
        cr_assert_eq(grid_is_mirrored(grid), form & 1);
        double position_m[AXES], node[AXES], back_m[AXES], quantum_m = 1 / (double)survey.divisor;
        survey_position(7.25, 6.5, position_m);
        grid_locate(grid, position_m, node);
        assert_near(12.5 * node[AXIS_X], 12.5 * 7.25, quantum_m / 2);
        assert_near(25 * node[AXIS_Y], 25 * 6.5, quantum_m / 2);
        grid_position(grid, node, back_m);
        assert_near(back_m[AXIS_X], position_m[AXIS_X], 1e-8);
        assert_near(back_m[AXIS_Y], position_m[AXIS_Y], 1e-8);
    }
}

static void label_odd_spacing(HeaderBytes trace, int64_t x, int64_t y) {
    label_lines(trace, x, y);
    header_put(trace, 71, 2, -10);
    header_put(trace, 181, 4, 4310001 + 123 * x);
    header_put(trace, 185, 4, 67120007 + 124 * y);
}

Test(segy, a_spacing_that_the_headers_hold_exactly_is_not_rounded) {
    write_traces("v.sgy", (Cube){.shape = {2, 3, 4}}, label_odd_spacing, BY_INLINE);
    const Grid *grid = &load("", SEGY)->grid;
    cr_assert(grid->spacing_m[AXIS_X] == 12.3 && grid->spacing_m[AXIS_Y] == 12.4);
    cr_assert(grid->origin_m[AXIS_X] == 431000.1 && grid->origin_m[AXIS_Y] == 6712000.7);
}

Test(segy, a_rotated_cube_is_cut_and_resampled_in_its_own_frame) {
    write_survey("v.sgy", 30, 1, 100);
    double corner_m[AXES];
    survey_position(2, 3, corner_m);
    const Model *model = load(scratch_format("origin: [%.3f, %.3f, 5], spacing: [12.5, 12.5, 5]",
                                             corner_m[AXIS_X], corner_m[AXIS_Y]),
                              SEGY);
    cr_assert_str_eq(grid_shape_text(&model->grid).text, "7 x 9 x 5");
    assert_near(velocity_at(model, 1, 3, 0), ramp(3, 4, 1) + 0.5, 0.01);
    assert_says(notes_of(model, false), "rotated", "degrees");
}

Test(segy, a_density_shares_the_rotated_frame_or_is_refused) {
    write_survey("v.sgy", 30, 1, 100);
    write_survey("d.sgy", 30, 1, 1);
    write_npy("d.npy", "xyz", false, (Cube){.shape = {9, 8, 6}});
    const char *densities[] = {"d.sgy", "d.npy"};
    for (size_t i = 0; i < COUNT_OF(densities); i++) {
        const Model *model =
            load("", scratch_format("%s, density: {file: %s}", SEGY, densities[i]));
        cr_assert_eq(model->density.hash, model->velocity.hash);
    }
    write_survey("d.sgy", 35, 1, 100);
    assert_says(refusal("", "velocity: {file: v.sgy}, density: {file: d.sgy}"), "d.sgy",
                "not in the grid's frame");
}

Test(segy, an_origin_beside_the_file_replaces_its_coordinates) {
    write_survey("v.sgy", 30, 1, 100);
    const Model *model = load("", "velocity: {file: v.sgy, origin: 0}");
    cr_assert(!model->grid.is_rotated && model->grid.origin_m[AXIS_Y] == 0);
    assert_says(notes_of(model, false), "rotation too");
    cr_assert(load("", "velocity: {file: v.sgy, origin: [431000, 6712000, 40]}")->grid.is_rotated);
}

Test(segy, coordinates_on_no_grid_are_not_used_and_that_is_said) {
    write_survey("v.sgy", 0, 1, 100);
    patch_file("v.sgy", 3600 + 2 * TRACE_BYTES + 181, 4, 43000000);
    assert_says(refusal("", SEGY), "grid.spacing is missing", "no regular grid", "trace 3");
    assert_says(notes_of(load("spacing: 5", SEGY), true), "no regular grid");
    write_survey("v.sgy", 0, 1, 100);
    patch_file("v.sgy", 3600 + 89, 2, 2);
    assert_says(notes_of(load("spacing: 5", SEGY), false), "angles");
}

Test(segy, the_delay_is_the_first_depth_and_feet_become_metres) {
    write_survey("v.sgy", 0, 1, 100);
    patch_file("v.sgy", 3600 + 109, 2, -20);
    cr_assert_eq(load("", SEGY)->grid.origin_m[AXIS_Z], -20);
    patch_file("v.sgy", 3255, 2, 2);
    const Model *model = load("", SEGY);
    cr_assert_str_eq(grid_values_text(&model->grid, model->grid.spacing_m).text,
                     "[3.81, 7.62, 1.524]");
    assert_says(notes_of(model, true), "feet");
}

Test(su, either_byte_order_is_detected_even_when_the_count_reads_the_same_in_both) {
    for (int form = 0; form < 4; form++) {
        Cube cube = {.shape = {3, 2, form & 2 ? 257 : 6}, .is_big_endian = form & 1};
        write_traces("v.su", cube, label_lines, SHUFFLED);
        assert_holds(load("spacing: 5", SU), cube);
    }
    cut_file("v.su", 1000, 4);
    assert_says(refusal("spacing: 5", SU), "not a whole number of SU traces");
}

static void label_su_axes(HeaderBytes trace, int64_t x, int64_t y) {
    const float d1_f1_d2_f2[] = {12.3F, 100, 7.5F, -50};
    header_put(trace, 1, 4, 1 + x + y);
    for (int i = 0; i < 4; i++) {
        int32_t bits;
        memcpy(&bits, &d1_f1_d2_f2[i], sizeof bits);
        header_put(trace, 181 + 4 * i, 4, bits);
    }
}

Test(su, its_own_fields_give_the_spacing_and_origin) {
    write_traces("v.su", LINE, label_su_axes, BY_INLINE);
    const Model *model = load("", SU);
    assert_holds(model, LINE);
    cr_assert(model->grid.spacing_m[AXIS_X] == 7.5 && model->grid.spacing_m[AXIS_Z] == 12.3);
    cr_assert(model->grid.origin_m[AXIS_X] == -50 && model->grid.origin_m[AXIS_Z] == 100);
}
