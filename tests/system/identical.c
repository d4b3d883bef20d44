/* However a job is cut up and stepped, its results are the same to the bit. */
#include "tests/support/dice.h"
#include "tests/support/program.h"
#include "tests/system/identical_job.h"

#include <stdlib.h>

/* Every count in both transports, with and without skipping and delays. */
static void compare_worker_counts(const SmallJob *job) {
    static const int COUNTS[] = {2, 3, 5, 7};
    small_job_start(job);
    for (int i = 0; i < 2 * (int)COUNT_OF(COUNTS); i++)
        small_job_compare(
            job, (Way){COUNTS[i / 2], .staged = i % 2, .skips = i % 3 == 0, .delays = i % 3 != 2});
}

/* The sources are on the seam of 2 workers, and across or beside those of 3, 5 and 7. */
Test(identical, any_worker_count_and_transport_with_sources_on_the_seams) {
    compare_worker_counts(
        &(SmallJob){{113, 13, 19},
                    .order = 8,
                    .steps = 61,
                    .source_count = 4,
                    .sources = {{56, 6, 9}, {36.5, 0.2, 3.3}, {89.6, 12, 18}, {15.5, 5, 1}}});
}

/* With 7 workers a slab has 16 planes, and the first and last seams are inside the layers. */
Test(identical, slabs_of_16_planes_with_seams_in_the_layer_density_and_a_free_surface) {
    compare_worker_counts(&(SmallJob){{72, 0, 37},
                                      .order = 16,
                                      .layer_width = 20,
                                      .steps = 150,
                                      .free_surface = true,
                                      .density = true,
                                      .source_count = 2,
                                      .sources = {{0.4, 0, 1.6}, {70.3, 0, 30}}});
}

Test(identical, seams_in_the_layer_of_a_3d_grid_at_high_orders) {
    for (int order = 12; order <= 16; order += 4) {
        SmallJob job = {{12, 3, 7},           order,
                        .layer_width = 18,    .steps = 24,
                        .free_surface = true, .density = order == 12,
                        .source_count = 1,    .sources = {{2.5, 1.2, 3.4}}};
        small_job_start(&job);
        small_job_compare(&job, (Way){3, .threads = 2, .skips = true, .staged = order == 12});
    }
}

Test(identical, two_steps_a_pass_with_layers_a_free_surface_and_frames_on_odd_steps) {
    for (int sets = 0; sets < 2; sets++) {
        SmallJob job = {{75, 29, 23},          .order = 8,
                        .layer_width = 4,      .steps = 44 + sets,
                        .free_surface = !sets, .sets_nodes = sets,
                        .source_count = 3,     .sources = {{37, 3, 2}, {22, 27, 21}, {1, 14, 11}}};
        small_job_start(&job);
        small_job_compare(&job, (Way){1, .threads = 3, .two_steps = true, .skips = sets});
        small_job_compare(&job, (Way){2, .two_steps = true, .staged = sets, .delays = true});
        small_job_compare(&job, (Way){3, .two_steps = true, .staged = !sets, .skips = true});
    }
}

Test(identical, attenuation_in_teams_passes_and_skipping) {
    for (int sets = 0; sets < 2; sets++) {
        SmallJob job = {
            {75, 11, 23},       .order = 8,        .layer_width = 4,
            .steps = 44 + sets, .q = true,         .free_surface = !sets,
            .sets_nodes = sets, .source_count = 2, .sources = {{37, 3, 2}, {22, 9, 21}}};
        small_job_start(&job);
        small_job_compare(&job, (Way){1, .two_steps = true, .skips = sets});
        small_job_compare(&job, (Way){2 + sets, .two_steps = true, .staged = sets, .skips = sets});
    }
    SmallJob flat = {{72, 0, 37}, .order = 16,     .layer_width = 20, .steps = 150,
                     .q = true,   .density = true, .source_count = 1, .sources = {{0.4, 0, 1.6}}};
    small_job_start(&flat);
    small_job_compare(&flat, (Way){4, .skips = true});
}

static void assert_cut_along_y(json_t *report) {
    char *text = json_dumps(report, 0);
    cr_assert_not_null(strstr(text, " along y, "), "%s", text);
    free(text);
}

Test(identical, slabs_along_y) {
    for (int i = 0; i < 3; i++) {
        SmallJob job = {{13, 75, 23},         .order = i == 1 ? 4 : 8,
                        .layer_width = 4,     .steps = 44 + i,
                        .q = i == 0,          .free_surface = i == 0,
                        .sets_nodes = i == 1, .density = i == 2,
                        .source_count = 2,    .sources = {{3, 37, 2}, {11, 22, 21}}};
        small_job_start(&job);
        assert_cut_along_y(
            small_job_compare(&job, (Way){2, .two_steps = true, .staged = i != 1, .delays = true}));
        assert_cut_along_y(small_job_compare(
            &job, (Way){3, .two_steps = i != 1, .staged = i == 1, .skips = true}));
    }
}

/* The planes are large enough for that. With three workers, the two sides take turns. */
Test(identical, staged_halos_in_chunks) {
    SmallJob job = {{27, 20, 13200},
                    .order = 8,
                    .steps = 9,
                    .source_count = 2,
                    .sources = {{8.5, 9.5, 40.1}, {17.2, 12, 13190}}};
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        job.shape[axis] = 27;
        job.shape[AXIS_Y - axis] = 20;
        Partition partition = {small_job_domain(&job), 3, 2, .axis = axis};
        cr_assert_gt(partition_halo_chunks(&partition), 1);
        small_job_start(&job);
        small_job_compare(&job, (Way){2 + axis, .two_steps = true, .staged = true, .skips = true});
        small_job_compare(&job, (Way){3 - axis, .two_steps = true, .staged = true, .delays = true});
    }
}

Test(identical, skipping_saves_work_as_the_wave_crosses_seams_and_enters_the_layers) {
    SmallJob job = {{150, 21, 70},
                    .order = 4,
                    .layer_width = 5,
                    .steps = 50,
                    .follows_a_shot = true,
                    .source_count = 1,
                    .sources = {{60.5, 10, 52.2}}};
    small_job_start(&job);
    Domain domain = small_job_domain(&job);
    int64_t all = box_cells(domain_box(&domain)) * job.steps;
    cr_assert_eq(document_integer(document_load("plain/report.json"), "cells_updated"), all);
    /* A lone GPU would take single steps of so small a grid in a kernel that does not skip. */
    for (int i = 0; i < 3; i++) {
        json_t *report =
            small_job_compare(&job, (Way){1 + 2 * i, .skips = true, .two_steps = i < 2});
        cr_assert_lt(document_integer(report, "cells_updated"), all, "over half of two shots");
    }
}

/* A whole slab of this size times several tile shapes at start-up, and half of it does not. */
Test(identical, tiles_chosen_by_a_trial) {
    SmallJob job = {{130, 260, 250},
                    .order = 8,
                    .steps = 11,
                    .source_count = 2,
                    .sources = {{64.5, 129.5, 240.1}, {127, 252, 5}}};
    small_job_start(&job);
    small_job_compare(&job, (Way){1, .threads = 2, .two_steps = true});
    small_job_compare(&job, (Way){2, .skips = true});
}

static SmallJob random_job(Dice *dice) {
    static const int ORDERS[] = {2, 4, 6, 8, 8, 8, 12, 16};
    bool flat = dice_chance(dice, 0.25);
    SmallJob job = {.order = ORDERS[dice_integer(dice, 0, COUNT_OF(ORDERS) - 1)]};
    job.shape[AXIS_X] = (int)dice_integer(dice, 9, 130);
    job.shape[AXIS_Y] = flat ? 0 : (int)dice_integer(dice, 2, 40);
    job.shape[AXIS_Z] = (int)dice_integer(dice, 3, flat ? 200 : 70);
    job.layer_width = dice_chance(dice, 0.3) ? 0 : (int)dice_integer(dice, 1, flat ? 25 : 9);
    job.steps = (int)dice_integer(dice, 8, flat ? 260 : 70);
    job.free_surface = dice_chance(dice, 0.4);
    job.density = dice_chance(dice, 0.2);
    job.sets_nodes = dice_chance(dice, 0.3);
    job.follows_a_shot = dice_chance(dice, 0.25);
    job.source_count = job.follows_a_shot ? 1 : (int)dice_integer(dice, 1, 2);
    for (int i = 0; i < job.source_count; i++)
        for (int axis = 0; axis < AXES; axis++) {
            /* Two sources keep to their own halves of x, so that they never set the same node. */
            double span = (job.shape[axis] - 1.0) / (axis == AXIS_X ? job.source_count : 1);
            double least = axis == AXIS_X ? i * (span + 1) : axis == AXIS_Z;
            double at = dice_real(dice, least, axis == AXIS_X ? (i + 1) * span : span);
            job.sources[i][axis] = job.sets_nodes ? (int)at : at;
        }
    job.q = dice_chance(dice, 0.3);
    if (!flat && dice_chance(dice, 0.4))
        job.shape[AXIS_Y] += job.shape[AXIS_X];
    return job;
}

static Way random_way(Dice *dice, const SmallJob *job, bool wants_two_steps) {
    for (int tries = 0;; tries++) {
        Way way = {.workers = (int)dice_integer(dice, 1, 7)};
        way.threads = (int)dice_integer(dice, 1, 3);
        way.staged = dice_chance(dice, 0.5);
        way.two_steps = wants_two_steps && tries < 30;
        way.skips = dice_chance(dice, 0.7);
        way.delays = dice_chance(dice, 0.3);
        way.portable = dice_chance(dice, 0.1);
        if (small_job_allows(job, way))
            return way;
    }
}

/* ISOFD_TEST_JOBS sets how many, and ISOFD_TEST_SEED the first. With ISOFD_TEST_KEEP=1, the job
 * that failed is left as run.yaml, with its seed beside it. */
Test(identical, random_jobs_in_random_ways) {
    int64_t first = test_option("ISOFD_TEST_SEED", 1);
    int64_t count = test_option("ISOFD_TEST_JOBS", 4);
    cr_assert_gt(count, 0);
    for (int64_t seed = first; seed < first + count; seed++) {
        Dice dice = {seed};
        SmallJob job = random_job(&dice);
        scratch_write("seed", "%lld\n", (long long)seed);
        small_job_start(&job);
        small_job_compare(&job, random_way(&dice, &job, false));
        small_job_compare(&job, random_way(&dice, &job, true));
    }
}
