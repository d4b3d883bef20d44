/* The check, after every fault drill, that a run has left no process. */
#include "tests/system/fault_drill.h"

#include <signal.h>
#include <stdlib.h>

/* Runs a script that prints its child's pid, and returns once that child is an adopted zombie. */
static pid_t leave_zombie(const char *script, Program **shell) {
    drill_prepare(1);
    *shell = program_expect(program_start(ARGUMENTS("sh", "-c", script)), 0);
    pid_t orphan = (pid_t)strtol((*shell)->out, NULL, 10);
    cr_assert_gt(orphan, 0);
    scratch_write("released", "now");
    WAIT_UNTIL(!pid_is_alive(orphan));
    cr_assert_eq(kill(orphan, 0), 0);
    return orphan;
}

#define AWAIT_RELEASE "until [ -e released ] || [ ! -e run.yaml ]; do sleep 0.01; done"

Test(orphans, a_program_that_nobody_waited_for_is_found) {
    Program *shell;
    pid_t orphan = leave_zombie("sh -c '" AWAIT_RELEASE "' & echo $!", &shell);
    cr_assert_eq(process_find_in_group(shell->pid), orphan);
    cr_assert(drill_is_all_gone(shell));
    cr_assert_eq(process_find_in_group(shell->pid), 0);
}

Test(orphans, a_copy_without_exec_is_excused_only_where_the_leak_checker_makes_one) {
    Program *shell;
    pid_t orphan = leave_zombie(AWAIT_RELEASE " & echo $!", &shell);
    if (HAS_LEAK_CHECKER)
        drill_expect(shell, 0);
    else
        cr_assert_eq(process_find_in_group(shell->pid), orphan);
}
