#include "coordinator/plan/batch_size.h"

#include "coordinator/plan/balance.h"
#include "coordinator/plan/fit.h"
#include "proto/batching.h"

#include <inttypes.h>
#include <math.h>

/* Low guesses at cell updates a second, and how long a batch should last: on a GPU long enough to
 * hide its start and end, and on the CPU short enough for the cores to end together. */
static const double GPU_CELLS_PER_S = 1e11, GPU_BATCH_S = 4;
static const double CPU_CELLS_PER_S = 5e8, CPU_BATCH_S = 0.2;

enum {
    MOST_SHOTS = 1 << 16,
    MOST_SHOT_SAMPLES = 1 << 26, /* before they are resampled, and after */
    CORE_CELLS = 2000000
};

static double shot_cells(const Workload *work) {
    return (double)box_cells(domain_box(&work->largest));
}

bool batch_size_suits_a_core(const Workload *work) {
    return shot_cells(work) <= CORE_CELLS;
}

static const char *find_obstacle(const Workload *work, int team_size) {
    if (work->batch_obstacle)
        return work->batch_obstacle;
    if (team_size > 1)
        return "several workers share each shot";
    if (work->receivers * max_i64(work->steps, work->samples) > MOST_SHOT_SAMPLES)
        return "a shot has too many receivers and samples";
    return NULL;
}

/* `shot_s` is how long a shot is under way, which on a GPU it is beside many others. */
static const char *find_drawback(const Workload *work, double shot_s, double batch_s) {
    const Settings *settings = work->settings;
    if (settings->kernel != KERNEL_AUTO || settings->steps_per_pass == 2)
        return "the run file chooses the kernels";
    if (settings->checkpoint_interval_s > 0 && shot_s > settings->checkpoint_interval_s / 4)
        return "run.checkpoint_interval asks for checkpoints, which a batch does not take";
    return shot_s > batch_s ? "a shot has too many steps to go without checkpoints" : NULL;
}

/* A GPU holds the samples and traces of one group of shots, and the media and points of two; the
 * host holds those too, and the media once more. Returns whether the team has room for that. */
static bool add_memory(const Workload *work, const Machine *machine, const TeamPlan *team,
                       BatchSize *size) {
    const Device *gpu = machine_device(machine, team->devices[0]);
    double shots = (double)work->chosen_shots, most = (double)batching_group_bytes(gpu->free_bytes);
    double medium = batching_medium_arrays(&work->largest) * shot_cells(work) * sizeof(float);
    double samples = (double)(work->receivers * (work->steps + 1 + work->samples)) * sizeof(float);
    double inputs = 1.125 * (fmin(shots * medium, most) +
                             fmin(shots * (double)teams_job_bytes(work), MOST_MESSAGE_BYTES));
    double bytes =
        2 * (BATCH_WORK_BYTES + inputs) + fmin(shots * samples, most) + RESAMPLER_WORK_BYTES;
    size->device_bytes = fmax(size->device_bytes, bytes);
    size->host_bytes = fmax(size->host_bytes, 3 * inputs);
    Partition alone = fit_least_partition(work, machine, team);
    return balance_member_bytes(work, machine, team, &alone, 0) + bytes <=
           (double)team->budget_bytes[0];
}

Status batch_size_choose(const Workload *work, const Machine *machine, const TeamPlan *teams,
                         int team_count, BatchSize *size, Error *error) {
    int64_t asked = work->settings->batch;
    bool is_gpu = teams->devices[0] >= 0;
    const char *obstacle = find_obstacle(work, teams->members);
    *size = (BatchSize){.most_shots = asked > 1 ? min_i64(asked, MOST_SHOTS) : 0};
    for (int i = 0; is_gpu && batching_pays(&work->largest) && !obstacle && i < team_count; i++)
        if (!add_memory(work, machine, &teams[i], size))
            obstacle = "a GPU has too little memory free";
    if (asked > 1 && obstacle) {
        error_write(error, STATUS_INPUT, settings_where(work->settings, "run.batch"),
                    "run.batch is %" PRId64 ", but %s", asked, obstacle);
        return error_hint(error, "remove it to have it chosen");
    }
    if (asked > 0 || (is_gpu && !batching_pays(&work->largest)))
        return STATUS_OK;

    double batch_s = is_gpu ? GPU_BATCH_S : CPU_BATCH_S;
    double cell_s = (double)work->steps / (is_gpu ? GPU_CELLS_PER_S : CPU_CELLS_PER_S);
    double cells_in_flight = is_gpu ? BATCH_CELLS_IN_FLIGHT : shot_cells(work);
    const char *reason =
        obstacle ? obstacle : find_drawback(work, cell_s * cells_in_flight, batch_s);
    size->yields_to_checkpoints = !is_gpu || work->chosen_shots == 1;
    size->reason = size->yields_to_checkpoints ? NULL : reason;
    if (!reason)
        size->most_shots =
            (int64_t)fmin(fmax(batch_s / (cell_s * shot_cells(work)), 1), MOST_SHOTS);
    return STATUS_OK;
}
