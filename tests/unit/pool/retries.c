#include "coordinator/pool/retries.h"

#include <criterion/criterion.h>

Test(backlog, a_shot_is_handed_out_once_for_each_fault_and_its_retries_are_counted) {
    Backlog backlog = {0};
    for (int64_t retries = 1; retries <= 3; retries++) {
        cr_assert_eq(backlog_put(&backlog, &(Fault){.shot = 7}, 0)->retries, retries);
        cr_assert_eq(backlog_take(&backlog, -1), 7);
        cr_assert_eq(backlog_take(&backlog, -1), 0);
    }
    backlog_remove(&backlog, 7);
    cr_assert_null(backlog_find(&backlog, 7));
}

Test(backlog, a_team_can_pass_over_the_shots_that_it_failed_itself) {
    Backlog backlog = {0};
    cr_assert_not_null(backlog_put(&backlog, &(Fault){.shot = 3}, 0));
    cr_assert_not_null(backlog_put(&backlog, &(Fault){.shot = 4}, 1));
    cr_assert_eq(backlog_take(&backlog, 0), 4);
    cr_assert_eq(backlog_take(&backlog, 0), 0);
    cr_assert_eq(backlog_take(&backlog, 1), 3);
    backlog_remove(&backlog, 3);
    backlog_remove(&backlog, 4);
    cr_assert_null(backlog.first);
}

Test(backlog, faults_count_as_overcome_once_a_retry_is_past_their_step) {
    Backlog backlog = {0};
    Fault fault;
    for (int rank = 0; rank < 2; rank++)
        cr_assert_not_null(backlog_put(&backlog, &(Fault){.shot = 7, .rank = rank, .step = 40}, 0));
    cr_assert_not(backlog_overcome(&backlog, 7, 40, &fault));
    cr_assert_not(backlog_overcome(&backlog, 8, 41, &fault));
    for (int rank = 0; rank < 2; rank++)
        cr_assert(backlog_overcome(&backlog, 7, 41, &fault) && fault.rank == rank);
    cr_assert_not(backlog_overcome(&backlog, 7, 41, &fault));
    backlog_remove(&backlog, 7);
}
