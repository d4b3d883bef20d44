/* The absorbing zones of one axis in one launch. A block takes whole lines across a zone, a quad a
 * thread, so the new psi can be differentiated in shared memory and every array is read once. */
#include "kernels/cuda/layer.cuh"
#include "kernels/cuda/tiling.cuh"

namespace isofd {
namespace {

constexpr int MAX_THREADS = 512;
static_assert(2 * (MAX_LAYER_WIDTH + MAX_RADIUS) <= MAX_THREADS, "a line must fit in a block");

struct Absorption {
    View field, target, speed;
    float sign;
    Span held;
    int surface_offset;
    Weights weights;
    Layer layers[2];
    Span starts[2];      /* the first quad of every line */
    int corrected_x[2];  /* psi is also kept on ghost planes, where nothing else is */
    unsigned zones;
};

/* Across z the threads of a line are neighbours; otherwise those of neighbouring lines are. */
template <int R, int AXIS>
__global__ void __launch_bounds__(MAX_THREADS, R <= 4 ? 2 : 1)
    absorb_lines(const __grid_constant__ Absorption job) {
    constexpr int UNIT = AXIS == AXIS_Z ? 4 : 1;
    __shared__ Quad psis[MAX_THREADS];
    /* The two zones take turns: across z, one row's end and the next one's start share a page. */
    unsigned zone = blockIdx.x % job.zones, block = blockIdx.x / job.zones;
    const Layer &layer = job.layers[zone];
    const Span &starts = job.starts[zone];
    int place = AXIS == AXIS_Z ? threadIdx.x : threadIdx.y;
    unsigned line = AXIS == AXIS_Z ? block * blockDim.y + threadIdx.y
                                   : block * blockDim.x + threadIdx.x;
    Cell at = starts.quad_at(line).moved(AXIS, UNIT * place);
    bool exists = line < starts.quads() && at.along(AXIS) < layer.span.hi[AXIS];
    bool is_own = exists && at.x >= job.corrected_x[0] && at.x < job.corrected_x[1];
    bool corrects = is_own && job.target.origin, damps = exists && layer.damps<AXIS>(at);

    /* All is asked for before the barrier, so that the block waits for memory only once. */
    Quad target = corrects ? load(job.target[at]) : Quad{};
    Quad speed = corrects ? load(job.speed[at]) : Quad{};
    Quad psi = {}, zeta = {}, curvature = {};
    if (damps) {
        psi = load(layer.psi[at]);
        zeta = load(layer.zeta[at]);
        Across<R, AXIS> field([&](int d) { return job.field.beside(job.held, at, AXIS, d); },
                              at.z + job.surface_offset);
        curvature = field.second_derivative(job.weights);
        psi = layer.damping<AXIS>(at)(psi, field.first_derivative(job.weights));
        store(layer.psi[at], psi);
    }
    Quad *own = psis + threadIdx.y * blockDim.x + threadIdx.x;
    *own = psi;
    __syncthreads();
    if (!is_own)
        return;

    int stride = AXIS == AXIS_Z ? 1 : blockDim.x;
    Across<R, AXIS> memory([&](int d) {
        return layer.span.has(AXIS, at.along(AXIS) + d) ? own[d / UNIT * stride] : Quad{};
    });
    Quad slope = memory.first_derivative(job.weights);
    if (damps) {
        zeta = layer.damping<AXIS>(at)(zeta, curvature + slope);
        store(layer.zeta[at], zeta);
    }
    if (corrects)
        store(job.target[at], corrected(target, job.sign, speed, slope, zeta));
}

template <int AXIS> void absorb_axis(const Slab *slab, Lane lane, Absorption &job, Box box) {
    unsigned zones = 0, length = 0;
    int64_t lines = 0;
    for (int i = 0; i < slab->absorber_count; i++) {
        const Absorber &absorber = slab->absorbers[i];
        Box part = box_intersect(absorber.psi.box, box);
        if (absorber.zone.axis != AXIS || box_is_empty(part))
            continue;
        int64_t first = absorber.psi.box.lo[AXIS];
        job.layers[zones] = layer_of(slab, absorber);
        job.starts[zones] = span_of(box_with(part, AXIS, first, first + 1));
        lines = job.starts[zones++].quads();
        length = max(length, (unsigned)box_length(absorber.psi.box, AXIS));
    }
    if (zones == 0)
        return;
    /* Lines come in eights where they can, which makes whole cache lines along z. */
    unsigned places = AXIS == AXIS_Z ? length / 4 : length;
    unsigned side_by_side = max(knob("K_ABSORB", 384) / places, 1U);
    if (side_by_side > 8)
        side_by_side = side_by_side / 8 * 8;
    unsigned blocks = blocks_for(lines, side_by_side) * (job.zones = zones);
    dim3 threads = AXIS == AXIS_Z ? dim3(places, side_by_side) : dim3(side_by_side, places);
    with_radius(slab->weights.radius, [&](auto radius) {
        absorb_lines<decltype(radius)::value, AXIS>
            <<<blocks, threads, 0, runtime.streams[lane]>>>(job);
    });
}

} // namespace

void absorb(const Slab *slab, Lane lane, int field, Target target, Box box) {
    if (slab->absorber_count == 0 || box_is_empty(box))
        return;
    Absorption job = {view_of(slab->fields[field]),
                      target.field == NO_FIELD ? View{} : view_of(slab->fields[target.field]),
                      view_of(slab->speed),
                      target.sign,
                      span_of(slab->held),
                      surface_offset(slab),
                      slab->weights,
                      {},
                      {},
                      {(int)box.lo[AXIS_X], (int)box.hi[AXIS_X]}};
    absorb_axis<AXIS_X>(slab, lane, job, box);
    absorb_axis<AXIS_Y>(slab, lane, job, box);
    absorb_axis<AXIS_Z>(slab, lane, job, box);
}

} // namespace isofd
