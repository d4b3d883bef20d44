/* Central Taylor weights on a grid of unit spacing. */
#ifndef ISOFD_PROTO_TAYLOR_H
#define ISOFD_PROTO_TAYLOR_H

#include <stdbool.h>

enum { MAX_RADIUS = 8 }; /* a stencil of order n reaches n / 2 cells: its radius */

bool taylor_has_order(int order);

/* The weight of f(i + d) in the second derivative at i, for 0 <= d <= order / 2. It is even in d.
 */
double taylor_second(int order, int d);

/* The weight of f(i + d) in the first derivative at i, for 1 <= d <= order / 2. It is odd in d. */
double taylor_first(int order, int d);

#endif
