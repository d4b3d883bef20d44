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
} Parcel;

typedef Box PlanesAt(const Slab *slab, int side, int64_t depth);

/* The middle level is read by the next pass one radius deep, and by receivers. */
static int list_parcels(const Halo *halo, const Exchange *exchange, int side, PlanesAt *planes_at,
                        Parcel parcels[2]) {
    const Slab *slab = halo->slab;
    int64_t depth = halo->links[side].depth, plane = slab->fields[0].plane;
    int fields[2] = {exchange->newest, exchange->middle}, count = 0;
    int64_t depths[2] = {depth, max_i64(slab->weights.radius, slab->partition.receiver_reach)};
    for (int i = 0; i < 2 && depth > 0 && fields[i] != NO_FIELD; i++) {
        Box planes = planes_at(slab, side, depths[i]);
        if (!box_is_empty(box_intersect(planes, exchange->active)))
            parcels[count++] = (Parcel){
                fields[i], planes, depths[i] * plane * (int64_t)sizeof(float), i * depth * plane};
    }
    return count;
}

static float *staged_at(const Halo *halo, const Link *link, int towards, const Parcel *parcel) {
    return link->staging + (towards * 2 + halo->parity) * link->stage_floats + parcel->stage_offset;
}

void halo_send(Halo *halo, const Exchange *exchange) {
    const Slab *slab = halo->slab;
    halo->parity = member_parity(halo->member);
    for (int side = 0; side < SIDES; side++) {
        const Link *link = &halo->links[side];
        Parcel parcels[2];
        int count = list_parcels(halo, exchange, side, edge_planes, parcels);
        for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++) {
            float *to = link->is_direct
                            ? first_plane_of(&link->fields[parcel->field], parcel->planes)
                            : staged_at(halo, link, side, parcel);
            const float *from = first_plane_of(&slab->fields[parcel->field], parcel->planes);
            slab->backend->copy(LANE_EDGE, to, from, parcel->bytes);
        }
    }
}

static Status sum_parcels(const Halo *halo, const Parcel *parcels, int count, uint64_t *sum,
                          Error *error) {
    const Slab *slab = halo->slab;
    *sum = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++)
        for (int64_t x = parcel->planes.lo[AXIS_X]; x < parcel->planes.hi[AXIS_X]; x++) {
            Box plane = box_with(parcel->planes, AXIS_X, x, x + 1);
            TRY(slab->backend->read(&slab->fields[parcel->field], NULL, plane, halo->scratch,
                                    error));
            *sum =
                XXH3_64bits_withSeed(halo->scratch, (size_t)box_cells(plane) * sizeof(float), *sum);
        }
    return STATUS_OK;
}

Status halo_seal(Halo *halo, const Exchange *exchange, Error *error) {
    for (int side = 0; halo->verifies && side < SIDES; side++) {
        Parcel parcels[2];
        int count = list_parcels(halo, exchange, side, edge_planes, parcels);
        TRY(sum_parcels(halo, parcels, count, &halo->member->slot->halo_sum[halo->parity][side],
                        error));
    }
    return STATUS_OK;
}

static Status verify(const Halo *halo, int side, const Parcel *parcels, int count, Error *error) {
    const Board *board = halo->member->board;
    int neighbour = neighbour_on(halo, side);
    uint64_t sum;
    TRY(sum_parcels(halo, parcels, count, &sum, error));
    if (sum == board->slots[neighbour].halo_sum[halo->parity][other_side(side)])
        return STATUS_OK;
    bool is_direct = halo->links[side].is_direct;
    error_set(error, STATUS_WORKER, "a %s halo from rank %d arrived altered",
              is_direct ? "direct" : "staged", board->launch.first_rank + neighbour);
    error->is_from_gpu = board->launch.backend == BACKEND_CUDA;
    return error_hint(error, is_direct ? "set run.halo to staged, and check whether an IOMMU is "
                                         "translating between the GPUs"
                                       : "test the memory of the host and of both devices");
}

static Status spoil(const Slab *slab, const Parcel *parcel, Error *error) {
    float wrong = 12345;
    return slab->backend->write(&slab->fields[parcel->field],
                                box_of_cell(parcel->planes.lo[AXIS_X], 0, 0), &wrong, error);
}

Status halo_receive(Halo *halo, const Exchange *exchange, Error *error) {
    const Slab *slab = halo->slab;
    for (int side = 0; side < SIDES; side++) {
        const Link *link = &halo->links[side];
        Parcel parcels[2];
        int count = list_parcels(halo, exchange, side, ghost_planes, parcels);
        if (count == 0)
            continue;
        for (const Parcel *parcel = parcels; !link->is_direct && parcel < parcels + count; parcel++)
            slab->backend->copy(LANE_MAIN,
                                first_plane_of(&slab->fields[parcel->field], parcel->planes),
                                staged_at(halo, link, other_side(side), parcel), parcel->bytes);
        if (sabotage_wants(&halo->member->sabotage, HARM_BAD_HALO, exchange->step))
            TRY(spoil(slab, &parcels[0], error));
        if (halo->verifies)
            TRY(verify(halo, side, parcels, count, error));
    }
    return STATUS_OK;
}
