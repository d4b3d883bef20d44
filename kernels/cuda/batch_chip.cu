/* Steps 2D shots that stay on the chip. A shot is a chain of blocks, each with a strip of planes in
 * shared memory, and a chain takes one shot after another. */
#include "kernels/cuda/batch_strip.cuh"

namespace isofd {
namespace {

/* Long stencils need more than the 128 registers that 512 threads leave. */
constexpr int most_threads(int radius) {
    return radius <= 4 ? 512 : 384;
}

template <int R, int THREADS>
__global__ void __launch_bounds__(THREADS, 1)
    chip_steps(const __grid_constant__ ChipLaunch launch) {
    Strip<R> strip = {launch};
    int chain = blockIdx.x / launch.plan.strips, chains = gridDim.x / launch.plan.strips;
    for (int shot = launch.first_shot + chain; shot < launch.end_shot; shot += chains) {
        strip.start(launch.job.shots[shot]);
        strip.run(shot);
        if (launch.end_level <= launch.job.steps)
            strip.for_state([](const Quad &quad, Quad &kept) { kept = quad; });
        __syncthreads();
    }
}

int64_t inbox_bytes(const StripPlan &plan) {
    int64_t blocks = plan.strips > 1 ? plan.chains * plan.strips : 0;
    return blocks * EdgeExchange::SLOTS * 2 * plan.ghosts * plan.lanes * sizeof(uint4);
}

} // namespace

int chip_most_threads(int radius) {
    return most_threads(radius);
}

int64_t chip_state_bytes(const StripPlan &plan, bool is_kept) {
    int64_t block_bytes = plan.shared_bytes + 2 * SEGMENT_QUADS * sizeof(Quad) * plan.threads;
    return inbox_bytes(plan) + (is_kept ? block_bytes * plan.chains * plan.strips : 0);
}

void launch_on_chip(const BatchLaunch &batch, const StripPlan &plan, StripLists lists, int chains) {
    int radius = batch.job.weights.radius, row_quads = batch.job.all.row_quads();
    EdgeExchange edges = {(uint4 *)batch.state, plan.ghosts, plan.lanes};
    ChipLaunch launch = {batch, plan, lists, edges, row_quads};
    launch.state += inbox_bytes(plan) / sizeof(float);
    launch.per_lanes = (unsigned)divide_up(INT64_C(1) << 32, plan.lanes);
    launch.medium_floats = 4 * plan.most_planes;
    launch.level_floats = launch.medium_floats + 8 * plan.ghosts;
    int first_column = STRIP_HEADER_BYTES / 4 + z_rim(radius) / 4 * plan.pitch;
    launch.origin = first_column + 4 * plan.ghosts;
    launch.speed_at = first_column + 2 * launch.level_floats;
    note(cudaMemcpyToSymbolAsync(layer_profiles, lists.profiles, sizeof layer_profiles, 0,
                                 cudaMemcpyDeviceToDevice, runtime.streams[STREAM_MAIN]));
    if (plan.strips > 1)
        zero(STREAM_MAIN, batch.state, inbox_bytes(plan));

    /* The strips of a chain wait for each other, so all must be running. */
    int blocks = min(chains, batch.end_shot - batch.first_shot) * plan.strips;
    auto start = plan.strips > 1 ? cudaLaunchCooperativeKernel<void> : cudaLaunchKernel<void>;
    void *arguments[] = {&launch};
    with_radius(radius, [&](auto constant) {
        constexpr int R = decltype(constant)::value;
        auto kernel = chip_steps<R, most_threads(R)>;
        note(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  plan.shared_bytes));
        note(start((void *)kernel, blocks, plan.threads, arguments, plan.shared_bytes,
                   runtime.streams[STREAM_MAIN]));
    });
}

} // namespace isofd
