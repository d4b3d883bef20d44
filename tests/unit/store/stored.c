#include "coordinator/store/stored.h"
#include "tests/support/dice.h"
#include "tests/support/results.h"

#include <criterion/criterion.h>
#include <float.h>

static json_t *write_and_load(json_t *body, const StoredTable *tables, int table_count) {
    Error error;
    cr_assert_eq(stored_write(scratch_path("a.json"), stored_create("test", body), tables,
                              table_count, UNSYNCED, &error),
                 STATUS_OK);
    return document_load("a.json");
}

Test(stored, every_number_is_read_back_exactly_and_as_a_real) {
    enum { COUNT = 3000 };
    double values[COUNT] = {0,   -0.5, 1e-6,    1e-7,    7654321.123456,
                            1e9, 1e16, DBL_MAX, DBL_MIN, 1.0 / 600};
    Dice dice = {1};
    for (int i = 10; i < COUNT; i++)
        values[i] = i % 2 ? dice_real(&dice, -1e7, 1e7)
                          : (double)dice_integer(&dice, -1000000000, 1000000000) / 1000;
    json_t *root = write_and_load(json_object(), &(StoredTable){"t", 1, COUNT, values}, 1);
    const json_t *row = document_find(root, "t.0");
    for (int i = 0; i < COUNT; i++)
        cr_assert(json_is_real(json_array_get(row, i)) &&
                      json_real_value(json_array_get(row, i)) == values[i],
                  "%.17g", values[i]);
}

Test(stored, bytes_that_are_not_utf8_are_replaced_and_the_rest_kept) {
#define BAD "\xef\xbf\xbd"
    static const char *const cases[][2] = {
        {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\x8a", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\x8a"},
        {"cut \xe2\x82", "cut " BAD BAD},
        {"\xc0\xaf", BAD BAD},
        {"\xed\xa0\x80", BAD BAD BAD},
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD},
        {"\xff\"\x80", BAD "\"" BAD},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *root = write_and_load(json_pack("{so}", "text", stored_text(cases[i][0])), NULL, 0);
        cr_assert_str_eq(document_text(root, "text"), cases[i][1]);
    }
}

Test(stored, a_reader_tells_missing_damaged_and_newer_files_apart) {
    static const struct {
        const char *text;
        Found found;
    } cases[] = {{"{\"format\": 1, \"kind\": \"test\", \"later\": 0}", FOUND_WHOLE},
                 {"{\"format\": 2, \"kind\": \"test\"}", FOUND_NEWER},
                 {"{\"format\": 1, \"kind\": \"other\"}", FOUND_DAMAGED},
                 {"[1]", FOUND_DAMAGED},
                 {"", FOUND_DAMAGED}};
    json_t *root;
    Error why;
    cr_assert_eq(stored_read(scratch_path("a"), "test", &root, &why), FOUND_NOTHING);
    cr_assert_eq(stored_read(scratch_folder(), "test", &root, &why), FOUND_DAMAGED);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = scratch_write("a", "%s", cases[i].text);
        cr_assert_eq(stored_read(path, "test", &root, &why), cases[i].found, "%s", cases[i].text);
        json_decref(root);
    }
}
