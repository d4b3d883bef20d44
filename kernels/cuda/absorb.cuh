/* The kernel of the absorbing layers. A block takes whole lines across a PML region, a quad a
 * thread, so the new psi can be differentiated in shared memory and every array is read once. */
#ifndef ISOFD_KERNELS_CUDA_ABSORB_CUH
#define ISOFD_KERNELS_CUDA_ABSORB_CUH

#include "kernels/cuda/attenuate.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/layer.cuh"
#include "kernels/cuda/marks.cuh"
#include "kernels/cuda/speed.cuh"

namespace isofd {

constexpr int MAX_ABSORBING_THREADS = 512, MAX_BUNDLES = 9;
constexpr int CORNER_TURNS = 3, NO_TURN = -1;
static_assert(2 * (MAX_LAYER_WIDTH + MAX_RADIUS) <= MAX_ABSORBING_THREADS, "a line fits a block");

/* Parallel lines, in one PML region or in both of an axis. Those alternate from block to block:
 * across z, the end of one row and the start of the next share a page.
 *
 * A block takes a run of lines that lie side by side along one axis. Finding its place costs about
 * as much as the arithmetic, so it goes on to the same run of a few more sheets along the third. */
struct Bundle {
    unsigned first_block;
    int axis, run_axis, sheet_axis;
    int first_region, regions;
    CellRange cells;    /* that the lines cross */
    int places, lines;  /* of a block: threads to a line, and lines to a run */
    int runs, last_run; /* of a sheet: how many, and the cell where the last one starts */
    int sheets;         /* of a block */
    float *field,
        *target; /* their origins; `target` is corrected from `field`, unless it is NULL */
    float sign;
    bool is_twice;          /* `field` is then corrected from `target` */
    int clear_lo, clear_hi; /* but only here along z, since elsewhere another launch comes first */
    /* In a corner, its blocks wait for all those of the turn before. Each turn has a mark. */
    int turn;
    unsigned awaited_blocks;
};

struct Absorption {
    Speed speed;         /* the fields have its strides */
    CellRange held, box; /* psi is also kept on ghost planes, outside the box */
    bool nests;          /* whether lines across x and y bring the corrections across z with them */
    int surface_offset;
    Weights weights;
    Layer layers[MAX_PML_REGIONS];
    int z_regions[2]; /* the same twice, where there is only one */
    Attenuation attenuation;
    Bundle bundles[MAX_BUNDLES]; /* first_block is the greatest unsigned in those not used */
    Marks marks;                 /* NULL where no block waits */

    __host__ __device__ const CellRange &top() const {
        return layers[z_regions[0]].span;
    }
    __host__ __device__ const CellRange &bottom() const {
        return layers[z_regions[1]].span;
    }
};

/* The quads of zeros at either end of a line in shared memory. */
__host__ __device__ constexpr int line_margin(int radius, int axis) {
    return axis == AXIS_Z ? z_rim(radius) / 4 : radius;
}

/* A line has two boards there, for the field and for psi. */
__host__ __device__ constexpr int board_quads(int radius, int axis, int places) {
    return places + 2 * line_margin(radius, axis);
}

/* The quads from one line's boards to the next's. Eight neighbouring threads must fall in different
 * banks: across z they go on from the end of one line to the next, and otherwise each has its own.
 */
__host__ __device__ constexpr int line_pitch(int radius, int axis, int places) {
    int least = 2 * board_quads(radius, axis, places);
    return axis == AXIS_Z ? least + ((places - least) & 7) : least + 1;
}

/* One quad's memory fields across one PML region. They stay zero where nothing damps. */
template <int R, int AXIS> struct QuadMemory {
    const Absorption &job;
    int axis;
    bool damps;
    float *psi_at, *zeta_at;
    Quad psi = damps ? load(psi_at) : Quad{};
    Quad zeta = damps ? load(zeta_at) : Quad{};

    /* Steps both, and returns D1(psi) + zeta. Every thread gives its quad to share_field and to
     * share_psi, and gets a function for the others of its line. */
    template <class DampingHere, class ShareField, class SharePsi>
    INLINE Quad step(Quad value, int z, DampingHere damping, ShareField share_field,
                     SharePsi share_psi) {
        auto field_at = share_field(value);
        Quad curvature = {};
        if (damps) {
            Across<R, AXIS> field(field_at, z + job.surface_offset);
            curvature = field.second_derivative(job.weights, axis);
            psi = damping()(psi, field.first_derivative(job.weights, axis));
        }
        Quad slope = Across<R, AXIS>(share_psi(psi)).first_derivative(job.weights, axis);
        if (damps)
            zeta = damping()(zeta, curvature + slope);
        return slope + zeta;
    }

    INLINE void keep(bool is_own = true) const {
        if (damps)
            store_global(psi_at, psi);
        if (damps && is_own)
            store_global(zeta_at, zeta);
    }
};

INLINE Quad *shared_quads() {
    extern __shared__ Quad boards[];
    return boards;
}

/* Shares quads through shared memory, where `own` is this thread's place in its line. */
template <int AXIS> INLINE auto on_board(Quad *own) {
    return [=](Quad quad) {
        *own = quad;
        __syncthreads();
        return [=](int d) { return d == 0 ? quad : own[AXIS == AXIS_Z ? d / 4 : d]; };
    };
}

/* Shares quads along z, where one warp has all the places of a line. */
template <int R> INLINE auto in_warp(int place, unsigned places) {
    return [=](Quad quad) {
        constexpr int REACH = z_rim(R) / 4;
        struct {
            Quad quads[2 * REACH + 1];
            INLINE Quad operator()(int dz) const {
                return quads[REACH + dz / 4];
            }
        } line;
        UNROLL for (int d = -REACH; d <= REACH; d++) {
            Quad other =
                each([&](int i) { return __shfl_sync(~0U, quad.cell[i], threadIdx.x + d); });
            line.quads[REACH + d] = d == 0 ? quad : (unsigned)(place + d) < places ? other : Quad{};
        }
        return line;
    };
}

/* Where a thread starts. Across z the threads of a line are neighbours; otherwise those of a run.
 */
struct LinePlace {
    int line, place; /* in the block */
    Cell at;
    int run_lo, run_hi; /* the block's cells along the run's axis */
    int sheets;
};

template <int AXIS>
INLINE LinePlace place_in(const Bundle &bundle, const Layer &layer, unsigned block) {
    constexpr int RUN_UNIT = AXIS == AXIS_Z ? 1 : 4, LINE_UNIT = AXIS == AXIS_Z ? 4 : 1;
    unsigned inner = AXIS == AXIS_Z ? bundle.places : bundle.lines;
    int fast = threadIdx.x % inner, slow = threadIdx.x / inner;
    int line = AXIS == AXIS_Z ? slow : fast, place = AXIS == AXIS_Z ? fast : slow;
    const CellRange &cells = bundle.cells;
    int run = block % (unsigned)bundle.runs, length = RUN_UNIT * bundle.lines;
    int sheet = cells.lo[bundle.sheet_axis] + block / (unsigned)bundle.runs * bundle.sheets;
    bool is_last = run == bundle.runs - 1;
    int lo = is_last ? bundle.last_run : cells.lo[bundle.run_axis] + run * length;
    int hi = is_last ? cells.hi[bundle.run_axis] : min(lo + length, bundle.last_run);
    Cell at = Cell{}
                  .moved(AXIS == AXIS_Z ? AXIS_Z : bundle.axis,
                         layer.span.lo[bundle.axis] + LINE_UNIT * place)
                  .moved(AXIS == AXIS_Z ? bundle.run_axis : AXIS_Z, lo + RUN_UNIT * line)
                  .moved(bundle.sheet_axis, sheet);
    return {line, place, at, lo, hi, min(bundle.sheets, cells.hi[bundle.sheet_axis] - sheet)};
}

INLINE int64_t stride_of(const View &view, int axis) {
    return axis == AXIS_X ? view.plane : view.row;
}

/* A block waits only for blocks before it in the launch, which started first. Were it ever
 * otherwise, the launch would fail after some seconds. */
INLINE void await_turn(const Absorption &job, const Bundle &bundle) {
    constexpr int NAP_NS = 100, MOST_NAPS = 1 << 25;
    await_earlier_kernels();
    if (job.marks.next && threadIdx.x < 32)
        job.marks.clear_next();
    if (bundle.awaited_blocks == 0)
        return;
    if (threadIdx.x == 0) {
        for (int naps = 0; job.marks.count(bundle.turn - 1) < bundle.awaited_blocks; naps++)
            naps < MOST_NAPS ? __nanosleep(NAP_NS) : __trap();
        __threadfence();
    }
    __syncthreads();
}

INLINE void end_turn(const Absorption &job, const Bundle &bundle) {
    if (bundle.turn == NO_TURN || bundle.turn == CORNER_TURNS - 1)
        return;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(&job.marks.counts[bundle.turn], 1);
    }
}

/* One thread's visits to its quad of each sheet. AXIS is AXIS_X for lines across y too. With NESTS,
 * the run has cells of a region across z. */
template <int R, int AXIS, bool NESTS, bool HAS_Q> struct LineVisit {
    static constexpr int MARGIN = line_margin(R, AXIS);
    const Absorption &job;
    const Bundle &bundle;
    const Layer &layer;
    LinePlace own;

    Cell at = own.at;
    int across = AXIS == AXIS_Z ? at.z : bundle.axis == AXIS_X ? at.x : at.y;
    bool has_line = at.along(AXIS == AXIS_Z ? bundle.run_axis : AXIS_Z) < own.run_hi;
    bool exists = has_line && across < layer.span.hi[bundle.axis];
    bool has_field = exists || is_read_beyond(at.x);
    bool damps = exists && layer.damps<AXIS>(Cell{}.moved(AXIS, across));
    bool is_own = exists && job.box.has(AXIS_X, at.x), corrects = is_own && bundle.target;
    bool goes_on = exists && at.z >= bundle.clear_lo && at.z < bundle.clear_hi;
    Damping own_damping = damps ? layer.damping<AXIS>(Cell{}.moved(AXIS, across)) : Damping{};

    const Layer &inner = job.layers[job.z_regions[at.z >= job.bottom().lo[AXIS_Z]]];
    bool is_nested = NESTS && exists && inner.span.has(AXIS_Z, at.z);
    bool inner_damps = is_nested && inner.damps<AXIS_Z>(at);

    const View &whole = job.speed.view;
    int64_t cell = whole[at] - whole.origin, in_region = layer.psi[at] - layer.psi.origin;
    const float *speed_at = job.speed.view[job.speed.stand_in(at)];
    Quad *fields =
        shared_quads() + line_pitch(R, AXIS, bundle.places) * own.line + MARGIN + own.place;
    Quad *psis = fields + board_quads(R, AXIS, bundle.places);

    /* Only where a slab's end cuts a region does a stencil leave the line. */
    INLINE bool is_read_beyond(int x) const {
        return AXIS == AXIS_X && bundle.axis == AXIS_X && has_line && job.held.has(AXIS_X, x) &&
               (x < layer.window_lo + R || x >= layer.window_hi - R);
    }

    INLINE void fill_margins() const {
        _Pragma("unroll 1") for (int k = own.place; k < 2 * MARGIN; k += bundle.places) {
            int by = k - MARGIN + (k < MARGIN ? 0 : bundle.places) - own.place;
            const float *beyond = bundle.field + cell + by * whole.plane;
            fields[by] = is_read_beyond(at.x + by) ? load(beyond) : Quad{};
            psis[by] = {};
        }
    }

    INLINE void prefetch_sheet() const {
        if (corrects) {
            prefetch(bundle.field + cell);
            prefetch(bundle.target + cell);
            prefetch(speed_at);
        }
        if (damps) {
            prefetch(layer.psi.origin + in_region);
            prefetch(layer.zeta.origin + in_region);
        }
    }

    INLINE void move_on_from(int sheet) {
        int axis = bundle.sheet_axis;
        cell += stride_of(whole, axis);
        in_region += stride_of(layer.psi, axis);
        if (sheet >= job.speed.first[axis] && sheet < job.speed.last[axis])
            speed_at += stride_of(whole, axis);
    }

    INLINE Quad step(QuadMemory<R, AXIS> &memory, Quad from) const {
        auto damping = [&] { return own_damping; };
        return memory.step(from, at.z, damping, on_board<AXIS>(fields), on_board<AXIS>(psis));
    }

    /* What comes between a line's two corrections: those across z, around those for attenuation. */
    INLINE void correct_within(Quad &field, Quad &target, Quad speed,
                               RelaxingQuad &relaxing) const {
        QuadMemory<R, AXIS_Z> memory = {job, AXIS_Z, inner_damps, inner.psi[at], inner.zeta[at]};
        auto correct = [&](Quad &to, float sign, Quad from) {
            if constexpr (NESTS) {
                auto damping = [&] { return inner.damping<AXIS_Z>(at); };
                auto share =
                    in_warp<R>((at.z - inner.span.lo[AXIS_Z]) / 4, inner.span.length(AXIS_Z) / 4);
                Quad terms = memory.step(from, at.z, damping, share, share);
                to = is_nested ? fused(sign, speed * terms, to) : to;
            }
        };
        correct(target, 1, field);
        if (relaxing.exists)
            relaxing.twice(field, target);
        correct(field, -1, target);
        memory.keep();
    }

    /* Every load is asked for before the first barrier, so that a block waits only once. */
    INLINE void visit(int sheet, bool is_last) {
        at = {bundle.sheet_axis == AXIS_X ? sheet : own.at.x,
              bundle.sheet_axis == AXIS_X ? own.at.y : sheet, at.z};
        float *field_at = bundle.field + cell, *target_at = bundle.target + cell;
        Quad field = has_field ? load(field_at) : Quad{};
        Quad target = corrects ? load(target_at) : Quad{};
        QuadMemory<R, AXIS> memory = {job, AXIS == AXIS_Z ? AXIS_Z : bundle.axis, damps,
                                      layer.psi.origin + in_region, layer.zeta.origin + in_region};
        Quad speed = corrects ? load(speed_at) : Quad{};
        RelaxingQuad relaxing = {job.attenuation, at, HAS_Q && goes_on};
        if (inner_damps) {
            prefetch(inner.psi[at]);
            prefetch(inner.zeta[at]);
        }
        move_on_from(sheet);
        if (!is_last)
            prefetch_sheet();

        target = fused(bundle.sign, speed * step(memory, field), target);
        if (!goes_on)
            memory.keep(is_own);
        correct_within(field, target, speed, relaxing);
        if (corrects)
            store_global(target_at, target);
        if (!bundle.is_twice)
            return;
        field = fused(-1, speed * step(memory, target), field);
        if (goes_on) {
            store_global(field_at, field);
            memory.keep();
        }
    }

    INLINE void visit_sheets() {
        prefetch_sheet(); /* while the kernel or the turn before ends */
        await_turn(job, bundle);
        fill_margins();
        int sheet = at.along(bundle.sheet_axis), end = sheet + own.sheets;
        _Pragma("unroll 1") for (; sheet < end; sheet++) visit(sheet, sheet + 1 == end);
        end_turn(job, bundle);
    }
};

/* The fewest that a thread needs to work almost without spilling. */
constexpr int absorbing_registers(int radius, bool has_q) {
    return has_q || radius > 6 ? 128 : 96;
}

/* A block as large as the register file allows is how older toolkits are told of such a limit. */
template <int R, bool HAS_Q>
__global__ void __launch_bounds__(65536 / absorbing_registers(R, HAS_Q) / 128 * 128, 1)
    absorb_bundles(const __grid_constant__ Absorption job) {
    int found = 0;
    UNROLL for (int i = 1; i < MAX_BUNDLES; i++) found += blockIdx.x >= job.bundles[i].first_block;
    const Bundle &bundle = job.bundles[found];
    unsigned number = blockIdx.x - bundle.first_block, block = number >> (bundle.regions - 1);
    const Layer &layer = job.layers[bundle.first_region + (number & (bundle.regions - 1))];
    if (bundle.axis == AXIS_Z) {
        LinePlace own = place_in<AXIS_Z>(bundle, layer, block);
        return LineVisit<R, AXIS_Z, false, HAS_Q>{job, bundle, layer, own}.visit_sheets();
    }
    LinePlace own = place_in<AXIS_X>(bundle, layer, block);
    bool crosses_z_region =
        job.top().has(AXIS_Z, own.run_lo) || own.run_hi > job.bottom().lo[AXIS_Z];
    if (job.nests && bundle.is_twice && crosses_z_region)
        LineVisit<R, AXIS_X, true, HAS_Q>{job, bundle, layer, own}.visit_sheets();
    else
        LineVisit<R, AXIS_X, false, HAS_Q>{job, bundle, layer, own}.visit_sheets();
}

} // namespace isofd

#endif
