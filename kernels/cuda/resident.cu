/* Many whole steps in one launch, for grids so small that launching a step's kernels would take
 * longer than running them. The blocks stay on the device and meet twice a step: once psi is
 * known, and once the new level is. */
#include "kernels/cuda/layer.cuh"
#include "kernels/cuda/points.cuh"
#include "kernels/cuda/tiling.cuh"

#include <cooperative_groups.h>
#include <utility>

namespace isofd {
namespace {

constexpr int THREADS = 512;

struct Residence {
    Step step;
    Layer layers[AXES][2]; /* unused ones have an empty span */
    bool has_layers;
    Sources sources;
    Span source_span;          /* in whole quads */
    const float *source_table; /* [step of this launch][source cell] */
    Sampler sampler;
    int64_t first_step, first_row;
    int steps;
};

template <int AXIS> INLINE const Layer *layer_at(const Residence &job, Cell at) {
    const Layer *layer = &job.layers[AXIS][job.layers[AXIS][1].span.has(AXIS, at.along(AXIS))];
    return layer->span.has(AXIS, at.along(AXIS)) ? layer : nullptr;
}

template <int R, int AXIS>
INLINE Across<R, AXIS> field_across(const Step &step, const View &field, Cell at) {
    return {[&](int d) { return field.beside(step.held, at, AXIS, d); },
            at.z + step.surface_offset};
}

template <int R, int AXIS> INLINE void step_psi(const Residence &job, const View &field, Cell at) {
    const Layer *layer = layer_at<AXIS>(job, at);
    if (!layer || !layer->damps<AXIS>(at))
        return;
    Quad slope = field_across<R, AXIS>(job.step, field, at).first_derivative(job.step.weights);
    store(layer->psi[at], layer->damping<AXIS>(at)(load(layer->psi[at]), slope));
}

/* Steps zeta, and returns scale (D1(psi) + zeta). Outside the zones it returns -0, the one value
 * that can be added without changing a bit. */
template <int R, int AXIS>
INLINE Quad correction(const Residence &job, const View &field, Cell at, Quad scale) {
    const Layer *layer = layer_at<AXIS>(job, at);
    if (!layer)
        return splat(-0.0F);
    const Weights &weights = job.step.weights;
    Quad zeta = load(layer->zeta[at]);
    Damping damping = layer->damping<AXIS>(at);
    Across<R, AXIS> psi([&](int d) { return layer->psi.beside(layer->span, at, AXIS, d); });
    Quad slope = psi.first_derivative(weights);
    Quad curvature = field_across<R, AXIS>(job.step, field, at).second_derivative(weights);
    zeta = damping(zeta, curvature + slope);
    store(layer->zeta[at], zeta);
    return scale * (slope + zeta);
}

INLINE bool comes_before(Cell a, Cell b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

/* The source cells of one quad: bit i of `cells` is set if its cell i is one. */
struct QuadSources {
    int first, cells;
};

INLINE QuadSources find_sources(const Residence &job, Cell at) {
    if (!job.source_span.has(at))
        return {0, 0};
    const SourceCell *cells = job.sources.cells;
    int count = (int)job.sources.cell_count;
    QuadSources found = {0, 0};
    for (int end = count; found.first < end;) {
        int middle = (found.first + end) / 2;
        if (comes_before(place_of(cells[middle]), at))
            found.first = middle + 1;
        else
            end = middle;
    }
    for (int i = found.first; i < count && comes_before(place_of(cells[i]), at.moved(AXIS_Z, 4));
         i++)
        found.cells |= 1 << (cells[i].at[AXIS_Z] - at.z);
    return found;
}

/* Summing a cell's terms is a chain of dependent loads, which every step would wait for. */
__global__ void tabulate_sources(Sources sources, int64_t first_step, float *table) {
    if (thread_index() < sources.cell_count)
        table[blockIdx.y * sources.cell_count + thread_index()] =
            source_value(sources, sources.cells[thread_index()], first_step + blockIdx.y);
}

/* Corrections go before the plain step at an even level and after it at an odd one. */
template <int R, bool FLAT>
INLINE void step_quad(const Residence &job, const View &field, const View &other, int step, Cell at,
                      QuadSources found) {
    const float *table = job.source_table + step * job.sources.cell_count + found.first;
    Quad values = each(
        [&](int i) { return found.cells >> i & 1 ? table[__popc(found.cells % (1 << i))] : 0; });
    auto injected = [&](float sign, Quad target) {
        return each([&](int i) {
            return found.cells >> i & 1
                       ? with_source(job.sources, values.cell[i], sign, target.cell[i])
                       : target.cell[i];
        });
    };
    Quad speed = load(job.step.speed[at]), centre = job.step.centre_at(at);
    Quad target = load(other[at]);
    Stencil stencil = gather<R, FLAT>(job.step, field, at);
    bool is_odd = (job.first_step + step) % 2, is_set = job.sources.mode == SOURCE_SET;
    Quad scale = is_odd ? speed : -speed;
    Quad along_x = correction<R, AXIS_X>(job, field, at, scale);
    Quad along_y = FLAT ? splat(-0.0F) : correction<R, AXIS_Y>(job, field, at, scale);
    Quad along_z = correction<R, AXIS_Z>(job, field, at, scale);
    if (is_odd) {
        target = stencil.next(target, speed, centre);
        target = (is_set ? target : injected(1, target)) + along_x + along_y + along_z;
    } else {
        target = target + along_z + along_y + along_x;
        target = stencil.next(is_set ? target : injected(-1, target), speed, centre);
    }
    if (is_set)
        target = injected(1, target);
    store(other[at], target);
}

template <int R, bool FLAT>
__global__ void __launch_bounds__(THREADS, 1)
    resident_steps(const __grid_constant__ Residence job) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    View field = job.step.current, other = job.step.previous;
    unsigned first = (unsigned)thread_index(), stride = (unsigned)thread_count();
    unsigned quads = (unsigned)job.step.box.quads();
    /* Most threads have one quad, whose search is then made once. */
    Cell first_at = job.step.box.quad_at(first);
    QuadSources first_found = find_sources(job, first_at);
    /* Receivers start at the last block, which has the fewest quads. */
    int64_t first_sampler = (int64_t)(gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
    int64_t samplers = (job.sampler.receivers.count * RECEIVER_THREADS + 31) / 32 * 32;

    for (int i = 0; i < job.steps; i++) {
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
                               quad == first ? first_found : find_sources(job, at));
        }
        grid.sync();
        float *newest = other.origin;
        other.origin = field.origin;
        field.origin = newest;
        for (int64_t thread = first_sampler; thread < samplers; thread += stride)
            job.sampler.sample(field, job.first_row + i, thread);
    }
}

template <int R, bool FLAT> void launch(Residence &job) {
    static const int resident = count_resident(resident_steps<R, FLAT>, THREADS, 0);
    /* A small grid is spread over the whole device, in smaller blocks. */
    int64_t wanted = job.step.box.quads() + job.sampler.receivers.count * RECEIVER_THREADS;
    int threads = (int)clamp_i64(round_up(divide_up(wanted, resident), 32), 128, THREADS);
    void *arguments[] = {&job};
    note(cudaLaunchCooperativeKernel((void *)resident_steps<R, FLAT>,
                                     min(blocks_for(wanted, threads), (unsigned)resident), threads,
                                     arguments, 0, runtime.streams[LANE_MAIN]));
}

void run_steps(const Slab *slab, Residence &job) {
    const Sources &sources = job.sources;
    if (sources.cell_count > 0)
        tabulate_sources<<<dim3(blocks_for(sources.cell_count, THREADS), job.steps), THREADS, 0,
                           runtime.streams[LANE_MAIN]>>>(
            sources, job.first_step + (sources.mode == SOURCE_SET), runtime.scratch);
    with_radius(slab->weights.radius, [&](auto radius) {
        if (slab->partition.domain.dimensions == 2)
            launch<decltype(radius)::value, true>(job);
        else
            launch<decltype(radius)::value, false>(job);
    });
}

} // namespace

void run_resident(const Slab *slab, Pass pass, int64_t row) {
    Residence job = {};
    job.step = step_for(slab, pass, slab->own);
    int counts[AXES] = {};
    for (int i = 0; i < slab->absorber_count; i++) {
        int axis = slab->absorbers[i].zone.axis;
        job.layers[axis][counts[axis]++] = layer_of(slab, slab->absorbers[i]);
    }
    job.has_layers = slab->absorber_count > 0;
    job.sources = slab->sources;
    job.source_span = span_of(slab->sources.box);
    job.source_span.lo[AXIS_Z] = job.source_span.lo[AXIS_Z] / 4 * 4;
    job.sampler = sampler_for(slab);
    job.source_table = runtime.scratch;
    int most_steps = (int)min_i64(SCRATCH_FLOATS / (job.sources.cell_count + 1), 4096);
    for (int done = 0; done < pass.steps; done += job.steps) {
        job.first_step = pass.step + done;
        job.first_row = row + done;
        job.steps = min(most_steps, pass.steps - done);
        run_steps(slab, job);
        if (job.steps % 2)
            std::swap(job.step.current, job.step.previous);
    }
}

} // namespace isofd
