#include "tests/unit/plan/planning.h"

#define FLAT_SHOTS(count)                                                                          \
    "grid.shape=[101, 101]", "source.position=null", "receivers=[[10, 10]]",                       \
        scratch_format("shots={line: {from: [0, 0], to: [900, 0], count: %d}}", count)

Test(batch_size, small_shots_on_a_gpu_are_batched_unless_the_plan_says_why_not) {
    machine_add_gpus(1, 16 * GIB);
    assert_has(planned(FLAT_SHOTS(50))->plan_text, "of up to 50 shots");
    assert_has(planned(FLAT_SHOTS(50), "output.slices={name: a, every: 0.1}")->plan_text,
               "none, since the job records slices");
    assert_has(planned(FLAT_SHOTS(50), "run.checkpoint_interval=0.01")->plan_text,
               "none, since run.checkpoint_interval");
    cr_assert_eq(planned(FLAT_SHOTS(50), "run.batch=1")->resources.batch.most_shots, 0);
    cr_assert(planned(FLAT_SHOTS(1))->resources.batch.yields_to_checkpoints);
    cr_assert_eq(planned(MANY_SHOTS(50), "receivers=[[1, 1, 1]]")->resources.batch.most_shots, 0);
}

Test(batch_size, a_gpu_with_room_for_a_shot_but_not_for_a_batch_takes_shots_one_by_one) {
    machine_add_gpus(1, 4 * GIB / 5);
    assert_has(planned(FLAT_SHOTS(50))->plan_text, "none, since a GPU has too little memory free");
}

Test(batch_size, small_shots_on_the_cpu_run_one_to_a_core) {
    const Resources *resources = &planned(FLAT_SHOTS(50))->resources;
    cr_assert(resources->team_count == 8 && resources->workers == 8 && resources->threads == 1);
    resources = &planned(FLAT_SHOTS(2))->resources;
    cr_assert(resources->team_count == 2 && resources->threads == 4);
    cr_assert_eq(planned(FLAT_SHOTS(50), "run.threads=8")->resources.workers, 1);
    cr_assert_eq(planned(MANY_SHOTS(50))->resources.workers, 1);
}
