/* The one table of a slab's arrays. Allocation, the memory estimate, halos and checkpoints all
 * follow from the lists that it gives. */
#ifndef ISOFD_PROTO_SLAB_ARRAYS_H
#define ISOFD_PROTO_SLAB_ARRAYS_H

#include "proto/attenuation.h"
#include "proto/device.h"

typedef enum {
    ARRAY_FIELD, /* one for each time level that is kept */
    ARRAY_PSI,   /* psi and zeta: one for each PML region */
    ARRAY_ZETA,
    ARRAY_RELAXATION, /* with Q: RELAXATION_FIELDS of them */
    ARRAY_SPEED,
    ARRAY_CENTRE,
    ARRAY_ROOT_DENSITY,
    ARRAY_INVERSE_Q,
    ARRAY_KINDS
} ArrayKind;

/* The arrays of a group lie in one block of memory. */
typedef enum { GROUP_WAVEFIELD, GROUP_MEDIUM } ArrayGroup;

enum { MAX_FIELDS = 4, MAX_GROUP_ARRAYS = ARRAY_KINDS * MAX_PML_REGIONS };
enum { LINE_FLOATS = 16 }; /* a cache line */

/* Whatever lies between rows, planes and arrays is zero and stays zero. Rows are padded to a
 * multiple of LINE_FLOATS, or in a PML region of PML_ALIGNMENT. */
typedef struct {
    ArrayKind kind;
    int index; /* the time level, the PML region or the relaxation field */
    Box box;   /* may be empty */
    /* In floats: its strides, and where in the block its first cell is. */
    int64_t row, plane, first;
} ArrayPlace;

/* The fields, then each PML region's arrays, then the others: the order of a checkpoint too. */
typedef struct {
    int count;
    ArrayPlace items[MAX_GROUP_ARRAYS];
    int64_t floats; /* of the block */
} ArrayList;

/* For a slab that updates `own`, has ghost planes out to `held`, and keeps `levels` time levels. */
ArrayList slab_arrays_list(const Domain *domain, Box own, Box held, int levels, LayoutRules rules,
                           ArrayGroup group);

#endif
