/* One quad's step, for the kernels whose arrays stay in L2. Every psi of a level must have been
 * stepped before any quad is. */
#ifndef ISOFD_KERNELS_CUDA_RESIDENT_QUAD_CUH
#define ISOFD_KERNELS_CUDA_RESIDENT_QUAD_CUH

#include "kernels/cuda/resident.cuh"

namespace isofd {

/* In a batch: the floats from the run's memory fields, and from its medium, to a shot's own. */
struct ShotOffset {
    int64_t state, medium;
};

template <int R, int AXIS>
INLINE Across<R, AXIS> field_across(const Step &step, const View &field, Cell at) {
    return {[&](int d) { return field.beside(step.held, at, AXIS, d); },
            at.z + step.surface_offset};
}

template <int R, int AXIS>
INLINE void step_psi_across(const ResidentRun &job, const View &field, Cell at, ShotOffset shot) {
    const Layer *layer = job.layer_at<AXIS>(at);
    if (!layer || !layer->damps<AXIS>(at))
        return;
    Quad slope = field_across<R, AXIS>(job.step, field, at).first_derivative(job.step.weights);
    float *psi = layer->psi[at] + shot.state;
    store(psi, layer->damping<AXIS>(at)(load(psi), slope));
}

template <int R, bool FLAT>
INLINE void step_psi(const ResidentRun &job, const View &field, Cell at, ShotOffset shot = {}) {
    step_psi_across<R, AXIS_X>(job, field, at, shot);
    if constexpr (!FLAT)
        step_psi_across<R, AXIS_Y>(job, field, at, shot);
    step_psi_across<R, AXIS_Z>(job, field, at, shot);
}

template <int R, int AXIS>
INLINE void correct(const ResidentRun &job, const View &field, Cell at, ShotOffset shot, Quad scale,
                    Corrections &corrections) {
    const Layer *layer = job.layer_at<AXIS>(at);
    if (!layer)
        return;
    const Weights &weights = job.step.weights;
    Quad zeta = load(layer->zeta[at] + shot.state);
    Damping damping = layer->damping<AXIS>(at);
    Across<R, AXIS> psi(
        [&](int d) { return layer->psi.shifted(shot.state).beside(layer->span, at, AXIS, d); });
    Quad slope = psi.first_derivative(weights);
    Quad curvature = field_across<R, AXIS>(job.step, field, at).second_derivative(weights);
    zeta = damping(zeta, curvature + slope);
    store(layer->zeta[at] + shot.state, zeta);
    corrections.along[AXIS] = scale * (slope + zeta);
}

template <int R, bool FLAT>
INLINE void step_quad(const ResidentRun &job, const View &field, const View &other, int step,
                      Cell at, QuadSources found, ShotOffset shot = {}) {
    Quad values = job.source_values(step, found), previous = load(other[at]);
    Quad speed = load(job.step.speed[at] + shot.medium),
         centre = job.step.centre_at(at, shot.medium);
    Stencil stencil = gather<R, FLAT>(job.step, field, at);
    Quad scale = job.is_odd(step) ? speed : -speed;
    Corrections corrections;
    correct<R, AXIS_X>(job, field, at, shot, scale, corrections);
    if constexpr (!FLAT)
        correct<R, AXIS_Y>(job, field, at, shot, scale, corrections);
    correct<R, AXIS_Z>(job, field, at, shot, scale, corrections);
    store(other[at], job.next(step, stencil, previous, speed, centre, corrections, found, values));
}

/* With Q: comes before step_quad from an even level, and after it from an odd one. */
INLINE void attenuate_quad(const ResidentRun &job, const View &field, const View &other, int step,
                           Cell at, QuadSources found, ShotOffset shot = {}) {
    RelaxingQuad quad = {job.attenuation, at, true, shot.state, shot.medium};
    Quad plain = load(other[at]);
    Quad corrected = quad.once(load(field[at]), job.is_odd(step) ? 1 : -1, plain);
    int held = job.sources.mode == SOURCE_SET ? found.cells : 0;
    store(other[at],
          each([&](int i) { return held >> i & 1 ? plain.cell[i] : corrected.cell[i]; }));
}

} // namespace isofd

#endif
