/* A batch's job as it lies on the device, and the piece of it that one launch takes. */
#ifndef ISOFD_KERNELS_CUDA_BATCH_CUH
#define ISOFD_KERNELS_CUDA_BATCH_CUH

#include "kernels/cuda/layer.cuh"
#include "kernels/cuda/points.cuh"

extern "C" {
#include "kernels/batch.h"
#include "kernels/batch_strips.h"
}

namespace isofd {

struct alignas(16) ReceiverPlace {
    int x, z;  /* its home plane, and its first cell along z */
    int index; /* among the shot's receivers */
};

struct PackedShot {
    int64_t medium;             /* floats from the first medium to its own */
    int first_cell, cell_count; /* its part of PackedJob.sources */
    Receivers receivers;
    /* First those that take a single node's value as it is, then the rest; both by plane. */
    const ReceiverPlace *places;
    int nodes;
    float *snapshots;
    const float *strength;
};

struct PackedSnapshots {
    CellRange box;
    int64_t floats; /* from one to the next */
    int interval, last_level;

    /* The level of the first from `level` on, or one that never comes. */
    INLINE int level_from(int level) const {
        int next = interval ? max((level + interval - 1) / interval, 1) * interval : 1;
        return next <= last_level ? next : INT32_MAX;
    }

    /* Stores a quad of an even level, or scatters into that of the level before. */
    INLINE void visit(const PackedShot &shot, int level, Cell at, const float *current,
                      float *previous) const {
        if (!box.has(at))
            return;
        int cell = (at.x - box.lo[AXIS_X]) * box.length(AXIS_Z) + at.z - box.lo[AXIS_Z];
        float *kept = shot.snapshots + (level / interval - 1) * floats + cell;
        if (shot.strength)
            store(previous, fused(-load(kept), load(shot.strength + cell), load(previous)));
        else
            store(kept, load(current));
    }
};

struct PackedJob {
    const PackedShot *shots;
    BatchCheck *checks;               /* [shot][BATCH_CHECKS] */
    View speed, centre, root_density; /* of the first medium */
    View inverse_q;
    Sources sources;                    /* of all the shots, one after another */
    int64_t term_count, most_receivers; /* in all; of one shot */
    CellRange all;
    int surface_offset, steps;
    int check_levels[BATCH_CHECKS + 1]; /* with one more that never comes */
    /* By cell along x, y and z, each from profile_first on and in whole quads. */
    const float *decay, *gain;
    int profile_first[AXES];
    int high_layer[AXES]; /* where the quad starts that holds the far layer's first cell */
    Weights weights;
    PackedSnapshots snapshots;

    INLINE Sampler sampler_for(const PackedShot &shot) const {
        return {shot.receivers, root_density.shifted(root_density.origin ? shot.medium : 0)};
    }
};

/* Some shots, taken from one even level to another. Unless that is from rest to past the last
 * step, they are no more than can be in flight, and `state` keeps them for the next launch. */
struct BatchLaunch {
    PackedJob job;
    int first_shot, end_shot, first_level, end_level;
    /* The source cells' values, [level - first_level][cell - first_cell], up to end_level. */
    const float *source_table;
    int first_cell, cell_count;
    float *state;

    INLINE int first_check() const {
        int check = 0;
        while (job.check_levels[check] < first_level)
            check++;
        return check;
    }
};

/* One thread's part of a BatchCheck. Magnitudes are ordered as their bits are, with NaN last. */
struct FieldCheck {
    unsigned peak = 0, bad_cell = BATCH_NO_CELL;

    INLINE void look(const CellRange &all, Cell at, Quad quad) {
        UNROLL for (int i = 0; i < 4; i++) {
            unsigned bits =
                all.has(at.moved(AXIS_Z, i)) ? __float_as_uint(quad.cell[i]) << 1 >> 1 : 0;
            unsigned cell = (at.x * all.hi[AXIS_Y] + at.y) * all.hi[AXIS_Z] + at.z + i;
            peak = max(peak, bits);
            if (bits >= __float_as_uint(INFINITY))
                bad_cell = min(bad_cell, cell);
        }
    }

    /* For whole warps. */
    INLINE void add_to(BatchCheck *check) {
        for (int apart = 16; apart > 0; apart /= 2)
            peak = max(peak, __shfl_xor_sync(~0U, peak, apart));
        if (threadIdx.x % 32 == 0)
            atomicMax(reinterpret_cast<unsigned *>(&check->peak), peak);
        if (bad_cell != BATCH_NO_CELL)
            atomicMin(&check->bad_cell, bad_cell);
    }
};

/* One array of a strip, laid out as StripPlan says. */
struct StripView {
    float *origin; /* where the domain's first cell would lie */
    int pitch;

    static INLINE int offset(int x, int z, int pitch) {
        return (z >> 2) * pitch + 4 * x + (z & 3);
    }
    INLINE float *operator[](Cell at) const {
        return origin + offset(at.x, at.z, pitch);
    }
};

/* The profiles from each layer's first quad on, as far as a segment that starts in it can reach. */
constexpr int LAYER_PROFILE_QUADS = MAX_LAYER_WIDTH / 4 + 1 + SEGMENT_QUADS;
struct LayerProfiles {
    Damping quads[2 * 2 * LAYER_PROFILE_QUADS]; /* near and far along x, then along z */
};

/* The strips of a plan, as lists on the device. */
struct StripLists {
    const int *first_planes;      /* [strips + 1] */
    const LayerSegment *segments; /* [strips][warps] */
    const LayerProfiles *profiles;
};

/* batch_chip.cu. The state's size depends on whether it is kept between launches. */
int chip_most_threads(int radius);
int64_t chip_state_bytes(const StripPlan &plan, bool is_kept);
void launch_on_chip(const BatchLaunch &launch, const StripPlan &plan, StripLists lists, int chains);

/* batch_l2.cu */
int64_t l2_shots_in_flight(const Domain &domain);
int64_t l2_state_bytes(const Domain &domain, int64_t shots);
void launch_through_l2(const BatchLaunch &launch, const Domain &domain);

} // namespace isofd

#endif
