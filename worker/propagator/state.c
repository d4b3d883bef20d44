#include "worker/propagator/state.h"

#include "proto/checkpoint.h"

#include <stdlib.h>

/* The cells of one array in a plane's record. */
typedef struct {
    const Array *array;
    Box box;
    float *values;
} RecordPart;

/* Of `cells`, which lie on one x plane. Memory fields are kept on fewer ghosts than the fields. */
static int list_parts(const Wavefield *wave, int previous, int current, Box cells, float *record,
                      RecordPart parts[MAX_GROUP_ARRAYS]) {
    ArrayList list = checkpoint_arrays(&wave->slab->partition.domain);
    int count = 0;
    for (const ArrayPlace *place = list.items; place < list.items + list.count; place++) {
        int field = place->index == 0 ? current : previous;
        const Array *array =
            wavefield_array(wave, place->kind, place->kind == ARRAY_FIELD ? field : place->index);
        Box all = box_intersect(place->box, box_with(cells, AXIS_Y, 0, INT32_MAX));
        Box box = box_intersect(box_intersect(all, cells), array->box);
        if (!box_is_empty(box))
            parts[count++] = (RecordPart){
                array, box, record + box_cells(box_cut(all, AXIS_Y, 0, box.lo[AXIS_Y]))};
        record += box_cells(all);
    }
    return count;
}

/* A file call may take long on a sound machine, so the time in one is not a stall. */
static void set_on_disk(Member *member, bool is_on_disk) {
    member_heartbeat(member);
    atomic_store(&member->slot->on_disk, is_on_disk);
}

/* Slabs along y share every record, so its checksum has to wait for all of them. */
static Status seal_planes(Member *member, const CheckpointFile *file, float *record, Error *error) {
    set_on_disk(member, false);
    member_barrier(member);
    for (int64_t x = member->index; x < domain_box(file->domain).hi[AXIS_X];
         x += member->control->launch.members) {
        set_on_disk(member, true);
        TRY(checkpoint_seal_plane(file, x, record, error));
    }
    set_on_disk(member, true);
    return STATUS_OK;
}

static Status save_planes(const Stepper *stepper, const CheckpointFile *file, float *record,
                          Error *error) {
    const Slab *slab = stepper->wave->slab;
    bool is_shared = slab->partition.axis == AXIS_Y;
    for (int64_t x = slab->own.lo[AXIS_X]; x < slab->own.hi[AXIS_X]; x++) {
        RecordPart parts[MAX_GROUP_ARRAYS];
        int count = list_parts(stepper->wave, stepper->previous, stepper->current,
                               box_with(slab->own, AXIS_X, x, x + 1), record, parts);
        set_on_disk(stepper->member, false);
        for (int i = 0; i < count; i++)
            TRY(slab->backend->device.read(parts[i].array, NULL, parts[i].box, parts[i].values,
                                           error));
        set_on_disk(stepper->member, true);
        for (int i = 0; is_shared && i < count; i++)
            TRY(checkpoint_write_part(file, x, record, parts[i].values - record,
                                      box_cells(parts[i].box), error));
        if (!is_shared)
            TRY(checkpoint_write_plane(file, x, record, error));
    }
    if (is_shared)
        TRY(seal_planes(stepper->member, file, record, error));
    return checkpoint_sync(file, error);
}

static Status restore_planes(Member *member, const Wavefield *wave, const CheckpointFile *file,
                             float *record, Box *live, Error *error) {
    const Slab *slab = wave->slab;
    for (int64_t x = slab->held.lo[AXIS_X]; x < slab->held.hi[AXIS_X]; x++) {
        set_on_disk(member, true);
        TRY(checkpoint_read_plane(file, x, record, error));
        set_on_disk(member, false);
        RecordPart parts[MAX_GROUP_ARRAYS];
        int count = list_parts(wave, 0, 1, box_with(slab->held, AXIS_X, x, x + 1), record, parts);
        for (const RecordPart *part = parts; part < parts + count; part++) {
            Box bound = quiet_bound(part->values, part->box);
            *live = box_join(*live, bound);
            if (!box_is_empty(bound))
                TRY(slab->backend->device.write(part->array, part->box, part->values, error));
        }
    }
    return STATUS_OK;
}

static Status open_file(Member *member, const Slab *slab, const char *path, int64_t step,
                        FaultMoment moment, CheckpointFile *file, float **record, Error *error) {
    const Domain *domain = &slab->partition.domain;
    set_on_disk(member, true);
    TRY(checkpoint_open(file, path, domain, step, moment == MOMENT_CHECKPOINT, error));
    set_on_disk(member, false);
    member_expose(member, moment, step);
    *record = checkpoint_allocate_record(domain);
    return *record ? STATUS_OK : error_set(error, STATUS_WORKER, "no host memory for a checkpoint");
}

static void close_file(Member *member, CheckpointFile *file, float *record) {
    checkpoint_close(file);
    set_on_disk(member, false);
    free(record);
}

Status state_save(const Stepper *stepper, const char *path, Error *error) {
    CheckpointFile file = {.fd = -1};
    float *record = NULL;
    Status status = open_file(stepper->member, stepper->wave->slab, path, stepper->step,
                              MOMENT_CHECKPOINT, &file, &record, error);
    if (status == STATUS_OK)
        status = save_planes(stepper, &file, record, error);
    close_file(stepper->member, &file, record);
    return status;
}

Status state_restore(Member *member, const Wavefield *wave, const char *path, int64_t step,
                     Box *live, Error *error) {
    CheckpointFile file = {.fd = -1};
    float *record = NULL;
    Status status =
        open_file(member, wave->slab, path, step, MOMENT_RESTORE, &file, &record, error);
    if (status == STATUS_OK)
        status = restore_planes(member, wave, &file, record, live, error);
    close_file(member, &file, record);
    return status;
}
