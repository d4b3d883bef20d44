/* The parts of the CPU back end. kernels/backend.h has the contract of each cpu_NAME.
 * A cpu_NAME_block does the same on the calling thread, from within a ThreadBody. */
#ifndef ISOFD_KERNELS_CPU_CPU_H
#define ISOFD_KERNELS_CPU_CPU_H

#include "kernels/backend.h"
#include "kernels/cpu/family.h"

/* What Slab.prepared points to. */
typedef struct {
    const Family *family;
    int threads;
    int64_t tile_rows;   /* along y */
    bool has_short_runs; /* a tile's planes are swept in several runs along z */
    /* For two steps in `advance`, each thread keeps its tile's middle level in a ring of planes. */
    Block rings;
    int64_t ring_plane, ring_planes;
} CpuTiles;

/* machine.c */
extern const BackendTraits cpu_traits;
void cpu_describe(Device *device);
int64_t cpu_total_bytes(void);
/* NULL when this processor cannot run that family; KERNEL_AUTO gives its fastest. */
const Family *cpu_family(KernelKind kind);

/* memory.c */
MUST_CHECK Status cpu_allocate(int64_t bytes, bool shareable, Block *block, Error *error);
void cpu_release(Block *block);
MUST_CHECK Status cpu_export_block(const Block *block, unsigned char handle[HANDLE_BYTES],
                                   Error *error);
MUST_CHECK Status cpu_import_block(const unsigned char handle[HANDLE_BYTES], Block *block,
                                   Error *error);
void cpu_copy(Stream stream, void *to, const void *from, int64_t bytes);
void cpu_copy_rows(Stream stream, const Array *to, const Array *from, Box box);
void cpu_zero(Stream stream, void *memory, int64_t bytes);

/* cells.c */
MUST_CHECK Status cpu_write(const Array *array, Box box, const float *from, Error *error);
MUST_CHECK Status cpu_read(const Array *array, const Array *scale, Box box, float *to,
                           Error *error);
MUST_CHECK Status cpu_scan(const Wavefield *wave, const int *fields, int field_count, Box box,
                           Box skip, Scan *scan, Error *error);
void cpu_triad(const Wavefield *wave, int a, int b);

/* prepare.c */
MUST_CHECK Status cpu_prepare(Slab *slab, const Wavefield *scratch, Error *error);
void cpu_unprepare(Slab *slab);

/* advance.c */
void cpu_advance(const Wavefield *wave, Stream stream, Pass pass, Box box);
void cpu_advance_block(const Wavefield *wave, int previous, int current, Box box);

/* wavefront.c */
void cpu_take_two_steps(const Wavefield *wave, Pass pass, Box box);

/* absorb.c */
void cpu_absorb(const Wavefield *wave, Stream stream, int field, Target target, Box box);
void cpu_absorb_block(const Wavefield *wave, int field, Target target, Box box);
void cpu_absorb_between(const Wavefield *wave, int older, int newer, Box box);

/* attenuate.c */
void cpu_attenuate(const Wavefield *wave, Stream stream, int field, Target target, Box box);
/* Does nothing without Q. */
void cpu_attenuate_block(const Wavefield *wave, int field, Target target, Box box);
void cpu_attenuate_between(const Wavefield *wave, int oldest, int older, int newer, Box box);

/* points.c */
void cpu_inject(const Wavefield *wave, Stream stream, int64_t step, Target target, Box box);
void cpu_sample(const Wavefield *wave, Stream stream, int field, int64_t row);
void cpu_inject_and_sample(const Wavefield *wave, int64_t step, Target target, Box box, int field,
                           int64_t row);
/* Overwrites the cells of `box` that are `set` sources with their values at `step`. */
void cpu_hold_sources(const Sources *sources, int64_t step, const Array *array, Box box);
/* Makes the corrections of the `add` sources in `box`. */
void cpu_add_sources(const Sources *sources, int64_t step, float sign, const Array *array, Box box);

#endif
