#include "tests/support/models.h"

static const Cube CUBE = {.shape = {3, 2, 5}, .is_big_endian = true};
static const char SEGY[] = "velocity: {file: v.sgy}";
enum { TRACE_BYTES = 260, TRACES = 6 };

static void write_revision_2(void) {
    write_traces("v.sgy", CUBE, label_lines, BY_INLINE);
    patch_file("v.sgy", 3501, 2, 0x0200);
}

static void insert_text(int offset, const char *text) {
    cut_file("v.sgy", offset, -3200);
    for (int i = 0; text[i]; i++)
        patch_file("v.sgy", offset + 1 + i, 1, text[i]);
}

Test(revision_2, extensions_of_the_trace_header_are_counted_in_two_bytes_or_four) {
    for (int size = 2; size <= 4; size += 2) {
        write_revision_2();
        for (int trace = TRACES - 1; trace >= 0; trace--)
            cut_file("v.sgy", 3600 + trace * TRACE_BYTES + 240, -480);
        patch_file("v.sgy", 3507, size, 2);
        assert_holds(load("spacing: 5", SEGY), CUBE);
    }
}

Test(revision_2, trailers_are_passed_over_whether_counted_or_not) {
    const int counts[][2] = {{2, 0}, {-1, TRACES}, {-1, 0}};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        write_revision_2();
        insert_text(3600 + TRACES * TRACE_BYTES, "more");
        insert_text(3600 + TRACES * TRACE_BYTES, "((Notes))");
        patch_file("v.sgy", 3529, 4, counts[i][0]);
        patch_file("v.sgy", 3513, 8, counts[i][1]);
        assert_holds(load("spacing: 5", SEGY), CUBE);
    }
}

Test(revision_2, text_headers_end_at_their_last_stanza_or_at_the_first_traces_offset) {
    const char *const ends[] = {"((SEG: EndText))", "\xc5\x95\x84\xe3\x85\xa7\xa3", ""};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        write_revision_2();
        insert_text(3600, ends[i]);
        insert_text(3600, "((Notes))");
        patch_file("v.sgy", 3505, 2, -1);
        patch_file("v.sgy", 3521, 8, *ends[i] ? 0 : 10000);
        assert_holds(load("spacing: 5", SEGY), CUBE);
    }
}

Test(revision_2, the_exact_interval_overrides_the_whole_one) {
    write_revision_2();
    patch_file("v.sgy", 3273, 8, 0x40E86A0000000000); /* 50000.0 */
    cr_assert_eq(
        json_real_value(json_array_get(json_object_get(inspection("v.sgy"), "spacing"), 2)), 50);
}

Test(revision_2, segyios_sample_has_25_traces) {
    json_t *shape = json_object_get(
        inspection(scratch_outside_data("segy/segyio/rotated-small-rev2.sgy")), "shape");
    for (size_t axis = 0; axis < AXES; axis++)
        cr_assert_eq(json_integer_value(json_array_get(shape, axis)), axis == AXIS_Z ? 50 : 5);
}
