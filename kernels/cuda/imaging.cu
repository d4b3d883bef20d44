/* Snapshots, and the filter along the levels. */
#include "kernels/cuda/attenuate.cuh"

namespace isofd {
namespace {

constexpr int THREADS = 256;

struct SnapshotView {
    char *data;
    int64_t plane_bytes;
    CellRange box, live;
    bool is_packed;

    INLINE int plane_cells() const {
        return box.length(AXIS_Y) * box.length(AXIS_Z);
    }
    INLINE int within(Cell at) const {
        return (at.y - box.lo[AXIS_Y]) * box.length(AXIS_Z) + at.z - box.lo[AXIS_Z];
    }
    INLINE int64_t dense(Cell at) const {
        return (int64_t)(at.x - box.lo[AXIS_X]) * plane_cells() + within(at);
    }
    template <class Value> INLINE Value *plane(Cell at) const {
        return reinterpret_cast<Value *>(data + (at.x - box.lo[AXIS_X]) * plane_bytes);
    }
    INLINE short4 &packed(Cell at) const {
        return plane<short4>(at)[within(at) / 4];
    }
    INLINE float &scale(Cell at) const {
        return plane<float>(at)[plane_cells() / 2 + at.y - box.lo[AXIS_Y]];
    }
    INLINE Quad read(Cell at) const {
        if (!is_packed)
            return load(plane<float>(at) + within(at));
        short4 four = packed(at);
        return Quad{{(float)four.x, (float)four.y, (float)four.z, (float)four.w}} *
               splat(scale(at));
    }

    /* Whether this thread has one of the live quads. */
    INLINE bool find_quad(Cell &at) const {
        int64_t index = thread_index();
        at = index <= UINT32_MAX ? live.quad_at((unsigned)index) : live.quad_at(index);
        return index < live.quads();
    }
    unsigned blocks() const {
        return blocks_for(live.quads(), THREADS);
    }
};

SnapshotView view_of(const Snapshot &snapshot) {
    return {snapshot.data, snapshot.layout.plane_bytes, range_of(snapshot.layout.box),
            range_of(snapshot.live), snapshot.layout.is_packed};
}

struct SourceView {
    View field, previous; /* the second has no origin unless the momentum is wanted */
    Attenuation attenuation;
    float *last;

    INLINE Quad read(Cell at, const SnapshotView &to, bool is_last_read) const {
        if (!previous.origin)
            return load(field[at]);
        Quad now = momentum(at);
        if (!last)
            return now;
        Quad before = load(last + to.dense(at));
        if (is_last_read)
            store(last + to.dense(at), now);
        return now + -before;
    }

    INLINE Quad momentum(Cell at) const {
        Quad u = load(field[at]), before = load(previous[at]);
        const Relaxation *relaxation = &attenuation.relaxation;
        RelaxingQuad quad = {attenuation, at, attenuation.inverse_q.origin != nullptr};
        UNROLL for (int i = 0; i < 4; i++) u.cell[i] =
            quad.exists
                ? relaxation_momentum(relaxation, relaxation_loss(relaxation, quad.q.cell[i]),
                                      u.cell[i],
                                      {quad.slow.cell[i], quad.fast.cell[i], before.cell[i]})
                : u.cell[i] - before.cell[i];
        return u;
    }
};

__global__ void store_quads(const __grid_constant__ SourceView from, SnapshotView to) {
    if (Cell at; to.find_quad(at))
        store(to.plane<float>(at) + to.within(at), from.read(at, to, true));
}

/* A warp takes a column, and finds it in the cache when it reads it again. */
__global__ void pack_columns(const __grid_constant__ SourceView from, SnapshotView to) {
    int64_t column = thread_index() / 32;
    const CellRange &live = to.live;
    if (column >= (int64_t)live.length(AXIS_X) * live.length(AXIS_Y))
        return;
    Cell first = live.quad_at(column * live.row_quads()).moved(AXIS_Z, 4 * (threadIdx.x % 32));
    float peak = 0;
    _Pragma("unroll 4") for (Cell at = first; at.z < live.hi[AXIS_Z]; at.z += 4 * 32) {
        Quad quad = from.read(at, to, false);
        UNROLL for (int i = 0; i < 4; i++) peak = fmaxf(peak, fabsf(quad.cell[i]));
    }
    for (int apart = 16; apart > 0; apart /= 2)
        peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, apart));
    bool is_kept = peak >= LEAST_PACKED_PEAK;
    Quad gain = splat(is_kept ? PACKED_PEAK / peak : 0);
    if (threadIdx.x % 32 == 0)
        to.scale(first) = is_kept ? peak / PACKED_PEAK : 0;
    for (Cell at = first; at.z < live.hi[AXIS_Z]; at.z += 4 * 32) {
        Quad quad = from.read(at, to, true) * gain;
        auto nearest = [&](int i) { return (short)__float2int_rn(quad.cell[i]); };
        to.packed(at) = {nearest(0), nearest(1), nearest(2), nearest(3)};
    }
}

INLINE void add_product(float *sum, Quad a, Quad b) {
    store(sum, fused(a, b, load(sum)));
}

/* `reached` is aligned along z as the snapshot is. */
__global__ void correlate_quads(SnapshotView from, View field, CellRange reached, ImageSums sums) {
    Cell at;
    if (!from.find_quad(at))
        return;
    Quad values = from.read(at);
    if (reached.has(at))
        add_product(sums.image + from.dense(at), values, load(field[at]));
    if (sums.illumination)
        add_product(sums.illumination + from.dense(at), values, values);
}

__global__ void scatter_quads(SnapshotView from, const float *strength, View field) {
    if (Cell at; from.find_quad(at))
        add_product(field[at], -from.read(at), load(strength + from.dense(at)));
}

__global__ void correlate_all(SnapshotSeries series, ImageSums sums) {
    int64_t floats = series.layout.bytes / sizeof(float), first = 4 * thread_index();
    int64_t shot = first / floats, start = shot * series.snapshots * floats + first % floats;
    if (shot >= series.shots)
        return;
    const float *forward = reinterpret_cast<const float *>(series.forward) + start;
    const float *reversed = reinterpret_cast<const float *>(series.reversed) + start;
    Quad image = {}, illumination = {};
    _Pragma("unroll 4") for (int64_t i = 0; i < series.snapshots; i++) {
        Quad values = load(forward + (series.snapshots - 1 - i) * floats);
        image = fused(values, load(reversed + i * floats), image);
        illumination = fused(values, values, illumination);
    }
    store(sums.image + first, image);
    if (sums.illumination)
        store(sums.illumination + first, illumination);
}

/* A thread makes this many levels of a column, so that each value it loads serves them all. */
constexpr int FILTER_LEVELS = 16;

__global__ void filter_columns(LevelFilter filter) {
    int64_t tiles = (filter.to_levels + FILTER_LEVELS - 1) / FILTER_LEVELS;
    int64_t column = thread_index() % filter.columns, tile = thread_index() / filter.columns;
    int64_t shot = tile / tiles;
    if (shot >= filter.shots)
        return;
    int top = (int)(tile % tiles) * FILTER_LEVELS, reach = (int)filter.reach;
    const float *from = filter.from + shot * filter.from_levels * filter.columns + column;
    auto value_at = [&](int level) {
        return level >= 0 && level < filter.from_levels ? from[level * filter.columns] : 0;
    };
    float sums[FILTER_LEVELS] = {}, values[2 * FILTER_LEVELS];
    UNROLL for (int i = 0; i < FILTER_LEVELS; i++) values[FILTER_LEVELS + i] =
        value_at(top - reach + i);
    for (int first = 0; first <= 2 * reach; first += FILTER_LEVELS) {
        UNROLL for (int i = 0; i < FILTER_LEVELS; i++) {
            values[i] = values[FILTER_LEVELS + i];
            values[FILTER_LEVELS + i] = value_at(top - reach + first + FILTER_LEVELS + i);
        }
        UNROLL for (int j = 0; j < FILTER_LEVELS; j++) {
            float tap = first + j <= 2 * reach ? filter.taps[first + j] : 0;
            UNROLL for (int i = 0; i < FILTER_LEVELS; i++) sums[i] =
                fmaf(tap, values[i + j], sums[i]);
        }
    }
    UNROLL for (int i = 0; i < FILTER_LEVELS; i++) {
        int64_t row = filter.reverses ? filter.to_levels - 1 - (top + i) : top + i;
        if (top + i < filter.to_levels)
            filter.to[(shot * filter.to_levels + row) * filter.columns + column] = sums[i];
    }
}

template <class Kernel, class... Arguments>
void queue(Kernel kernel, unsigned blocks, Arguments... arguments) {
    if (blocks > 0)
        kernel<<<blocks, THREADS, 0, runtime.streams[STREAM_MAIN]>>>(arguments...);
}

void store_snapshot(SnapshotSource source, Snapshot snapshot) {
    const Array *fields = source.wave->fields;
    SourceView from = {isofd::view_of(fields[source.field]),
                       source.previous < 0 ? View{} : isofd::view_of(fields[source.previous]),
                       attenuation_for(source.wave), source.last};
    SnapshotView to = view_of(snapshot);
    int64_t columns = (int64_t)to.live.length(AXIS_X) * to.live.length(AXIS_Y);
    if (to.is_packed)
        queue(pack_columns, blocks_for(32 * columns, THREADS), from, to);
    else
        queue(store_quads, to.blocks(), from, to);
}

void correlate(Snapshot snapshot, const Array *field, Box reached, ImageSums sums) {
    reached = snapshot_aligned(reached);
    if (!sums.illumination)
        snapshot.live = box_intersect(snapshot.live, reached);
    SnapshotView from = view_of(snapshot);
    queue(correlate_quads, from.blocks(), from, isofd::view_of(*field), range_of(reached), sums);
}

void scatter(Snapshot snapshot, const float *strength, const Array *field) {
    SnapshotView from = view_of(snapshot);
    queue(scatter_quads, from.blocks(), from, strength, isofd::view_of(*field));
}

void filter_levels(LevelFilter filter) {
    int64_t threads = filter.shots * divide_up(filter.to_levels, FILTER_LEVELS) * filter.columns;
    queue(filter_columns, blocks_for(threads, THREADS), filter);
}

void correlate_series(SnapshotSeries series, ImageSums sums) {
    queue(correlate_all, blocks_for(series.shots * series.layout.bytes / sizeof(Quad), THREADS),
          series, sums);
}

} // namespace
} // namespace isofd

const ImagingOperators cuda_imaging_operators = {isofd::store_snapshot, isofd::correlate,
                                                 isofd::scatter, isofd::filter_levels,
                                                 isofd::correlate_series};
