/* The absorbing PML regions of one axis in one launch. A block takes whole lines across a PML
 * region, a quad a thread, so the new psi can be differentiated in shared memory and every array is
 * read once.
 *
 * Corrections are added along x, y, z and subtracted along z, y, x. So between two passes, a line
 * that crosses no PML region of a later axis can have both made at one visit, for half the traffic.
 * With Q, that visit makes the cells' two corrections for attenuation in between.
 */
#include "kernels/cuda/attenuate.cuh"
#include "kernels/cuda/layer.cuh"

namespace isofd {
namespace {

constexpr int USUAL_THREADS = 192, MAX_THREADS = 512, MAX_PARTS = 8;
static_assert(2 * (MAX_LAYER_WIDTH + MAX_RADIUS) <= MAX_THREADS, "a line must fit in a block");

/* Some lines of one PML region. */
struct RegionPart {
    Layer layer;
    CellRange starts; /* the first quad of every line */
};

struct Absorption {
    View field, target, speed;
    float sign;
    CellRange held, box; /* psi is also kept on ghost planes, outside the box */
    CellRange clear;     /* the cells in no PML region of a later axis */
    int surface_offset;
    Weights weights;
    unsigned part_count;
    RegionPart parts[MAX_PARTS];
    Attenuation attenuation;
};

enum Visits { ONCE, TWICE, TWICE_WITH_Q };

/* One thread's quad of a line. Across z the threads of a line are neighbours; otherwise those of
 * neighbouring lines are. */
template <int R, int AXIS> struct Visit {
    static constexpr int UNIT = AXIS == AXIS_Z ? 4 : 1;
    const Absorption &job;
    /* Parts alternate: across z, the end of one row and the start of the next share a page. */
    const RegionPart &part = job.parts[blockIdx.x % job.part_count];
    const Layer &layer = part.layer;
    unsigned line = blockIdx.x / job.part_count * (AXIS == AXIS_Z ? blockDim.y : blockDim.x) +
                    (AXIS == AXIS_Z ? threadIdx.y : threadIdx.x);
    Cell at =
        part.starts.quad_at(line).moved(AXIS, UNIT *(AXIS == AXIS_Z ? threadIdx.x : threadIdx.y));
    bool exists = line < part.starts.quads() && at.along(AXIS) < layer.span.hi[AXIS];
    bool damps = exists && layer.damps<AXIS>(at);
    Quad psi = damps ? load(layer.psi[at]) : Quad{};
    Quad zeta = damps ? load(layer.zeta[at]) : Quad{};

    /* Every thread gives its quad, and gets its line's from the others. */
    INLINE auto share(Quad *control, Quad quad) const {
        Quad *own = control + threadIdx.y * blockDim.x + threadIdx.x;
        *own = quad;
        __syncthreads();
        int stride = AXIS == AXIS_Z ? 1 : blockDim.x;
        return [=](int d) {
            return exists && layer.span.has(AXIS, at.along(AXIS) + d) ? own[d / UNIT * stride]
                                                                      : Quad{};
        };
    }

    /* Steps psi and zeta, and returns D1(psi) + zeta. */
    template <class FieldAt> INLINE Quad step(Quad *control, FieldAt field_at) {
        Quad curvature = {};
        if (damps) {
            Across<R, AXIS> field(field_at, at.z + job.surface_offset);
            curvature = field.second_derivative(job.weights);
            psi = layer.damping<AXIS>(at)(psi, field.first_derivative(job.weights));
        }
        Quad slope = Across<R, AXIS>(share(control, psi)).first_derivative(job.weights);
        if (damps)
            zeta = layer.damping<AXIS>(at)(zeta, curvature + slope);
        return slope + zeta;
    }

    INLINE void store_memory(bool is_own) const {
        if (damps)
            store(layer.psi[at], psi);
        if (damps && is_own)
            store(layer.zeta[at], zeta);
    }
};

/* In both kernels every load is issued before the first barrier, so a block waits only once. */
template <int R, int AXIS>
__global__ void __launch_bounds__(MAX_THREADS, R <= 4 ? 2 : 1)
    absorb_once(const __grid_constant__ Absorption job) {
    __shared__ Quad control[MAX_THREADS];
    Visit<R, AXIS> visit = {job};
    Cell at = visit.at;
    bool is_own = visit.exists && job.box.has(AXIS_X, at.x), corrects = is_own && job.target.origin;
    Quad target = corrects ? load(job.target[at]) : Quad{};
    Quad speed = corrects ? load(job.speed[at]) : Quad{};
    Quad terms =
        visit.step(control, [&](int d) { return job.field.beside(job.held, at, AXIS, d); });
    visit.store_memory(is_own);
    if (corrects)
        store(job.target[at], fused(job.sign, speed * terms, target));
}

/* `field` is the older level and `target` the newer. A line's stencils stay within its PML region.
 */
template <int R, int AXIS, bool HAS_Q>
__global__ void __launch_bounds__(MAX_THREADS, R <= 4 && !HAS_Q ? 2 : 1)
    absorb_twice(const __grid_constant__ Absorption job) {
    __shared__ Quad fields[MAX_THREADS], psis[MAX_THREADS];
    Visit<R, AXIS> visit = {job};
    Cell at = visit.at;
    Quad older = visit.exists ? load(job.field[at]) : Quad{};
    Quad newer = visit.exists ? load(job.target[at]) : Quad{};
    Quad speed = visit.exists ? load(job.speed[at]) : Quad{};
    bool goes_on = visit.exists && job.clear.has(at);
    RelaxingQuad relaxing = {job.attenuation, at, HAS_Q && goes_on};

    newer = fused(1, speed * visit.step(psis, visit.share(fields, older)), newer);
    if (relaxing.exists)
        relaxing.twice(older, newer);
    if (visit.exists)
        store(job.target[at], newer);
    if (!goes_on)
        visit.store_memory(true);
    older = fused(-1, speed * visit.step(psis, visit.share(fields, newer)), older);
    if (goes_on) {
        store(job.field[at], older);
        visit.store_memory(true);
    }
}

/* The cells of the domain that lie in no PML region of an axis after `axis`. */
Box clear_of_later_regions(const Wavefield *wave, int axis) {
    Box clear = wave->slab->held;
    for (int i = 0; i < wave->slab->medium.absorber_count; i++) {
        const PmlRegion &region = wave->slab->medium.absorbers[i].region;
        if (region.axis > axis && region.box.lo[region.axis] == 0)
            clear.lo[region.axis] = region.box.hi[region.axis];
        else if (region.axis > axis)
            clear.hi[region.axis] = region.box.lo[region.axis];
    }
    return clear;
}

/* Visits the lines across AXIS in each of `boxes`. */
template <int AXIS, Visits VISITS>
void launch(const Wavefield *wave, Stream stream, Absorption &job, const Boxes &boxes) {
    unsigned length = 0;
    int64_t lines = 0;
    job.part_count = 0;
    for (int i = 0; i < wave->slab->medium.absorber_count; i++) {
        const Absorber &absorber = wave->slab->medium.absorbers[i];
        int64_t first = wave->psi[i].box.lo[AXIS];
        for (int k = 0; k < boxes.count && absorber.region.axis == AXIS; k++) {
            Box box = box_intersect(wave->psi[i].box, boxes.items[k]);
            if (box_is_empty(box))
                continue;
            CellRange starts = range_of(box_with(box, AXIS, first, first + 1));
            job.parts[job.part_count++] = {layer_of(wave, i), starts};
            lines = max_i64(lines, starts.quads());
            length = max(length, (unsigned)box_length(wave->psi[i].box, AXIS));
        }
    }
    if (job.part_count == 0)
        return;
    job.clear = range_of(clear_of_later_regions(wave, AXIS));
    /* Lines come in eights where they can, which makes whole cache lines along z. */
    unsigned places = AXIS == AXIS_Z ? length / 4 : length;
    unsigned side_by_side = max(USUAL_THREADS / places / 8 * 8, min(MAX_THREADS / places, 8U));
    unsigned blocks = blocks_for(lines, side_by_side) * job.part_count;
    dim3 threads = AXIS == AXIS_Z ? dim3(places, side_by_side) : dim3(side_by_side, places);
    with_radius(wave->slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        constexpr bool HAS_Q = VISITS == TWICE_WITH_Q && R == ABSORB_AND_ATTENUATE_RADIUS;
        auto kernel = VISITS == ONCE ? absorb_once<R, AXIS> : absorb_twice<R, AXIS, HAS_Q>;
        kernel<<<blocks, threads, 0, runtime.streams[stream]>>>(job);
    });
}

Absorption absorption_for(const Wavefield *wave, int field, Target target, Box box) {
    return {view_of(wave->fields[field]),
            target.field == NO_FIELD ? View{} : view_of(wave->fields[target.field]),
            view_of(wave->slab->medium.speed),
            target.sign,
            range_of(wave->slab->held),
            range_of(box),
            {},
            surface_offset(wave),
            wave->slab->weights};
}

template <Visits VISITS>
void visit_between(const Wavefield *wave, int oldest, int older, int newer, Box box) {
    Absorption job = absorption_for(wave, older, {newer, 1}, box);
    job.attenuation = attenuation_for(wave, oldest);
    Boxes all = {1, {box}};
    launch<AXIS_X, VISITS>(wave, STREAM_MAIN, job, all);
    launch<AXIS_Y, VISITS>(wave, STREAM_MAIN, job, all);
    launch<AXIS_Z, VISITS>(wave, STREAM_MAIN, job, all);
    /* The lines that had to wait for a later axis. */
    job = absorption_for(wave, newer, {older, -1}, box);
    launch<AXIS_Y, ONCE>(wave, STREAM_MAIN, job,
                         box_rim(box, clear_of_later_regions(wave, AXIS_Y)));
    launch<AXIS_X, ONCE>(wave, STREAM_MAIN, job,
                         box_rim(box, clear_of_later_regions(wave, AXIS_X)));
}

} // namespace

void absorb(const Wavefield *wave, Stream stream, int field, Target target, Box box) {
    Absorption job = absorption_for(wave, field, target, box);
    Boxes all = {1, {box}};
    if (target.sign > 0)
        launch<AXIS_X, ONCE>(wave, stream, job, all);
    else
        launch<AXIS_Z, ONCE>(wave, stream, job, all);
    launch<AXIS_Y, ONCE>(wave, stream, job, all);
    if (target.sign > 0)
        launch<AXIS_Z, ONCE>(wave, stream, job, all);
    else
        launch<AXIS_X, ONCE>(wave, stream, job, all);
}

void absorb_between(const Wavefield *wave, int older, int newer, Box box) {
    visit_between<TWICE>(wave, NO_FIELD, older, newer, box);
}

Box absorb_and_attenuate(const Wavefield *wave, int oldest, int older, int newer, Box box) {
    visit_between<TWICE_WITH_Q>(wave, oldest, older, newer, box);
    return box_intersect(box, clear_of_later_regions(wave, AXIS_X - 1));
}

} // namespace isofd
