/* What a back end offers: a table for memory and streams, and one for the arithmetic of a step.
 *
 * With u the field and m = (v dt / h)^2, one step is
 *
 *     next = 2 u - previous + m (laplacian(u) + absorbing terms) + sources + attenuation
 *
 * `advance` computes the plain part alone. The rest are corrections, made by `attenuate`, `absorb`
 * and `inject`: a step from an even level subtracts them from `previous` beforehand, and one from
 * an odd level adds them to `next` afterwards. So a pass of two steps needs nothing between its
 * steps, and rounds exactly as two single steps do. From an even level the order is attenuate,
 * absorb, inject, advance; from an odd level it is the reverse.
 *
 * On one back end a cell's value is the same to the bit whatever the kernel family, the box, the
 * threads or the steps a pass. Denormals are flushed, and inputs that are all +0 give +0.
 *
 * Calls that take a Stream are queued in order on it and may return early; `finish` reports their
 * failures. The others act after all that is queued on STREAM_MAIN, and are done when they return.
 * The CPU does everything at once. */
#ifndef ISOFD_KERNELS_BACKEND_H
#define ISOFD_KERNELS_BACKEND_H

#include "kernels/batch.h"
#include "kernels/device_resampler.h"
#include "kernels/imaging.h"

/* The last two carry halos out of the device and into it. */
typedef enum { STREAM_MAIN, STREAM_EDGE, STREAM_OUT, STREAM_IN, STREAMS } Stream;

enum { HANDLE_BYTES = 128, BOX_ALIGNMENT = 16 };

/* One or two plain steps from level `step`. The numbers are indices into Wavefield.fields.
 * One step overwrites `previous` with the next level. Two steps leave their inputs alone, write
 * level step + 1 to `middle` and step + 2 to `last`, and hold any `set` source at its value on
 * the middle level; they read `current` 2 radii around the box and `previous` 1 radius. */
typedef struct {
    int64_t step;
    int steps;
    int previous, current, middle, last;
} Pass;

/* Where a correction goes: fields[field] += sign * correction. */
typedef struct {
    int field; /* NO_FIELD makes `absorb` update its memory fields alone */
    float sign;
} Target;
enum { NO_FIELD = -1 };

typedef struct {
    Box nonzero;      /* holds every cell with any bit set, -0 included */
    int64_t bad_cell; /* the least (x * ny + y) * nz + z that is not finite, or -1 */
    float peak;       /* the largest magnitude, where every cell is finite */
} Scan;

typedef struct {
    /* Makes a device this process's own. `threads` is for the CPU. */
    MUST_CHECK Status (*open)(int index, int threads, Device *device, Error *error);

    /* Memory comes zeroed and aligned to 256 bytes. Only a `shareable` block can be exported. */
    MUST_CHECK Status (*allocate)(int64_t bytes, bool shareable, Block *block, Error *error);
    void (*release)(Block *block); /* accepts a zeroed Block */
    MUST_CHECK Status (*export_block)(const Block *block, unsigned char handle[HANDLE_BYTES],
                                      Error *error);
    /* A failure leaves the device usable. */
    MUST_CHECK Status (*import_block)(const unsigned char handle[HANDLE_BYTES], Block *block,
                                      Error *error);
    void (*close_import)(Block *block); /* accepts a zeroed Block */
    /* Makes copies to and from this host memory fast, or undoes that. A failure leaves the device
     * usable and the copies right, and the memory may be unlocked all the same. */
    MUST_CHECK Status (*lock_host)(void *memory, int64_t bytes, Error *error);
    void (*unlock_host)(void *memory);

    /* Either end may be the host's, the device's or an imported block's. */
    void (*copy)(Stream stream, void *to, const void *from, int64_t bytes);
    /* Copies the whole rows of `box` between two arrays whose rows are equally long. */
    void (*copy_rows)(Stream stream, const Array *to, const Array *from, Box box);
    void (*zero)(Stream stream, void *memory, int64_t bytes);
    /* Moves a box of an array from or to dense host memory, [x][y][z]. `read` multiplies each
     * cell by that of `scale`, unless that is NULL. */
    MUST_CHECK Status (*write)(const Array *array, Box box, const float *from, Error *error);
    MUST_CHECK Status (*read)(const Array *array, const Array *scale, Box box, float *to,
                              Error *error);

    /* Makes later work on `stream` wait for what is queued on `leader` now. */
    void (*follow)(Stream stream, Stream leader);
    /* Waits up to `timeout_s` for a stream to drain. */
    MUST_CHECK Status (*finish)(Stream stream, double timeout_s, bool *drained, Error *error);

    /* For tests of blame: makes a real illegal access on the device. */
    void (*crash)(void);
    /* Brackets a phase for a profiler; NULL ends the innermost. */
    void (*mark)(const char *name);
} DeviceTable;

typedef struct {
    /* Chooses kernels and tiles once the medium is loaded, and names them in slab->kernel_name.
     * It may overwrite `scratch`. `unprepare` accepts a slab that was never prepared. */
    MUST_CHECK Status (*prepare)(Slab *slab, const Wavefield *scratch, Error *error);
    void (*unprepare)(Slab *slab);

    /* The boxes of `advance` and `absorb` lie in the domain and may be empty. Along z they start
     * on a multiple of BOX_ALIGNMENT, and end on one or at the domain's end. */
    void (*advance)(const Wavefield *wave, Stream stream, Pass pass, Box box);

    /* On each PML region's cells in `box`, with D1 and D2 the derivatives across the region:
     *
     *     psi        = decay psi + gain D1(u)
     *     zeta       = decay zeta + gain (D2(u) + D1(psi))
     *     correction = m (D1(psi) + zeta)
     *
     * where u is fields[field], and psi is zero outside the region. Corrections are added along
     * x, y, z, and subtracted along z, y, x. Across a region the box has all of it or none,
     * except that it stops at the slab's own planes: psi of an x PML region is then also updated on
     * the ghost planes that its Array has. */
    void (*absorb)(const Wavefield *wave, Stream stream, int field, Target target, Box box);

    /* Gives the bits of absorbing `older` into `newer` with sign 1 and then `newer`
     * into `older` with sign -1, but faster. `box` is whole planes of the slab, and cuts no PML
     * region across them. */
    void (*absorb_between)(const Wavefield *wave, int older, int newer, Box box);

    /* With Q: takes fields[field] into the relaxation fields of each cell of `box`, which gives the
     * correction in kernels/relaxation.h. They must see every level once. Boxes are as above. */
    void (*attenuate)(const Wavefield *wave, Stream stream, int field, Target target, Box box);

    /* With Q, in place of absorb_between: gives the bits of absorbing and attenuating `older` into
     * `newer`, and then attenuating and absorbing `newer` into `older`. `oldest` is NO_FIELD, or
     * holds the level before `older`: relaxation[LEVEL_BEFORE] is then neither read nor written. */
    void (*attenuate_between)(const Wavefield *wave, int oldest, int older, int newer, Box box);

    /* For each source cell in `box`, the correction is the sum of its terms at
     * `step`, taken in order. With SOURCE_SET the cell is overwritten with that sum instead. */
    void (*inject)(const Wavefield *wave, Stream stream, int64_t step, Target target, Box box);

    /* Writes every receiver's pressure (the field times root_density, where there is one) to one
     * row of the receivers' block. */
    void (*sample)(const Wavefield *wave, Stream stream, int field, int64_t row);

    /* Both at once on STREAM_MAIN, which spares a launch. `field` must not be the target. */
    void (*inject_and_sample)(const Wavefield *wave, int64_t step, Target target, Box box,
                              int field, int64_t row);

    /* Looks at the cells of the given fields that are in `box` but not in `skip`. */
    MUST_CHECK Status (*scan)(const Wavefield *wave, const int *fields, int field_count, Box box,
                              Box skip, Scan *scan, Error *error);

    /* Set when slab->runs_resident: takes pass.steps whole single steps of a lone slab in one
     * launch, corrections included, and samples each new level into rows from `row` on. The two
     * fields swap roles at every step. */
    void (*run_resident)(const Wavefield *wave, Pass pass, int64_t row);

    /* Set with LayoutRules.steps_in_place: takes two whole single steps of a lone slab from an even
     * level, corrections and `set` sources included, on a box as for `absorb`. `previous` gets
     * level step + 1, and `current` level step + 2. */
    void (*take_two_steps)(const Wavefield *wave, Pass pass, Box box);

    /* For the benchmark: b = a * m - b over whole fields, the traffic of a step with no stencil. */
    void (*triad)(const Wavefield *wave, int a, int b);
} OperatorTable;

struct Backend {
    const BackendTraits *traits;
    DeviceTable device;
    OperatorTable operators;
    const BatchOperators *batches; /* NULL where shots are best taken one at a time */
    const ResamplerOperators *resampler;
    const ImagingOperators *imaging;
};

/* Waits for the main stream, and fails with `complaint` if that takes over `patience_s`. */
MUST_CHECK static inline Status backend_drain(const Backend *backend, double patience_s,
                                              const char *complaint, Error *error) {
    bool drained = false;
    TRY(backend->device.finish(STREAM_MAIN, patience_s, &drained, error));
    return drained ? STATUS_OK : error_set(error, STATUS_WORKER, "%s", complaint);
}

extern const Backend cpu_backend;
/* Fills in list->cpu, within this process's affinity and cgroup. */
void cpu_list_devices(DeviceList *list);

#if ISOFD_CUDA
extern const Backend cuda_backend;
/* Fills in the GPUs, or list->gpu_trouble. */
void cuda_list_devices(DeviceList *list);
#endif

#endif
