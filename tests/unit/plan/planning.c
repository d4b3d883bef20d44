#include "tests/unit/plan/planning.h"

#include "coordinator/log/log.h"
#include "kernels/backend.h"
#include "tests/support/scratch.h"

#include <string.h>

static const char RUN_FILE[] = "grid: {shape: [101, 101, 101], spacing: 10}\n"
                               "model: {velocity: 2000}\n"
                               "time: {duration: 1}\n"
                               "source:\n"
                               "  position: [500, 500, 500]\n"
                               "  wavelet: {frequency: 10}\n";

static Settings *last_settings;
static Solver last_solver;

MadeUpMachine *machine(void) {
    static MadeUpMachine made = {.devices = {.cpu = {.index = -1,
                                                     .kernels = 1U << KERNEL_PORTABLE,
                                                     .free_bytes = INT64_C(64) << 30,
                                                     .cores = 8},
                                             .gpu_trouble = "there is no driver"}};
    made.devices.cpu.traits = *cpu_backend.traits;
    return &made;
}

void machine_add_gpus(int count, int64_t free_bytes) {
    DeviceList *devices = &machine()->devices;
    for (int i = 0; i < count; i++, devices->gpu_count++)
        devices->gpus[devices->gpu_count] =
            (Device){.index = devices->gpu_count,
                     .kernels = 1U << KERNEL_PORTABLE | 1U << KERNEL_HOPPER,
                     .total_bytes = free_bytes,
                     .free_bytes = free_bytes,
                     .traits = {.overhead_bytes = 640000000, .two_step_least_cells = 12000000},
                     .name = "Imagined"};
}

static Status make(const char *const *overrides, Error *error) {
    solver_destroy(&last_solver);
    settings_destroy(last_settings);
    last_settings = NULL;
    log_mute(true);
    int count = 0;
    while (overrides[count])
        count++;
    cr_assert_eq(settings_parse(scratch_path("run.yaml"), RUN_FILE, sizeof RUN_FILE - 1, overrides,
                                count, &last_settings, error),
                 STATUS_OK, "%s", error->fact);
    Machine made_up = {machine()->devices,
                       machine()->peers.ranks > 1 ? machine()->peers : LONE_PEER};
    return solver_create(last_settings, &made_up, machine()->shots, &last_solver, error);
}

const Solver *planned_list(const char *const *overrides) {
    Error error;
    cr_assert_eq(make(overrides, &error), STATUS_OK, "%s", error.fact);
    return &last_solver;
}

const char *refusal_list(const char *const *overrides) {
    Error error;
    cr_assert_eq(make(overrides, &error), STATUS_INPUT, "%s was not refused", overrides[0]);
    return whole_message(&error);
}

const char *warnings(void) {
    const char *all = "";
    for (int i = 0; log_kept_warning(i); i++)
        all = scratch_format("%s%s\n", all, log_kept_warning(i));
    return all;
}

const char *layout(const Solver *solver) {
    const char *text = "";
    for (int t = 0; t < solver->resources.team_count; t++) {
        const TeamPlan *team = &solver->resources.teams[t];
        cr_assert_eq(team->first_rank, t * solver->resources.team_size);
        for (int m = 0; m < team->members; m++)
            text = scratch_format("%s%s%d", text, m ? " " : t ? " | " : "", team->devices[m]);
    }
    return text;
}
