/* Looking into what the product says. */
#ifndef ISOFD_TESTS_SUPPORT_MESSAGES_H
#define ISOFD_TESTS_SUPPORT_MESSAGES_H

#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

/* The fact, the detail and the hint, each on a line. */
static inline const char *whole_message(const Error *error) {
    return scratch_format("%s\n%s\n%s", error->fact, error->detail, error->hint);
}

static inline void assert_has(const char *text, const char *part) {
    cr_assert_not_null(strstr(text, part), "no \"%s\" in:\n%s", part, text);
}

#endif
