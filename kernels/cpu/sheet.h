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
} RowPiece;

INLINE Vector piece_load(const float *row, RowPiece piece) {
    return piece.is_whole ? vector_load(row + piece.z)
                          : vector_load_part(row + piece.z, piece.count);
}

INLINE void piece_store(float *row, RowPiece piece, Vector value) {
    if (piece.is_whole)
        vector_store(row + piece.z, value);
    else
        vector_store_part(row + piece.z, piece.count, value);
}

INLINE Vector first_derivative(const float *weights, const float *f, RowPiece piece, int64_t stride,
                               int radius) {
    Vector sum = weights[1] * (piece_load(f + stride, piece) - piece_load(f - stride, piece));
    UNROLLED for (int d = 2; d <= radius; d++) {
        sum += weights[d] * (piece_load(f + d * stride, piece) - piece_load(f - d * stride, piece));
    }
    return sum;
}

INLINE Vector second_derivative(const float *weights, const float *f, RowPiece piece,
                                int64_t stride, int radius) {
    Vector sum = weights[0] * piece_load(f, piece);
    UNROLLED for (int d = 1; d <= radius; d++) {
        sum += weights[d] * (piece_load(f + d * stride, piece) + piece_load(f - d * stride, piece));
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
INLINE Vector profile_at(const float *profile, int64_t row, RowPiece piece, bool across_z) {
    return across_z ? piece_load(profile, piece) : vector_all(profile[row]);
}

INLINE void step_psi(const Sheet *sheet, int64_t row, RowPiece piece, int radius, bool across_z) {
    float *psi = rows_at(sheet->psi, row);
    Vector slope = first_derivative(sheet->first, rows_at(sheet->u, row), piece,
                                    across_z ? 1 : sheet->u.stride, radius);
    Vector next = profile_at(sheet->decay, row, piece, across_z) * piece_load(psi, piece) +
                  profile_at(sheet->gain, row, piece, across_z) * slope;
    piece_store(psi, piece, next);
    piece_store(rows_at(sheet->padded_psi, row), piece, next);
}

INLINE void step_zeta(const Sheet *sheet, int64_t row, RowPiece piece, int radius, bool across_z) {
    float *zeta = rows_at(sheet->zeta, row), *target = rows_at(sheet->target, row);
    Vector slope = first_derivative(sheet->first, rows_at(sheet->padded_psi, row), piece,
                                    across_z ? 1 : sheet->padded_psi.stride, radius);
    Vector curve = second_derivative(sheet->second, rows_at(sheet->u, row), piece,
                                     across_z ? 1 : sheet->u.stride, radius);
    Vector next = profile_at(sheet->decay, row, piece, across_z) * piece_load(zeta, piece) +
                  profile_at(sheet->gain, row, piece, across_z) * (curve + slope);
    Vector speed = piece_load(rows_at(sheet->speed, row), piece);
    Vector corrected = piece_load(target, piece) + sheet->sign * (speed * (slope + next));
    piece_store(zeta, piece, next);
    piece_store(target, piece, corrected);
}

INLINE void update_sheet(const Sheet *shared, int radius, bool across_z) {
    const Sheet sheet = *shared; /* a copy, which the compiler knows that no store changes */
    int count = (int)(sheet.length % LANES_PER_VECTOR);
    const RowPiece rest = {sheet.length - count, count, false};
    for (int64_t row = sheet.psi_first; row < sheet.psi_end; row++) {
        if (across_z) {
            prefetch_later_row(&sheet, sheet.u, row);
            prefetch_later_row(&sheet, sheet.psi, row);
        }
        for (int64_t z = 0; z < rest.z; z += LANES_PER_VECTOR)
            step_psi(&sheet, row, (RowPiece){z, LANES_PER_VECTOR, true}, radius, across_z);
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
            step_zeta(&sheet, row, (RowPiece){z, LANES_PER_VECTOR, true}, radius, across_z);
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
