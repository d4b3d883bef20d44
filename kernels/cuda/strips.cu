/* The resident kernel for a 2D grid that fits on the chip. Each block keeps a strip of planes in
 * shared memory and each thread one quad's state in registers, so a step reads only the planes
 * beside its strip from L2, and the blocks meet once. As between workers, psi across x is computed
 * again on a radius of the neighbours' planes. The blocks after the strips sample the receivers. */
#include "kernels/cuda/resident.cuh"

#include <cuda_pipeline.h>

namespace isofd {
namespace {

constexpr int MAX_THREADS = 640;

struct Strips {
    int count, planes; /* of each */
    int pitch;         /* floats in a plane, with zeros at both ends */

    /* The field with two radii of ghosts a side, psi across x with one, and psi across z. */
    __host__ __device__ int shared_floats(int radius) const {
        return (3 * planes + 6 * radius) * pitch;
    }
};

/* One quad's memory fields for one axis. psi lies in shared memory, for its neighbours to read. */
template <int R, int AXIS> struct Memory {
    const Layer *layer;
    bool damps;
    float *psi;
    int stride;
    Quad zeta = {};
    Damping damping = {};

    INLINE Memory(const ResidentRun &job, Cell at, bool exists, float *own_psi, int pitch)
        : layer(exists ? job.layer_at<AXIS>(at) : nullptr), damps(layer && layer->damps<AXIS>(at)),
          psi(own_psi), stride(AXIS == AXIS_X ? pitch : 1) {
        if (!damps)
            return;
        store(psi, load(layer->psi[at]));
        zeta = load(layer->zeta[at]);
        damping = layer->damping<AXIS>(at);
    }

    INLINE Across<R, AXIS> across(const float *quad, int depth = NO_SURFACE) const {
        return {[&](int d) { return load(quad + d * stride); }, depth};
    }

    INLINE void step_psi(const Weights &weights, const float *field, int depth) const {
        if (damps)
            store(psi, damping(load(psi), across(field, depth).first_derivative(weights)));
    }

    INLINE void correct(const Weights &weights, const float *field, int depth, Quad scale,
                        Corrections &corrections) {
        if (!layer)
            return;
        Quad slope = across(psi).first_derivative(weights);
        zeta = damping(zeta, across(field, depth).second_derivative(weights) + slope);
        corrections.along[AXIS] = scale * (slope + zeta);
    }

    INLINE void save(Cell at) const {
        if (!damps)
            return;
        store(layer->psi[at], load(psi));
        store(layer->zeta[at], zeta);
    }
};

/* Calls `body(by)` for this thread's share of the `depth` ghost planes on both sides of its strip
 * that lie in the grid, each `by` planes from its own. */
template <class Body>
INLINE void for_ghosts(const Step &step, const Strips &strips, Cell at, int plane, int depth,
                       Body body) {
    for (int ghost = plane; ghost < 2 * depth && plane < strips.planes; ghost += strips.planes) {
        int by = (ghost < depth ? ghost - depth : ghost - depth + strips.planes) - plane;
        if (step.box.has(AXIS_X, at.x + by))
            body(by);
    }
}

template <int R>
INLINE void step_strip(const ResidentRun &job, const Strips &strips, float *shared) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const Step &step = job.step;
    const Weights &weights = step.weights;
    int plane = threadIdx.x / step.box.row_quads(), first = blockIdx.x * strips.planes;
    Cell at = {first + plane, 0, 4 * (int)(threadIdx.x % step.box.row_quads())};
    bool exists = plane < strips.planes && step.box.has(at);
    int pitch = strips.pitch, depth = at.z + step.surface_offset;
    float *field = shared + (plane + 2 * R) * pitch + z_rim(R) + at.z;
    float *psi_x = field + (strips.planes + 3 * R) * pitch;
    for (int i = threadIdx.x; i < strips.shared_floats(R); i += blockDim.x)
        shared[i] = 0;
    __syncthreads();

    Memory<R, AXIS_X> across_x(job, at, exists, psi_x, pitch);
    Memory<R, AXIS_Z> across_z(job, at, exists, psi_x + (strips.planes + R) * pitch, pitch);
    bool is_in_x_region = __syncthreads_or(across_x.layer != nullptr);
    int psi_ghosts = is_in_x_region ? R : 0;
    for_ghosts(step, strips, at, plane, psi_ghosts, [&](int by) {
        Memory<R, AXIS_X>(job, at.moved(AXIS_X, by), true, psi_x + by * pitch, pitch);
    });
    auto fetch = [&](const View &view) { return exists ? load(view[at]) : Quad{}; };
    Quad value = fetch(step.current), previous = fetch(step.previous), speed = fetch(step.speed);
    Quad centre = exists ? step.centre_at(at) : Quad{};
    QuadSources found = exists ? job.find_sources(at) : QuadSources{};

    for (int i = 0; i < job.steps; i++) {
        const float *level = (i % 2 ? step.previous : step.current)[at];
        for_ghosts(step, strips, at, plane, R + psi_ghosts, [&](int by) {
            __pipeline_memcpy_async(field + by * pitch, level + by * step.current.plane,
                                    sizeof(Quad));
        });
        __pipeline_commit();
        Quad source_values = job.source_values(i, found);
        if (exists)
            store(field, value);
        __pipeline_wait_prior(0);
        __syncthreads();

        across_x.step_psi(weights, field, depth);
        across_z.step_psi(weights, field, depth);
        for_ghosts(step, strips, at, plane, psi_ghosts, [&](int by) {
            Cell ghost = at.moved(AXIS_X, by);
            const Layer *layer = job.layer_at<AXIS_X>(ghost);
            if (!layer || !layer->damps<AXIS_X>(ghost))
                return;
            Damping damping = layer->damping<AXIS_X>(ghost);
            Quad slope = across_x.across(field + by * pitch).first_derivative(weights);
            store(psi_x + by * pitch, damping(load(psi_x + by * pitch), slope));
        });
        __syncthreads();

        if (exists) {
            Corrections corrections;
            Quad scale = job.is_odd(i) ? speed : -speed;
            across_x.correct(weights, field, depth, scale, corrections);
            across_z.correct(weights, field, depth, scale, corrections);
            Stencil stencil = gather<R, true>(weights, depth, [&](int axis, int by) {
                return load(field + by * (axis == AXIS_X ? pitch : 1));
            });
            value =
                job.next(i, stencil, previous, speed, centre, corrections, found, source_values);
            previous = stencil.value;
            store((i % 2 ? step.current : step.previous)[at], value);
        }
        grid.sync();
    }
    across_x.save(at);
    across_z.save(at);
}

template <int R>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    strip_steps(const __grid_constant__ ResidentRun job, const Strips strips) {
    extern __shared__ __align__(16) float shared[];
    if (blockIdx.x < strips.count)
        return step_strip<R>(job, strips, shared);
    for (int i = 0; i < job.steps; i++) {
        cooperative_groups::this_grid().sync();
        job.sample(i, thread_index() - strips.count * blockDim.x,
                   thread_count() - strips.count * blockDim.x);
    }
}

} // namespace

bool run_in_strips(ResidentRun &job) {
    const cudaDeviceProp &device = runtime.properties;
    int radius = job.step.weights.radius, quads = job.step.box.row_quads();
    int length = job.step.box.length(AXIS_X);
    int samplers = (int)min_i64(divide_up(job.sampling_threads(), MAX_THREADS / 2),
                                divide_up(device.multiProcessorCount, 7));
    Strips strips = {0, (int)divide_up(length, max(device.multiProcessorCount - samplers, 1)),
                     4 * quads + 2 * z_rim(radius)};
    strips.count = (int)divide_up(length, strips.planes);
    int64_t threads = max_i64(round_up((int64_t)strips.planes * quads, 32), MAX_THREADS / 2);
    if (threads > MAX_THREADS ||
        strips.shared_floats(radius) * sizeof(float) > device.sharedMemPerBlockOptin)
        return false;

    int shared_bytes = strips.shared_floats(radius) * sizeof(float);
    void *arguments[] = {&job, &strips};
    with_radius(radius, [&](auto constant) {
        auto kernel = strip_steps<decltype(constant)::value>;
        note(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  shared_bytes));
        note(cudaLaunchCooperativeKernel((void *)kernel, strips.count + samplers, (unsigned)threads,
                                         arguments, shared_bytes, runtime.streams[STREAM_MAIN]));
    });
    return true;
}

} // namespace isofd
