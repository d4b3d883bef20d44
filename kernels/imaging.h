/* The arithmetic of imaging (proto/imaging.h). All arrays are on the device, and every call is
 * queued on STREAM_MAIN. */
#ifndef ISOFD_KERNELS_IMAGING_H
#define ISOFD_KERNELS_IMAGING_H

#include "kernels/slab.h"
#include "proto/snapshots.h"

typedef struct {
    char *data;
    SnapshotLayout layout;
    /* The part that is stored, outside which it is zero. It is aligned along z as the layout is. */
    Box live;
} Snapshot;

/* What a snapshot holds: fields[field], or unless `previous` is negative its momentum, which needs
 * a run that has stopped. That is their difference, and with Q it is relaxation_momentum. */
typedef struct {
    const Wavefield *wave;
    int field, previous;
    /* Unless NULL, the snapshot holds the momentum less this, which then becomes the momentum. It
     * is dense over the layout's box. */
    float *last;
} SnapshotSource;

/* A packed column whose largest magnitude is under this is stored as zeros. */
#define LEAST_PACKED_PEAK 1e-30F
#define PACKED_PEAK 32767.0F

/* Sums over snapshots, dense over the layout's box. */
typedef struct {
    float *image;        /* of the snapshot times the other field */
    float *illumination; /* of the snapshot squared; or NULL */
} ImageSums;

/* All the 2D snapshots of some shots' two runs: [shot][snapshot][layout.bytes]. */
typedef struct {
    const char *forward, *reversed;
    SnapshotLayout layout;
    int64_t shots, snapshots;
} SnapshotSeries;

/* to[n] = the sum of taps[j + reach] from[n + j] over j from -reach to reach, with `from` zero
 * outside its levels. Both are [shot][level][column]. */
typedef struct {
    const float *taps, *from;
    float *to;
    int64_t reach, shots, columns, from_levels, to_levels;
    bool reverses; /* writes the levels last first */
} LevelFilter;

typedef struct {
    void (*store)(SnapshotSource source, Snapshot snapshot);
    /* `field` is zero outside `reached`. */
    void (*correlate)(Snapshot snapshot, const Array *field, Box reached, ImageSums sums);
    /* Subtracts the snapshot times `strength`, which is dense over the layout's box. */
    void (*scatter)(Snapshot snapshot, const float *strength, const Array *field);
    void (*filter)(LevelFilter filter);

    /* Where there are batches: sets each shot's sums to what `correlate` makes from zero, from the
     * last forward snapshot and the first reversed one on. A shot's are layout.bytes from the last.
     */
    void (*correlate_series)(SnapshotSeries series, ImageSums sums);
} ImagingOperators;

extern const ImagingOperators cpu_imaging_operators;
#if ISOFD_CUDA
extern const ImagingOperators cuda_imaging_operators;
#endif

#endif
