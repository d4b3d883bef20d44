/* The absorbing layers of a strip. A thread keeps its line's memory fields in registers, so psi is
 * differentiated with no barrier. Both axes run the same code, on quads that lie along the line.
 * All else is alike for a warp, so that it can stay in uniform registers. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_LAYERS_CUH
#define ISOFD_KERNELS_CUDA_BATCH_LAYERS_CUH

#include "kernels/cuda/batch.cuh"

namespace isofd {

static __constant__ LayerProfiles layer_profiles;

/* Tells the compiler that a whole warp has this value. */
INLINE int uniform(int value) {
    return __shfl_sync(~0U, value, 0);
}

/* One store to shared memory, which the compiler can neither split nor put in a branch. */
INLINE void store_if(bool wanted, float *shared, Quad quad) {
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.shared.v4.f32 [%1], {%2, %3, %4, %5};}" ::"r"(
            (int)wanted),
        "r"((unsigned)__cvta_generic_to_shared(shared)), "f"(quad.cell[0]), "f"(quad.cell[1]),
        "f"(quad.cell[2]), "f"(quad.cell[3])
        : "memory");
}

template <int R> struct SegmentMemory {
    static constexpr int RIM = z_rim(R) / 4, KEPT = SEGMENT_QUADS, QUADS = KEPT + 2 * RIM;
    using Terms = Quad[QUADS];

    int axis, reads, writes, damped;
    int profile;   /* the first quad's place in layer_profiles */
    int depth;     /* its depth under a free surface */
    int offset;    /* from the strip's first cell to that of the rim */
    bool is_spare; /* it repeats the last line, and writes nothing */
    Quad psi[KEPT], zeta[KEPT];

    INLINE SegmentMemory(const PackedJob &job, LayerSegment segment, int first_plane, int pitch)
        : axis(uniform(segment.axis)), reads(uniform(segment.reads)),
          writes(uniform(segment.writes)), damped(uniform(segment.damped)),
          is_spare(threadIdx.x % 32 >= segment.lines) {
        int first = uniform(segment.first), start = first - 4 * RIM;
        int line = segment.first_line + min((int)threadIdx.x % 32, segment.lines - 1);
        offset = axis == AXIS_X ? StripView::offset(start - first_plane, line, pitch)
                                : StripView::offset(line, start, pitch);
        bool is_far = first >= job.high_layer[axis];
        profile = (2 * (axis == AXIS_Z) + is_far) * LAYER_PROFILE_QUADS +
                  (first - is_far * job.high_layer[axis]) / 4;
        depth = axis == AXIS_X ? NO_SURFACE : first + job.surface_offset;
    }

    template <class Body> INLINE void for_memory(Body body) {
        UNROLL for (int q = 0; q < KEPT; q++) {
            body(2 * q, psi[q]);
            body(2 * q + 1, zeta[q]);
        }
    }

    template <int AXIS> INLINE Quad load_quad(const float *array, int q, int pitch) const {
        if (AXIS == AXIS_Z)
            return load(array + offset + q * pitch);
        return each([&](int i) { return array[offset + 4 * (4 * q + i)]; });
    }

    /* The usual layer reads the first USUAL_READS quads and writes USUAL_WRITES after the rim. They
     * are moved with no test between, so that their loads are in flight together. */
    static constexpr int USUAL_READS = QUADS - 1, USUAL_WRITES = KEPT - 1;

    template <int AXIS> INLINE void load_line(const float *field, int pitch, Terms &cells) const {
        auto if_read = [&](int q) {
            return reads >> q & 1 ? load_quad<AXIS>(field, q, pitch) : Quad{};
        };
        if (~reads % (1U << USUAL_READS) == 0) {
            UNROLL for (int q = 0; q < USUAL_READS; q++) cells[q] =
                load_quad<AXIS>(field, q, pitch);
        } else {
            UNROLL for (int q = 0; q < USUAL_READS; q++) cells[q] = if_read(q);
        }
        cells[USUAL_READS] = if_read(USUAL_READS);
    }

    /* Steps psi and zeta, and gives D1(psi) + zeta on the quads that it corrects. */
    INLINE void step(const PackedJob &job, const float *field, int pitch, Terms &terms) {
        Terms cells;
        if (axis == AXIS_X)
            load_line<AXIS_X>(field, pitch, cells);
        else
            load_line<AXIS_Z>(field, pitch, cells);
        Weights weights;
        UNROLL for (int d = 0; d <= R; d++) {
            weights.first[AXIS_Z][d] = job.weights.first[axis][d];
            weights.second[AXIS_Z][d] = job.weights.second[axis][d];
        }
        auto field_at = [&](int q) {
            return Across<R, AXIS_Z>([&](int d) { return cells[RIM + q + d / 4]; },
                                     q < RIM ? depth + 4 * q : NO_SURFACE);
        };
        auto psi_at = [&](int q) {
            auto kept = [&](int k) { return k >= 0 && k < KEPT ? psi[k] : Quad{}; };
            return Across<R, AXIS_Z>([&](int d) { return kept(q + d / 4); });
        };
        const Damping *damping = layer_profiles.quads + profile;

        /* Only the quads that the usual layer of 20 cells does not need are tested for. */
        auto damps = [&](int q) { return q >= 0 && q < KEPT && (q < KEPT - 1 || damped == KEPT); };
        UNROLL for (int ahead = 0; ahead < QUADS; ahead++) {
            if (damps(ahead))
                psi[ahead] = damping[ahead](psi[ahead], field_at(ahead).first_derivative(weights));
            int q = ahead - RIM;
            terms[ahead] = {};
            if ((q >= 0 && q < KEPT) || writes >> ahead & 1)
                terms[ahead] = psi_at(q).first_derivative(weights);
            if (damps(q)) {
                zeta[q] =
                    damping[q](zeta[q], field_at(q).second_derivative(weights) + terms[ahead]);
                terms[ahead] = terms[ahead] + zeta[q];
            }
        }
    }

    template <int AXIS, int COUNT>
    INLINE void correct_quads(const Terms &terms, int first, const float *speed, float sign,
                              int pitch, float *target) const {
        Quad quads[COUNT];
        UNROLL for (int i = 0; i < COUNT; i++) quads[i] =
            fused(sign, load_quad<AXIS>(speed, first + i, pitch) * terms[first + i],
                  load_quad<AXIS>(target, first + i, pitch));
        UNROLL for (int i = 0; i < COUNT; i++) {
            if (AXIS == AXIS_Z)
                store_if(true, target + offset + (first + i) * pitch, quads[i]);
            UNROLL for (int k = 0; k < 4 && AXIS == AXIS_X; k++)
                target[offset + 4 * (4 * (first + i) + k)] = quads[i].cell[k];
        }
    }

    template <int AXIS>
    INLINE void correct(const Terms &terms, const float *speed, float sign, int pitch,
                        float *target) const {
        constexpr int USUAL = ((1 << USUAL_WRITES) - 1) << RIM;
        if ((writes & USUAL) == USUAL) {
            correct_quads<AXIS, USUAL_WRITES>(terms, RIM, speed, sign, pitch, target);
        } else {
            UNROLL for (int q = RIM; q < RIM + USUAL_WRITES; q++) {
                if (writes >> q & 1)
                    correct_quads<AXIS, 1>(terms, q, speed, sign, pitch, target);
            }
        }
        UNROLL for (int q = 0; q < QUADS; q++) {
            if ((writes & ~USUAL) >> q & 1)
                correct_quads<AXIS, 1>(terms, q, speed, sign, pitch, target);
        }
    }
};

} // namespace isofd

#endif
