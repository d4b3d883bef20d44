#include "proto/taylor.h"

bool taylor_has_order(int order) {
    return order == 2 || order == 4 || order == 6 || order == 8 || order == 12 || order == 16;
}

/* (-1)^(d+1) r!^2 / (d (r-d)! (r+d)!). Both products are exact in a double. */
double taylor_first(int order, int d) {
    int radius = order / 2;
    double above = d % 2 ? 1 : -1, below = d;
    for (int k = 1; k <= d; k++) {
        above *= radius - k + 1;
        below *= radius + k;
    }
    return above / below;
}

double taylor_second(int order, int d) {
    if (d > 0)
        return 2 * taylor_first(order, d) / d;
    double centre = 0;
    for (int k = order / 2; k >= 1; k--)
        centre -= 2 * taylor_second(order, k);
    return centre;
}
