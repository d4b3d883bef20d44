/* Workstations as people have them: unlike cards, cards in use, and slow links. */
#include "coordinator/plan/balance.h"
#include "coordinator/plan/speed.h"
#include "tests/support/dice.h"
#include "tests/unit/plan/planning.h"

#include <math.h>

#define LARGE "grid.shape=[1000, 1000, 800]"
#define MEDIUM "grid.shape=[400, 400, 400]"
#define MARMOUSI "grid.shape=[851, 176]", "source.position=[500, 500]"

typedef struct {
    int gib, gigabytes_s, multiprocessors;
} Card;
static const Card A6000 = {48, 768, 84}, RTX_4090 = {24, 1008, 128}, T400 = {2, 80, 6},
                  T1000 = {8, 160, 14};

static Device *add(Card card) {
    machine_add_gpus(1, card.gib * GIB);
    Device *gpu = &machine()->devices.gpus[machine()->devices.gpu_count - 1];
    gpu->kernels = 1U << KERNEL_PORTABLE;
    gpu->memory_bytes_s = card.gigabytes_s * INT64_C(1000000000);
    gpu->multiprocessors = card.multiprocessors;
    return gpu;
}

static void bridge(int one, int other) {
    Device *gpus = machine()->devices.gpus;
    gpus[one].peers = gpus[one].nvlinks = UINT64_C(1) << other;
    gpus[other].peers = gpus[other].nvlinks = UINT64_C(1) << one;
}

static const char *why_not(const Solver *solver, int gpu) {
    return solver->resources.share.left_out[gpu];
}

static Partition partition_of(const Solver *solver) {
    const Resources *resources = &solver->resources;
    return fit_least_partition(&resources->workload, &resources->machine, &resources->teams[0]);
}

static int64_t planes_of(const Solver *solver, int member) {
    Partition partition = partition_of(solver);
    return box_length(partition_slab(&partition, member), AXIS_X);
}

Test(selection, a_card_for_the_display_neither_blocks_nor_slows_a_job) {
    add(T400);
    add(A6000);
    add(A6000);
    const Solver *solver = planned(LARGE);
    cr_assert_str_eq(layout(solver), "1 2");
    assert_has(why_not(solver, 0), "2 GiB is free, and an equal part of a shot needs");
    cr_assert_str_eq(layout(planned(LARGE, "run.workers=2")), "1 2");
    solver = planned(MANY_SHOTS(6));
    cr_assert_str_eq(layout(solver), "1 | 2");
    assert_has(why_not(solver, 0), "10% of the speed of GPU 1");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(900))), "1 | 2 | 0");
}

Test(selection, named_cards_get_slabs_in_proportion_to_their_speed) {
    add(A6000);
    add(A6000);
    add(T1000);
    cr_assert_str_eq(layout(planned(MEDIUM)), "0 1");
    const Solver *solver = planned(MEDIUM, "run.devices=[0, 2, 1]");
    cr_assert_str_eq(layout(solver), "0 2 1");
    cr_assert_eq(planes_of(solver, 0), 199);
    cr_assert_eq(planes_of(solver, 1), 42);
    cr_assert_eq(planned(MEDIUM, "run.workers=3")->resources.share.count, 3);
}

Test(selection, a_fast_card_gets_no_more_planes_than_it_holds) {
    add(RTX_4090);
    add(A6000);
    const Solver *solver = planned("grid.shape=[2200, 1500, 1500]");
    cr_assert_str_eq(layout(solver), "1 0");
    cr_assert_gt(planes_of(solver, 0), 3 * planes_of(solver, 1) / 2);
    solver = planned(LARGE);
    cr_assert_str_eq(layout(solver), "0 1");
    cr_assert_gt(planes_of(solver, 0), planes_of(solver, 1));
}

Test(selection, a_card_that_is_full_or_in_use_gives_way) {
    add(A6000)->free_bytes = GIB;
    add(A6000)->is_busy = true;
    add(A6000);
    const Solver *solver = planned(MANY_SHOTS(50), MEDIUM);
    cr_assert_str_eq(layout(solver), "2 | 1");
    assert_has(why_not(solver, 0), "1 GiB of its 48 GiB is free");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(50), MEDIUM, "run.team_size=1", "run.workers=3")),
                     "2 | 2 | 1");
    assert_has(why_not(planned(MARMOUSI), 1), "in use by another program");

    for (int rank = 0; rank < 3; rank++) {
        machine()->peers = (Peers){rank, 3, 3, 3, rank, 3};
        cr_assert_str_eq(layout(planned(MANY_SHOTS(50), MEDIUM)), rank == 1 ? "2" : "1");
    }
}

Test(selection, a_hint_offers_only_what_can_work) {
    add(A6000)->free_bytes = 2 * GIB;
    assert_has(refusal(LARGE), "other programs hold the memory");
    assert_has(refusal("grid.shape=[1600, 1600, 1600]"), "it fits with run.backend cpu");
    cr_assert_null(strstr(refusal("grid.shape=[3000, 3000, 3000]"), "cpu"));
    add(A6000);
    add(A6000);
    assert_has(refusal("grid.shape=[1600, 1600, 1600]", "run.devices=[1]"), "remove run.devices");
}

Test(selection, a_lone_shot_takes_as_many_cards_as_make_it_faster) {
    for (int i = 0; i < 4; i++)
        add(RTX_4090);
    const Solver *solver = planned(MARMOUSI);
    cr_assert_str_eq(layout(solver), "0");
    for (int gpu = 1; gpu < 4; gpu++)
        assert_has(why_not(solver, gpu), "through host memory");
    cr_assert_str_eq(layout(planned(MARMOUSI, "run.workers=4")), "0 1 2 3");
    cr_assert_str_eq(layout(planned(MARMOUSI, "run.team_size=2")), "0 1");
    cr_assert_str_eq(layout(planned(MARMOUSI, "run.devices=[3, 2, 1]")), "3 2 1");
    cr_assert_str_eq(layout(planned("grid.shape=[200, 200, 9000]")), "0 1");
    cr_assert_str_eq(layout(planned("grid.shape=[200, 2000, 2000]")), "0 1 2 3");
    cr_assert_str_eq(layout(planned(LARGE)), "0 1 2 3");
}

Test(selection, teams_follow_the_bridges) {
    for (int i = 0; i < 4; i++)
        add(A6000);
    bridge(0, 2);
    bridge(1, 3);
    cr_assert_str_eq(layout(planned(MANY_SHOTS(2), MEDIUM)), "0 2 | 1 3");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(40), MEDIUM)), "0 | 1 | 2 | 3");
}

Test(selection, a_card_in_exclusive_mode_is_not_shared) {
    add(A6000)->is_exclusive = true;
    planned(AS_IT_IS);
    assert_has(refusal("run.workers=2"), "exclusive mode");
    machine()->peers = (Peers){0, 2, 2, 2, 0, 2};
    assert_has(refusal(MANY_SHOTS(4)), "no more MPI ranks");
}

Test(selection, a_survey_ends_when_its_last_shot_does) {
    cr_assert_eq(speed_survey_s((double[]){1, 1, 1, 1}, 4, 9), 3);
    cr_assert_eq(speed_survey_s((double[]){1, 10}, 2, 3), 10);
    cr_assert_eq(speed_survey_s((double[]){1, 8}, 2, 900), 800);
}

Test(selection, any_slabs_cover_the_grid_supply_their_halos_and_fit) {
    const Card cards[] = {A6000, RTX_4090, T400, T1000};
    Dice dice = {7};
    for (int round = 0; round < 40; round++) {
        int count = (int)dice_integer(&dice, 2, 6);
        machine()->devices.gpu_count = 0;
        add(A6000);
        for (int i = 1; i < count; i++)
            add(cards[dice_integer(&dice, 0, 3)])->free_bytes /= dice_integer(&dice, 1, 2);
        const Solver *solver = planned(
            scratch_format(round % 2 ? "grid.shape=[%d, 700, 700]" : "grid.shape=[700, %d, 700]",
                           (int)dice_integer(&dice, 60, 5000)),
            scratch_format("run.workers=%d", count), "receivers=[[5, 5, 5]]");
        const Resources *resources = &solver->resources;
        Partition partition = partition_of(solver);
        cr_assert_eq(partition_unmet_halo(&partition), 0);
        cr_assert(partition_axis_is_valid(&partition));
        int64_t next = 0;
        for (int member = 0; member < count; member++) {
            Box slab = partition_slab(&partition, member);
            cr_assert_eq(slab.lo[partition.axis], next);
            cr_assert_eq(partition_owner(&partition, next), member);
            next = slab.hi[partition.axis];
            cr_assert_eq(partition_owner(&partition, next - 1), member);
            const TeamPlan *team = resources->teams;
            cr_assert_leq(
                balance_member_bytes(&resources->workload, &resources->machine, team, &partition,
                                     member),
                (double)machine_device(&resources->machine, team->devices[member])->free_bytes);
        }
        cr_assert_eq(next, partition_planes(&partition));
    }
}
