/* The vectors of one family. Its file defines FAMILY_TARGET, LANES_PER_VECTOR and PLANES_AT_ONCE,
 * includes this, and then defines the functions that are only declared here. */
#ifndef ISOFD_KERNELS_CPU_VECTOR_H
#define ISOFD_KERNELS_CPU_VECTOR_H

/* The sanitizers know nothing of the bounds of mapped arrays, and would take minutes to compile
 * their checks into the unrolled loops. The tests check instead that nothing else is written. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* The loops over planes and distances must vanish, so that their arrays become registers. */
#define INLINE static inline __attribute__((always_inline)) UNCHECKED FAMILY_TARGET
#if defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Calls function(argument, radius) with a radius that the compiler knows. */
#define WITH_CONSTANT_RADIUS(radius, function, argument)                                           \
    ((radius) == 1   ? function(argument, 1)                                                       \
     : (radius) == 2 ? function(argument, 2)                                                       \
     : (radius) == 3 ? function(argument, 3)                                                       \
     : (radius) == 4 ? function(argument, 4)                                                       \
     : (radius) == 6 ? function(argument, 6)                                                       \
                     : function(argument, MAX_RADIUS))

typedef float Vector __attribute__((vector_size(LANES_PER_VECTOR * sizeof(float))));
typedef Vector UnalignedVector __attribute__((aligned(sizeof(float)), may_alias));

INLINE Vector vector_load(const float *from) {
    return *(const UnalignedVector *)from;
}

INLINE void vector_store(float *to, Vector value) {
    *(UnalignedVector *)to = value;
}

INLINE Vector vector_all(float value) {
    return value - (Vector){0};
}

/* Makes the compiler compute `value` here. It would otherwise finish one sum before it starts the
 * next, and the processor would wait on each term. */
INLINE Vector vector_pin(Vector value) {
#if defined(__x86_64__)
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

/* The `lanes`-th and later lanes of `low`, followed by the first of `high`. `lanes` is less
 * than a vector has. */
INLINE Vector vector_shift(Vector low, Vector high, int lanes);
/* These touch only the first `count` floats, which are at least one and fewer than a vector has. */
INLINE Vector vector_load_part(const float *from, int count);
INLINE void vector_store_part(float *to, int count, Vector value);
/* Stores to an aligned place without reading it into the caches first. Other threads may see the
 * value only after vector_end_streaming. */
INLINE void vector_stream(float *to, Vector value);
INLINE void vector_end_streaming(void);
/* A family also defines vector_fma(a, b, c): a b + c, rounded once. */

/* How many vectors a stencil reaches to either side along z. */
enum { SIDE_VECTORS = (MAX_RADIUS + LANES_PER_VECTOR - 1) / LANES_PER_VECTOR };

/* The vector that starts `offset` floats into `vectors`. */
INLINE Vector shifted(const Vector *vectors, int offset) {
    const Vector *low = vectors + offset / LANES_PER_VECTOR;
    return vector_shift(low[0], low[1], offset % LANES_PER_VECTOR);
}

#endif
