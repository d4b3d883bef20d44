/* Moving edge planes along the links, in rounds that each end at a barrier.
 *
 * A staging buffer is used at every second exchange. Its reader has emptied it by then, because it
 * drained its edges, which follow that copy, before it reached the barrier in between. */
#include "worker/comm/link.h"

#include <xxhash.h>

/* Planes of one field that cross a seam. */
typedef struct {
    int field;
    Box planes;
    int64_t stage_offset;
} HaloPiece;

typedef Box PlanesAt(const Slab *slab, int side, int64_t near, int64_t far);

/* Receivers may read the middle level further out than a member makes it. */
static int list_pieces(const Halo *halo, const Exchange *exchange, int side, PlanesAt *planes_at,
                       HaloPiece pieces[2]) {
    const Slab *slab = halo->slab;
    int64_t depth = halo->links[side].depth;
    int fields[2] = {exchange->newest, exchange->middle}, count = 0;
    int64_t nears[2] = {0, slab->weights.radius}, fars[2] = {depth, slab->partition.receiver_reach};
    for (int i = 0; i < 2 && depth > 0 && fields[i] != NO_FIELD; i++) {
        Box planes = planes_at(slab, side, nears[i], fars[i]);
        if (!box_is_empty(box_intersect(planes, exchange->active)))
            pieces[count++] =
                (HaloPiece){fields[i], planes, i * depth * halo_plane_floats(halo->wave)};
    }
    return count;
}

static Array staged_array(const Halo *halo, int side, int towards, const HaloPiece *piece) {
    const Link *link = &halo->links[side];
    int64_t first = (towards * 2 + halo->parity) * link->stage_floats + piece->stage_offset;
    int64_t row = halo->wave->fields[0].row;
    return (Array){link->staging + first, piece->planes, row,
                   box_length(piece->planes, AXIS_Y) * row};
}

/* A member with two neighbours sends its low side first, which need not wait for the other edge. */
static int first_round(const Halo *halo, int towards) {
    bool takes_turns = halo->chunks > 1 && halo->slab->partition.members > 2;
    return takes_turns && towards == SIDE_HIGH ? halo->chunks : 0;
}

static int last_round(const Halo *halo) {
    return first_round(halo, SIDE_HIGH) + halo->chunks - 1;
}

/* What of a piece travels in a round; it may be nothing. */
static Box chunk_of(const Halo *halo, const HaloPiece *piece, int towards, int round) {
    int64_t first = piece->planes.lo[AXIS_X], length = box_length(piece->planes, AXIS_X);
    int64_t chunk = round - first_round(halo, towards);
    return box_cut(piece->planes, AXIS_X, first + length * chunk / halo->chunks,
                   first + length * (chunk + 1) / halo->chunks);
}

static void send_chunk(const Halo *halo, const Exchange *exchange, int side, int round) {
    const DeviceTable *device = &halo->slab->backend->device;
    HaloPiece pieces[2];
    int count = list_pieces(halo, exchange, side, edge_planes, pieces);
    if (count > 0 && round == first_round(halo, side))
        device->follow(STREAM_OUT, STREAM_EDGE);
    for (const HaloPiece *piece = pieces; piece < pieces + count; piece++) {
        Box chunk = chunk_of(halo, piece, side, round);
        if (box_is_empty(chunk))
            continue;
        if (halo->links[side].is_direct) {
            link_copy(halo, side, piece->field, chunk, exchange->step);
        } else {
            Array staged = staged_array(halo, side, side, piece);
            device->copy_rows(STREAM_OUT, &staged, &halo->wave->fields[piece->field], chunk);
        }
    }
}

static void fetch_chunks(const Halo *halo, const Exchange *exchange, int round) {
    for (int side = 0; side < SIDES; side++) {
        HaloPiece pieces[2];
        int count = list_pieces(halo, exchange, side, slab_ghosts, pieces);
        for (int i = 0; !halo->links[side].is_direct && i < count; i++) {
            Array staged = staged_array(halo, side, other_side(side), &pieces[i]);
            halo->slab->backend->device.copy_rows(
                STREAM_IN, &halo->wave->fields[pieces[i].field], &staged,
                chunk_of(halo, &pieces[i], other_side(side), round));
        }
    }
}

void halo_start(Halo *halo, const Exchange *exchange, int side) {
    send_chunk(halo, exchange, side, 0);
}

static Status sum_pieces(const Halo *halo, const HaloPiece *pieces, int count, uint64_t *sum,
                         Error *error) {
    const Slab *slab = halo->slab;
    int axis = slab->partition.axis;
    *sum = 0;
    for (const HaloPiece *piece = pieces; piece < pieces + count; piece++)
        for (int64_t at = piece->planes.lo[axis]; at < piece->planes.hi[axis]; at++) {
            Box plane = box_with(piece->planes, axis, at, at + 1);
            TRY(slab->backend->device.read(&halo->wave->fields[piece->field], NULL, plane,
                                           halo->scratch, error));
            *sum =
                XXH3_64bits_withSeed(halo->scratch, (size_t)box_cells(plane) * sizeof(float), *sum);
        }
    return STATUS_OK;
}

Status halo_carry(Halo *halo, const Exchange *exchange, Error *error) {
    for (int round = 0;; round++) {
        TRY(member_drain(halo->member, STREAM_OUT, error));
        link_end_copies(halo);
        if (round == last_round(halo))
            break;
        for (int side = 0; side < SIDES; side++)
            send_chunk(halo, exchange, side, round + 1);
        member_meet(halo->member);
        fetch_chunks(halo, exchange, round);
    }
    TRY(member_drain(halo->member, STREAM_EDGE, error));
    for (int side = 0; halo->verifies && side < SIDES; side++) {
        HaloPiece pieces[2];
        int count = list_pieces(halo, exchange, side, edge_planes, pieces);
        TRY(sum_pieces(halo, pieces, count, &halo->member->slot->halo_sum[halo->parity][side],
                       error));
    }
    return STATUS_OK;
}

static Status verify(const Halo *halo, int side, const HaloPiece *pieces, int count, Error *error) {
    const ControlBlock *control = halo->member->control;
    int neighbour = neighbour_on(halo, side);
    uint64_t sum;
    TRY(sum_pieces(halo, pieces, count, &sum, error));
    if (sum == control->slots[neighbour].halo_sum[halo->parity][other_side(side)])
        return STATUS_OK;
    bool is_direct = halo->links[side].is_direct;
    error_set(error, STATUS_WORKER, "a %s halo from rank %d arrived altered",
              is_direct ? "direct" : "staged", control->launch.first_rank + neighbour);
    error->is_from_gpu = control->launch.backend == BACKEND_CUDA;
    return error_hint(error, is_direct ? "set run.halo to staged, and check whether an IOMMU is "
                                         "translating between the GPUs"
                                       : "test the memory of the host and of both devices");
}

static Status spoil(const Halo *halo, const HaloPiece *piece, Error *error) {
    float wrong = 12345;
    Box cell = box_of_cell(piece->planes.lo[AXIS_X], piece->planes.lo[AXIS_Y], 0);
    return halo->slab->backend->device.write(&halo->wave->fields[piece->field], cell, &wrong,
                                             error);
}

void halo_await(const Halo *halo) {
    halo->slab->backend->device.follow(STREAM_MAIN, STREAM_IN);
}

Status halo_finish(Halo *halo, const Exchange *exchange, Error *error) {
    fetch_chunks(halo, exchange, last_round(halo));
    for (int side = 0; side < SIDES; side++) {
        HaloPiece pieces[2];
        int count = list_pieces(halo, exchange, side, slab_ghosts, pieces);
        if (count == 0)
            continue;
        bool spoils =
            fault_injection_wants(&halo->member->injection, ACTION_BAD_HALO, exchange->step);
        if (pieces[count - 1].field == exchange->middle || spoils || halo->verifies)
            halo_await(halo);
        if (spoils)
            TRY(spoil(halo, &pieces[0], error));
        if (halo->verifies)
            TRY(verify(halo, side, pieces, count, error));
    }
    halo->parity ^= 1;
    return STATUS_OK;
}
