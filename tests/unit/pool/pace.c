#include "coordinator/pool/pace.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct {
    int64_t last_step, cells;
    int gpus;
    double checkpoint_interval_s;
    double step_s;       /* with no tile skipped */
    int64_t quiet_steps; /* the first, which cost a ten-thousandth of that */
} Loop;

typedef struct {
    double busy_s, starved_s;
    double longest_lead_s; /* how long it could have taken to reach the grant */
    int64_t looks;
} Tally;

static double share_of_step(const Loop *loop, int64_t step) {
    return step < loop->quiet_steps ? 1e-4 : 1;
}

/* A team that steps up to its grant, under a coordinator that looks every 50 ms, and 200 us after
 * the team has run out of steps. */
static Tally play(Loop loop) {
    Tally tally = {0};
    PaceMark now = {.time_s = 100};
    Pace pace = pace_start(now, loop.last_step, loop.cells, loop.gpus, loop.checkpoint_interval_s);
    for (int64_t granted = 0; now.step < loop.last_step; tally.looks++) {
        int64_t grant = pace_grant(&pace, now, granted);
        cr_assert(grant >= granted && grant > now.step && grant <= loop.last_step);
        cr_assert(grant % 2 == 0 || grant == loop.last_step);
        granted = grant;

        double lead_s = 0;
        for (int64_t step = now.step; step < granted; step++)
            lead_s += share_of_step(&loop, step) * loop.step_s;
        tally.longest_lead_s = fmax(tally.longest_lead_s, lead_s);

        double spent_s = 0;
        for (; now.step < granted && spent_s < 0.05; now.step++) {
            spent_s += share_of_step(&loop, now.step) * loop.step_s;
            now.cells_updated += (int64_t)(share_of_step(&loop, now.step) * (double)loop.cells);
        }
        double starved_s = now.step == granted ? 2e-4 : 0;
        tally.busy_s += spent_s;
        tally.starved_s += starved_s;
        now.time_s += spent_s + starved_s;
    }
    return tally;
}

Test(pace, a_team_of_any_speed_hardly_waits_and_is_never_far_from_its_grant) {
    const Loop loops[] = {
        {.last_step = 400001, .cells = 180000, .gpus = 1, .step_s = 4e-6},
        {.last_step = 4000, .cells = 134217728, .gpus = 1, .step_s = 6e-4},
        {.last_step = 3001, .cells = 8000, .gpus = 1, .step_s = 6e-4},
        {.last_step = 301, .cells = 134217728, .step_s = 0.1},
        {.last_step = 200000, .cells = 10000, .step_s = 1e-5},
    };
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        Tally tally = play(loops[i]);
        cr_expect_lt(tally.starved_s, 0.002 * tally.busy_s, "loop %zu", i);
        cr_expect_lt(tally.longest_lead_s, 0.45, "loop %zu", i);
        cr_expect_lt((double)tally.looks, 25 * tally.busy_s + 5, "loop %zu", i);
    }
}

Test(pace, cheap_quiet_steps_do_not_earn_a_grant_that_takes_minutes) {
    Loop loop = {.last_step = 3000, .cells = 134217728, .step_s = 0.1, .quiet_steps = 1000};
    cr_assert_lt(play(loop).longest_lead_s, 1.2);
}

Test(pace, a_short_checkpoint_interval_keeps_the_grant_nearer) {
    Loop loop = {.last_step = 9000, .cells = 1000, .step_s = 1e-4, .checkpoint_interval_s = 0.02};
    cr_assert_lt(play(loop).longest_lead_s, 0.011);
}

Test(pace, time_spent_on_a_checkpoint_does_not_count_as_slow_stepping) {
    Pace pace = pace_start((PaceMark){0, 0, 0}, 100000, 1000, 0, 0);
    int64_t granted = pace_grant(&pace, (PaceMark){0, 0, 0}, 0);
    pace_resume(&pace, (PaceMark){60, granted, granted * 1000});
    PaceMark later = {60.125, granted + 250, (granted + 250) * 1000};
    cr_assert_eq(pace_grant(&pace, later, later.step), later.step + 400);
}
