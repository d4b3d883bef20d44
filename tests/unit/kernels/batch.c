/* BATCH_CASES sets how many random cases each test takes, and BATCH_SEED where they start. */
#include "tests/support/program.h"
#include "tests/unit/kernels/batch_case.h"

#include <math.h>

enum { SMALL_CARD_BYTES = 99 << 10 };

static const BatchCase SURVEY = {.grid = {{70, 0, 70}, .order = 8, .layer_width = 20},
                                 .shots = 5,
                                 .media = 2,
                                 .steps = 50,
                                 .source_cells = 60,
                                 .receivers = 300,
                                 .widest_taps = 8};

static Batch *batch_for(const BatchSample *sample, BatchLimits limits) {
    Batch *batch;
    assert_ok(batch_case_operators()->create(&sample->partition.domain, limits, &batch, &error));
    return batch;
}

/* Returns whether the shots were held on the chip. */
static bool check_case(BatchCase setup, BatchLimits limits, Dice *dice) {
    const BatchOperators *operators = batch_case_operators();
    BatchSample sample = batch_case_create(setup, dice);
    Batch *batch = batch_for(&sample, limits);
    int launches = batch_case_run(&sample, batch);
    cr_assert(!limits.launch_steps || launches >= setup.steps / max_i64(limits.launch_steps, 2));
    for (int shot = setup.shots - 1; shot >= 0; shot -= 1 + setup.shots / 8)
        batch_case_compare(&sample, batch, shot);
    bool is_on_chip = strstr(operators->kernel_name(batch), "on the chip") != NULL;
    operators->destroy(batch);
    batch_case_destroy(&sample);
    return is_on_chip;
}

static BatchCase random_case(Dice *dice, int number, int64_t longest, int64_t across) {
    static const int WIDTHS[] = {0, 1, 3, 10, 20, 20, 20, 21, 26, 45}, TAPS[] = {1, 8, 8, MAX_TAPS};
    int width = WIDTHS[dice_integer(dice, 0, COUNT_OF(WIDTHS) - 1)];
    BatchCase setup = {.mode = dice_chance(dice, 0.3) ? SOURCE_SET : SOURCE_ADD, .receivers = 400};
    setup.grid.shape[AXIS_X] = dice_integer(dice, 1, dice_chance(dice, 0.2) ? 12 : longest);
    setup.grid.shape[AXIS_Y] = across ? dice_integer(dice, 1, across) : 0;
    setup.grid.shape[AXIS_Z] = dice_integer(dice, 2, dice_chance(dice, 0.2) ? 12 : longest / 2);
    setup.grid.order = EVERY_ORDER[number % ORDERS];
    setup.grid.layer_width = across ? width / 3 : width;
    setup.grid.free_surface = dice_chance(dice, 0.4);
    setup.grid.density = dice_chance(dice, 0.4);
    setup.shots = (int)dice_integer(dice, 1, 4);
    setup.media = (int)dice_integer(dice, 1, 2);
    setup.steps = (int)dice_integer(dice, 5, 45);
    setup.source_cells = dice_chance(dice, 0.3) ? 2000 : 150;
    setup.widest_taps = TAPS[dice_integer(dice, 0, COUNT_OF(TAPS) - 1)];
    return setup;
}

static BatchLimits random_limits(Dice *dice, BatchPath path) {
    BatchLimits limits = {.path = path};
    limits.shared_bytes = dice_chance(dice, 0.3) ? SMALL_CARD_BYTES : 0;
    limits.strips = dice_chance(dice, 0.6) ? (int)dice_integer(dice, 1, 7) : 0;
    limits.shots_in_flight = (int)dice_integer(dice, 0, 2);
    limits.launch_steps = dice_chance(dice, 0.3) ? dice_integer(dice, 1, 20) : 0;
    return limits;
}

/* Returns the share of the cases that were held on the chip. */
static double check_random_cases(BatchPath path, int64_t longest, int64_t across) {
    Dice dice = {(uint64_t)test_option("BATCH_SEED", 1)};
    int cases = (int)test_option("BATCH_CASES", 60), on_chip = 0;
    for (int i = 0; i < cases; i++) {
        BatchCase setup = random_case(&dice, i, longest, across);
        on_chip += check_case(setup, random_limits(&dice, path), &dice);
    }
    return (double)on_chip / cases;
}

Test(batch, shots_on_the_chip_have_the_bits_that_they_have_alone) {
    cr_assert_gt(check_random_cases(BATCH_AUTO, 200, 0), 0.5);
}

Test(batch, shots_through_l2_have_the_bits_that_they_have_alone) {
    cr_assert_eq(check_random_cases(BATCH_THROUGH_L2, 200, 0), 0);
}

Test(batch, shots_in_3d_have_the_bits_that_they_have_alone) {
    cr_assert_eq(check_random_cases(BATCH_AUTO, 40, 20), 0);
}

Test(batch, shots_with_q_have_the_bits_that_they_have_alone) {
    Dice dice = {5};
    for (int i = 0; i < 4 * ORDERS; i++) {
        BatchCase setup = random_case(&dice, i, 40, i / ORDERS % 2 ? 20 : 0);
        setup.grid.q = true;
        cr_assert_not(check_case(setup, random_limits(&dice, BATCH_AUTO), &dice));
    }
}

Test(batch, common_surveys_fill_the_chip_with_or_without_a_large_shared_memory) {
    Dice dice = {2};
    BatchCase small = SURVEY, wide = SURVEY;
    small.shots = 300;
    wide.shots = 21;
    wide.grid.shape[AXIS_X] = 851;
    wide.grid.shape[AXIS_Z] = 176;
    wide.source_cells = wide.receivers = 8000;
    for (int bytes = 0; bytes <= SMALL_CARD_BYTES; bytes += SMALL_CARD_BYTES) {
        cr_assert(check_case(small, (BatchLimits){.shared_bytes = bytes}, &dice));
        cr_assert(check_case(wide, (BatchLimits){.shared_bytes = bytes}, &dice));
    }
}

Test(batch, a_batch_takes_one_job_after_another) {
    const BatchOperators *operators = batch_case_operators();
    Dice dice = {3};
    Batch *batch = NULL;
    for (int job = 0; job < 4; job++) {
        BatchCase setup = SURVEY;
        setup.shots = job % 2 ? 150 : 2;
        setup.steps = 9 + job;
        setup.widest_taps = job == 2 ? MAX_TAPS : 1;
        BatchSample sample = batch_case_create(setup, &dice);
        batch = batch ? batch : batch_for(&sample, (BatchLimits){0});
        batch_case_run(&sample, batch);
        batch_case_compare(&sample, batch, 0);
        batch_case_compare(&sample, batch, setup.shots - 1);
        batch_case_destroy(&sample);
    }
    operators->destroy(batch);
}

Test(batch, a_field_that_is_not_finite_is_placed_and_harms_no_other_shot) {
    const BatchOperators *operators = batch_case_operators();
    enum { BAD_X = 61, BAD_Z = 37, BAD_CHECK = 4 };
    Dice dice = {4};
    BatchSample sample = batch_case_create(SURVEY, &dice);
    float *wavelet = scratch_alloc(SURVEY.steps + 1, sizeof *wavelet);
    wavelet[batch_check_level(SURVEY.steps, BAD_CHECK) - 1] = INFINITY;
    SourceCell cell = {{BAD_X, 0, BAD_Z}, 0, 1};
    sample.shots[1].sources = (Sources){SOURCE_ADD,
                                        1,
                                        &cell,
                                        &(SourceTerm){0, 1},
                                        wavelet,
                                        SURVEY.steps + 1,
                                        .box = box_of_cell(BAD_X, 0, BAD_Z)};
    for (BatchPath path = BATCH_ON_CHIP; path <= BATCH_THROUGH_L2; path++) {
        Batch *batch = batch_for(&sample, (BatchLimits){.path = path, .shots_in_flight = 2});
        batch_case_run(&sample, batch);
        const BatchCheck *checks = operators->checks(batch, 1);
        for (int i = 0; i < BATCH_CHECKS; i++) {
            cr_assert_eq(isfinite(checks[i].peak) != 0, i < BAD_CHECK);
            cr_assert_eq(checks[i].bad_cell == BATCH_NO_CELL, i < BAD_CHECK);
        }
        cr_assert_eq(checks[BAD_CHECK].bad_cell,
                     BAD_X * domain_box(&sample.partition.domain).hi[AXIS_Z] + BAD_Z);
        batch_case_compare(&sample, batch, 0);
        batch_case_compare(&sample, batch, 3);
        operators->destroy(batch);
    }
    batch_case_destroy(&sample);
}
