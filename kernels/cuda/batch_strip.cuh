/* One block's strip of a shot that stays on the chip, and its steps.
 *
 * Corrections are made in place and in the back end's order, so two steps take four turns:
 *
 *     absorb;  inject and advance  |  advance;  inject and absorb */
#ifndef ISOFD_KERNELS_CUDA_BATCH_STRIP_CUH
#define ISOFD_KERNELS_CUDA_BATCH_STRIP_CUH

#include "kernels/cuda/batch_edges.cuh"
#include "kernels/cuda/batch_layers.cuh"
#include "kernels/cuda/batch_points.cuh"

namespace isofd {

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

/* A barrier for the block that different warps may reach at different places in the code. */
INLINE void meet() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

template <int R> struct Strip {
    const ChipLaunch &launch;
    const PackedJob &job = launch.job;
    const StripPlan &plan = launch.plan;
    const int pitch = plan.pitch, index = blockIdx.x % plan.strips;
    const int first_plane = uniform(launch.lists.first_planes[index]);
    const int planes = uniform(launch.lists.first_planes[index + 1]) - first_plane;
    const int warp = uniform(threadIdx.x / 32), last_band = (planes - 1) / STRIP_PATCH_PLANES;
    StripPoints &points = *reinterpret_cast<StripPoints *>(strip_memory);
    const int warps = plan.threads / 32;
    SegmentMemory<R> layers = {
        job, launch.lists.segments[index * warps + (warp + warps - EDGE_WARPS) % warps],
        first_plane, pitch};
    unsigned roles = 0;
    unsigned first_tag = 1; /* a level of this shot travels with this plus its number */
    float first_value = 0;
    int check = 0, check_level = 0; /* the next */
    int event_level = 0;            /* of the next check or snapshot */

    enum Role {
        /* What the whole block does. */
        ABSORBS_X,
        SETS,
        ADDS,
        SHARES_GHOSTS,  /* threads read ghost planes that others have fetched, to advance */
        ABSORBS_GHOSTS, /* and to absorb */
        SAMPLES_GHOSTS, /* and to sample */
        /* What this warp does. */
        HAS_EDGE,
        RECEIVES_EARLY, /* while others absorb */
        INJECTS,
        SAMPLES
    };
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
        bool absorbs_x = __syncthreads_or(layers.writes && layers.axis == AXIS_X), has_edge = false;
        for_edges([&](int, int) { has_edge = true; });
        has_edge = __any_sync(~0U, has_edge);
        bool is_chain = plan.strips > 1, crosses = plan.layers_cross_strips;
        roles =
            uniform(absorbs_x << ABSORBS_X |
                    (points.cell_count > 0) << (job.sources.mode == SOURCE_SET ? SETS : ADDS) |
                    (is_chain && R > 4 && !crosses) << SHARES_GHOSTS | crosses << ABSORBS_GHOSTS |
                    (is_chain && points.other_count > 0) << SAMPLES_GHOSTS | has_edge << HAS_EDGE |
                    (crosses || !layers.writes) << RECEIVES_EARLY |
                    __any_sync(~0U, points.injects()) << INJECTS | points.samples() << SAMPLES);
    }

    /* Calls `body(side, column)` for this thread's patches that border another strip. */
    template <class Body> INLINE void for_edges(Body body) const {
        _Pragma("unroll 1") for (int side = index == 0; side < 1 + (index + 1 < plan.strips);
                                 side++) {
            int column = (int)threadIdx.x - side * last_band * plan.lanes;
            _Pragma("unroll 1") for (; column < launch.row_quads; column += blockDim.x) {
                if (column >= 0)
                    body(side, column);
            }
        }
    }

    INLINE void send(int level) const {
        for_edges([&](int side, int column) {
            launch.edges.send(field(level) + column * pitch + side * 4 * (planes - plan.ghosts),
                              side, column, first_tag + level);
        });
    }

    INLINE void receive(int level) const {
        for_edges([&](int side, int column) {
            launch.edges.receive(field(level) + column * pitch + 4 * (side ? planes : -plan.ghosts),
                                 side, column, first_tag + level);
        });
    }

    /* A thread walks down a patch, with the planes that its stencil spans in registers. To keep the
     * warp together, one with no patch walks the rim of zeros, and stores nothing. */
    INLINE void advance_patch(int level, unsigned first_patch) const {
        unsigned patch = first_patch + threadIdx.x % 32;
        int band = __umulhi(patch, launch.per_lanes), quad = patch - band * plan.lanes;
        int plane = band * STRIP_PATCH_PLANES, left = quad < launch.row_quads ? planes - plane : 0;
        int offset = left > 0 ? quad * pitch + 4 * plane : launch.row_quads * pitch;
        const float *current = field(level) + offset, *medium = speed() + offset;
        float *other = field(level + 1) + offset;
        int depth = 4 * quad + job.surface_offset, ahead = left > 0 ? pitch : 0;
        bool is_whole = __umulhi(first_patch, launch.per_lanes) * STRIP_PATCH_PLANES + 4 < planes;

        /* Weights that come by a uniform index stay in uniform registers, which have no bank
         * conflicts. The index is that of the warp's first lane, 0. */
        Weights weights;
        int x_axis = uniform(threadIdx.x % 32);
        UNROLL for (int d = 1; d <= R; d++) {
            weights.second[AXIS_X][d] = job.weights.second[x_axis][d];
            weights.second[AXIS_Z][d] = job.weights.second[x_axis + AXIS_Z][d];
        }
        constexpr int RIM = z_rim(R) / 4;
        Quad column[STRIP_PATCH_PLANES + 2 * R], row[2 * RIM + 1], previous, own_speed;
        Quad centre = splat(job.weights.centre);
        auto fetch = [&](int i) {
            column[i + 2 * R] = load(current + 4 * (i + R));
            UNROLL for (int q = -RIM; q <= RIM; q++) row[RIM + q] =
                q ? load(current + 4 * i + q * (q > 0 ? ahead : pitch)) : column[i + R];
            previous = load(other + 4 * i);
            own_speed = load(medium + 4 * i);
            if (job.centre.origin)
                centre = load(medium + launch.medium_floats + 4 * i);
        };
        UNROLL for (int i = 0; i < 2 * R; i++) column[i] = load(current + 4 * (i - R));
        fetch(0);
        UNROLL for (int i = 0; i < STRIP_PATCH_PLANES; i++) {
            if (i == 4 && !is_whole)
                break;
            Stencil stencil = gather<R, true>(weights, depth, [&](int axis, int by) {
                return axis == AXIS_X ? column[i + R + by] : row[RIM + by / 4];
            });
            Quad next = stencil.next(previous, own_speed, centre);
            /* No load can be moved above a store, so the next plane's come first. */
            if (i + 1 < STRIP_PATCH_PLANES)
                fetch(i + 1);
            store_if(i / 4 * 4 < left, other + 4 * i, next);
        }
    }

    INLINE void advance(int level) const {
        int patches = (last_band + 1) * plan.lanes;
        _Pragma("unroll 1") for (int first = 32 * warp; first < patches; first += blockDim.x)
            advance_patch(level, first);
    }

    /* All segments compute at once. Where layers meet, the axes must take turns to correct. */
    INLINE void correct(int level) {
        bool is_odd = level % 2;
        float sign = is_odd ? 1 : -1;
        bool goes_second = layers.writes && is(ABSORBS_X) && (layers.axis == AXIS_X) != is_odd;
        if (layers.writes) {
            typename SegmentMemory<R>::Terms terms;
            layers.step(job, field(level), pitch, terms);
            if (goes_second)
                meet();
            if (layers.axis == AXIS_X && !layers.is_spare)
                layers.template correct<AXIS_X>(terms, speed(), sign, pitch, field(level + 1));
            else if (!layers.is_spare)
                layers.template correct<AXIS_Z>(terms, speed(), sign, pitch, field(level + 1));
            __syncwarp();
        }
        if (is(ABSORBS_X) && !goes_second)
            meet();
        meet();
    }

    /* Called once for each level, while it is whole and nothing writes to it. Whatever else is to
     * be taken from a level belongs here. */
    INLINE void observe(int shot, int level) {
        if (is(SAMPLES) && level <= job.steps)
            points.sample(level, view(level));
        for (; check_level == level; check_level = job.check_levels[++check]) {
            FieldCheck own;
            for_quads(
                [&](Cell at, int offset) { own.look(job.all, at, load(field(level) + offset)); });
            own.add_to(&job.checks[(int64_t)shot * BATCH_CHECKS + check]);
        }
    }

    INLINE void find_event(int level) {
        event_level = min(check_level, job.snapshots.level_from(level));
    }

    /* At the start of an even level, before anything corrects the one before. */
    INLINE void visit_snapshot(int shot, int level) const {
        PackedShot own = job.shots[shot];
        for_quads([&](Cell at, int offset) {
            job.snapshots.visit(own, level, at, field(level) + offset, field(level + 1) + offset);
        });
        if (own.strength)
            meet();
    }

    /* All of a phase but its arithmetic. Where only the patches at the edges read ghost planes,
     * they fetch their own, and the other warps work while they wait. A level is observed while it
     * is absorbed, unless that needs ghost planes which are yet to come. */
    INLINE void prepare(int shot, int level, int turn) {
        if (level >= event_level && turn == 0 && level == job.snapshots.level_from(level))
            visit_snapshot(shot, level);
        if (turn % 2 == 0) {
            if (is(INJECTS) && points.injects())
                first_value = points.first_value(launch, level);
            if (is(SETS)) {
                points.inject(launch, level, first_value, 1, view(level));
                meet();
            }
            if (is(HAS_EDGE))
                send(level);
        } else if (is(ADDS)) {
            if (is(INJECTS))
                points.inject(launch, level, first_value, turn == 1 ? -1 : 1, view(level + 1));
            meet();
        }
        if (turn == 3 || turn == (is(SAMPLES_GHOSTS) ? 2 : 0)) {
            observe(shot, level - (turn == 2));
            if (turn == 2)
                meet();
        }
        if (level >= event_level)
            find_event(level + 1);
        if (is(HAS_EDGE) && (turn == 2 || turn == !is(RECEIVES_EARLY)))
            receive(level);
        if (is(ABSORBS_GHOSTS) ? turn % 2 == 0 : is(SHARES_GHOSTS) && (turn == 1 || turn == 2))
            meet();
    }

    /* A bit for each turn that has something in `prepare` for this warp, besides the checks. */
    INLINE int busy_turns() const {
        bool starts = is(INJECTS) || is(SETS) || is(HAS_EDGE) || is(ABSORBS_GHOSTS);
        return (starts || is(SAMPLES)) |
               (is(ADDS) || is(SHARES_GHOSTS) || (is(HAS_EDGE) && !is(RECEIVES_EARLY))) << 1 |
               (starts || is(SAMPLES_GHOSTS) || is(SHARES_GHOSTS)) << 2 |
               (is(ADDS) || is(SAMPLES)) << 3;
    }

    /* Each phase's code stands once, for the instruction cache. */
    INLINE void run(int shot) {
        check = launch.first_check();
        check_level = job.check_levels[check];
        find_event(launch.first_level);
        int busy = busy_turns();
        _Pragma("unroll 1") for (unsigned phase = 2 * launch.first_level;
                                 phase < 2 * launch.end_level; phase++) {
            int level = phase / 2, turn = phase % 4;
            if ((busy >> turn & 1) | (level >= event_level))
                prepare(shot, level, turn);
            __syncwarp();
            if (turn == 1 || turn == 2) {
                advance(level);
                meet();
            } else {
                correct(level);
            }
        }
        first_tag += launch.end_level - launch.first_level;
    }
};

} // namespace isofd

#endif
