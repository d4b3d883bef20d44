/* Steps as many shots together as L2 holds, in 2D or 3D, as the resident kernel steps one. */
#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/resident_quad.cuh"
#include "kernels/cuda/tiling.cuh"

extern "C" {
#include "proto/batching.h"
}

namespace isofd {
namespace {

constexpr int THREADS = 512;

/* A shot's state is two levels, psi and zeta for each axis, any relaxation fields, and a
 * QuadSources for each quad. Every array covers the domain, but only the parts in use take room in
 * L2. */
struct L2Launch : BatchLaunch {
    ResidentRun run; /* of the first shot */
    QuadSources *found;
    int64_t state_floats;
    unsigned quads, padded_quads, sampling_threads; /* of a shot; the last two in whole warps */

    INLINE int shots() const {
        return end_shot - first_shot;
    }
    INLINE const PackedShot &shot_at(int slot) const {
        return job.shots[first_shot + slot];
    }
    INLINE View field(int level, int slot) const {
        return (level % 2 ? run.step.previous : run.step.current).shifted(slot * state_floats);
    }
    INLINE QuadSources &sources_of(int slot, unsigned quad) const {
        return found[slot * (state_floats / 2) + quad];
    }

    /* Calls `body(slot, item)` for this thread's share of every shot's items. */
    template <class Body> INLINE void share_out(unsigned items, Body body) const {
        unsigned end = shots() * items, stride = (unsigned)thread_count();
        _Pragma("unroll 1") for (unsigned i = (unsigned)thread_index(); i < end; i += stride)
            body(i / items, i % items);
    }

    INLINE unsigned quad_of(const SourceCell &cell) const {
        Cell at = place_of(cell);
        return (at.x * job.all.hi[AXIS_Y] + at.y) * job.all.row_quads() + at.z / 4;
    }

    INLINE void mark_sources() const {
        for (int slot = blockIdx.x; slot < shots(); slot += gridDim.x) {
            int first = shot_at(slot).first_cell, end = first + shot_at(slot).cell_count;
            for (int i = first + threadIdx.x; i < end; i += blockDim.x) {
                const SourceCell *cell = job.sources.cells + i;
                QuadSources &sources = sources_of(slot, quad_of(*cell));
                atomicOr(&sources.cells, 1 << cell->at[AXIS_Z] % 4);
                if (i == first || quad_of(cell[-1]) != quad_of(*cell))
                    sources.first = i - first_cell;
                if (job.sources.mode == SOURCE_SET)
                    *field(0, slot)[place_of(*cell)] = source_table[i - first_cell];
            }
        }
    }

    INLINE QuadSources sources_at(int slot, unsigned quad, Cell at) const {
        return run.source_span.has(at) ? sources_of(slot, quad) : QuadSources{};
    }

    /* Each thread has the quads that it steps. */
    INLINE void attenuate(int level) const {
        share_out(quads, [&](int slot, unsigned quad) {
            Cell at = run.step.box.quad_at(quad);
            attenuate_quad(run, field(level, slot), field(level + 1, slot), level - first_level, at,
                           sources_at(slot, quad, at), {slot * state_floats, shot_at(slot).medium});
        });
    }

    /* Called once for each level, while it is whole and nothing writes to it. Whatever else is to
     * be taken from a level belongs here. */
    INLINE void observe(int level, int &check) const {
        share_out(sampling_threads, [&](int slot, unsigned thread) {
            job.sampler_for(shot_at(slot)).sample(field(level, slot), level, thread);
        });
        for (; job.check_levels[check] == level; check++)
            share_out(padded_quads, [&](int slot, unsigned quad) {
                FieldCheck own;
                Cell at = job.all.quad_at(quad);
                if (quad < quads)
                    own.look(job.all, at, load(field(level, slot)[at]));
                own.add_to(&job.checks[(int64_t)(first_shot + slot) * BATCH_CHECKS + check]);
            });
    }
};

template <int R, bool FLAT>
__global__ void __launch_bounds__(THREADS, 1) l2_steps(const __grid_constant__ L2Launch launch) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const ResidentRun &run = launch.run;
    if (launch.first_level == 0) {
        launch.mark_sources();
        grid.sync();
    }
    int check = launch.first_check();
    for (int level = launch.first_level; level < launch.end_level; level++) {
        launch.observe(level, check);
        if (level == launch.job.steps)
            break;
        /* The thread that scatters into a quad also steps it, so it waits for no other. */
        if (level == launch.job.snapshots.level_from(level))
            launch.share_out(launch.quads, [&](int slot, unsigned quad) {
                Cell at = run.step.box.quad_at(quad);
                launch.job.snapshots.visit(launch.shot_at(slot), level, at,
                                           launch.field(level, slot)[at],
                                           launch.field(level + 1, slot)[at]);
            });
        if (run.has_layers) {
            launch.share_out(launch.quads, [&](int slot, unsigned quad) {
                step_psi<R, FLAT>(run, launch.field(level, slot), run.step.box.quad_at(quad),
                                  {slot * launch.state_floats, 0});
            });
            grid.sync();
        }
        /* Attenuation comes first from an even level. Inlined twice, it makes the step spill. */
        _Pragma("unroll 1") for (int half = 0; half < 2; half++) {
            if (half != level % 2)
                launch.share_out(launch.quads, [&](int slot, unsigned quad) {
                    Cell at = run.step.box.quad_at(quad);
                    step_quad<R, FLAT>(run, launch.field(level, slot),
                                       launch.field(level + 1, slot), level - launch.first_level,
                                       at, launch.sources_at(slot, quad, at),
                                       {slot * launch.state_floats, launch.shot_at(slot).medium});
                });
            else if (run.attenuation.inverse_q.origin)
                launch.attenuate(level);
        }
        grid.sync();
    }
}

int relaxation_fields(const Domain &domain) {
    return domain_has_q(&domain) ? RELAXATION_FIELDS : 0;
}

int state_arrays(const Domain &domain) {
    return 2 + 2 * domain.dimensions + relaxation_fields(domain);
}

int64_t state_floats(const Domain &domain) {
    int64_t floats = 4 * range_of(domain_box(&domain)).quads();
    return round_up(state_arrays(domain) * floats + floats / 2, 64);
}

/* Lays the first shot's arrays out in launch.state. */
void lay_out(L2Launch &launch, const Domain &domain) {
    const PackedJob &job = launch.job;
    auto array = [&](int index) {
        return View{launch.state + 4 * index * job.all.quads(), job.speed.plane, job.speed.row};
    };
    ResidentRun &run = launch.run;
    run.step = {array(0), array(1), job.speed,          job.centre,
                job.all,  job.all,  job.surface_offset, job.weights};
    PmlRegion regions[MAX_PML_REGIONS];
    int count = domain_pml_regions(&domain, regions), counts[AXES] = {};
    Box window = domain_window(&domain);
    for (int i = 0; i < count; i++) {
        int axis = regions[i].axis, first = job.profile_first[axis];
        int psi = 2 + 2 * min(axis, domain.dimensions - 1);
        run.layers[axis][counts[axis]++] = {
            range_of(regions[i].box), array(psi),           array(psi + 1),      job.decay + first,
            job.gain + first,         (int)window.lo[axis], (int)window.hi[axis]};
    }
    run.has_layers = count > 0;
    int slow = 2 + 2 * domain.dimensions;
    if (domain_has_q(&domain))
        run.attenuation = {job.inverse_q,
                           array(slow),
                           array(slow + 1),
                           array(slow + LEVEL_BEFORE),
                           true,
                           attenuation_relaxation(&domain)};
    launch.found = reinterpret_cast<QuadSources *>(array(state_arrays(domain)).origin);
}

} // namespace

int64_t l2_shots_in_flight(const Domain &domain) {
    int64_t cells = box_cells(domain_box(&domain));
    int64_t in_layers = domain.dimensions * cells;
    for (int axis = 0; axis < AXES; axis++)
        if (domain_has_axis(&domain, axis))
            in_layers -= cells / domain_box(&domain).hi[axis] * domain.window_shape[axis];
    int arrays = 3 + domain.has_density + domain_has_q(&domain) + relaxation_fields(domain);
    int64_t bytes = sizeof(float) * (arrays * cells + 2 * in_layers);
    int64_t most = BATCH_WORK_BYTES / 2 / (state_floats(domain) * sizeof(float));
    return max_i64(min_i64(runtime.properties.l2CacheSize * INT64_C(3) / 5 / bytes, most), 1);
}

int64_t l2_state_bytes(const Domain &domain, int64_t shots) {
    return shots * state_floats(domain) * sizeof(float);
}

void launch_through_l2(const BatchLaunch &batch, const Domain &domain) {
    L2Launch launch = {batch};
    lay_out(launch, domain);
    launch.state_floats = state_floats(domain);
    launch.quads = (unsigned)batch.job.all.quads();
    launch.padded_quads = (unsigned)round_up(launch.quads, 32);
    launch.sampling_threads = (unsigned)round_up(batch.job.most_receivers * RECEIVER_THREADS, 32);
    ResidentRun &run = launch.run;
    run.sources = batch.job.sources;
    run.sources.cell_count = batch.cell_count;
    run.source_span = range_of(run.sources.box);
    run.source_span.lo[AXIS_Z] = run.source_span.lo[AXIS_Z] / 4 * 4;
    run.source_table = batch.source_table + (run.sources.mode == SOURCE_SET) * batch.cell_count;
    int shots = batch.end_shot - batch.first_shot;
    if (batch.first_level == 0)
        zero(STREAM_MAIN, batch.state, l2_state_bytes(domain, shots));

    void *arguments[] = {&launch};
    with_radius(batch.job.weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        auto kernel = domain.dimensions == 2 ? l2_steps<R, true> : l2_steps<R, false>;
        unsigned blocks = min(blocks_for((int64_t)shots * launch.quads, THREADS),
                              (unsigned)count_resident(kernel, THREADS, 0));
        note(cudaLaunchCooperativeKernel((void *)kernel, blocks, THREADS, arguments, 0,
                                         runtime.streams[STREAM_MAIN]));
    });
}

} // namespace isofd
