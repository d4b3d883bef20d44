#ifndef ISOFD_COORDINATOR_GRID_CLONES_H
#define ISOFD_COORDINATOR_GRID_CLONES_H

/* Marks a static function that passes over a whole model: it is also compiled for AVX2, and the
 * loader picks the version. Both give the same results. */
#ifdef __x86_64__
#define VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define VECTOR_CLONES
#endif

#endif
