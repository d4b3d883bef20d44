/* Attenuation of one quad, as OperatorTable.attenuate defines it. */
#ifndef ISOFD_KERNELS_CUDA_ATTENUATE_CUH
#define ISOFD_KERNELS_CUDA_ATTENUATE_CUH

#include "kernels/cuda/view.cuh"
#include "kernels/relaxation.h"

namespace isofd {

struct Attenuation {
    View inverse_q; /* its origin is NULL without Q */
    View memory[RELAXATION_FIELDS];
    Relaxation relaxation;
};

inline Attenuation attenuation_for(const Wavefield *wave) {
    return {
        view_of(wave->slab->medium.inverse_q),
        {view_of(wave->relaxation[0]), view_of(wave->relaxation[1]), view_of(wave->relaxation[2])},
        wave->slab->relaxation};
}

/* In a batch, `state` and `medium` are the floats from the first shot's arrays to this one's. */
struct RelaxingQuad {
    const Attenuation &job;
    Cell at;
    int64_t state = 0, medium = 0;
    Quad q = load(job.inverse_q[at] + medium);
    Quad slow = load(job.memory[0][at] + state), fast = load(job.memory[1][at] + state);
    Quad before = load(job.memory[2][at] + state);

    INLINE Quad step(Quad u) {
        Quad correction;
        UNROLL for (int i = 0; i < 4; i++) {
            CellMemory memory = {slow.cell[i], fast.cell[i], before.cell[i]};
            correction.cell[i] = relaxation_step(
                &job.relaxation, relaxation_loss(&job.relaxation, q.cell[i]), u.cell[i], &memory);
            slow.cell[i] = memory.slow;
            fast.cell[i] = memory.fast;
        }
        before = u;
        return correction;
    }

    INLINE void store_memory() const {
        store(job.memory[0][at] + state, slow);
        store(job.memory[1][at] + state, fast);
        store(job.memory[2][at] + state, before);
    }
};

} // namespace isofd

#endif
