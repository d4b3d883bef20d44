/* Injecting sources and sampling receivers. */
#include "kernels/cuda/points.cuh"

namespace isofd {
namespace {

constexpr int THREADS = 256;

__global__ void inject_cells(Sources sources, View field, float sign, int64_t step, int x_lo,
                             int x_hi) {
    if (thread_index() >= sources.cell_count)
        return;
    SourceCell cell = sources.cells[thread_index()];
    Cell at = place_of(cell);
    if (at.x >= x_lo && at.x < x_hi)
        *field[at] = with_source(sources, source_value(sources, cell, step), sign, *field[at]);
}

__global__ void sample_receivers(Sampler sampler, View field, int64_t row) {
    sampler.sample(field, row, thread_index());
}

__global__ void tabulate_cells(Sources sources, int64_t first_step, float *table) {
    if (thread_index() < sources.cell_count)
        table[blockIdx.y * sources.cell_count + thread_index()] =
            source_value(sources, sources.cells[thread_index()], first_step + blockIdx.y);
}

} // namespace

void tabulate_sources(const Sources &sources, int64_t first_step, int steps, float *table) {
    if (sources.cell_count > 0)
        tabulate_cells<<<dim3(blocks_for(sources.cell_count, THREADS), steps), THREADS, 0,
                         runtime.streams[STREAM_MAIN]>>>(sources, first_step, table);
}

void inject(const Wavefield *wave, Stream stream, int64_t step, Target target, int64_t x_lo,
            int64_t x_hi) {
    const Sources &sources = wave->points.sources;
    if (sources.cell_count == 0 || box_is_empty(box_cut(sources.box, AXIS_X, x_lo, x_hi)))
        return;
    inject_cells<<<blocks_for(sources.cell_count, THREADS), THREADS, 0, runtime.streams[stream]>>>(
        sources, view_of(wave->fields[target.field]), target.sign, step, (int)x_lo, (int)x_hi);
}

void sample(const Wavefield *wave, Stream stream, int field, int64_t row) {
    unsigned blocks = blocks_for(wave->points.receivers.count * RECEIVER_THREADS, THREADS);
    if (blocks > 0)
        sample_receivers<<<blocks, THREADS, 0, runtime.streams[stream]>>>(
            sampler_for(wave), view_of(wave->fields[field]), row);
}

} // namespace isofd
