#include "coordinator/pool/retries.h"

#include <criterion/criterion.h>

Test(retry_queue, a_shot_is_handed_out_once_for_each_fault_and_its_retries_are_counted) {
    RetryQueue retry_queue = {0};
    for (int64_t retries = 1; retries <= 3; retries++) {
        cr_assert_eq(retry_queue_put(&retry_queue, &(Fault){.shot = 7}, 0)->retries, retries);
        cr_assert_eq(retry_queue_take(&retry_queue, -1), 7);
        cr_assert_eq(retry_queue_take(&retry_queue, -1), 0);
    }
    retry_queue_remove(&retry_queue, 7);
    cr_assert_null(retry_queue_find(&retry_queue, 7));
}

Test(retry_queue, a_team_can_pass_over_the_shots_that_it_failed_itself) {
    RetryQueue retry_queue = {0};
    cr_assert_not_null(retry_queue_put(&retry_queue, &(Fault){.shot = 3}, 0));
    cr_assert_not_null(retry_queue_put(&retry_queue, &(Fault){.shot = 4}, 1));
    cr_assert_eq(retry_queue_take(&retry_queue, 0), 4);
    cr_assert_eq(retry_queue_take(&retry_queue, 0), 0);
    cr_assert_eq(retry_queue_take(&retry_queue, 1), 3);
    retry_queue_remove(&retry_queue, 3);
    retry_queue_remove(&retry_queue, 4);
    cr_assert_null(retry_queue.first);
}

Test(retry_queue, faults_count_as_overcome_once_a_retry_is_past_their_step) {
    RetryQueue retry_queue = {0};
    Fault fault;
    for (int rank = 0; rank < 2; rank++)
        cr_assert_not_null(
            retry_queue_put(&retry_queue, &(Fault){.shot = 7, .rank = rank, .step = 40}, 0));
    cr_assert_not(retry_queue_overcome(&retry_queue, 7, 40, &fault));
    cr_assert_not(retry_queue_overcome(&retry_queue, 8, 41, &fault));
    for (int rank = 0; rank < 2; rank++)
        cr_assert(retry_queue_overcome(&retry_queue, 7, 41, &fault) && fault.rank == rank);
    cr_assert_not(retry_queue_overcome(&retry_queue, 7, 41, &fault));
    retry_queue_remove(&retry_queue, 7);
}
