/* The tiles of two steps a pass, and how they are launched. */
#include "kernels/cuda/two_steps.cuh"

namespace isofd {
namespace {

/* `box` and a radius around it, as far as the slab holds that. */
Box with_rim(const Slab *slab, Box box) {
    int radius = slab->weights.radius, rim = z_rim(radius);
    box = box_with(box_widen(box, radius), AXIS_Z, box.lo[AXIS_Z] - rim, box.hi[AXIS_Z] + rim);
    return box_intersect(box, slab->held);
}

DoubleStep double_step_for(const Wavefield *wave, Pass pass, Box box) {
    const Slab *slab = wave->slab;
    constexpr int64_t REAL = sizeof(float);
    const Array &previous = wave->fields[pass.previous], &last = wave->fields[pass.last];
    auto bytes_between = [](const Array &from, const Array &to) {
        return (int64_t)((uintptr_t)to.data - (uintptr_t)from.data);
    };
    return {view_of(wave->fields[pass.current]),
            view_of(previous),
            view_of(last),
            last.row * REAL,
            last.plane * REAL,
            bytes_between(previous, slab->medium.speed),
            bytes_between(previous, slab->medium.centre),
            bytes_between(last, wave->fields[pass.middle]),
            bytes_between(last, slab->medium.speed),
            bytes_between(last, slab->medium.centre),
            range_of(box),
            range_of(with_rim(slab, box)),
            range_of(with_rim(slab, with_rim(slab, box))),
            surface_offset(wave),
            slab->weights,
            pinned_sources(wave, pass)};
}

template <class T> void launch(const Wavefield *wave, Stream stream, Pass pass, Box box) {
    constexpr int SHARED_BYTES = sizeof(typename T::Shared);
    static_assert(SHARED_BYTES <= PORTABLE_SHARED_BYTES);
    static const int resident = count_resident(two_steps<T>, T::THREADS, SHARED_BYTES);
    DoubleStep step = double_step_for(wave, pass, box);
    TileShape shape = {T::TILE_Y, T::TILE_Z, 4 * T::R, Abreast::MOST_ROUNDS, resident};
    for_each_wave(box, shape, [&](Wave blocks) {
        two_steps<T>
            <<<blocks.tiles * blocks.chunks, T::THREADS, SHARED_BYTES, runtime.streams[stream]>>>(
                step, blocks, abreast_for(stream, blocks.least_planes + 4 * T::R));
    });
}

template <class T> void add_tile(Candidates &list) {
    list.add(launch<T>, "portable, two steps a pass, %dx%d tiles", T::TILE_Y, T::TILE_Z);
}

/* Each tile is the largest that the registers and the shared memory hold. Reading the medium again
 * allows a larger one, if L2 keeps what passes through it for the few planes in between. */
template <int R, bool DENSE> void add_tiles(Candidates &list) {
    if constexpr (R < 4) {
        add_tile<TwoStepTile<R, R == 3 && DENSE ? 16 : 24, 64, DENSE, true>>(list);
    } else if constexpr (R == 4) {
        using Rereading = TwoStepTile<R, 24, 64, DENSE, false>;
        using Keeping = TwoStepTile<R, DENSE ? 20 : 26, 48, DENSE, true>;
        constexpr int LARGE_L2_BYTES_A_MULTIPROCESSOR = 256 << 10;
        const cudaDeviceProp &device = runtime.properties;
        bool has_large_l2 =
            device.l2CacheSize / device.multiProcessorCount >= LARGE_L2_BYTES_A_MULTIPROCESSOR;
        (has_large_l2 ? add_tile<Rereading> : add_tile<Keeping>)(list);
        (has_large_l2 ? add_tile<Keeping> : add_tile<Rereading>)(list);
    }
}

} // namespace

void add_two_step_kernels(const Slab *slab, Candidates &list) {
    with_radius(slab->weights.radius, [&](auto radius) {
        constexpr int R = decltype(radius)::value;
        (slab->medium.centre.data ? add_tiles<R, true> : add_tiles<R, false>)(list);
    });
}

} // namespace isofd
