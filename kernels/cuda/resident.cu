/* The resident kernel for any small grid. The arrays stay in L2, and the blocks meet twice a step:
 * once psi is known, and once the new level is. */
#include "kernels/cuda/resident_quad.cuh"
#include "kernels/cuda/tiling.cuh"

#include <utility>

namespace isofd {
namespace {

constexpr int THREADS = 512;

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
        auto attenuate_if = [&](bool is_due) {
            for (unsigned quad = first; is_due && quad < quads; quad += stride) {
                Cell at = job.step.box.quad_at(quad);
                attenuate_quad(job, field, other, i, at,
                               quad == first ? first_found : job.find_sources(at));
            }
        };
        bool has_q = job.attenuation.inverse_q.origin;
        if (job.has_layers) {
            for (unsigned quad = first; quad < quads; quad += stride)
                step_psi<R, FLAT>(job, field,
                                  quad == first ? first_at : job.step.box.quad_at(quad));
            grid.sync();
        }
        attenuate_if(has_q && !job.is_odd(i));
        for (unsigned quad = first; quad < quads; quad += stride) {
            Cell at = quad == first ? first_at : job.step.box.quad_at(quad);
            step_quad<R, FLAT>(job, field, other, i, at,
                               quad == first ? first_found : job.find_sources(at));
        }
        attenuate_if(has_q && job.is_odd(i));
        grid.sync();
        /* Receivers start at the last block, which has the fewest quads. */
        job.sample(i, (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x, stride);
    }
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
    tabulate_sources(sources, job.first_step + (sources.mode == SOURCE_SET), job.steps,
                     runtime.scratch);
    bool is_flat = wave->slab->partition.domain.dimensions == 2;
    if (is_flat && !job.attenuation.inverse_q.origin && run_in_strips(job))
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
    job.attenuation = attenuation_for(wave);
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
