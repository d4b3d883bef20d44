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

/* Zeroes the lanes past the piece. */
INLINE Vector piece_alone(RowPiece piece, Vector value) {
    typedef int32_t LaneBits __attribute__((vector_size(sizeof(Vector))));
    LaneBits lanes = {0};
    UNROLLED for (int lane = 0; lane < LANES_PER_VECTOR; lane++) {
        lanes[lane] = lane;
    }
    return piece.is_whole ? value : (Vector)((LaneBits)value & (lanes < piece.count));
}

/* A vector of cells in the middle, between its neighbours across the region. */
typedef struct {
    Vector at[2 * MAX_RADIUS + 1];
} Neighbours;

/* An unaligned load often spans two cache lines, so across z they are shifted out of whole ones. */
INLINE Neighbours load_neighbours(Rows rows, int64_t row, RowPiece piece, int radius,
                                  bool across_z) {
    const float *cells = rows_at(rows, row) + piece.z;
    /* Hides where the address comes from, or the compiler would keep one for each neighbour. */
    __asm__("" : "+r"(cells));
    Vector around[2 * SIDE_VECTORS + 2] = {0};
    UNROLLED for (int v = -SIDE_VECTORS; v <= SIDE_VECTORS; v++) {
        if (across_z)
            around[SIDE_VECTORS + v] = vector_load(cells + (int64_t)v * LANES_PER_VECTOR);
    }
    Neighbours f = {0};
    UNROLLED for (int d = 0; d <= radius; d++) {
        int own = SIDE_VECTORS * LANES_PER_VECTOR;
        f.at[MAX_RADIUS - d] =
            across_z ? shifted(around, own - d) : vector_load(cells - d * rows.stride);
        f.at[MAX_RADIUS + d] =
            across_z ? shifted(around, own + d) : vector_load(cells + d * rows.stride);
    }
    return f;
}

INLINE Vector first_derivative(const float *weights, const Neighbours *f, int radius) {
    Vector sum = weights[1] * (f->at[MAX_RADIUS + 1] - f->at[MAX_RADIUS - 1]);
    UNROLLED for (int d = 2; d <= radius; d++) {
        sum += weights[d] * (f->at[MAX_RADIUS + d] - f->at[MAX_RADIUS - d]);
    }
    return sum;
}

INLINE Vector second_derivative(const float *weights, const Neighbours *f, int radius) {
    Vector sum = weights[0] * f->at[MAX_RADIUS];
    UNROLLED for (int d = 1; d <= radius; d++) {
        sum += weights[d] * (f->at[MAX_RADIUS + d] + f->at[MAX_RADIUS - d]);
    }
    return sum;
}

/* The rows are short and far apart, so the processor does not see the next ones coming. */
INLINE void prefetch_soon(Rows rows, int64_t row, RowPiece piece) {
    __builtin_prefetch(rows_at(rows, row) + piece.z + rows.soon);
}

/* Across z the profile goes with the cell; across x or y it goes with the row. */
typedef struct {
    Vector decay, gain;
} PieceDamping;

INLINE void step_psi(const Sheet *sheet, int64_t row, RowPiece piece, PieceDamping damping,
                     int radius, bool across_z) {
    prefetch_soon(sheet->u, row, piece);
    if (across_z) {
        prefetch_soon(sheet->u, row, (RowPiece){.z = piece.z - LANES_PER_VECTOR});
        prefetch_soon(sheet->u, row, (RowPiece){.z = piece.z + LANES_PER_VECTOR});
    }
    prefetch_soon(sheet->psi, row, piece);
    float *psi = rows_at(sheet->psi, row);
    Neighbours u = load_neighbours(sheet->u, row, piece, radius, across_z);
    Vector next = damping.decay * piece_load(psi, piece) +
                  damping.gain * first_derivative(sheet->first, &u, radius);
    vector_store(rows_at(sheet->curve, row) + piece.z,
                 second_derivative(sheet->second, &u, radius));
    vector_store(rows_at(sheet->padded_psi, row) + piece.z, piece_alone(piece, next));
    piece_store(psi, piece, next);
}

INLINE void correct_target(const Sheet *sheet, int64_t row, RowPiece piece, Vector terms) {
    prefetch_soon(sheet->speed, row, piece);
    prefetch_soon(sheet->target, row, piece);
    float *target = rows_at(sheet->target, row);
    Vector speed = piece_load(rows_at(sheet->speed, row), piece);
    piece_store(target, piece, piece_load(target, piece) + sheet->sign * (speed * terms));
}

INLINE Vector slope_of_psi(const Sheet *sheet, int64_t row, RowPiece piece, int radius,
                           bool across_z) {
    Neighbours psi = load_neighbours(sheet->padded_psi, row, piece, radius, across_z);
    return first_derivative(sheet->first, &psi, radius);
}

INLINE void step_zeta(const Sheet *sheet, int64_t row, RowPiece piece, PieceDamping damping,
                      int radius, bool across_z) {
    prefetch_soon(sheet->zeta, row, piece);
    float *zeta = rows_at(sheet->zeta, row);
    Vector slope = slope_of_psi(sheet, row, piece, radius, across_z);
    Vector curve = vector_load(rows_at(sheet->curve, row) + piece.z);
    Vector next = damping.decay * piece_load(zeta, piece) + damping.gain * (curve + slope);
    correct_target(sheet, row, piece, slope + next);
    piece_store(zeta, piece, next);
}

/* A row beside the layer, whose memory fields stay zero, is only in reach of the others' psi.
 * Adding its zeta still turns -0 into +0. */
INLINE void correct_undamped(const Sheet *sheet, int64_t row, RowPiece piece, int radius) {
    correct_target(sheet, row, piece, slope_of_psi(sheet, row, piece, radius, false) + 0.0F);
}

/* Which half of the update a loop makes. All are constants. */
typedef struct {
    int radius;
    bool across_z, is_zeta;
    bool is_undamped;
} SheetStage;

INLINE void step_piece(const Sheet *sheet, int64_t row, RowPiece piece, PieceDamping damping,
                       SheetStage stage) {
    if (stage.is_undamped && stage.is_zeta)
        correct_undamped(sheet, row, piece, stage.radius);
    else if (stage.is_undamped)
        vector_store(rows_at(sheet->padded_psi, row) + piece.z, (Vector){0});
    else if (stage.is_zeta)
        step_zeta(sheet, row, piece, damping, stage.radius, stage.across_z);
    else
        step_psi(sheet, row, piece, damping, stage.radius, stage.across_z);
}

INLINE void step_row(const Sheet *sheet, int64_t row, RowPiece rest, SheetStage stage) {
    PieceDamping damping = {vector_all(sheet->decay[row]), vector_all(sheet->gain[row])};
    for (int64_t z = 0; z < rest.z; z += LANES_PER_VECTOR)
        step_piece(sheet, row, (RowPiece){z, LANES_PER_VECTOR, true}, damping, stage);
    if (rest.count > 0)
        step_piece(sheet, row, rest, damping, stage);
}

INLINE void step_column(const Sheet *sheet, RowPiece piece, SheetStage stage) {
    PieceDamping damping = {piece_load(sheet->decay, piece), piece_load(sheet->gain, piece)};
    for (int64_t row = 0; row < sheet->rows; row++)
        step_piece(sheet, row, piece, damping, stage);
}

/* The inner loop is the one along which the damping stays the same. */
INLINE void step_stage(const Sheet *sheet, SheetStage stage) {
    int count = (int)(sheet->length % LANES_PER_VECTOR);
    const RowPiece rest = {sheet->length - count, count, false};
    if (stage.across_z) {
        for (int64_t z = 0; z < rest.z; z += LANES_PER_VECTOR)
            step_column(sheet, (RowPiece){z, LANES_PER_VECTOR, true}, stage);
        if (count > 0)
            step_column(sheet, rest, stage);
        return;
    }
    int64_t end = stage.is_zeta ? sheet->rows : sheet->psi_end;
    for (int64_t row = stage.is_zeta ? 0 : sheet->psi_first; row < end; row++) {
        if (sheet->gain[row] == 0)
            step_row(sheet, row, rest, (SheetStage){stage.radius, false, stage.is_zeta, true});
        else
            step_row(sheet, row, rest, stage);
    }
}

INLINE void pad_row_ends(const Sheet *sheet) {
    int64_t end = round_up(sheet->length, LANES_PER_VECTOR);
    for (int64_t row = 0; row < sheet->rows; row++)
        UNROLLED for (int64_t v = 0; v < SIDE_VECTORS; v++) {
            float *psi = rows_at(sheet->padded_psi, row);
            vector_store(psi - (v + 1) * LANES_PER_VECTOR, (Vector){0});
            vector_store(psi + end + v * LANES_PER_VECTOR, (Vector){0});
        }
}

INLINE void update_sheet(const Sheet *shared, int radius, bool across_z) {
    const Sheet sheet = *shared; /* a copy, which the compiler knows that no store changes */
    if (across_z)
        pad_row_ends(&sheet);
    step_stage(&sheet, (SheetStage){radius, across_z, false, false});
    step_stage(&sheet, (SheetStage){radius, across_z, true, false});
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
