#include "coordinator/log/progress.h"

#include <criterion/criterion.h>

Test(progress, a_line_gives_the_share_the_rate_and_the_time_left) {
    Progress progress = {.shot_count = 1,
                         .steps_a_shot = 1000,
                         .steps_done = 250,
                         .steps_taken = 250,
                         .cells_updated = 6000000000000,
                         .start_s = 100};
    char line[160];
    progress_format(&progress, 130, true, line, sizeof line);
    cr_assert_str_eq(line, "[####............] 25%, step 250/1000, 200 GPt/s, 1 min 30 s left");
    progress.steps_done = progress.steps_taken = 1000;
    progress_format(&progress, 220, false, line, sizeof line);
    cr_assert_str_eq(line, "100%, step 1000/1000, finishing the files");
}

Test(progress, restored_steps_count_as_done_but_not_towards_the_pace) {
    Progress progress = {.shot_count = 10,
                         .steps_a_shot = 100,
                         .shots_done = 4,
                         .steps_done = 500,
                         .steps_taken = 1,
                         .cells_updated = 15000000000,
                         .start_s = 100};
    char line[160];
    progress_format(&progress, 110, false, line, sizeof line);
    cr_assert_str_eq(line, "50%, 4/10 shots, 1.50 GPt/s, 1 h 23 min left");
}

Test(progress, a_log_gets_its_first_line_within_seconds_and_then_one_a_minute) {
    Progress progress = {.steps_taken = 1};
    progress_start(&progress, 1000);
    int lines = 0, first = 0;
    for (int second = 0; second <= 3600; second++)
        if (progress_is_due(&progress, 1000 + second, false) && lines++ == 0)
            first = second;
    cr_assert_eq(first, 5);
    cr_assert(lines >= 60 && lines <= 65, "%d lines", lines);
}
