#include "tests/support/scratch.h"
#include "tests/unit/plan/planning.h"

/* The shots that a queue hands out, or the refusal. */
static const char *handed_out(const char *text, int64_t shot_count) {
    ShotList list;
    Error error;
    const char *result = "";
    if (shot_list_create(text, shot_count, &list, &error) == STATUS_OK) {
        Survey survey = {.shots.count = shot_count};
        Task task = {.survey = &survey, .model_count = 1, .shots = &list};
        ItemQueue queue = {0};
        for (int64_t id; (id = task_next_item(&task, &queue));)
            result = scratch_format("%s%d ", result, (int)id);
        cr_assert_eq(task_next_item(&task, &queue), 0);
    } else {
        result = scratch_format("%s", error.fact);
    }
    shot_list_destroy(&list);
    return result;
}

Test(queue, shots_come_in_order_and_once_however_the_list_is_written) {
    cr_assert_str_eq(handed_out(NULL, 3), "1 2 3 ");
    cr_assert_str_eq(handed_out("3-5,15", 15), "3 4 5 15 ");
    cr_assert_str_eq(handed_out(" 9, 2 - 4,3,2-2,001", 15), "1 2 3 4 9 ");
    cr_assert_str_eq(handed_out("1-4,2-3", 5), "1 2 3 4 ");
}

Test(queue, a_list_that_is_not_one_is_refused) {
    static const char *const BAD[] = {"",   "a",    "1,",    ",1",  "1-",
                                      "-1", "1--2", "1-2-3", "1 2", "1.5"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_has(handed_out(BAD[i], 9), "is not a list of shots");
}

Test(queue, shots_that_the_job_lacks_are_refused) {
    assert_has(handed_out("0", 9), "shot 0, but the job's shots are numbered from 1 to 9");
    assert_has(handed_out("2-10", 9), "shot 10");
    assert_has(handed_out("1-99999999999999999999999", 9), "from 1 to 9");
    assert_has(handed_out("5-3", 9), "backwards");
}
