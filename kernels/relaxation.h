/* What attenuation adds to one cell's step, for both back ends. Nothing is fused, so it rounds
 * alike at any vector width.
 *
 * With d the field's change over the last step, each mechanism of proto/attenuation.h follows it by
 * the trapezoidal rule, y' = y + b (d' + d - 2 y), and the wave equation is
 *
 *     (d' - d) + (g dt / 2) (d' + d) + sum of a (y' - y) = (v_inf dt / h)^2 laplacian(u)
 *
 * Solved for d', that is the plain step with m divided by 1 + g dt / 2 + sum of a b, and a
 * correction that needs only levels already made. A memory field holds y' less its part b d'. */
#ifndef ISOFD_KERNELS_RELAXATION_H
#define ISOFD_KERNELS_RELAXATION_H

#include "proto/attenuation.h"

#ifdef __CUDACC__
#define RELAXATION_INLINE static __device__ __forceinline__
#else
#define RELAXATION_INLINE static inline __attribute__((always_inline))
#endif

typedef struct {
    float slow, fast, damping; /* the strengths in a step, times 2 / (1 + their sum) */
} CellLoss;

/* In the order of a wavefield's relaxation fields. */
typedef struct {
    float slow, fast, before;
} CellMemory;

RELAXATION_INLINE CellLoss relaxation_loss(const Relaxation *relaxation, float q) {
    float slow = q * (relaxation->linear[0] + q * relaxation->square[0]);
    float fast = q * (relaxation->linear[1] + q * relaxation->square[1]);
    float damping = q * (relaxation->linear[DAMPING] + q * relaxation->square[DAMPING]);
    float scale = 2 / (1 + (slow + fast + damping));
    CellLoss loss = {scale * slow, scale * fast, scale * damping};
    return loss;
}

/* Takes in the level `u`, and returns the correction of the step from it. */
RELAXATION_INLINE float relaxation_step(const Relaxation *relaxation, CellLoss loss, float u,
                                        CellMemory *memory) {
    float change = u - memory->before;
    float into_slow = relaxation->gain[0] * change, into_fast = relaxation->gain[1] * change;
    float slow = memory->slow + into_slow, fast = memory->fast + into_fast;
    memory->slow = relaxation->decay[0] * slow + into_slow;
    memory->fast = relaxation->decay[1] * fast + into_fast;
    memory->before = u;
    return loss.slow * (slow - change) + loss.fast * (fast - change) - loss.damping * change;
}

/* The wave equation's left side, summed over the steps up to level `u`, which `memory` has yet to
 * take in. It rises in each step by m times the Laplacian, with the sources. */
RELAXATION_INLINE float relaxation_momentum(const Relaxation *relaxation, CellLoss loss, float u,
                                            CellMemory memory) {
    float change = u - memory.before;
    float rest = loss.slow * memory.slow / relaxation->gain[0] +
                 loss.fast * memory.fast / relaxation->gain[1];
    return change + (0.5F * rest + loss.damping * memory.before);
}

#endif
