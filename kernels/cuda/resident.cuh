/* Many whole steps in one launch, for grids so small that launching a step's kernels would take
 * longer than running them. This is what the two such kernels share. */
#ifndef ISOFD_KERNELS_CUDA_RESIDENT_CUH
#define ISOFD_KERNELS_CUDA_RESIDENT_CUH

#include "kernels/cuda/attenuate.cuh"
#include "kernels/cuda/layer.cuh"
#include "kernels/cuda/points.cuh"

#include <cooperative_groups.h>

namespace isofd {

/* The source cells of one quad: bit i of `cells` is set if its cell i is one. */
struct QuadSources {
    int first, cells;
};

/* One quad's absorbing corrections, with their sign. Outside an axis's PML regions that is -0, the
 * one value that can be added without changing a bit. */
struct Corrections {
    Quad along[AXES] = {splat(-0.0F), splat(-0.0F), splat(-0.0F)};
};

INLINE bool comes_before(Cell a, Cell b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

struct ResidentRun {
    Step step;
    Layer layers[AXES][2]; /* unused ones have an empty span */
    bool has_layers;
    Sources sources;
    CellRange source_span;     /* in whole quads */
    const float *source_table; /* [step of this launch][source cell] */
    Sampler sampler;
    int64_t first_step, first_row;
    int steps;
    Attenuation attenuation;

    /* NULL outside the PML regions of that axis. */
    template <int AXIS> INLINE const Layer *layer_at(Cell at) const {
        const Layer *layer = &layers[AXIS][layers[AXIS][1].span.has(AXIS, at.along(AXIS))];
        return layer->span.has(AXIS, at.along(AXIS)) ? layer : nullptr;
    }

    INLINE QuadSources find_sources(Cell at) const {
        QuadSources found = {0, 0};
        int count = source_span.has(at) ? (int)sources.cell_count : 0;
        for (int end = count; found.first < end;) {
            int middle = (found.first + end) / 2;
            if (comes_before(place_of(sources.cells[middle]), at))
                found.first = middle + 1;
            else
                end = middle;
        }
        Cell next = at.moved(AXIS_Z, 4);
        for (int i = found.first; i < count && comes_before(place_of(sources.cells[i]), next); i++)
            found.cells |= 1 << (sources.cells[i].at[AXIS_Z] - at.z);
        return found;
    }

    INLINE Quad source_values(int step, QuadSources found) const {
        const float *table = source_table + step * (int)sources.cell_count + found.first;
        return each([&](int i) {
            return found.cells >> i & 1 ? table[__popc(found.cells % (1 << i))] : 0;
        });
    }

    INLINE bool is_odd(int step) const {
        return (first_step + step) & 1;
    }

    /* A quad's next level, with its corrections in the order of the separate kernels. */
    INLINE Quad next(int step, Stencil stencil, Quad previous, Quad speed, Quad centre,
                     const Corrections &corrections, QuadSources found, Quad values) const {
        auto injected = [&](SourceMode mode, float sign, Quad quad) {
            if (!found.cells || sources.mode != mode)
                return quad;
            return each([&](int i) {
                return found.cells >> i & 1
                           ? with_source(sources, values.cell[i], sign, quad.cell[i])
                           : quad.cell[i];
            });
        };
        const Quad(&along)[AXES] = corrections.along;
        Quad quad;
        if (is_odd(step)) {
            quad = injected(SOURCE_ADD, 1, stencil.next(previous, speed, centre));
            quad = quad + along[AXIS_X] + along[AXIS_Y] + along[AXIS_Z];
        } else {
            quad = previous + along[AXIS_Z] + along[AXIS_Y] + along[AXIS_X];
            quad = stencil.next(injected(SOURCE_ADD, -1, quad), speed, centre);
        }
        return injected(SOURCE_SET, 1, quad);
    }

    __host__ __device__ int64_t sampling_threads() const {
        return (sampler.receivers.count * RECEIVER_THREADS + 31) / 32 * 32;
    }

    /* For thread `first` of `count`, after the step has been finished everywhere. */
    INLINE void sample(int step, int64_t first, int64_t count) const {
        View newest = step % 2 ? this->step.current : this->step.previous;
        for (int64_t thread = first; thread < sampling_threads(); thread += count)
            sampler.sample(newest, first_row + step, thread);
    }
};

/* strips.cu. Returns false, having done nothing, unless the grid fits on the chip. */
bool run_in_strips(ResidentRun &job);

} // namespace isofd

#endif
