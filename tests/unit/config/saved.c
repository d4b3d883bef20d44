/* Files as people and their programs save them. */
#include "config/text.h"
#include "tests/support/scratch.h"
#include "tests/unit/config/reading.h"

#include <criterion/criterion.h>
#include <iconv.h>
#include <string.h>

#define ACCENTED_RUN LEAST_RUN "output:\n  directory: été\n"

TestSuite(saved, .timeout = 120);

static const Settings *accepted_in(const char *encoding, const char *text) {
    char bytes[4096], *to = bytes, *from = (char *)text;
    size_t left = strlen(text), room = sizeof bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    cr_assert_eq(iconv(converter, &from, &left, &to, &room), 0);
    iconv_close(converter);
    return accepted_bytes(bytes, to - bytes);
}

Test(saved, every_unicode_encoding_gives_the_same_settings) {
    const char *encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        const Settings *s = accepted_in(encodings[i], "\uFEFF" ACCENTED_RUN);
        cr_expect_str_eq(s->directory, "job/été", "%s", encodings[i]);
        cr_expect_null(s->notice);
    }
    cr_expect_str_eq(accepted_in("UTF-16LE", ACCENTED_RUN)->directory, "job/été");
    cr_expect_str_eq(accepted_in("UTF-16BE", ACCENTED_RUN)->directory, "job/été");
}

Test(saved, windows_1252_is_a_guess_that_is_announced) {
    const Settings *s = accepted_in("CP1252", ACCENTED_RUN);
    cr_expect_str_eq(s->directory, "job/été");
    cr_expect(s->notice && strstr(s->notice, "Windows-1252"));
}

Test(saved, every_kind_of_line_end_becomes_one_line_feed) {
    static const char BYTES[] = "a\r\nb\rc\nd\r\r\ne\r\rf\r\n\x1A";
    Text text;
    Error error;
    cr_assert_eq(text_decode("t", BYTES, sizeof BYTES - 1, &text, &error), STATUS_OK);
    cr_expect_str_eq(text.bytes, "a\nb\nc\nd\ne\n\nf\n");
    cr_expect_eq(text.size, 13);
    text_destroy(&text);
}

Test(saved, bytes_that_are_not_text_are_refused_with_the_cause) {
    Text text;
    Error error;
    expect_message(text_decode("t", "PK\3\4\x14\0\0\0\x08\x08", 10, &text, &error), &error,
                   "spreadsheet");
    expect_message(text_decode("t", "\x93NUMPY\1\0", 8, &text, &error), &error, "binary data");
    expect_message(text_decode("t", "\xEF\xBB\xBFx\nyz\xFF", 8, &text, &error), &error,
                   "t:2:3: the text here is not valid UTF-8");
    expect_message(text_decode("t", "\xFF\xFEx\0y", 5, &text, &error), &error, "UTF-16LE");
}

Test(saved, document_marks_change_nothing) {
    const char *files[] = {"---\n" LEAST_RUN, "%YAML 1.2\n---\n" LEAST_RUN "...\n",
                           LEAST_RUN "---\n", "```yaml\n" LEAST_RUN "```\n",
                           "---\n# title\n---\n" LEAST_RUN};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        cr_expect_eq(accepted(files[i], NULL)->velocity.constant, 2000);
}

Test(saved, a_number_may_be_spelled_in_any_usual_way) {
    const char *spellings[] = {"2e3",   "2E+03",  "2000.", "+2000", "02000",       "2_000",
                               "2.0d3", "'2000'", "0x7D0", ".2e4",  "!!float 2000"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *text = scratch_format(LEAST_RUN "run:\n  stall_timeout: %s\n", spellings[i]);
        cr_expect_eq(accepted(text, NULL)->stall_timeout_s, 2000, "%s", spellings[i]);
        text = scratch_format("time={steps: %s}", spellings[i]);
        cr_expect_eq(accepted(LEAST_RUN, text)->steps, 2000, "%s", spellings[i]);
    }
    cr_expect_eq(accepted(LEAST_RUN, "grid.origin=\u22125")->grid.origin_m.value[AXIS_X], -5);
}

Test(saved, keys_and_named_values_may_be_in_any_letter_case) {
    const Settings *s = accepted(
        LEAST_RUN "Boundary: {TYPE: None, Free_Surface: Yes}\nrun: {workers: AUTO}\n", NULL);
    cr_expect(s->boundary == BOUNDARY_NONE && s->free_surface && s->workers == 0);
}

Test(saved, invisible_characters_that_have_one_reading_are_passed_over) {
    const char *endings[] = {
        "run:\n\u00A0\u00A0workers:\u00A02\u00A0\n",
        "run:\n\t\n\t# a comment\n  workers:\t2\t# two\n",
        "receivers:\n-\t[1, 2, 3]\nrun:\n  workers: 2",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        cr_expect_eq(accepted(scratch_format(LEAST_RUN "%s", endings[i]), NULL)->workers, 2);
    cr_expect_str_eq(accepted(LEAST_RUN "output: {directory: a\u00A0b}", NULL)->directory,
                     "job/a\u00A0b");
}

Test(saved, json_is_a_run_file_too) {
    const Settings *s = accepted("{\n\t\"model\": {\"velocity\":1500, \"density\": null},\n"
                                 "\t\"time\": {\"steps\": 3},\n\t\"shots\": [[1,2]],\n"
                                 "\t\"source\": {\"wavelet\": {\"frequency\": 5}}\n}\n",
                                 NULL);
    cr_expect(s->velocity.constant == 1500 && s->density.kind == VOLUME_NONE && s->steps == 3);
}

Test(saved, a_section_whose_keys_are_all_commented_out_is_empty) {
    const Settings *s = accepted(LEAST_RUN "run:\n  # workers: 2\nreceivers:\n", NULL);
    cr_expect(s->workers == 0 && s->stall_timeout_s == 60 && s->receivers.count == 0);
}
