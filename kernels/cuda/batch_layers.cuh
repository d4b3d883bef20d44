/* The absorbing layers of a strip. A thread keeps a LayerSegment's memory fields in registers, so
 * psi is differentiated with no barrier. Both axes run the same code, on quads that lie along the
 * line: the loop of a step must fit the instruction cache. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_LAYERS_CUH
#define ISOFD_KERNELS_CUDA_BATCH_LAYERS_CUH

#include "kernels/cuda/batch.cuh"

namespace isofd {

template <int R> struct SegmentMemory {
    static constexpr int RIM = z_rim(R) / 4, KEPT = SEGMENT_QUADS, QUADS = KEPT + 2 * RIM;
    static constexpr int WRITES = QUADS, IS_X = 2 * QUADS, DAMPED = IS_X + 1, DEPTH = 24;
    using Terms = Quad[QUADS];

    int offset;     /* from the strip's first cell to that of the rim */
    int profile;    /* the first cell's index in the profiles */
    unsigned flags; /* the quads that it reads, and the fields above from their bits on */
    Quad psi[KEPT], zeta[KEPT];

    INLINE SegmentMemory(const PackedJob &job, LayerSegment segment, int first_plane, int pitch) {
        bool along_x = segment.axis == AXIS_X;
        int start = segment.first - 4 * RIM;
        offset = along_x ? StripView::offset(start - first_plane, segment.line, pitch)
                         : StripView::offset(segment.line, start, pitch);
        profile = job.profile_first[segment.axis] + segment.first;
        unsigned depth = along_x ? 255 : min(segment.first + job.surface_offset, 255);
        flags = segment.reads | segment.writes << WRITES | along_x << IS_X |
                segment.damped << DAMPED | depth << DEPTH;
    }

    INLINE bool has(int bit) const {
        return flags >> bit & 1;
    }
    INLINE bool exists() const {
        return flags % (1 << QUADS) != 0;
    }

    template <class Body> INLINE void for_memory(Body body) {
        UNROLL for (int q = 0; q < KEPT; q++) {
            body(2 * q, psi[q]);
            body(2 * q + 1, zeta[q]);
        }
    }

    static INLINE Quad load_along_x(const float *line, int q) {
        return each([&](int i) { return line[4 * (4 * q + i)]; });
    }

    /* Steps psi and zeta, and gives D1(psi) + zeta on the quads that it corrects. */
    INLINE void step(const PackedJob &job, const float *field, int pitch, Terms &terms) {
        Quad cells[QUADS] = {};
        if (has(IS_X)) {
            UNROLL for (int q = 0; q < QUADS; q++) {
                if (has(q))
                    cells[q] = load_along_x(field + offset, q);
            }
        } else {
            UNROLL for (int q = 0; q < QUADS; q++) {
                if (has(q))
                    cells[q] = load(field + offset + q * pitch);
            }
        }
        Weights weights;
        UNROLL for (int d = 0; d <= R; d++) {
            weights.first[AXIS_Z][d] = job.weights.first[has(IS_X) ? AXIS_X : AXIS_Z][d];
            weights.second[AXIS_Z][d] = job.weights.second[has(IS_X) ? AXIS_X : AXIS_Z][d];
        }
        auto field_at = [&](int q) {
            return Across<R, AXIS_Z>([&](int d) { return cells[RIM + q + d / 4]; },
                                     q < RIM ? (int)(flags >> DEPTH) + 4 * q : NO_SURFACE);
        };
        auto slope_at = [&](int q) {
            auto kept = [&](int k) { return k >= 0 && k < KEPT ? psi[k] : Quad{}; };
            return Across<R, AXIS_Z>([&](int d) { return kept(q + d / 4); })
                .first_derivative(weights);
        };
        auto damping_at = [&](int q) {
            return Damping{load(job.decay + profile + 4 * q), load(job.gain + profile + 4 * q)};
        };

        /* Each quad is a branch of its own, which also keeps the loads from crowding in at the top.
         */
        int damped = flags >> DAMPED & 7;
        Damping damping[KEPT + 1] = {damping_at(0)};
        UNROLL for (int ahead = 0; ahead < QUADS; ahead++) {
            if (ahead < KEPT && (ahead == 0 || ahead < damped)) {
                if (ahead + 1 < KEPT)
                    damping[ahead + 1] = damping_at(ahead + 1);
                psi[ahead] = damping[ahead](psi[ahead], field_at(ahead).first_derivative(weights));
            }
            int q = ahead - RIM;
            if (!has(WRITES + ahead))
                continue;
            terms[ahead] = slope_at(q);
            if (q >= 0 && q < KEPT && q < damped) {
                zeta[q] =
                    damping[q](zeta[q], field_at(q).second_derivative(weights) + terms[ahead]);
                terms[ahead] = terms[ahead] + zeta[q];
            }
        }
    }

    INLINE void correct(const Terms &terms, const float *speed, float sign, int pitch,
                        float *target) const {
        speed += offset;
        target += offset;
        if (has(IS_X)) {
            UNROLL for (int q = 0; q < QUADS; q++) {
                if (!has(WRITES + q))
                    continue;
                Quad quad = fused(sign, load_along_x(speed, q) * terms[q], load_along_x(target, q));
                UNROLL for (int i = 0; i < 4; i++) target[4 * (4 * q + i)] = quad.cell[i];
            }
        } else {
            UNROLL for (int q = 0; q < QUADS; q++) {
                if (has(WRITES + q))
                    store(target + q * pitch, fused(sign, load(speed + q * pitch) * terms[q],
                                                    load(target + q * pitch)));
            }
        }
    }
};

} // namespace isofd

#endif
