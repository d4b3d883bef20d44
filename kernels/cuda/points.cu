/* Injecting sources and sampling receivers. */
#include "kernels/cuda/points.cuh"

#include "kernels/cuda/launch.cuh"

namespace isofd {
namespace {

constexpr int THREADS = 128;

struct Injection {
    Sources sources;
    View field;
    float sign;
    int64_t step;
    CellRange box;

    INLINE void make(int64_t index) const {
        SourceCell cell = sources.cells[min(index, sources.cell_count - 1)];
        Cell at = place_of(cell);
        /* Wavelets in columns are made by kernels, so only their terms can be fetched early. */
        if (sources.columns) {
            prefetch(&sources.terms[cell.first_term]);
            await_earlier_kernels();
        }
        bool is_due = index < sources.cell_count && box.has(at);
        float value = is_due ? source_value(sources, cell, step) : 0;
        await_earlier_kernels();
        if (is_due)
            *field[at] = with_source(sources, value, sign, *field[at]);
    }
};

Injection injection_for(const Wavefield *wave, int64_t step, Target target, Box box) {
    return {wave->points.sources, view_of(wave->fields[target.field]), target.sign, step,
            range_of(box)};
}

unsigned injecting_blocks(const Sources &sources, Box box) {
    return box_is_empty(box_intersect(sources.box, box)) ? 0
                                                         : blocks_for(sources.cell_count, THREADS);
}

__global__ void inject_cells(const __grid_constant__ Injection injection) {
    injection.make(thread_index());
}

/* One thread's part of the usual receiver, of at most 8 taps along each axis. It takes the sum of
 * Sampler::sum, but with all its loads in flight together, so that it waits for memory only once.
 */
struct TapSquare {
    static constexpr int SIDE = RECEIVER_THREADS;
    Cell first;
    int count[AXES];
    float along_x[SIDE], along_y[SIDE], along_z;

    INLINE TapSquare(const Taps &taps, int k)
        : first{taps.first[AXIS_X], taps.first[AXIS_Y], taps.first[AXIS_Z] + k},
          along_z(taps.weight[AXIS_Z][k]) {
        UNROLL for (int axis = 0; axis < AXES; axis++) count[axis] = taps.count[axis];
        UNROLL for (int i = 0; i < SIDE; i++) {
            along_x[i] = taps.weight[AXIS_X][i];
            along_y[i] = taps.weight[AXIS_Y][i];
        }
    }

    INLINE bool holds_all_taps() const {
        return max(max(count[AXIS_X], count[AXIS_Y]), count[AXIS_Z]) <= SIDE;
    }

    template <bool HAS_DENSITY>
    INLINE float sum(const View &field, const View &root_density) const {
        float values[SIDE][SIDE], sum = 0;
        UNROLL for (int j = 0; j < SIDE; j++) {
            UNROLL for (int i = 0; i < SIDE; i++) {
                int64_t at = field[first] - field.origin + i * field.plane + j * field.row;
                bool is_tap = i < count[AXIS_X] && j < count[AXIS_Y];
                values[j][i] = is_tap ? field.origin[at] : 0;
                if (HAS_DENSITY)
                    values[j][i] *= is_tap ? root_density.origin[at] : 0;
            }
        }
        UNROLL for (int j = 0; j < SIDE; j++) {
            float line = 0;
            UNROLL for (int i = 0; i < SIDE; i++) line =
                i < count[AXIS_X] ? fmaf(along_x[i], values[j][i], line) : line;
            sum = j < count[AXIS_Y] ? fmaf(along_y[j], line, sum) : sum;
        }
        return fmaf(along_z, sum, 0);
    }
};

/* The blocks past those of the receivers make `injection`. */
template <bool HAS_DENSITY>
__global__ void __launch_bounds__(THREADS, 1)
    sample_receivers(Sampler sampler, View field, int64_t row, unsigned blocks,
                     Injection injection) {
    if (blockIdx.x >= blocks)
        return injection.make(thread_index() - (int64_t)blocks * THREADS);
    const Receivers &receivers = sampler.receivers;
    int64_t receiver = thread_index() / RECEIVER_THREADS;
    int k = threadIdx.x % RECEIVER_THREADS;
    TapSquare square(receivers.taps[min(receiver, receivers.count - 1)], k);
    await_earlier_kernels();
    if (!__all_sync(~0U, square.holds_all_taps()))
        return sampler.sample(field, row, thread_index());
    float sum = sum_of_threads(
        k < square.count[AXIS_Z] ? square.sum<HAS_DENSITY>(field, sampler.root_density) : 0);
    if (receiver < receivers.count && k == 0)
        receivers.block[row * receivers.count + receiver] = sum;
}

__global__ void tabulate_cells(Sources sources, int64_t first_step, float *table) {
    if (thread_index() < sources.cell_count)
        table[blockIdx.y * sources.cell_count + thread_index()] =
            source_value(sources, sources.cells[thread_index()], first_step + blockIdx.y);
}

void launch_sampling(const Wavefield *wave, Stream stream, int field, int64_t row,
                     unsigned more_blocks, const Injection &injection) {
    unsigned blocks = blocks_for(wave->points.receivers.count * RECEIVER_THREADS, THREADS);
    launch_early(wave->slab, stream,
                 wave->slab->medium.root_density.data ? sample_receivers<true>
                                                      : sample_receivers<false>,
                 {blocks + more_blocks, THREADS}, sampler_for(wave), view_of(wave->fields[field]),
                 row, blocks, injection);
}

} // namespace

void tabulate_sources(const Sources &sources, int64_t first_step, int steps, float *table) {
    if (sources.cell_count > 0)
        tabulate_cells<<<dim3(blocks_for(sources.cell_count, THREADS), steps), THREADS, 0,
                         runtime.streams[STREAM_MAIN]>>>(sources, first_step, table);
}

void inject(const Wavefield *wave, Stream stream, int64_t step, Target target, Box box) {
    if (unsigned blocks = injecting_blocks(wave->points.sources, box))
        launch_early(wave->slab, stream, inject_cells, {blocks, THREADS},
                     injection_for(wave, step, target, box));
}

void sample(const Wavefield *wave, Stream stream, int field, int64_t row) {
    if (wave->points.receivers.count > 0)
        launch_sampling(wave, stream, field, row, 0, {});
}

void inject_and_sample(const Wavefield *wave, int64_t step, Target target, Box box, int field,
                       int64_t row) {
    if (wave->points.receivers.count == 0)
        return inject(wave, STREAM_MAIN, step, target, box);
    launch_sampling(wave, STREAM_MAIN, field, row, injecting_blocks(wave->points.sources, box),
                    injection_for(wave, step, target, box));
}

} // namespace isofd
