/* The absorbing layers' update, written once for every family, order and axis. Its rows are short
 * and of any length, so each ends in part of a vector. Nothing is fused, so any width rounds alike.
 */
#ifndef ISOFD_KERNELS_CPU_SHEET_H
#define ISOFD_KERNELS_CPU_SHEET_H

#include "kernels/cpu/family.h"
#include "kernels/cpu/vector.h"

/* The cells of a row that one vector holds. */
typedef struct {
    int64_t z;
    int count;
    bool is_whole; /* a constant, so that whole vectors need no mask */
} Lanes;

INLINE Vector lanes_load(const float *row, Lanes lanes) {
    return lanes.is_whole ? vector_load(row + lanes.z)
                          : vector_load_part(row + lanes.z, lanes.count);
}

INLINE void lanes_store(float *row, Lanes lanes, Vector value) {
    if (lanes.is_whole)
        vector_store(row + lanes.z, value);
    else
        vector_store_part(row + lanes.z, lanes.count, value);
}

INLINE Vector first_derivative(const float *weights, const float *f, Lanes lanes, int64_t stride,
                               int radius) {
    Vector sum = weights[1] * (lanes_load(f + stride, lanes) - lanes_load(f - stride, lanes));
    UNROLLED for (int d = 2; d <= radius; d++) {
        sum += weights[d] * (lanes_load(f + d * stride, lanes) - lanes_load(f - d * stride, lanes));
    }
    return sum;
}

INLINE Vector second_derivative(const float *weights, const float *f, Lanes lanes, int64_t stride,
                                int radius) {
    Vector sum = weights[0] * lanes_load(f, lanes);
    UNROLLED for (int d = 1; d <= radius; d++) {
        sum += weights[d] * (lanes_load(f + d * stride, lanes) + lanes_load(f - d * stride, lanes));
    }
    return sum;
}

/* Across z the rows are short and far apart, so the processor does not see the next ones coming. */
INLINE void prefetch_later_row(const Sheet *sheet, Rows rows, int64_t row) {
    enum { ROWS_AHEAD = 8 };
    for (int64_t z = 0; z < sheet->length + LINE_FLOATS - 1; z += LINE_FLOATS)
        __builtin_prefetch(rows_at(rows, row + ROWS_AHEAD) + z);
}

/* Across z the profile goes with the cell; across x or y it goes with the row. */
INLINE Vector profile_at(const float *profile, int64_t row, Lanes lanes, bool across_z) {
    return across_z ? lanes_load(profile, lanes) : vector_all(profile[row]);
}

INLINE void step_psi(const Sheet *sheet, int64_t row, Lanes lanes, int radius, bool across_z) {
    float *psi = rows_at(sheet->psi, row);
    Vector slope = first_derivative(sheet->first, rows_at(sheet->u, row), lanes,
                                    across_z ? 1 : sheet->u.stride, radius);
    Vector next = profile_at(sheet->decay, row, lanes, across_z) * lanes_load(psi, lanes) +
                  profile_at(sheet->gain, row, lanes, across_z) * slope;
    lanes_store(psi, lanes, next);
    lanes_store(rows_at(sheet->padded_psi, row), lanes, next);
}

INLINE void step_zeta(const Sheet *sheet, int64_t row, Lanes lanes, int radius, bool across_z) {
    float *zeta = rows_at(sheet->zeta, row), *target = rows_at(sheet->target, row);
    Vector slope = first_derivative(sheet->first, rows_at(sheet->padded_psi, row), lanes,
                                    across_z ? 1 : sheet->padded_psi.stride, radius);
    Vector curve = second_derivative(sheet->second, rows_at(sheet->u, row), lanes,
                                     across_z ? 1 : sheet->u.stride, radius);
    Vector next = profile_at(sheet->decay, row, lanes, across_z) * lanes_load(zeta, lanes) +
                  profile_at(sheet->gain, row, lanes, across_z) * (curve + slope);
    Vector speed = lanes_load(rows_at(sheet->speed, row), lanes);
    Vector corrected = lanes_load(target, lanes) + sheet->sign * (speed * (slope + next));
    lanes_store(zeta, lanes, next);
    lanes_store(target, lanes, corrected);
}

INLINE void update_sheet(const Sheet *shared, int radius, bool across_z) {
    const Sheet sheet = *shared; /* a copy, which the compiler knows that no store changes */
    int count = (int)(sheet.length % LANES_PER_VECTOR);
    const Lanes rest = {sheet.length - count, count, false};
    for (int64_t row = sheet.psi_first; row < sheet.psi_end; row++) {
        if (across_z) {
            prefetch_later_row(&sheet, sheet.u, row);
            prefetch_later_row(&sheet, sheet.psi, row);
        }
        for (int64_t z = 0; z < rest.z; z += LANES_PER_VECTOR)
            step_psi(&sheet, row, (Lanes){z, LANES_PER_VECTOR, true}, radius, across_z);
        if (count > 0)
            step_psi(&sheet, row, rest, radius, across_z);
    }
    for (int64_t row = 0; row < sheet.rows; row++) {
        if (across_z) {
            prefetch_later_row(&sheet, sheet.speed, row);
            prefetch_later_row(&sheet, sheet.zeta, row);
            prefetch_later_row(&sheet, sheet.target, row);
        }
        for (int64_t z = 0; z < rest.z; z += LANES_PER_VECTOR)
            step_zeta(&sheet, row, (Lanes){z, LANES_PER_VECTOR, true}, radius, across_z);
        if (count > 0)
            step_zeta(&sheet, row, rest, radius, across_z);
    }
}

INLINE void absorb_with_radius(const Sheet *sheet, int radius) {
    if (sheet->across_z)
        update_sheet(sheet, radius, true);
    else
        update_sheet(sheet, radius, false);
}

static FAMILY_TARGET void absorb_sheet(const Sheet *sheet) {
    WITH_CONSTANT_RADIUS(sheet->radius, absorb_with_radius, sheet);
}

#endif
