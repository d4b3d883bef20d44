#include "worker/comm/fault_injection.h"

#include <criterion/criterion.h>

static Error error;

static int rules_for(const char *text, int rank, int restarts) {
    FaultInjection injection;
    return fault_injection_parse(text, rank, 0, restarts, &injection, &error) == STATUS_OK
               ? injection.count
               : -1;
}

Test(injection, nothing_is_injected_without_the_prefix) {
    cr_assert_eq(rules_for(NULL, 0, 0), 0);
    cr_assert_eq(rules_for("action=kill", 0, 0), 0);
    cr_assert_eq(rules_for("i-am-testing:action=kill", 0, 0), 1);
}

Test(injection, a_rule_concerns_its_rank_and_its_first_attempts_alone) {
    const char *text = "i-am-testing:rank=1,attempts=2,action=kill;action=delay";
    cr_assert_eq(rules_for(text, 1, 1), 2);
    cr_assert_eq(rules_for(text, 1, 2), 1);
    cr_assert_eq(rules_for(text, 0, 0), 1);
}

Test(injection, a_slip_in_a_rule_is_an_error) {
    cr_assert_eq(rules_for("i-am-testing:action=kil", 0, 0), -1);
    cr_assert_eq(rules_for("i-am-testing:step=ten,action=kill", 0, 0), -1);
    cr_assert_eq(rules_for("i-am-testing:rank=1", 0, 0), -1);
}
