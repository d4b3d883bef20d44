/* Moving edge planes along the links.
 *
 * A staging buffer is used at every second exchange. Its reader has emptied it by then, because it
 * drained that copy before it reached the barrier in between. */
#include "worker/comm/link.h"

#include <xxhash.h>

/* Planes of one field that cross a seam. */
typedef struct {
    int field;
    Box planes;
    int64_t bytes, stage_offset;
} HaloPiece;

typedef Box PlanesAt(const Slab *slab, int side, int64_t depth);

/* The middle level is read by the next pass one radius deep, and by receivers. */
static int list_pieces(const Halo *halo, const Exchange *exchange, int side, PlanesAt *planes_at,
                       HaloPiece pieces[2]) {
    const Slab *slab = halo->slab;
    int64_t depth = halo->links[side].depth, plane = halo->wave->fields[0].plane;
    int fields[2] = {exchange->newest, exchange->middle}, count = 0;
    int64_t depths[2] = {depth, max_i64(slab->weights.radius, slab->partition.receiver_reach)};
    for (int i = 0; i < 2 && depth > 0 && fields[i] != NO_FIELD; i++) {
        Box planes = planes_at(slab, side, depths[i]);
        if (!box_is_empty(box_intersect(planes, exchange->active)))
            pieces[count++] = (HaloPiece){
                fields[i], planes, depths[i] * plane * (int64_t)sizeof(float), i * depth * plane};
    }
    return count;
}

static float *staged_at(const Halo *halo, const Link *link, int towards, const HaloPiece *piece) {
    return link->staging + (towards * 2 + halo->parity) * link->stage_floats + piece->stage_offset;
}

void halo_send(Halo *halo, const Exchange *exchange) {
    const Slab *slab = halo->slab;
    halo->parity = member_parity(halo->member);
    for (int side = 0; side < SIDES; side++) {
        const Link *link = &halo->links[side];
        HaloPiece pieces[2];
        int count = list_pieces(halo, exchange, side, edge_planes, pieces);
        for (const HaloPiece *piece = pieces; piece < pieces + count; piece++) {
            const float *from = first_plane_of(&halo->wave->fields[piece->field], piece->planes);
            if (link->is_direct)
                link_copy(halo, side,
                          first_plane_of(&link->imported.fields[piece->field], piece->planes), from,
                          piece->bytes, exchange->step);
            else
                slab->backend->device.copy(STREAM_EDGE, staged_at(halo, link, side, piece), from,
                                           piece->bytes);
        }
    }
}

static Status sum_pieces(const Halo *halo, const HaloPiece *pieces, int count, uint64_t *sum,
                         Error *error) {
    const Slab *slab = halo->slab;
    *sum = 0;
    for (const HaloPiece *piece = pieces; piece < pieces + count; piece++)
        for (int64_t x = piece->planes.lo[AXIS_X]; x < piece->planes.hi[AXIS_X]; x++) {
            Box plane = box_with(piece->planes, AXIS_X, x, x + 1);
            TRY(slab->backend->device.read(&halo->wave->fields[piece->field], NULL, plane,
                                           halo->scratch, error));
            *sum =
                XXH3_64bits_withSeed(halo->scratch, (size_t)box_cells(plane) * sizeof(float), *sum);
        }
    return STATUS_OK;
}

Status halo_seal(Halo *halo, const Exchange *exchange, Error *error) {
    link_end_copies(halo);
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
    return halo->slab->backend->device.write(&halo->wave->fields[piece->field],
                                             box_of_cell(piece->planes.lo[AXIS_X], 0, 0), &wrong,
                                             error);
}

Status halo_receive(Halo *halo, const Exchange *exchange, Error *error) {
    const Slab *slab = halo->slab;
    for (int side = 0; side < SIDES; side++) {
        const Link *link = &halo->links[side];
        HaloPiece pieces[2];
        int count = list_pieces(halo, exchange, side, ghost_planes, pieces);
        if (count == 0)
            continue;
        for (const HaloPiece *piece = pieces; !link->is_direct && piece < pieces + count; piece++)
            slab->backend->device.copy(
                STREAM_MAIN, first_plane_of(&halo->wave->fields[piece->field], piece->planes),
                staged_at(halo, link, other_side(side), piece), piece->bytes);
        if (fault_injection_wants(&halo->member->injection, ACTION_BAD_HALO, exchange->step))
            TRY(spoil(halo, &pieces[0], error));
        if (halo->verifies)
            TRY(verify(halo, side, pieces, count, error));
    }
    return STATUS_OK;
}
