#include "coordinator/plan/teams.h"

static int64_t budget_bytes(const Workload *work, const Machine *machine, const DeviceShare *share,
                            int device, int workers) {
    int64_t free_bytes = machine_device(machine, device)->free_bytes;
    if (device < 0) {
        /* The probe looked before any coordinator had loaded its model. */
        free_bytes -= share->coordinators * work->model_bytes;
    }
    return max_i64(free_bytes, 0) / ((int64_t)workers * share->coordinators);
}

TeamPlan teams_place(const Workload *work, const Machine *machine, const DeviceShare *share,
                     int count, int size, int index) {
    int workers = count * size, used = (int)min_i64(share->count, workers);
    int workers_on[MAX_DEVICES] = {0};
    for (int rank = 0; rank < workers; rank++)
        workers_on[rank * used / workers]++;
    TeamPlan team = {.first_rank = index * size, .members = size, .is_one_of_several = count > 1};
    for (int member = 0; member < size; member++) {
        int place = (team.first_rank + member) * used / workers;
        team.devices[member] = share->indices[place];
        team.budget_bytes[member] =
            budget_bytes(work, machine, share, share->indices[place], workers_on[place]);
    }
    return team;
}

int teams_members_beside(const TeamPlan *team, int member) {
    int count = 0;
    for (int other = 0; other < team->members; other++)
        count += team->devices[other] == team->devices[member];
    return count;
}

Coarsening teams_coarsening(const Workload *work) {
    Coarsening words;
    snprintf(words.text, sizeof words.text, "a coarser grid (a larger grid.spacing%s%s)",
             work->settings->grid.shape.count ? ", with fewer nodes in grid.shape" : "",
             work->pinning);
    return words;
}
