#include "coordinator/plan/fit.h"
#include "tests/support/scratch.h"
#include "tests/unit/plan/planning.h"

/* About 13 GiB at one step a pass, and 22 at two. */
#define LARGE "grid.shape=[1024, 1024, 1024]", "boundary.type=none"

static Partition partition_of(const Solver *solver) {
    const char *reason;
    return fit_partition(&solver->resources.workload, &solver->resources.machine,
                         &solver->resources.teams[0], &solver->scheme.domain, &reason);
}

static int steps_per_pass(const Solver *solver) {
    return partition_of(solver).steps_per_pass;
}

Test(devices, without_a_gpu_the_plan_says_why_it_is_on_the_cpu) {
    const Solver *solver = planned(AS_IT_IS);
    cr_assert_eq(solver->resources.share.backend, BACKEND_CPU);
    cr_assert_str_eq(layout(solver), "-1");
    cr_assert_eq(solver->resources.threads, 8);
    assert_has(solver->plan_text, "cpu, since no GPU can be used: there is no driver");
    cr_assert_eq(planned("run.workers=3")->resources.threads, 2);
    assert_has(refusal("run.backend=cuda"), "there is no driver");
}

Test(devices, every_working_gpu_helps_with_a_large_shot_unless_some_are_named) {
    machine_add_gpus(4, 8 * GIB);
    cr_assert_str_eq(layout(planned(LARGE)), "0 1 2 3");
    cr_assert_str_eq(layout(planned("run.devices=[3, 1]")), "3 1");
    cr_assert_str_eq(layout(planned("run.workers=2")), "0 1");
    cr_assert_str_eq(layout(planned("run.workers=6")), "0 0 1 2 2 3");
    cr_assert_str_eq(layout(planned("run.backend=cpu")), "-1");
    assert_has(refusal("run.devices=[4]"), "this machine shows 4 GPUs");

    snprintf(machine()->devices.gpus[2].trouble, sizeof(((Device *)0)->trouble), "it is busy");
    cr_assert_str_eq(layout(planned(LARGE)), "0 1 3");
    assert_has(warnings(), "GPU 2 (Imagined) is left out: it is busy");
    assert_has(refusal("run.devices=[2]"), "it is busy");
}

Test(devices, a_kernel_that_the_device_lacks_is_refused) {
    assert_has(refusal("run.kernel=hopper"), "hopper, which the CPU cannot run");
    machine_add_gpus(1, 8 * GIB);
    planned("run.kernel=hopper");
    assert_has(refusal("run.kernel=avx2"), "which GPU 0");
}

static const char *layout_of_rank(int rank, int ranks) {
    machine()->peers = (Peers){.rank = rank,
                               .ranks = ranks,
                               .host_ranks = ranks,
                               .core_ranks = ranks,
                               .gpu_rank = rank,
                               .gpu_ranks = ranks};
    return layout(planned(MANY_SHOTS(50)));
}

Test(devices, ranks_on_one_node_share_out_its_gpus_and_cores) {
    machine_add_gpus(5, 8 * GIB);
    cr_assert_str_eq(layout_of_rank(0, 2), "0 | 1");
    cr_assert_eq(planned(MANY_SHOTS(50))->resources.threads, 2);
    cr_assert_str_eq(layout_of_rank(1, 2), "2 | 3 | 4");
    cr_assert_str_eq(layout_of_rank(6, 7), "1");
    cr_assert_eq(planned(MANY_SHOTS(50))->resources.teams[0].budget_bytes[0], 4 * GIB);
    cr_assert_str_eq(layout_of_rank(4, 7), "4");
    cr_assert_eq(planned(MANY_SHOTS(50))->resources.teams[0].budget_bytes[0], 8 * GIB);
}

Test(teams, a_team_is_the_workers_over_the_shots) {
    machine_add_gpus(4, 8 * GIB);
    cr_assert_str_eq(layout(planned(MANY_SHOTS(2), "run.workers=4")), "0 1 | 2 3");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(3))), "0 | 1 | 2");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(9))), "0 | 1 | 2 | 3");
    cr_assert_str_eq(layout(planned(MANY_SHOTS(9), "run.team_size=3")), "0 1 2");
    machine()->shots = "7";
    cr_assert_str_eq(layout(planned(MANY_SHOTS(9), "run.workers=4")), "0 1 2 3");
}

Test(teams, a_team_grows_until_it_holds_a_shot) {
    machine_add_gpus(4, 8 * GIB);
    cr_assert_str_eq(layout(planned(MANY_SHOTS(9), LARGE)), "0 1 | 2 3");
    assert_has(refusal(MANY_SHOTS(9), LARGE, "run.team_size=1"), "raise run.team_size");
}

Test(teams, a_team_size_brings_its_own_workers_but_cannot_pass_a_given_number) {
    cr_assert_str_eq(layout(planned("run.team_size=2")), "-1 -1");
    assert_has(refusal("run.team_size=3", "run.workers=2"), "run.workers is only 2");
}

Test(teams, slabs_of_sixteen_planes_work_at_every_order) {
    static const int ORDERS[] = {2, 4, 6, 8, 12, 16};
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++)
        cr_assert_eq(planned("grid.shape=[104, 101, 101]", "run.workers=9", "receivers=[[5, 5, 5]]",
                             scratch_format("grid.order=%d", ORDERS[i]))
                         ->resources.team_size,
                     9);
}

Test(teams, too_many_workers_are_refused_when_asked_for_and_left_out_when_not) {
    const char *message = refusal("boundary.type=none", "run.workers=26");
    assert_has(message, "slabs of 3, which are thinner than their halo of 4 planes");
    assert_has(message, "set run.workers to 25");
    planned("boundary.type=none", "run.workers=25");
    machine_add_gpus(32, 8 * GIB);
    const char *all = "0";
    for (int gpu = 1; gpu < 32; gpu++)
        all = scratch_format("%s, %d", all, gpu);
    cr_assert_eq(
        planned("boundary.type=none", scratch_format("run.devices=[%s]", all))->resources.workers,
        25);
}

Test(teams, a_job_that_does_not_fit_is_refused_with_what_it_needs_and_what_is_free) {
    machine_add_gpus(1, 8 * GIB);
    const char *message = refusal(LARGE);
    assert_has(message, "needs 12.6 GiB of memory on GPU 0 (Imagined), and 8 GiB is free");
    assert_has(refusal(LARGE, "run.workers=2"), "and 8 GiB is free");
    assert_has(refusal("grid.shape=[1000000, 1000000, 1000000]"), "does not fit");
}

Test(teams, a_hint_to_coarsen_the_grid_names_all_that_keeps_the_model_the_same) {
    machine_add_gpus(1, GIB / 2);
    const float values[2][2] = {{2000, 2000}, {2000, 2000}};
    const char *velocity = scratch_format("model.velocity={file: %s, axes: xz}",
                                          scratch_write_bytes("v.bin", values, sizeof values));
    assert_has(refusal(velocity, "grid.shape=[2, 2]", "source.position=[0, 0]"),
               "with fewer nodes in grid.shape and `spacing: [10, 10], shape: [2, 2]` beside");
}

Test(teams, two_steps_a_pass_are_taken_where_they_fit_and_pay) {
    machine_add_gpus(1, 32 * GIB);
    cr_assert_eq(steps_per_pass(planned(LARGE)), 2);
    cr_assert_eq(steps_per_pass(planned(LARGE, "run.steps_per_pass=1")), 1);
    cr_assert_eq(steps_per_pass(planned(LARGE, "run.kernel=portable", "model.density=1800")), 2);
    cr_assert_eq(steps_per_pass(planned(AS_IT_IS)), 1);
    cr_assert_eq(steps_per_pass(planned("run.steps_per_pass=2")), 2);
    assert_has(planned(LARGE, "grid.order=12")->plan_text, "one step a pass, since the order");
    assert_has(refusal("grid.order=12", "run.steps_per_pass=2"), "run.steps_per_pass is 2, but");

    machine()->devices.gpus[0].free_bytes = 16 * GIB;
    assert_has(planned(LARGE)->plan_text, "one step a pass, since two would not fit in memory");
    assert_has(refusal(LARGE, "run.steps_per_pass=2"), "remove run.steps_per_pass");

    machine()->devices.gpus[0].kernels = 1U << KERNEL_PORTABLE;
    machine()->devices.gpus[0].traits.one_step_kernels = 1U << KERNEL_PORTABLE;
    assert_has(planned(LARGE)->plan_text, "is older than sm_80");
}

Test(teams, slabs_are_cut_along_the_longer_axis_if_its_seams_keep_clear_of_the_layers) {
    assert_has(planned("grid.shape=[201, 101, 101]", "run.workers=4")->plan_text, "4 along x");
    assert_has(planned("grid.shape=[101, 201, 101]", "run.workers=4")->plan_text, "4 along y");
    assert_has(planned("grid.shape=[101, 111, 101]", "run.workers=4")->plan_text, "4 along y");
    assert_has(planned("grid.shape=[101, 111, 101]", "run.workers=5")->plan_text, "5 along x");
}

Test(teams, only_a_job_of_many_steps_on_many_cells_has_time_for_a_trial_of_kernels) {
    machine_add_gpus(1, 32 * GIB);
    cr_assert(partition_of(planned(LARGE, "time={steps: 3000}")).is_long_job);
    cr_assert_not(partition_of(planned(LARGE, "time={steps: 1000}")).is_long_job);
    cr_assert_not(partition_of(planned("time={steps: 3000}")).is_long_job);
}

Test(teams, a_cpu_team_takes_two_steps_a_pass_only_with_threads_enough) {
    machine()->devices.cpu.cores = 16;
    const char *shape = "grid.shape=[256, 256, 256]";
    cr_assert_eq(steps_per_pass(planned(shape, "run.team_size=2")), 2);
    cr_assert_eq(steps_per_pass(planned(shape, "run.team_size=2", "run.threads=6")), 2);
    cr_assert_eq(steps_per_pass(planned(shape, "run.team_size=2", "run.threads=2")), 1);
    cr_assert_eq(steps_per_pass(planned(shape, "run.threads=1")), 2);
}

Test(teams, a_gpu_can_be_left_out_only_while_the_rest_hold_the_shot) {
    machine_add_gpus(3, 8 * GIB);
    const Solver *solver = planned(LARGE);
    TeamPlan two, one;
    Error error;
    cr_assert_eq(
        resources_team_without(&solver->resources, &solver->resources.teams[0], 1, &two, &error),
        STATUS_OK);
    cr_assert(two.members == 2 && two.devices[0] == 0 && two.devices[1] == 2);
    cr_assert_eq(resources_team_without(&solver->resources, &two, 0, &one, &error), STATUS_INPUT);
    assert_has(error.fact, "does not fit");
}
