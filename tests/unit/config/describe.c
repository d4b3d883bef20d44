#include "config/describe.h"

#include "config/key.h"
#include "tests/support/scratch.h"
#include "tests/unit/config/reading.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

TestSuite(describe, .timeout = 120);

static char *printed_by(void (*describe)(FILE *)) {
    FILE *stream = fopen(scratch_path("printed"), "w");
    cr_assert_not_null(stream);
    describe(stream);
    cr_assert_eq(fclose(stream), 0);
    return scratch_read("printed", NULL);
}

static void print_schema(FILE *stream) {
    Error error;
    cr_assert_eq(describe_schema(stream, &error), STATUS_OK);
}

static char *manual_page(void) {
    char *path = realpath("docs/run-file.md", NULL);
    cr_assert_not_null(path, "run this test from the repository's root");
    char *page = scratch_read(path, NULL);
    free(path);
    return page;
}

Test(describe, the_reference_page_holds_todays_table) {
    cr_expect_not_null(strstr(manual_page(), printed_by(describe_reference)),
                       "docs/run-file.md is out of date: run `make reference`");
}

Test(describe, the_example_on_the_reference_page_is_a_valid_run_file) {
    char *example = strstr(manual_page(), "```yaml\n");
    cr_assert_not_null(example);
    example += strlen("```yaml\n");
    example[strcspn(example, "`")] = '\0';
    cr_expect_gt(accepted(example, NULL)->receivers.count, 0);
}

Test(describe, the_starter_file_records_traces_and_a_slice) {
    const Settings *s = accepted(printed_by(describe_starter), NULL);
    cr_expect(s->velocity.kind == VOLUME_LAYERS && s->receivers.count == 1 && s->slice_count == 1);
}

Test(describe, each_commented_key_of_the_starter_file_works_once_its_mark_is_removed) {
    const char *starter = printed_by(describe_starter);
    int tried = 0;
    for (const char *line = starter; *line; line = strchr(line, '\n') + 1) {
        const char *mark = line + strspn(line, " ");
        if (strncmp(mark, "# ", 2) != 0)
            continue;
        const char *rival = strncmp(mark, "# steps:", 8) == 0          ? "time.duration=null"
                            : strncmp(mark, "# shots:", 8) == 0        ? "source.position=null"
                            : strncmp(mark, "# q_frequency:", 14) == 0 ? "model.q=60"
                                                                       : NULL;
        char *text = scratch_format("%.*s%s", (int)(mark - starter), starter, mark + 2);
        if (strncmp(mark, "# shape:", 8) == 0 || strncmp(mark, "# steps:", 8) == 0) {
            strstr(text, "  accuracy:")[0] = '#'; /* which would leave their meaning open */
            strstr(text, "  size:")[0] = '#';
        }
        if (strncmp(mark, "# geometry:", 11) == 0) {
            strstr(text, "\nreceivers:")[1] = '#';
            rival = "source.position=null";
        }
        accepted(text, rival);
        tried++;
    }
    cr_expect_gt(tried, 20);
}

static void expect_keys_in(const char *help, const Key *section) {
    for (const Key *key = section->keys; key && key->name; key++) {
        if (key->type != KEY_SECTION)
            cr_expect_not_null(strstr(help, scratch_format("%s\n", key->name)), "%s", key->name);
        expect_keys_in(help, key->item ? key->item : key);
    }
}

Test(describe, the_help_names_every_key_within_80_columns) {
    char *help = printed_by(describe_keys);
    expect_keys_in(help, &RUN_FILE);
    for (const char *line; (line = strsep(&help, "\n"));)
        cr_expect_leq(strlen(line), 80, "%s", line);
}

Test(describe, the_schema_has_the_keys_with_their_ranges_and_defaults) {
    json_t *schema = json_loads(printed_by(print_schema), JSON_REJECT_DUPLICATES, NULL);
    int allows_more = 1, order = 0;
    double widest = 0;
    cr_assert_eq(json_unpack(schema, "{s:b, s:{s:{s:{s:{s:i}}}, s:{s:{s:{s:F}}}}}",
                             "additionalProperties", &allows_more, "properties", "grid",
                             "properties", "order", "default", &order, "boundary", "properties",
                             "width", "maximum", &widest),
                 0);
    cr_expect(!allows_more && order == 8 && widest == MAX_LAYER_WIDTH);
    json_decref(schema);
}
