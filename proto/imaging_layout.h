/* The one block of device memory that a member images in, beside its slab. The planner and the
 * workers derive it alike. */
#ifndef ISOFD_PROTO_IMAGING_LAYOUT_H
#define ISOFD_PROTO_IMAGING_LAYOUT_H

#include "proto/snapshots.h"

/* Over one trace's samples, after both the modelled and the recorded ones are weighted: each
 * squared, their product, and their difference squared. */
typedef struct {
    double modelled, recorded, product, difference;
} TraceSums;

/* How much of each trace of a pair drives the reversed run. Both are weighted twice. */
typedef struct {
    float modelled, recorded;
} TraceMix;

/* The parts' places, in bytes. Each part has room for `shots`. */
typedef struct {
    int64_t shots;
    SnapshotLayout snapshot;
    int64_t state_bytes, volume_bytes; /* a volume is float32 over the snapshot's box */

    int64_t taps;                 /* of the filter */
    int64_t levels, filtered;     /* float32, for each receiver at every level */
    int64_t modelled, recorded;   /* float32 [receiver][sample] */
    int64_t windows, sums, mixes; /* for each receiver */
    int64_t volume, illumination; /* the first is the image, or the strength of scattering */
    int64_t momentum;             /* a volume, where snapshots hold its change */
    int64_t staging;              /* a snapshot on its way to or from the host */
    int64_t snapshots, reversed;  /* the second only for shots that are stepped together */
    int64_t states;
    int64_t bytes;
} ImagingLayout;

/* For shots of up to `receivers` traces of `samples`. */
ImagingLayout imaging_layout(const ImagingHead *imaging, const Partition *partition, int member,
                             LayoutRules rules, int64_t receivers, int64_t samples);

#endif
