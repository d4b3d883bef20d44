#include "kernels/trial.h"

#include "proto/clock.h"
#include "tests/unit/kernels/state.h"

static int fastest, passes;

/* Every candidate but the fastest is slow, and so is that one's first pass. */
static void dawdle(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    (void)stream;
    cr_assert(pass.steps == 1 && box_cells(box) == box_cells(wave->slab->own));
    bool is_first = passes++ < wave->slab->candidate_count;
    if (wave->slab->candidate != fastest || is_first)
        clock_sleep(0.02);
}

Test(trial, the_fastest_candidate_wins_within_a_hundredth_of_a_long_job) {
    Harness *harness = harness_create((SlabCase){{5, 6, 7}, .order = 4});
    Backend dawdling = *harness->backend;
    dawdling.operators.advance = dawdle;
    Slab *slab = harness->slab;
    slab->backend = &dawdling;
    slab->candidate_count = MAX_CANDIDATES;
    for (fastest = 1; fastest < MAX_CANDIDATES; fastest++) {
        passes = 0;
        assert_ok(trial_choose(slab, harness->wave, &error));
        cr_assert_eq(slab->candidate, fastest);
        cr_assert_leq(100 * 2 * passes, LONG_JOB_STEPS);
    }
    harness_destroy(harness);
}
