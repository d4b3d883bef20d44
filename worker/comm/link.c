/* Choosing each pair's transport. A pair is direct only if both handles open and a pattern then
 * arrives intact and in good time both ways, since a driver can grant peer access that corrupts
 * data or crawls. */
#include "worker/comm/link.h"

#include "proto/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A direct copy crawls when, at its best, it takes this much longer than one to the host. Staging
 * makes two of those. */
static const double CRAWL_RATIO = 8, CRAWL_ALLOWANCE_S = 2e-3;
enum { TIMED_COPIES = 5 };

/* The blob of a Relay. */
typedef struct {
    unsigned char handle[HANDLE_BYTES];
    bool is_exported;
} Offer;
_Static_assert(sizeof(Offer) <= sizeof(((Relay *)NULL)->blob), "an offer fits in a relay");

static char *trouble_of(const Halo *halo, int member, int side) {
    return halo->member->control->slots[member].link_trouble[side];
}

/* The first trouble on a side is its cause. */
static void note_trouble(const Halo *halo, int side, const char *trouble) {
    char *text = trouble_of(halo, halo->member->index, side);
    if (!text[0])
        snprintf(text, sizeof halo->member->slot->link_trouble[side], "%.159s", trouble);
}

static bool shares_device(const Halo *halo, int side) {
    const int32_t *devices = halo->member->control->launch.devices;
    return devices[halo->member->index] == devices[neighbour_on(halo, side)];
}

void link_copy(const Halo *halo, int side, int field, Box box, int64_t step) {
    Member *member = halo->member;
    bool was_copying = atomic_exchange(&member->slot->is_copying, true);
    member_expose(member, MOMENT_COPY, step);
    member->backend->device.copy_rows(STREAM_OUT, &halo->links[side].imported.fields[field],
                                      &halo->wave->fields[field], box);
    atomic_store(&member->slot->is_copying, was_copying || !shares_device(halo, side));
}

void link_end_copies(const Halo *halo) {
    atomic_store(&halo->member->slot->is_copying, false);
}

static Status send_offers(const Halo *halo, Error *error) {
    const Slab *slab = halo->slab;
    Error refusal;
    Offer offer = {0};
    offer.is_exported =
        slab->backend->device.export_block(&halo->wave->block, offer.handle, &refusal) == STATUS_OK;
    for (int side = 0; side < SIDES; side++) {
        if (halo->links[side].depth == 0)
            continue;
        if (!offer.is_exported)
            note_trouble(halo, side, refusal.fact);
        Message message = {.type = MESSAGE_RELAY,
                           .relay = {halo->member->index, neighbour_on(halo, side), {0}}};
        memcpy(message.relay.blob, &offer, sizeof offer);
        TRY(member_send(halo->member, &message, error));
    }
    return STATUS_OK;
}

static Status take_offer(Halo *halo, Error *error) {
    Message message;
    TRY(member_receive(halo->member, &message, error));
    free(message.storage);
    if (message.type != MESSAGE_RELAY || abs(message.relay.from - halo->member->index) != 1)
        return error_set(error, STATUS_WORKER, "message %d came in place of a neighbour's handle",
                         message.type);
    int side = message.relay.from < halo->member->index ? SIDE_LOW : SIDE_HIGH;
    Link *link = &halo->links[side];
    Offer offer;
    memcpy(&offer, message.relay.blob, sizeof offer);
    if (!offer.is_exported)
        return STATUS_OK;
    if (fault_injection_wants(&halo->member->injection, ACTION_NO_IMPORT, 0))
        memset(offer.handle, 0xff, HANDLE_BYTES / 2);

    Error refusal;
    Block block;
    if (halo->slab->backend->device.import_block(offer.handle, &block, &refusal) != STATUS_OK) {
        note_trouble(halo, side, refusal.fact);
        return STATUS_OK;
    }
    link->imported = wavefield_in_block(halo->slab, message.relay.from, block);
    return STATUS_OK;
}

/* Whole numbers, exact in a float, that differ from cell to cell and from plane to plane. */
static float pattern_at(Box plane, int64_t cell) {
    return (float)(1 +
                   ((uint32_t)(cell + 7919 * (plane.lo[AXIS_X] + plane.lo[AXIS_Y])) * 2654435761U >>
                    9));
}

static Status copy_edge_plane(const Halo *halo, int side, Error *error) {
    link_copy(halo, side, 0, edge_planes(halo->slab, side, 0, 1), 0);
    TRY(member_drain(halo->member, STREAM_OUT, error));
    link_end_copies(halo);
    member_heartbeat(halo->member);
    return STATUS_OK;
}

/* Workers that share a GPU wait for their time slices, which says nothing of a link. */
static Status check_speed(Halo *halo, int side, Error *error) {
    if (halo->member->device.index >= 0 && shares_device(halo, side))
        return STATUS_OK;
    double direct_s = INFINITY, host_s = INFINITY;
    for (int i = 0; i < TIMED_COPIES; i++) {
        double start_s = clock_now_s();
        TRY(halo->slab->backend->device.read(&halo->wave->fields[0], NULL,
                                             edge_planes(halo->slab, side, 0, 1), halo->scratch,
                                             error));
        double middle_s = clock_now_s();
        TRY(copy_edge_plane(halo, side, error));
        host_s = fmin(host_s, middle_s - start_s);
        direct_s = fmin(direct_s, clock_now_s() - middle_s);
        if (direct_s <= CRAWL_RATIO * host_s + CRAWL_ALLOWANCE_S)
            return STATUS_OK;
    }
    char trouble[160];
    snprintf(trouble, sizeof trouble,
             "a direct copy of one plane takes %.3g ms, and one to the host %.3g ms",
             1e3 * direct_s, 1e3 * host_s);
    note_trouble(halo, side, trouble);
    return STATUS_OK;
}

static Status send_pattern(Halo *halo, int side, HaloKind asked, Error *error) {
    const Slab *slab = halo->slab;
    const Array *field = &halo->wave->fields[0];
    Box plane = edge_planes(slab, side, 0, 1);
    for (int64_t cell = 0; cell < box_cells(plane); cell++)
        halo->scratch[cell] = pattern_at(plane, cell);
    if (fault_injection_wants(&halo->member->injection, ACTION_BAD_PROBE, 0))
        halo->scratch[box_cells(plane) / 2] *= -1;
    TRY(slab->backend->device.write(field, plane, halo->scratch, error));
    TRY(copy_edge_plane(halo, side, error));
    return asked == HALO_AUTO ? check_speed(halo, side, error) : STATUS_OK;
}

static Status check_pattern(Halo *halo, int side, Error *error) {
    const Slab *slab = halo->slab;
    Box plane = slab_ghosts(slab, side, 0, 1);
    TRY(slab->backend->device.read(&halo->wave->fields[0], NULL, plane, halo->scratch, error));
    bool intact = true;
    for (int64_t cell = 0; cell < box_cells(plane); cell++)
        intact = intact && halo->scratch[cell] == pattern_at(plane, cell);
    if (!intact && !trouble_of(halo, neighbour_on(halo, side), other_side(side))[0])
        note_trouble(halo, side, "a probe pattern did not arrive intact");
    return STATUS_OK;
}

/* Leaves any trouble in both members' slots. */
static Status try_direct(Halo *halo, HaloKind asked, Error *error) {
    TRY(send_offers(halo, error));
    for (int side = 0; side < SIDES; side++)
        if (halo->links[side].depth > 0)
            TRY(take_offer(halo, error));
    for (int side = 0; side < SIDES; side++)
        if (halo->links[side].imported.block.base)
            TRY(send_pattern(halo, side, asked, error));
    member_barrier(halo->member);
    for (int side = 0; side < SIDES; side++)
        if (halo->links[side].depth > 0)
            TRY(check_pattern(halo, side, error));
    member_barrier(halo->member);
    return STATUS_OK;
}

int64_t link_stage_floats(const Wavefield *wave) {
    const Partition *partition = &wave->slab->partition;
    int64_t deepest = 0;
    for (int i = 0; i < partition->members; i++)
        deepest = max_i64(deepest, partition_halo(partition, i, SIDE_HIGH));
    return partition->steps_per_pass * deepest * halo_plane_floats(wave);
}

int64_t link_staging_bytes(const Link *link) {
    return round_up(link->stage_floats * SIDES * 2 * (int64_t)sizeof(float), sysconf(_SC_PAGESIZE));
}

/* Every seam has an equal part of the control block's file, which both of its members extend and
 * map. */
static Status map_staging(Halo *halo, int side, Error *error) {
    const Member *member = halo->member;
    const Partition *partition = &halo->slab->partition;
    Link *link = &halo->links[side];
    link->stage_floats = link_stage_floats(halo->wave);

    int64_t bytes = link_staging_bytes(link), seam = member->index - (side == SIDE_LOW);
    int64_t offset = control_bytes(partition->members) + seam * bytes;
    int cause;
    while ((cause = posix_fallocate(member->control_fd, offset, bytes)) == EINTR)
        continue;
    void *memory = cause ? MAP_FAILED
                         : mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                                member->control_fd, offset);
    if (memory == MAP_FAILED)
        return error_set(error, STATUS_WORKER, "no shared host memory for staged halos: %s",
                         strerror(cause ? cause : errno));
    link->staging = memory;
    member_pin(halo->member, memory, bytes);
    return STATUS_OK;
}

static Status choose_transport(Halo *halo, int side, HaloKind asked, Ready *ready, Error *error) {
    Link *link = &halo->links[side];
    int neighbour = neighbour_on(halo, side);
    const char *own = trouble_of(halo, halo->member->index, side);
    const char *trouble = own[0] ? own : trouble_of(halo, neighbour, other_side(side));
    link->is_direct = asked != HALO_STAGED && !trouble[0];
    if (side == SIDE_HIGH) {
        ready->halo = link->is_direct ? HALO_DIRECT : HALO_STAGED;
        snprintf(ready->halo_reason, sizeof ready->halo_reason, "%s",
                 asked == HALO_AUTO ? trouble : "");
    }
    if (link->is_direct)
        return STATUS_OK;
    if (asked == HALO_DIRECT && own[0]) {
        error_set(error, STATUS_WORKER, "run.halo is direct, but the link with rank %d fails: %s",
                  halo->member->control->launch.first_rank + neighbour, trouble);
        return error_hint(error, "set run.halo to auto or staged");
    }
    halo->slab->backend->device.close_import(&link->imported.block);
    return map_staging(halo, side, error);
}

/* Every member comes to the same answer, since all have passed a barrier after their troubles. */
static bool team_stages(const Halo *halo, HaloKind asked) {
    bool stages = asked == HALO_STAGED;
    for (int member = 0; member < halo->slab->partition.members; member++)
        stages |= trouble_of(halo, member, SIDE_LOW)[0] || trouble_of(halo, member, SIDE_HIGH)[0];
    return stages;
}

Status halo_create(Member *member, const Wavefield *wave, const Setup *setup, Halo **halo,
                   Ready *ready, Error *error) {
    const Slab *slab = wave->slab;
    Halo *made = *halo = calloc(1, sizeof *made);
    if (made)
        made->scratch =
            calloc((size_t)box_cells(edge_planes(slab, SIDE_LOW, 0, 1)) + 1, sizeof(float));
    if (!made || !made->scratch)
        return error_set(error, STATUS_WORKER, "no host memory for the halos");
    made->member = member;
    made->slab = slab;
    made->wave = wave;
    made->verifies = setup->verify_halos;
    for (int side = 0; side < SIDES; side++) {
        made->links[side].depth = partition_halo(&slab->partition, member->index, side);
        member->slot->link_trouble[side][0] = '\0';
    }
    if (setup->halo != HALO_STAGED)
        TRY(try_direct(made, setup->halo, error));
    made->chunks = team_stages(made, setup->halo) ? partition_halo_chunks(&slab->partition) : 1;
    for (int side = 0; side < SIDES; side++)
        if (made->links[side].depth > 0)
            TRY(choose_transport(made, side, setup->halo, ready, error));
    return STATUS_OK;
}

void halo_destroy(Halo *halo) {
    if (!halo)
        return;
    for (Link *link = halo->links; link < halo->links + SIDES; link++) {
        if (link->imported.block.base)
            halo->slab->backend->device.close_import(&link->imported.block);
        if (link->staging) {
            halo->slab->backend->device.unlock_host(link->staging);
            munmap(link->staging, (size_t)link_staging_bytes(link));
        }
    }
    free(halo->scratch);
    free(halo);
}
