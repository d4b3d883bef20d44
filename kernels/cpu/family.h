/* The inner loops, which are compiled once for each instruction set. */
#ifndef ISOFD_KERNELS_CPU_FAMILY_H
#define ISOFD_KERNELS_CPU_FAMILY_H

#include "kernels/slab.h"

enum { MAX_SWEEP_PLANES = 4 };

/* One step on the same rows of a few neighbouring planes. Each pointer is to the first cell, and
 * rows are `row` floats apart in every array. */
typedef struct {
    Weights weights;
    int planes;                /* at most Family.planes */
    int64_t rows, length, row; /* `length` is a multiple of 16 */
    int64_t run; /* all rows are updated this far along z, a multiple of 16, before any goes on */
    bool flat;   /* 2D */
    bool under_surface; /* the rows start on a free surface */
    /* With a radius of planes before and after them. */
    const float *current[MAX_SWEEP_PLANES + 2 * MAX_RADIUS];
    const float *previous[MAX_SWEEP_PLANES], *speed[MAX_SWEEP_PLANES];
    const float *centre[MAX_SWEEP_PLANES]; /* NULL without density */
    /* Where this is `previous`, every array's planes must be the same distance apart. */
    float *next[MAX_SWEEP_PLANES];
    /* Unless NULL, `current` is copied here, and both results are written past the caches. */
    float *copy[MAX_SWEEP_PLANES];
} Sweep;

/* Runs of cells along z, `stride` floats apart. */
typedef struct {
    float *data;
    int64_t stride;
    int64_t soon; /* the floats from a cell to one that is worth prefetching beside it */
} Rows;

static inline float *rows_at(Rows rows, int64_t row) {
    return rows.data + row * rows.stride;
}

/* A flat piece of a PML region that spans it: its rows follow each other across a region of x
 * or y, and run across one of z. Two cache lines before and after a row of u may be read. */
typedef struct {
    int radius;
    bool across_z;
    float first[MAX_RADIUS + 1], second[MAX_RADIUS + 1]; /* the weights across the region */
    const float *decay, *gain;                           /* from the sheet's first cell */
    int64_t rows, length;
    int64_t psi_first, psi_end; /* the rows of psi, which may pass the others into ghost planes */
    Rows u, speed, psi, zeta, target;
    /* Scratch in whole cache lines: the second derivative of u, and a copy of psi. That has a
     * radius of zeroed rows on each side, or across z a spare line before and after each row. */
    Rows padded_psi, curve;
    float sign;
} Sheet;

/* Whole cache lines along z, for attenuation. */
typedef struct {
    const Relaxation *relaxation;
    int64_t lines;
    const float *inverse_q;
    const float *oldest; /* NULL, or with is_between, in place of memory[LEVEL_BEFORE] */
    float *u, *target, *memory[RELAXATION_FIELDS]; /* `target` may be NULL */
    float sign;
    bool is_between; /* `target` is then attenuated into `u` as well */
} RelaxedRun;

typedef struct {
    const char *name;
    int planes; /* as many as its registers have room for */
    void (*sweep)(const Sweep *sweep);
    void (*absorb)(const Sheet *sheet);
    void (*relax)(const RelaxedRun *run);
} Family;

extern const Family portable_family;
#if defined(__x86_64__)
extern const Family avx2_family, avx512_family;
#endif

#endif
