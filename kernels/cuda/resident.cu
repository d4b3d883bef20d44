/* The resident kernel for any small grid. The arrays stay in L2, and the blocks meet twice a step:
 * once psi is known, and once the new level is. */
#include "kernels/cuda/resident.cuh"
#include "kernels/cuda/tiling.cuh"

#include <utility>

namespace isofd {
namespace {

constexpr int THREADS = 512;

template <int R, int AXIS>
INLINE Across<R, AXIS> field_across(const Step &step, const View &field, Cell at) {
    return {[&](int d) { return field.beside(step.held, at, AXIS, d); },
            at.z + step.surface_offset};
}

template <int R, int AXIS>
INLINE void step_psi(const ResidentRun &job, const View &field, Cell at) {
    const Layer *layer = job.layer_at<AXIS>(at);
    if (!layer || !layer->damps<AXIS>(at))
        return;
    Quad slope = field_across<R, AXIS>(job.step, field, at).first_derivative(job.step.weights);
    store(layer->psi[at], layer->damping<AXIS>(at)(load(layer->psi[at]), slope));
}

template <int R, int AXIS>
INLINE void correct(const ResidentRun &job, const View &field, Cell at, Quad scale,
                    Corrections &corrections) {
    const Layer *layer = job.layer_at<AXIS>(at);
    if (!layer)
        return;
    const Weights &weights = job.step.weights;
    Quad zeta = load(layer->zeta[at]);
    Damping damping = layer->damping<AXIS>(at);
    Across<R, AXIS> psi([&](int d) { return layer->psi.beside(layer->span, at, AXIS, d); });
    Quad slope = psi.first_derivative(weights);
    Quad curvature = field_across<R, AXIS>(job.step, field, at).second_derivative(weights);
    zeta = damping(zeta, curvature + slope);
    store(layer->zeta[at], zeta);
    corrections.along[AXIS] = scale * (slope + zeta);
}

template <int R, bool FLAT>
INLINE void step_quad(const ResidentRun &job, const View &field, const View &other, int step,
                      Cell at, QuadSources found) {
    Quad values = job.source_values(step, found), previous = load(other[at]);
    Quad speed = load(job.step.speed[at]), centre = job.step.centre_at(at);
    Stencil stencil = gather<R, FLAT>(job.step, field, at);
    Quad scale = job.is_odd(step) ? speed : -speed;
    Corrections corrections;
    correct<R, AXIS_X>(job, field, at, scale, corrections);
    if constexpr (!FLAT)
        correct<R, AXIS_Y>(job, field, at, scale, corrections);
    correct<R, AXIS_Z>(job, field, at, scale, corrections);
    store(other[at], job.next(step, stencil, previous, speed, centre, corrections, found, values));
}

template <int R, bool FLAT>
__global__ void __launch_bounds__(THREADS, 1)
    resident_steps(const __grid_constant__ ResidentRun job) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    unsigned first = (unsigned)thread_index(), stride = (unsigned)thread_count();
    unsigned quads = (unsigned)job.step.box.quads();
    /* Most threads have one quad, whose search is then made once. */
    Cell first_at = job.step.box.quad_at(first);
    QuadSources first_found = job.find_sources(first_at);

    for (int i = 0; i < job.steps; i++) {
        const View &field = i % 2 ? job.step.previous : job.step.current;
        const View &other = i % 2 ? job.step.current : job.step.previous;
        if (job.has_layers) {
            for (unsigned quad = first; quad < quads; quad += stride) {
                Cell at = quad == first ? first_at : job.step.box.quad_at(quad);
                step_psi<R, AXIS_X>(job, field, at);
                if constexpr (!FLAT)
                    step_psi<R, AXIS_Y>(job, field, at);
                step_psi<R, AXIS_Z>(job, field, at);
            }
            grid.sync();
        }
        for (unsigned quad = first; quad < quads; quad += stride) {
            Cell at = quad == first ? first_at : job.step.box.quad_at(quad);
            step_quad<R, FLAT>(job, field, other, i, at,
                               quad == first ? first_found : job.find_sources(at));
        }
        grid.sync();
        /* Receivers start at the last block, which has the fewest quads. */
        job.sample(i, (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x, stride);
    }
}

/* Summing a cell's terms is a chain of dependent loads, which every step would wait for. */
__global__ void tabulate_sources(Sources sources, int64_t first_step, float *table) {
    if (thread_index() < sources.cell_count)
        table[blockIdx.y * sources.cell_count + thread_index()] =
            source_value(sources, sources.cells[thread_index()], first_step + blockIdx.y);
}

template <int R, bool FLAT> void launch(ResidentRun &job) {
    static const int resident = count_resident(resident_steps<R, FLAT>, THREADS, 0);
    /* A small grid is spread over the whole device, in smaller blocks. */
    int64_t wanted = job.step.box.quads() + job.sampling_threads();
    int threads = (int)clamp_i64(round_up(divide_up(wanted, resident), 32), 128, THREADS);
    void *arguments[] = {&job};
    note(cudaLaunchCooperativeKernel((void *)resident_steps<R, FLAT>,
                                     min(blocks_for(wanted, threads), (unsigned)resident), threads,
                                     arguments, 0, runtime.streams[STREAM_MAIN]));
}

void run_steps(const Wavefield *wave, ResidentRun &job) {
    const Sources &sources = job.sources;
    if (sources.cell_count > 0)
        tabulate_sources<<<dim3(blocks_for(sources.cell_count, THREADS), job.steps), THREADS, 0,
                           runtime.streams[STREAM_MAIN]>>>(
            sources, job.first_step + (sources.mode == SOURCE_SET), runtime.scratch);
    bool is_flat = wave->slab->partition.domain.dimensions == 2;
    if (is_flat && run_in_strips(job))
        return;
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        if (is_flat)
            launch<decltype(radius)::value, true>(job);
        else
            launch<decltype(radius)::value, false>(job);
    });
}

} // namespace

void run_resident(const Wavefield *wave, Pass pass, int64_t row) {
    ResidentRun job = {};
    job.step = step_for(wave, pass, wave->slab->own);
    int counts[AXES] = {};
    for (int i = 0; i < wave->slab->medium.absorber_count; i++) {
        int axis = wave->slab->medium.absorbers[i].region.axis;
        job.layers[axis][counts[axis]++] = layer_of(wave, i);
    }
    job.has_layers = wave->slab->medium.absorber_count > 0;
    job.sources = wave->points.sources;
    job.source_span = range_of(wave->points.sources.box);
    job.source_span.lo[AXIS_Z] = job.source_span.lo[AXIS_Z] / 4 * 4;
    job.sampler = sampler_for(wave);
    job.source_table = runtime.scratch;
    int most_steps = (int)min_i64(SCRATCH_FLOATS / (job.sources.cell_count + 1), 4096);
    for (int done = 0; done < pass.steps; done += job.steps) {
        job.first_step = pass.step + done;
        job.first_row = row + done;
        job.steps = min(most_steps, pass.steps - done);
        run_steps(wave, job);
        if (job.steps % 2)
            std::swap(job.step.current, job.step.previous);
    }
}

} // namespace isofd
