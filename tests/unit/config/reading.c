#include "tests/unit/config/reading.h"

#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static Settings *latest;

static Status parse(const void *bytes, int64_t size, const char *override, Error *error) {
    settings_destroy(latest);
    return settings_parse("job/run.yaml", bytes, size, &override, override != NULL, &latest, error);
}

static const Settings *accept(const void *bytes, int64_t size, const char *override) {
    Error error = {0};
    Status status = parse(bytes, size, override, &error);
    cr_assert_eq(status, STATUS_OK, "%s", error.fact);
    return latest;
}

const Settings *accepted(const char *text, const char *override) {
    return accept(text, (int64_t)strlen(text), override);
}

const Settings *accepted_bytes(const void *bytes, int64_t size) {
    return accept(bytes, size, NULL);
}

void expect_message(Status status, const Error *error, const char *parts) {
    cr_assert_eq(status, STATUS_INPUT, "not refused; expected %s", parts);
    const char *message = scratch_format("%s\n%s\n%s", error->fact, error->detail, error->hint);
    char *rest = scratch_format("%s", parts);
    for (const char *part; (part = strsep(&rest, "|"));)
        cr_expect_not_null(strstr(message, part), "'%s' is not in: %s", part, message);
}

void expect_refusal(const char *text, const char *override, const char *parts) {
    Error error = {0};
    expect_message(parse(text, (int64_t)strlen(text), override, &error), &error, parts);
    cr_expect_null(latest);
}
