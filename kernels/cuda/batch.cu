/* The operators on a batch: choosing its kernel, keeping its memory, and cutting it into launches.
 */
#include "kernels/cuda/batch_pack.cuh"

#include <stdlib.h>

struct Batch {
    Domain domain;
    BatchLimits limits;
    int64_t shots_in_flight; /* of a long job */

    Block packed, state, source_table; /* on the device; they only grow */
    Block staging;                     /* pinned: the host's copy of `packed` */
    isofd::Packer packer;

    StripDemands demands; /* that `plan` was made for */
    StripPlan plan;       /* with no strips, shots go through L2 */
    isofd::StripLists lists;
    isofd::BatchLaunch last;
    int shot_count, wave_shots; /* of the job; in flight together */
    int launch_levels;          /* the most for one wave, or in all for several */
    char kernel_name[100];
};

namespace isofd {
namespace {

/* A step of a full wave takes about 5 us on the chip. Through L2, a multiprocessor makes about half
 * a million updates in a millisecond. */
constexpr int64_t MOST_LAUNCH_LEVELS = 1 << 15, L2_LAUNCH_UPDATES = 1 << 27;
constexpr int64_t TABLE_FLOATS = 1 << 24;

void plan_strips(Batch *batch, int64_t shots, int receiver_reach) {
    const cudaDeviceProp &device = runtime.properties;
    const BatchLimits &limits = batch->limits;
    if (shots == batch->demands.shots && receiver_reach == batch->demands.receiver_reach)
        return;
    int64_t shared_bytes = min_i64(device.sharedMemPerBlockOptin,
                                   limits.shared_bytes ? limits.shared_bytes : INT32_MAX);
    batch->demands = {device.multiProcessorCount,
                      (int)(shared_bytes + device.reservedSharedMemPerBlock),
                      (int)device.reservedSharedMemPerBlock,
                      chip_most_threads(domain_radius(&batch->domain)),
                      limits.strips,
                      limits.threads,
                      limits.shots_in_flight,
                      receiver_reach,
                      shots};
    if (limits.path == BATCH_THROUGH_L2 || domain_has_q(&batch->domain) ||
        !strips_plan(&batch->domain, &batch->demands, &batch->plan))
        batch->plan = {};
}

int64_t most_in_flight(const Batch *batch) {
    if (batch->plan.strips)
        return batch->plan.chains;
    int64_t fit = l2_shots_in_flight(batch->domain), most = batch->limits.shots_in_flight;
    return most ? min_i64(fit, most) : fit;
}

Status create(const Domain *domain, BatchLimits limits, Batch **batch, Error *error) {
    *batch = nullptr;
    if (!runtime.properties.cooperativeLaunch)
        return error_set(error, STATUS_WORKER, "%.95s cannot run batches of shots",
                         runtime.properties.name);
    if (box_cells(domain_box(domain)) > INT32_MAX / 8)
        return error_set(error, STATUS_WORKER, "the grid is too large for batches of shots");
    Batch *made = *batch = static_cast<Batch *>(calloc(1, sizeof *made));
    if (!made)
        return error_set(error, STATUS_WORKER, "no memory for a batch");
    made->domain = *domain;
    made->limits = limits;
    plan_strips(made, INT32_MAX, 0);
    made->shots_in_flight = most_in_flight(made);
    return STATUS_OK;
}

void release_staging(Block *block) {
    if (block->base)
        unlock_host(block->base);
    free(block->base);
    *block = {};
}

void destroy(Batch *batch) {
    if (!batch)
        return;
    release(&batch->packed);
    release(&batch->state);
    release(&batch->source_table);
    release_staging(&batch->staging);
    free(batch);
}

/* Jobs are alike, and freeing memory is slow, so a block is kept while it is large enough. */
Status reserve(Block *block, int64_t bytes, Error *error) {
    if (bytes <= block->bytes)
        return STATUS_OK;
    release(block);
    return allocate(bytes, false, block, error);
}

Status pack(Batch *batch, const BatchJob *job, Error *error) {
    Packer sizes = {};
    PackedJob counted = pack_job(batch->domain, *job, sizes);
    if (counted.term_count > INT32_MAX / 4 || job->shot_count > INT32_MAX / 4)
        return error_set(error, STATUS_WORKER, "a batch has too many shots or sources");
    pack_strips(batch->domain, batch->plan, counted, sizes);
    if (sizes.used > batch->staging.bytes) {
        int64_t bytes = round_up(sizes.used + sizes.used / 8, 4096);
        release_staging(&batch->staging);
        TRY(reserve(&batch->packed, bytes, error));
        if (!(batch->staging.base = aligned_alloc(4096, bytes)))
            return error_set(error, STATUS_WORKER, "no host memory for a batch");
        Error unpinned; /* the copy is then only slower */
        (void)!lock_host(batch->staging.base, bytes, &unpinned);
        batch->staging.bytes = bytes;
    }
    Packer &packer = batch->packer = {(char *)batch->staging.base, (char *)batch->packed.base, 0};
    batch->last = {pack_job(batch->domain, *job, packer)};
    batch->lists = pack_strips(batch->domain, batch->plan, batch->last.job, packer);
    copy(STREAM_MAIN, packer.device, packer.host, packer.used);
    return STATUS_OK;
}

/* The source cells of shots [first, end). */
int64_t count_cells(const Batch *batch, int first, int end) {
    const PackedShot *shots = batch->packer.on_host(batch->last.job.shots);
    return shots[end - 1].first_cell + shots[end - 1].cell_count - shots[first].first_cell;
}

int end_of_wave(const Batch *batch, int first) {
    return min(first + batch->wave_shots, batch->shot_count);
}

int all_levels(const Batch *batch) {
    return (int)round_up(batch->last.job.steps + 1, 2);
}

/* Shares the shots evenly among the fewest waves, and finds how far one launch may take a wave. */
Status plan_launches(Batch *batch, Error *error) {
    int64_t waves = divide_up(batch->shot_count, most_in_flight(batch));
    batch->wave_shots = (int)divide_up(batch->shot_count, waves);
    int64_t levels = MOST_LAUNCH_LEVELS, most_cells = 1;
    if (!batch->plan.strips)
        levels = min_i64(levels, L2_LAUNCH_UPDATES * runtime.properties.multiProcessorCount /
                                     (batch->wave_shots * box_cells(domain_box(&batch->domain))));
    if (batch->limits.launch_steps)
        levels = min_i64(levels, batch->limits.launch_steps);
    for (int first = 0; first < batch->shot_count; first += batch->wave_shots)
        most_cells = max_i64(most_cells, count_cells(batch, first, end_of_wave(batch, first)));
    batch->launch_levels = (int)max_i64(min_i64(levels, TABLE_FLOATS / most_cells - 1) / 2 * 2, 2);

    int64_t all_values = batch->last.job.sources.cell_count * (all_levels(batch) + 1);
    int64_t values = max_i64(min_i64(all_values, TABLE_FLOATS), 3 * most_cells);
    TRY(reserve(&batch->source_table, values * sizeof(float), error));
    if (!batch->plan.strips)
        return reserve(&batch->state, l2_state_bytes(batch->domain, batch->wave_shots), error);
    return reserve(&batch->state,
                   chip_state_bytes(batch->plan, batch->launch_levels < all_levels(batch)), error);
}

Status load_job(Batch *batch, const BatchJob *job, Error *error) {
    plan_strips(batch, job->shot_count, receiver_reach(*job));
    const StripPlan &plan = batch->plan;
    if (batch->limits.path == BATCH_ON_CHIP && !plan.strips)
        return error_set(error, STATUS_WORKER, "a shot does not fit on the chip");
    batch->shot_count = (int)job->shot_count;
    TRY(pack(batch, job, error));
    TRY(plan_launches(batch, error));
    batch->last.end_level = all_levels(batch);
    if (plan.strips)
        snprintf(batch->kernel_name, sizeof batch->kernel_name,
                 "on the chip, %d shots at once in %d x %d threads and %d KB", batch->wave_shots,
                 plan.strips, plan.threads, (int)divide_up(plan.shared_bytes, 1024));
    else
        snprintf(batch->kernel_name, sizeof batch->kernel_name, "through L2, %d shots at once",
                 batch->wave_shots);
    return STATUS_OK;
}

/* Moves batch->last on: to its wave's next levels, or to the next waves. */
void choose_launch(Batch *batch) {
    BatchLaunch &launch = batch->last;
    int levels = all_levels(batch);
    launch.first_level = launch.end_level % levels;
    launch.end_level = min(launch.first_level + batch->launch_levels, levels);
    if (launch.first_level > 0)
        return;
    int first = launch.first_shot = launch.end_shot;
    launch.end_shot = end_of_wave(batch, first);
    for (int waves = batch->plan.strips ? batch->launch_levels / levels : 1; waves > 1; waves--) {
        int end = end_of_wave(batch, launch.end_shot);
        if (end == launch.end_shot || count_cells(batch, first, end) * (levels + 1) > TABLE_FLOATS)
            break;
        launch.end_shot = end;
    }
    launch.first_cell = batch->packer.on_host(launch.job.shots)[first].first_cell;
    launch.cell_count = (int)count_cells(batch, first, launch.end_shot);
    launch.source_table = static_cast<float *>(batch->source_table.base);
    launch.state = static_cast<float *>(batch->state.base);
}

const BatchCheck *checks(const Batch *batch, int64_t shot) {
    return batch->packer.on_host(batch->last.job.checks) + shot * BATCH_CHECKS;
}

int64_t launch_next(Batch *batch) {
    const BatchLaunch &launch = batch->last;
    if (launch.end_shot == batch->shot_count && launch.end_level == all_levels(batch))
        return batch->shot_count;
    choose_launch(batch);
    Sources sources = launch.job.sources;
    sources.cells += launch.first_cell;
    sources.cell_count = launch.cell_count;
    tabulate_sources(sources, launch.first_level, launch.end_level - launch.first_level + 1,
                     static_cast<float *>(batch->source_table.base));
    if (batch->plan.strips)
        launch_on_chip(launch, batch->plan, batch->lists, batch->wave_shots);
    else
        launch_through_l2(launch, batch->domain);
    if (launch.end_level < all_levels(batch))
        return launch.first_shot;
    BatchCheck *made = launch.job.checks + (int64_t)launch.first_shot * BATCH_CHECKS;
    copy(STREAM_MAIN, batch->packer.on_host(made), made,
         (launch.end_shot - launch.first_shot) * sizeof(BatchCheck[BATCH_CHECKS]));
    return launch.end_shot;
}

} // namespace
} // namespace isofd

const BatchOperators cuda_batch_operators = {
    .create = isofd::create,
    .destroy = isofd::destroy,
    .shots_in_flight = [](const Batch *batch) { return batch->shots_in_flight; },
    .load = isofd::load_job,
    .launch = isofd::launch_next,
    .checks = isofd::checks,
    .kernel_name = [](const Batch *batch) -> const char * { return batch->kernel_name; },
};
