/* The arithmetic of a PML region, as OperatorTable.absorb defines it. */
#ifndef ISOFD_KERNELS_CUDA_LAYER_CUH
#define ISOFD_KERNELS_CUDA_LAYER_CUH

#include "kernels/cuda/update.cuh"

namespace isofd {

/* A quad's neighbours across a PML region: (d) is the quad d cells further along AXIS. `quad_at(d)`
 * is asked for whole quads only. */
template <int R, int AXIS> struct Across {
    Quad quads[2 * R + 1];

    template <class QuadAt> INLINE Across(QuadAt quad_at, int depth = NO_SURFACE) {
        if constexpr (AXIS == AXIS_Z) {
            Line<R> line(quad_at, depth);
            UNROLL for (int d = -R; d <= R; d++) quads[R + d] = line(d);
        } else {
            UNROLL for (int d = -R; d <= R; d++) quads[R + d] = quad_at(d);
        }
    }

    /* Code for x may serve y too, with the weights of `axis`. */
    INLINE Quad first_derivative(const Weights &weights, int axis = AXIS) const {
        Quad sum = {};
        UNROLL for (int d = R; d >= 1; d--) sum =
            fused(weights.first[axis][d], quads[R + d] + -quads[R - d], sum);
        return sum;
    }

    INLINE Quad second_derivative(const Weights &weights, int axis = AXIS) const {
        Quad sum = {};
        UNROLL for (int d = R; d >= 1; d--) sum =
            fused(weights.second[axis][d], quads[R + d] + quads[R - d], sum);
        return fused(weights.second[axis][0], quads[R], sum);
    }
};

struct Damping {
    Quad decay, gain;

    /* The step of either memory field. */
    INLINE Quad operator()(Quad memory, Quad input) const {
        return fused(decay, memory, gain * input);
    }
};

struct Layer {
    CellRange span; /* of the memory fields */
    View psi, zeta;
    const float *decay, *gain; /* by the cell's index along the region's axis */
    int window_lo, window_hi;  /* along that axis */

    /* Whether any cell of a quad is in the layer itself. Elsewhere the memory fields stay zero,
     * and are neither read nor written. */
    template <int AXIS> INLINE bool damps(Cell at) const {
        return at.along(AXIS) < window_lo || at.along(AXIS) + (AXIS == AXIS_Z ? 3 : 0) >= window_hi;
    }

    template <int AXIS> INLINE Damping damping(Cell at) const {
        int index = at.along(AXIS);
        if (AXIS == AXIS_Z)
            return {load(decay + index), load(gain + index)};
        return {splat(decay[index]), splat(gain[index])};
    }
};

inline Layer layer_of(const Wavefield *wave, int region) {
    const Absorber &absorber = wave->slab->medium.absorbers[region];
    int axis = absorber.region.axis;
    Box window = domain_window(&wave->slab->partition.domain);
    int64_t first = absorber.region.box.lo[axis];
    return {range_of(wave->psi[region].box),
            view_of(wave->psi[region]),
            view_of(wave->zeta[region]),
            absorber.decay - first,
            absorber.gain - first,
            (int)window.lo[axis],
            (int)window.hi[axis]};
}

} // namespace isofd

#endif
