/* Two steps a pass from sm_80 on, within 99 KB of shared memory. The feeder copies the field in,
 * and the others fetch what else they need a round ahead. */
#ifndef ISOFD_KERNELS_CUDA_TWO_STEPS_CUH
#define ISOFD_KERNELS_CUDA_TWO_STEPS_CUH

#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/two_step_rounds.cuh"

namespace isofd {

struct DoubleStep {
    View current; /* every array has its strides */
    View previous, last;
    int64_t row_bytes, plane_bytes;
    /* The bytes from `previous`, and from `last`, to the same cell of other arrays. */
    int64_t previous_to_speed, previous_to_centre;
    int64_t last_to_middle, last_to_speed, last_to_centre;
    CellRange box, first_step, read; /* each is the one before with a rim, as far as it is held */
    int surface_offset;
    Weights weights;
    PinnedSources pinned;
};

/* The followers need the medium R planes after the leaders, and read it again from L2: with KEEPS
 * just after the leaders, to keep it in shared memory, and otherwise when it is needed. */
template <int RADIUS, int Y, int Z, bool DENSE, bool KEEPS>
struct TwoStepTile : TwoStepLayout<RADIUS, Y, Z, DENSE> {
    using Layout = TwoStepLayout<RADIUS, Y, Z, DENSE>;
    using Layout::FIELD_Y, Layout::FIELD_Z, Layout::WIDE_Y, Layout::WIDE_Z;
    using Layout::R, Layout::TILE_Y, Layout::TILE_Z, Layout::STAGES, Layout::KEPT_PLANES;
    static constexpr bool KEEPS_MEDIUM = KEEPS;
    static constexpr int MEDIUM_ARRAYS = DENSE ? 2 : 1;

    struct Shared {
        float field[STAGES][FIELD_Y * FIELD_Z];
        float middle[2][WIDE_Y * WIDE_Z];
        float kept[KEPT_PLANES][TILE_Y * TILE_Z];
        float medium[R][MEDIUM_ARRAYS][KEEPS ? TILE_Y * TILE_Z : 4];
    };
};

/* A round has few instructions to spare, so addresses are moved on, never worked out. */
template <class Value> INLINE Value *moved(Value *address, int64_t bytes) {
    return (Value *)((const char *)address + bytes);
}

/* A thread's place in each plane of a ring in turn. */
template <int PLANES, int FLOATS> struct RingPlace {
    using Ring = float[PLANES][FLOATS];
    unsigned bytes;

    INLINE RingPlace(int plane, int cell) : bytes(4 * (plane % PLANES * FLOATS + cell)) {
    }
    INLINE float *in(Ring &ring) const {
        return moved(ring[0], bytes);
    }
    INLINE void move_on() {
        bytes = min(bytes + 4 * FLOATS, bytes + 4 * FLOATS - (unsigned)sizeof(Ring));
    }
};

template <class T> struct TwoStepWalk : TwoStepRounds<T> {
    using Rounds = TwoStepRounds<T>;
    using Rounds::meet, Rounds::end_round, Rounds::leaders_plane;
    using Rounds::R, Rounds::corner, Rounds::count;
    using KeptPlace = RingPlace<T::KEPT_PLANES, T::TILE_Y * T::TILE_Z>;
    const DoubleStep &step;
    typename T::Shared &shared;

    INLINE void feed(int lane, Abreast abreast) const {
        abreast.marks.clear_next();
        Cell first = {corner.x - 2 * R, corner.y - 2 * R, corner.z - 2 * T::RIM};
        TileCopy<T::FIELD_Y, T::FIELD_Z, 32> copy(lane, step.read, first, step.current.row);
        int64_t next_source = lane;
        /* Round -1 has only the meeting before which plane 0 arrives. */
        _Pragma("unroll 1") for (int k = 1 - T::STAGES; k < count; k++) {
            Cell ahead = first.moved(AXIS_X, k + T::STAGES - 1);
            if (k + T::STAGES - 1 < count)
                copy.start(shared.field[(k + T::STAGES - 1) % T::STAGES], step.current[ahead],
                           step.read.has(AXIS_X, ahead.x));
            end_batch();
            if (k >= 0 && lane == 0)
                abreast.pass(k);
            __syncwarp();
            await_batches<T::STAGES - 2>();
            if (k == -1)
                meet();
            if (k >= 0)
                end_round(k, shared.middle[k % 2], next_source);
        }
    }

    template <class Value> INLINE Value *on_row(Value *first, int row) const {
        return row == 0 ? first : moved(first, step.row_bytes);
    }

    INLINE Quad centre_or_usual(Quad centre) const {
        return T::HAS_DENSITY ? centre : splat(step.weights.centre);
    }

    /* Outside the domain the speed reads as zero, which keeps the middle level zero there. */
    INLINE void lead(typename Rounds::LeaderPlace place) const {
        bool has_job = place.has_job;
        int y = place.y, z = place.z;
        Cell first = {leaders_plane(1), corner.y - R + y, corner.z - T::RIM + z};
        /* The rounds that fetch the next one's values. */
        int first_fetch = max(2 * R - 1, step.first_step.lo[AXIS_X] - first.x);
        unsigned fetches = min(count - 1, step.first_step.hi[AXIS_X] - first.x) - first_fetch;
        bool is_there[T::ROWS], is_in_tile[T::ROWS];
        UNROLL for (int row = 0; row < T::ROWS; row++) {
            is_there[row] = has_job && step.first_step.has(AXIS_Y, first.y + row) &&
                            step.first_step.has(AXIS_Z, first.z);
            is_in_tile[row] = has_job && (unsigned)(y + row - R) < T::TILE_Y &&
                              (unsigned)(z - T::RIM) < T::TILE_Z;
        }
        const float *next = step.previous[first];
        RingPlace<T::STAGES, T::FIELD_Y * T::FIELD_Z> field(0, (y + R) * T::FIELD_Z + z + T::RIM);
        /* At an odd radius, one of a thread's rows may be in the tile and the other not. */
        int in_tile = (y - R) * T::TILE_Z + z - T::RIM;
        KeptPlace kept[T::ROWS] = {{0, in_tile}, {0, in_tile + T::TILE_Z}};
        Column<R, T::ROWS> column;
        Quad previous[T::ROWS] = {}, speed[T::ROWS] = {}, centre[T::ROWS] = {};
        meet();
        walk_planes<R>(count, [&](int k, int rotation) {
            auto finish = [&](int row, Stencil done) {
                if (has_job)
                    store(shared.middle[k % 2] + (y + row) * T::WIDE_Z + z,
                          done.next(previous[row], speed[row], centre_or_usual(centre[row])));
                if (is_in_tile[row])
                    store(R % 2 ? kept[row].in(shared.kept)
                                : kept[0].in(shared.kept) + row * T::TILE_Z,
                          done.value);
                bool is_wanted = is_there[row] && (unsigned)(k - first_fetch) < fetches;
                const float *own = on_row(next, row);
                previous[row] = fetch(own, is_wanted);
                speed[row] = fetch(moved(own, step.previous_to_speed), is_wanted);
                if (T::HAS_DENSITY)
                    centre[row] = fetch(moved(own, step.previous_to_centre), is_wanted);
            };
            column.template push<T::FIELD_Z>(step.weights, rotation, field.in(shared.field),
                                             first.z + step.surface_offset, finish);
            next = moved(next, step.plane_bytes);
            field.move_on();
            UNROLL for (KeptPlace &place : kept) place.move_on();
            end_round();
        });
    }

    INLINE void follow(typename Rounds::FollowerPlace place) const {
        int y = place.y, z = place.z, rows_in_box = Rounds::rows_in(step.box, place);
        Cell first = Rounds::first_of(place);
        constexpr int AHEAD = T::KEEPS_MEDIUM ? R : 1;
        float *last = step.last[first];
        KeptPlace kept(R, y * T::TILE_Z + z);
        Column<R, T::ROWS> column;
        Quad speed[T::ROWS] = {}, centre[T::ROWS] = {};
        meet();
        for (int k = 0; k < 2 * R; k++)
            end_round();
        walk_planes<R>(count - 2 * R, [&](int plane, int rotation) {
            int k = plane + 2 * R;
            end_round();
            if (T::KEEPS_MEDIUM)
                await_batches<R - 1>();
            auto finish = [&](int row, Stencil done) {
                int in_tile = (y + row) * T::TILE_Z + z;
                auto &medium = shared.medium[rotation];
                if (k >= 4 * R && row < rows_in_box) {
                    if (T::KEEPS_MEDIUM) {
                        speed[row] = load(medium[0] + in_tile);
                        centre[row] = load(medium[T::MEDIUM_ARRAYS - 1] + in_tile);
                    }
                    Quad before = load(kept.in(shared.kept) + row * T::TILE_Z);
                    store_global(moved(on_row(last, row), step.last_to_middle), done.value);
                    store_global(on_row(last, row),
                                 done.next(before, speed[row], centre_or_usual(centre[row])));
                }
                bool is_wanted = (unsigned)(k + AHEAD - 4 * R) < count - 4 * R && row < rows_in_box;
                const float *ahead = moved(on_row(last, row), AHEAD * step.plane_bytes);
                const float *own_speed = moved(ahead, step.last_to_speed);
                const float *own_centre = moved(ahead, step.last_to_centre);
                if (!T::KEEPS_MEDIUM) {
                    speed[row] = fetch(own_speed, is_wanted);
                    centre[row] = fetch(own_centre, T::HAS_DENSITY && is_wanted);
                } else if (is_wanted) {
                    start_copy(medium[0] + in_tile, own_speed, true);
                    if (T::HAS_DENSITY)
                        start_copy(medium[T::MEDIUM_ARRAYS - 1] + in_tile, own_centre, true);
                }
            };
            column.template push<T::WIDE_Z>(step.weights, rotation,
                                            shared.middle[k % 2] + (y + R) * T::WIDE_Z + z + T::RIM,
                                            first.z + step.surface_offset, finish);
            if (T::KEEPS_MEDIUM)
                end_batch();
            last = moved(last, step.plane_bytes);
            kept.move_on();
        });
    }
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 1)
    two_steps(const __grid_constant__ DoubleStep step, const Wave wave, const Abreast abreast) {
    if constexpr (HAS_ASYNC_COPY) {
        extern __shared__ __align__(128) float memory[];
        TwoStepWalk<T> walk = {TwoStepRounds<T>::of_block(step.pinned, wave, step.box), step,
                               *reinterpret_cast<typename T::Shared *>(memory)};
        share_out<T>(walk, abreast);
    }
}

} // namespace isofd

#endif
