/* With t the angle a cell and y = 4 sin^2(t / 2), a stencil of radius R turns t^2 into a polynomial
 * of degree R in y. Taylor's is the start of the series t^2 = sum 2 y^j / (j^2 C(2j, j)). The fit
 * adds sum c_j y^j, from j = 2 so that long waves stay exact, to stand in for the series' tail. */
#include "coordinator/signal/dispersion.h"

/* The fit leaves out waves that no stencil can carry. */
static const double LARGEST_ANGLE = 2.5;

StencilSymbol dispersion_symbol(const StencilWeights *stencil, int axis) {
    StencilSymbol symbol = {.radius = stencil->order / 2};
    for (int d = 1; d <= symbol.radius; d++)
        symbol.weight[d] = stencil_weight(stencil, axis, d);
    return symbol;
}

double dispersion_squared(const StencilSymbol *symbol, double angle) {
    double half = fmin(fabs(angle), M_PI) / 2;
    double before = 0, sine = sin(half), twice_cosine = 2 * cos(half), sum = 0;
    for (int d = 1; d <= symbol->radius; d++) {
        sum += 4 * symbol->weight[d] * sine * sine;
        double next = twice_cosine * sine - before;
        before = sine;
        sine = next;
    }
    return sum;
}

/* For long waves it is summed, since a difference would be all rounding. */
static double series_tail(int radius, double angle, double y) {
    enum { TERMS = 40 };
    double term = y, head = 0, tail = 0;
    for (int j = 1; j <= TERMS; j++) {
        *(j <= radius ? &head : &tail) += term;
        term *= y * j * j / ((2.0 * j + 1) * (2 * j + 2));
    }
    return y < 1 ? tail : angle * angle - head;
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < POWER_BINS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Least squares by modified Gram-Schmidt. The wanted values are column `count`. A column that adds
 * nothing to those before it, as in a narrow band, gets 0. */
static void solve(double columns[][POWER_BINS], int count, double *solution) {
    double upper[MAX_RADIUS][MAX_RADIUS + 1] = {{0}}, size[MAX_RADIUS];
    for (int j = 0; j < count; j++)
        size[j] = dot(columns[j], columns[j]);
    for (int j = 0; j < count; j++) {
        double left = dot(columns[j], columns[j]);
        for (int k = j + 1; k <= count && left > 1e-16 * size[j]; k++) {
            upper[j][k] = dot(columns[j], columns[k]) / left;
            for (int i = 0; i < POWER_BINS; i++)
                columns[k][i] -= upper[j][k] * columns[j][i];
        }
    }
    for (int j = count - 1; j >= 0; j--) {
        solution[j] = upper[j][count];
        for (int k = j + 1; k < count; k++)
            solution[j] -= upper[j][k] * solution[k];
    }
}

static double binomial(int n, int k) {
    double value = 1;
    for (int i = 1; i <= k; i++)
        value = value * (n - k + i) / i;
    return value;
}

void dispersion_fit(const PowerSpectrum *power, double cell_s, int axis, StencilWeights *stencil) {
    /* Order 2 has one weight, and can gain only by giving up the longest waves. */
    int radius = stencil->order / 2, lowest = radius == 1 ? 1 : 2, count = radius - lowest + 1;
    cell_s = fmin(cell_s, 1 / (FEWEST_POINTS * power->highest_hz));
    double columns[MAX_RADIUS][POWER_BINS] = {{0}}, added[MAX_RADIUS] = {0};
    for (int i = 0; i < POWER_BINS; i++) {
        double angle = 2 * M_PI * power->hz[i] * cell_s, y = pow(2 * sin(angle / 2), 2);
        if (angle >= LARGEST_ANGLE)
            break;
        /* The phase error is the frequency times the relative error of the angle. */
        double weight = sqrt(power->share[i]) / angle, term = pow(y, lowest);
        for (int j = 0; j < count; j++, term *= y)
            columns[j][i] = weight * term;
        columns[count][i] = weight * series_tail(radius, angle, y);
    }
    solve(columns, count, added);
    for (int d = 1; d <= MAX_RADIUS; d++) {
        double change = 0;
        for (int j = d > lowest ? d : lowest; j <= radius; j++)
            change += added[j - lowest] * (d % 2 ? 1 : -1) * binomial(2 * j, j - d);
        stencil->changes.of[axis][d - 1] = change;
    }
}
