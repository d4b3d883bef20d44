/* Steps 2D shots that stay on the chip. A shot is a chain of blocks, each with a strip of planes in
 * shared memory, and a chain takes one shot after another.
 *
 * Corrections are made in place and in the order of Backend, so two steps have four phases:
 *
 *     absorb and inject;  advance  |  advance;  inject and absorb */
#include "kernels/cuda/batch_edges.cuh"
#include "kernels/cuda/batch_layers.cuh"
#include "kernels/cuda/batch_points.cuh"

namespace isofd {
namespace {

/* Long stencils need more than the 128 registers that 512 threads leave. */
constexpr int most_threads(int radius) {
    return radius <= 4 ? 512 : 384;
}

struct ChipLaunch : BatchLaunch {
    StripPlan plan;
    StripLists lists;
    EdgeExchange edges;
    int row_quads;
    unsigned per_lanes;          /* 2^32 / plan.lanes, rounded up */
    int origin, level_floats;    /* in shared memory: the first own cell, and to the next level's */
    int speed_at, medium_floats; /* likewise for the speed, and from it to the centre weights */
};

extern __shared__ __align__(16) float strip_memory[];

template <int R> struct Strip {
    const ChipLaunch &launch;
    const PackedJob &job = launch.job;
    const StripPlan &plan = launch.plan;
    const int pitch = plan.pitch, index = blockIdx.x % plan.strips;
    const int first_plane = launch.lists.first_planes[index];
    const int planes = launch.lists.first_planes[index + 1] - first_plane;
    StripPoints &points = *reinterpret_cast<StripPoints *>(strip_memory);
    SegmentMemory<R> layers = {job, launch.lists.segments[index * plan.threads + threadIdx.x],
                               first_plane, pitch};
    unsigned roles = 0, tag = 0;

    /* The first four hold for the whole block. */
    enum Role { HAS_LOW, HAS_HIGH, ABSORBS_X, HAS_SOURCES, INJECTS, SAMPLES };
    INLINE bool is(Role role) const {
        return roles >> role & 1;
    }

    INLINE float *field(int level) const {
        return strip_memory + launch.origin + level % 2 * launch.level_floats;
    }
    INLINE StripView view(int level) const {
        return {field(level) - 4 * first_plane, pitch};
    }
    INLINE float *speed() const {
        return strip_memory + launch.speed_at;
    }

    /* Calls `body(cell, offset)` for this thread's share of the strip's quads in the domain. */
    template <class Body> INLINE void for_quads(Body body) const {
        int quads = min(planes, job.all.hi[AXIS_X] - first_plane) * launch.row_quads;
        _Pragma("unroll 1") for (int quad = threadIdx.x; quad < quads; quad += blockDim.x) {
            int plane = quad / launch.row_quads, z = 4 * (quad % launch.row_quads);
            body(Cell{first_plane + plane, 0, z}, StripView::offset(plane, z, pitch));
        }
    }

    /* Calls `body(quad, kept)` for this thread's share of what passes from launch to launch. */
    template <class Body> INLINE void for_state(Body body) {
        int start = STRIP_HEADER_BYTES / sizeof(Quad), end = plan.shared_bytes / sizeof(Quad);
        Quad *kept = reinterpret_cast<Quad *>(launch.state) +
                     blockIdx.x * (end + 2 * SEGMENT_QUADS * blockDim.x);
        for (int i = start + threadIdx.x; i < end; i += blockDim.x)
            body(reinterpret_cast<Quad *>(strip_memory)[i], kept[i]);
        kept += end + threadIdx.x;
        layers.for_memory([&](int i, Quad &quad) { body(quad, kept[i * blockDim.x]); });
    }

    INLINE void start(const PackedShot &shot) {
        for (int i = 4 * threadIdx.x; i < plan.shared_bytes / 4; i += 4 * blockDim.x)
            store(strip_memory + i, {});
        layers.for_memory([](int, Quad &quad) { quad = {}; });
        __syncthreads();
        if (threadIdx.x == blockDim.x - 1)
            points.find(launch, shot, first_plane, first_plane + planes);
        if (launch.first_level > 0)
            for_state([](Quad &quad, const Quad &kept) { quad = kept; });
        else
            for_quads([&](Cell at, int offset) {
                store(speed() + offset, load(job.speed[at] + shot.medium));
                if (job.centre.origin)
                    store(speed() + launch.medium_floats + offset,
                          load(job.centre[at] + shot.medium));
            });
        bool absorbs_x = __syncthreads_or(layers.exists() && layers.has(layers.IS_X));
        roles = (index > 0) << HAS_LOW | (index + 1 < plan.strips) << HAS_HIGH |
                absorbs_x << ABSORBS_X | (points.cell_count > 0) << HAS_SOURCES |
                points.injects() << INJECTS | points.samples() << SAMPLES;
    }

    /* A thread walks down a patch, with the planes that its stencil spans in registers. */
    INLINE void advance_patch(const float *current, float *other, int offset, int depth,
                              bool is_whole) const {
        Quad column[STRIP_PATCH_PLANES + 2 * R];
        UNROLL for (int i = 0; i < 2 * R; i++) column[i] = load(current + offset + 4 * (i - R));
        UNROLL for (int i = 0; i < STRIP_PATCH_PLANES; i++, offset += 4) {
            if (i == 4 && !is_whole)
                break;
            column[i + 2 * R] = load(current + offset + 4 * R);
            Stencil stencil = gather<R, true>(job.weights, depth, [&](int axis, int by) {
                return axis == AXIS_X || by == 0 ? column[i + R + by]
                                                 : load(current + offset + by / 4 * pitch);
            });
            Quad centre = job.centre.origin ? load(speed() + launch.medium_floats + offset)
                                            : splat(job.weights.centre);
            store(other + offset,
                  stencil.next(load(other + offset), load(speed() + offset), centre));
        }
    }

    INLINE void advance(int level) const {
        _Pragma("unroll 1") for (unsigned patch = threadIdx.x;; patch += blockDim.x) {
            int band = __umulhi(patch, launch.per_lanes), quad = patch - band * plan.lanes;
            int plane = band * STRIP_PATCH_PLANES;
            if (plane >= planes)
                break;
            if (quad < launch.row_quads)
                advance_patch(field(level), field(level + 1), quad * pitch + 4 * plane,
                              4 * quad + job.surface_offset, plane + 4 < planes);
        }
    }

    /* All segments compute at once. Where layers meet, the axes must take turns to correct. */
    INLINE void correct(int level, float first_value) {
        bool is_odd = level % 2, adds = job.sources.mode == SOURCE_ADD;
        float sign = is_odd ? 1 : -1;
        if (adds && is_odd && is(INJECTS))
            points.inject(launch, level, first_value, sign, view(level + 1));
        typename SegmentMemory<R>::Terms terms = {};
        if (layers.exists())
            layers.step(job, field(level), pitch, terms);
        if (adds && is_odd && is(HAS_SOURCES))
            __syncthreads();
        int own_turn = is(ABSORBS_X) && layers.has(layers.IS_X) != is_odd;
        _Pragma("unroll 1") for (int turn = 0; turn <= is(ABSORBS_X); turn++) {
            if (layers.exists() && turn == own_turn)
                layers.correct(terms, speed(), sign, pitch, field(level + 1));
            __syncthreads();
        }
        if (adds && !is_odd && is(INJECTS))
            points.inject(launch, level, first_value, sign, view(level + 1));
    }

    /* Called once for each level, while it is whole and nothing writes to it. Whatever else is to
     * be taken from a level belongs here. */
    INLINE void observe(int shot, int level, int &check) const {
        if (is(SAMPLES))
            points.sample(level, view(level));
        for (; job.check_levels[check] == level; check++) {
            FieldCheck own;
            for_quads(
                [&](Cell at, int offset) { own.look(job.all, at, load(field(level) + offset)); });
            own.add_to(&job.checks[(int64_t)shot * BATCH_CHECKS + check]);
        }
    }

    /* Each phase's code stands once, for the instruction cache. The edges travel during other work:
     * an even level's while it is absorbed, and an odd level's while the last is observed. */
    INLINE void run(int shot) {
        int check = launch.first_check();
        float first_value = 0;
        _Pragma("unroll 1") for (unsigned phase = 2 * launch.first_level;
                                 phase < 2 * launch.end_level; phase++) {
            /* Or the compiler takes every test of these out of the loop, at a register each. */
            asm volatile("" : "+r"(roles), "+r"(layers.flags), "+r"(layers.offset));
            int level = phase / 2;
            bool starts = phase % 2 == 0, advances = phase % 2 != level % 2;
            float *own = field(level), *end = own + 4 * planes;
            if (starts && is(INJECTS))
                first_value = points.first_value(launch, level);
            if (starts && job.sources.mode == SOURCE_SET && is(HAS_SOURCES)) {
                points.inject(launch, level, first_value, 1, view(level));
                __syncthreads();
            }
            if (starts && plan.strips > 1)
                launch.edges.send(own, end, is(HAS_LOW), is(HAS_HIGH), ++tag);
            if (level % 2 && level - starts <= job.steps)
                observe(shot, level - starts, check);
            bool receives = plan.strips > 1 && (plan.layers_cross_strips ? starts : advances);
            if (receives)
                launch.edges.receive(own, end, is(HAS_LOW), is(HAS_HIGH), tag);
            if (receives || advances)
                __syncthreads();
            if (advances) {
                advance(level);
                __syncthreads();
            } else {
                correct(level, first_value);
            }
        }
    }
};

template <int R, int THREADS>
__global__ void __launch_bounds__(THREADS, 1)
    chip_steps(const __grid_constant__ ChipLaunch launch) {
    Strip<R> strip = {launch};
    int chain = blockIdx.x / launch.plan.strips, chains = gridDim.x / launch.plan.strips;
    for (int shot = launch.first_shot + chain; shot < launch.end_shot; shot += chains) {
        strip.start(launch.job.shots[shot]);
        strip.run(shot);
        if (launch.end_level <= launch.job.steps)
            strip.for_state([](const Quad &quad, Quad &kept) { kept = quad; });
        __syncthreads();
    }
}

int64_t inbox_bytes(const StripPlan &plan) {
    int64_t blocks = plan.strips > 1 ? plan.chains * plan.strips : 0;
    return blocks * EdgeExchange::SLOTS * 2 * plan.ghosts * plan.lanes * sizeof(uint4);
}

} // namespace

int chip_most_threads(int radius) {
    return most_threads(radius);
}

int64_t chip_state_bytes(const StripPlan &plan, bool is_kept) {
    int64_t block_bytes = plan.shared_bytes + 2 * SEGMENT_QUADS * sizeof(Quad) * plan.threads;
    return inbox_bytes(plan) + (is_kept ? block_bytes * plan.chains * plan.strips : 0);
}

void launch_on_chip(const BatchLaunch &batch, const StripPlan &plan, StripLists lists, int chains) {
    int radius = batch.job.weights.radius, row_quads = batch.job.all.row_quads();
    EdgeExchange edges = {(uint4 *)batch.state, 2 * plan.ghosts * row_quads,
                          __builtin_ctz(2 * plan.ghosts), plan.pitch};
    ChipLaunch launch = {batch, plan, lists, edges, row_quads};
    launch.state += inbox_bytes(plan) / sizeof(float);
    launch.per_lanes = (unsigned)divide_up(INT64_C(1) << 32, plan.lanes);
    launch.medium_floats = 4 * plan.most_planes;
    launch.level_floats = launch.medium_floats + 8 * plan.ghosts;
    int first_column = STRIP_HEADER_BYTES / 4 + z_rim(radius) / 4 * plan.pitch;
    launch.origin = first_column + 4 * plan.ghosts;
    launch.speed_at = first_column + 2 * launch.level_floats;
    if (plan.strips > 1)
        zero(STREAM_MAIN, batch.state, inbox_bytes(plan));

    /* The strips of a chain wait for each other, so all must be running. */
    int blocks = min(chains, batch.end_shot - batch.first_shot) * plan.strips;
    auto start = plan.strips > 1 ? cudaLaunchCooperativeKernel<void> : cudaLaunchKernel<void>;
    void *arguments[] = {&launch};
    with_radius(radius, [&](auto constant) {
        constexpr int R = decltype(constant)::value;
        auto kernel = chip_steps<R, most_threads(R)>;
        note(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  plan.shared_bytes));
        note(start((void *)kernel, blocks, plan.threads, arguments, plan.shared_bytes,
                   runtime.streams[STREAM_MAIN]));
    });
}

} // namespace isofd
