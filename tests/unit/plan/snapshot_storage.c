#include "coordinator/plan/snapshot_storage.h"
#include "tests/unit/plan/planning.h"

#include <stdlib.h>
#include <string.h>

#define BORN "task=born", "imaging.perturbation=10", "receivers=[[10, 10, 10]]"
#define LARGE                                                                                      \
    "grid.shape=[512, 512, 512]", "time={steps: 4000, dt: 0.001}", "source.wavelet.frequency=15",  \
        "receivers=[[10, 10, 10]]"

static StoragePlan storage_when(const Solver *solver, TaskKind kind, bool is_repeated,
                                int64_t *count) {
    Task task = solver_task(solver, &solver->chosen);
    Imaging imaging;
    StoragePlan plan;
    Error error;
    cr_assert_eq(imaging_create(&task, kind, &imaging, &error), STATUS_OK, "%s", error.fact);
    imaging.is_repeated = is_repeated;
    task.imaging = &imaging;
    Resources resources = imaging_resources(&task, &solver->resources);
    cr_assert_eq(snapshot_storage_check(&resources, &plan, &error), STATUS_OK, "%s", error.fact);
    *count = snapshot_count(&imaging.snapshots);
    return plan;
}

static StoragePlan storage_for(const Solver *solver, TaskKind kind, int64_t *count) {
    return storage_when(solver, kind, false, count);
}

Test(snapshot_storage, a_ricker_wavelet_gets_about_eight_snapshots_a_period) {
    assert_has(planned(BORN, "time.dt=0.001")->plan_text, "a snapshot every 12 steps");
    assert_has(planned(BORN, "time.dt=0.002")->plan_text, "a snapshot every 6 steps");
    assert_has(planned(BORN, "imaging.snapshot_interval=1")->plan_text, "a snapshot every step");
    planned(BORN, "time.dt=0.002", "imaging.snapshot_interval=10");
    assert_has(warnings(), "the wavelet allows only 6");
    assert_has(refusal(BORN, "imaging.snapshot_interval=5"), "1 or even");
}

Test(snapshot_storage, what_fits_on_the_device_stays_there) {
    machine_add_gpus(1, 200 * GIB);
    int64_t count;
    StoragePlan plan = storage_for(planned(LARGE), TASK_GRADIENT, &count);
    cr_assert(plan.storage.device_snapshots == count && plan.host_bytes == 0 &&
              plan.recomputed == 0);
}

Test(snapshot_storage, imaging_memory_bounds_the_device_and_the_host_together) {
    machine_add_gpus(1, 12 * GIB);
    for (int gib = 3; gib <= 48; gib *= 2) {
        int64_t count;
        StoragePlan plan = storage_for(
            planned(LARGE, scratch_format("imaging.memory=%d", 1024 * gib)), TASK_GRADIENT, &count);
        cr_assert_leq(plan.device_bytes + plan.host_bytes, (double)(gib * GIB));
        cr_assert_leq(plan.device_bytes, (double)(9 * GIB));
        cr_assert(plan.recomputed > 0 && (gib < 24 || plan.recomputed < 2));
    }
}

Test(snapshot_storage, a_seventh_of_the_room_costs_less_than_one_more_run) {
    machine_add_gpus(1, 80 * GIB);
    int64_t count;
    StoragePlan plan = storage_for(planned(LARGE, "imaging.memory=20480"), TASK_GRADIENT, &count);
    cr_assert(plan.recomputed > 0 && plan.recomputed < 1, "%g", plan.recomputed);
}

Test(snapshot_storage, many_shots_use_the_host_unless_they_are_told_not_to) {
    machine_add_gpus(1, 24 * GIB);
    machine()->devices.cpu.free_bytes = 512 * GIB;
    machine()->devices.gpus[0].pcie_bytes_s = 25 * GIB;
    int64_t count;
    StoragePlan plan = storage_for(planned(LARGE, MANY_SHOTS(100)), TASK_GRADIENT, &count);
    cr_assert(plan.storage.host_snapshots > 0 && plan.recomputed == 0);
    plan = storage_for(planned(LARGE, MANY_SHOTS(100), "imaging.snapshots=device"), TASK_GRADIENT,
                       &count);
    cr_assert(plan.host_bytes == 0 && plan.recomputed > 0);
}

Test(snapshot_storage, one_shot_uses_the_host_only_if_its_gradient_will_be_asked_for_again) {
    machine_add_gpus(1, 80 * GIB);
    machine()->devices.cpu.free_bytes = 512 * GIB;
    machine()->devices.gpus[0].memory_bytes_s = 3000 * GIB;
    machine()->devices.gpus[0].pcie_bytes_s = 50 * GIB;
    int64_t count;
    cr_assert(storage_when(planned(LARGE), TASK_GRADIENT, false, &count).host_bytes == 0);
    cr_assert(storage_when(planned(LARGE), TASK_GRADIENT, true, &count).recomputed == 0);
}

Test(snapshot_storage, born_data_need_few_snapshots_and_recompute_none) {
    machine_add_gpus(1, 80 * GIB);
    int64_t count;
    StoragePlan plan = storage_for(planned(LARGE), TASK_BORN, &count);
    cr_assert(plan.device_bytes < (double)(16 * GIB) && plan.recomputed == 0);
}

Test(snapshot_storage, too_little_memory_is_refused_with_an_amount_that_works) {
    const char *message = refusal(BORN, "imaging.memory=1");
    assert_has(message, "imaging.memory is 1 MiB");
    const char *hint = strstr(message, "raise it to ");
    cr_assert_not_null(hint);
    planned(BORN, scratch_format("imaging.memory=%ld", strtol(hint + 12, NULL, 10)));
}

Test(snapshot_storage, small_2d_shots_on_a_gpu_are_imaged_together) {
    machine_add_gpus(1, 16 * GIB);
    int64_t count;
    const Solver *solver =
        planned("grid.shape=[101, 101]", "source.position=null", "receivers=[[10, 10]]",
                "shots={line: {from: [0, 0], to: [900, 0], count: 50}}");
    cr_assert_eq(storage_for(solver, TASK_GRADIENT, &count).storage.shots_together, 50);
}

Test(snapshot_storage, what_imaging_cannot_go_with_is_refused_by_name) {
    static const char *const RIVALS[][2] = {
        {"source.mode=set", "source.mode"},
        {"output.traces.components=[p, vz]", "output.traces.components"},
        {"output.traces.time_zero=peak", "output.traces.time_zero"},
        {"output.traces.subtract={velocity: 1900}", "output.traces.subtract"},
        {"output.volumes=[{name: a, every: 0.1}]", "output.volumes"},
        {"output.slices=[{name: a, axis: y, at: 500, every: 0.1}]", "output.slices"}};
    for (size_t i = 0; i < sizeof RIVALS / sizeof *RIVALS; i++)
        assert_has(refusal(BORN, RIVALS[i][0]),
                   scratch_format("born cannot be combined with this %s", RIVALS[i][1]));
}
