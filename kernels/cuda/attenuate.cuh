/* Attenuation of one quad, as OperatorTable.attenuate defines it. */
#ifndef ISOFD_KERNELS_CUDA_ATTENUATE_CUH
#define ISOFD_KERNELS_CUDA_ATTENUATE_CUH

#include "kernels/cuda/view.cuh"
#include "kernels/relaxation.h"

namespace isofd {

struct Attenuation {
    View inverse_q; /* its origin is NULL without Q */
    View slow, fast, before;
    bool writes_before; /* false where a field stands in for it */
    Relaxation relaxation;
};

inline Attenuation attenuation_for(const Wavefield *wave, int oldest = NO_FIELD) {
    return {view_of(wave->slab->medium.inverse_q),
            view_of(wave->relaxation[0]),
            view_of(wave->relaxation[1]),
            view_of(oldest == NO_FIELD ? wave->relaxation[LEVEL_BEFORE] : wave->fields[oldest]),
            oldest == NO_FIELD,
            wave->slab->relaxation};
}

/* In a batch, `state` and `medium` are the floats from the first shot's arrays to this one's. */
struct RelaxingQuad {
    const Attenuation &job;
    Cell at;
    bool exists = true; /* else nothing is read, and nothing may be stored */
    int64_t state = 0, medium = 0;
    Quad q = exists ? load(job.inverse_q[at] + medium) : Quad{};
    Quad slow = exists ? load(job.slow[at] + state) : Quad{};
    Quad fast = exists ? load(job.fast[at] + state) : Quad{};
    Quad before = exists ? load(job.before[at] + state) : Quad{};

    INLINE float step(int i, CellLoss loss, float u) {
        CellMemory memory = {slow.cell[i], fast.cell[i], before.cell[i]};
        float correction = relaxation_step(&job.relaxation, loss, u, &memory);
        slow.cell[i] = memory.slow;
        fast.cell[i] = memory.fast;
        before.cell[i] = memory.before;
        return correction;
    }

    INLINE void store_memory() const {
        store(job.slow[at] + state, slow);
        store(job.fast[at] + state, fast);
        if (job.writes_before)
            store(job.before[at] + state, before);
    }

    /* Takes in the level `u`, and returns the corrected target. */
    INLINE Quad once(Quad u, float sign, Quad target) {
        UNROLL for (int i = 0; i < 4; i++) {
            CellLoss loss = relaxation_loss(&job.relaxation, q.cell[i]);
            target.cell[i] = fmaf(sign, step(i, loss, u.cell[i]), target.cell[i]);
        }
        store_memory();
        return target;
    }

    /* Takes in both levels, and corrects each by the other. */
    INLINE void twice(Quad &older, Quad &newer) {
        UNROLL for (int i = 0; i < 4; i++) {
            CellLoss loss = relaxation_loss(&job.relaxation, q.cell[i]);
            newer.cell[i] = fmaf(1.0F, step(i, loss, older.cell[i]), newer.cell[i]);
            older.cell[i] = fmaf(-1.0F, step(i, loss, newer.cell[i]), older.cell[i]);
        }
        store_memory();
    }
};

} // namespace isofd

#endif
