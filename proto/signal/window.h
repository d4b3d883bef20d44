/* The smooth windows behind interpolation in space, time and frequency. */
#ifndef ISOFD_PROTO_SIGNAL_WINDOW_H
#define ISOFD_PROTO_SIGNAL_WINDOW_H

enum { KAISER_MOST_TERMS = 40 };

/* I0(shape sqrt(1 - x^2)) / I0(shape), held as a power series in 1 - x^2. */
typedef struct {
    double terms[KAISER_MOST_TERMS];
    int count;
} Kaiser;

Kaiser window_kaiser(double shape); /* 0 < shape <= 20 */

/* 1 at x = 0, and 0 outside [-1, 1]. */
double window_kaiser_at(const Kaiser *kaiser, double x);

/* Falls from exactly 1 at x <= 0 to exactly 0 at x >= 1 as an error function does, so that its
 * transform is short too. */
double window_fade(double x);

#endif
