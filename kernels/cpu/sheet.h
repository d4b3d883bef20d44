/* The absorbing layers' update, written once for every family, order and axis. Its rows are short
 * and of any length, so the compiler vectorises it; nothing is fused, so any width rounds alike. */
#ifndef ISOFD_KERNELS_CPU_SHEET_H
#define ISOFD_KERNELS_CPU_SHEET_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"

INLINE float first_derivative(const float *weights, const float *f, int64_t stride, int radius) {
    float sum = weights[1] * (f[stride] - f[-stride]);
    UNROLLED for (int d = 2; d <= radius; d++) sum += weights[d] * (f[d * stride] - f[-d * stride]);
    return sum;
}

INLINE float second_derivative(const float *weights, const float *f, int64_t stride, int radius) {
    float sum = weights[0] * f[0];
    UNROLLED for (int d = 1; d <= radius; d++) sum += weights[d] * (f[d * stride] + f[-d * stride]);
    return sum;
}

/* Across z the rows are short and far apart, so the processor does not see the next ones coming. */
INLINE void prefetch_later_row(const Sheet *sheet, Rows rows, int64_t row) {
    enum { ROWS_AHEAD = 8 };
    for (int64_t z = 0; z < sheet->length + LINE_FLOATS - 1; z += LINE_FLOATS)
        __builtin_prefetch(rows_at(rows, row + ROWS_AHEAD) + z);
}

/* Across z the profile goes with the cell; across x or y it goes with the row. */
INLINE void update_psi(const Sheet *shared, int radius, bool across_z) {
    const Sheet sheet = *shared; /* a copy, which the compiler knows that no store changes */
    int64_t stride = across_z ? 1 : sheet.u.stride;
    for (int64_t row = sheet.psi_first; row < sheet.psi_end; row++) {
        const float *u = rows_at(sheet.u, row);
        if (across_z) {
            prefetch_later_row(&sheet, sheet.u, row);
            prefetch_later_row(&sheet, sheet.psi, row);
        }
        float *psi = rows_at(sheet.psi, row), *padded = rows_at(sheet.padded_psi, row);
        float row_decay = across_z ? 0 : sheet.decay[row];
        float row_gain = across_z ? 0 : sheet.gain[row];
#pragma omp simd
        for (int64_t z = 0; z < sheet.length; z++) {
            float decay = across_z ? sheet.decay[z] : row_decay;
            float gain = across_z ? sheet.gain[z] : row_gain;
            psi[z] = decay * psi[z] + gain * first_derivative(sheet.first, u + z, stride, radius);
            padded[z] = psi[z];
        }
    }
}

INLINE void update_zeta(const Sheet *shared, int radius, bool across_z) {
    const Sheet sheet = *shared;
    int64_t u_stride = across_z ? 1 : sheet.u.stride;
    int64_t psi_stride = across_z ? 1 : sheet.padded_psi.stride;
    for (int64_t row = 0; row < sheet.rows; row++) {
        const float *u = rows_at(sheet.u, row), *psi = rows_at(sheet.padded_psi, row);
        if (across_z) {
            prefetch_later_row(&sheet, sheet.speed, row);
            prefetch_later_row(&sheet, sheet.zeta, row);
            prefetch_later_row(&sheet, sheet.target, row);
        }
        const float *speed = rows_at(sheet.speed, row);
        float *zeta = rows_at(sheet.zeta, row), *target = rows_at(sheet.target, row);
        float row_decay = across_z ? 0 : sheet.decay[row];
        float row_gain = across_z ? 0 : sheet.gain[row];
#pragma omp simd
        for (int64_t z = 0; z < sheet.length; z++) {
            float decay = across_z ? sheet.decay[z] : row_decay;
            float gain = across_z ? sheet.gain[z] : row_gain;
            float slope = first_derivative(sheet.first, psi + z, psi_stride, radius);
            float curve = second_derivative(sheet.second, u + z, u_stride, radius);
            zeta[z] = decay * zeta[z] + gain * (curve + slope);
            target[z] += sheet.sign * (speed[z] * (slope + zeta[z]));
        }
    }
}

INLINE void absorb_with_radius(const Sheet *sheet, int radius) {
    if (sheet->across_z) {
        update_psi(sheet, radius, true);
        update_zeta(sheet, radius, true);
    } else {
        update_psi(sheet, radius, false);
        update_zeta(sheet, radius, false);
    }
}

static FAMILY_TARGET void absorb_sheet(const Sheet *sheet) {
    WITH_CONSTANT_RADIUS(sheet->radius, absorb_with_radius, sheet);
}

#endif
