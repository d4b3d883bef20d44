#include "coordinator/store/image_files.h"

#include "coordinator/formats/segy/volume_writer.h"
#include "coordinator/store/existing.h"
#include "coordinator/store/foreign.h"
#include "coordinator/store/share_file.h"
#include "coordinator/store/shared_file.h"
#include "coordinator/store/sidecar.h"

#include <inttypes.h>

typedef enum { IMAGE_GRADIENT, IMAGE_MIGRATED, IMAGE_ILLUMINATION, IMAGE_KINDS } ImageKind;
typedef enum { PART_NPY, PART_SEGY, PART_SIDECAR, IMAGE_PARTS } ImagePart;

static const struct {
    const char *name, *title;
} KINDS[IMAGE_KINDS] = {
    {"gradient", "The misfit's gradient for the velocity in m/s"},
    {"image", "Reverse-time migration, positive where the velocity rises"},
    {"illumination", "The time integral of the sources' pressure squared"},
};

typedef struct {
    char text[32];
} ImageName;

static ImageName name_of(ImageKind kind, ImagePart part) {
    static const char *const ENDINGS[IMAGE_PARTS] = {"npy", "sgy", "json"};
    ImageName name;
    snprintf(name.text, sizeof name.text, "%s.%s", KINDS[kind].name, ENDINGS[part]);
    return name;
}

static Path path_of(const Store *store, ImageKind kind, ImagePart part) {
    return path_in(store->directory, "%s", name_of(kind, part).text);
}

static ImageKind kind_of(TaskKind task) {
    return task == TASK_GRADIENT ? IMAGE_GRADIENT : IMAGE_MIGRATED;
}

const char *image_files_name(TaskKind kind) {
    return KINDS[kind_of(kind)].name;
}

static bool is_wanted(const Store *store, ImageKind kind, ImagePart part) {
    const Settings *settings = store->task->settings;
    return task_makes_images(settings->task) &&
           (kind == IMAGE_ILLUMINATION || kind == kind_of(settings->task)) &&
           (part != PART_SEGY || settings->image_formats & TRACES_SEGY);
}

/* A file that the user has since put in the place of a listed one has another size. */
static bool is_own(const Store *store, ImageKind kind, ImagePart part) {
    json_t *sidecar;
    Error why;
    stored_read(path_of(store, kind, PART_SIDECAR).text, "image", &sidecar, &why);
    const json_t *files = json_object_get(sidecar, "files");
    const json_t *size = json_object_get(files, name_of(kind, part).text);
    bool is_listed =
        part == PART_SIDECAR
            ? files != NULL
            : size && json_integer_value(size) == disk_file_bytes(path_of(store, kind, part).text);
    json_decref(sidecar);
    return is_listed;
}

static Status examine(const Store *store, double *bytes, Error *error) {
    for (ImageKind kind = 0; kind < IMAGE_KINDS; kind++)
        for (ImagePart part = 0; part < IMAGE_PARTS; part++) {
            Path path = path_of(store, kind, part);
            if (is_own(store, kind, part))
                *bytes += (double)disk_file_bytes(path.text);
            else if (is_wanted(store, kind, part) && foreign_is_in_the_way(path.text))
                return foreign_refuse(path.text, "set another output.directory", error);
        }
    return STATUS_OK;
}

/* Each sidecar goes after the files that it lists. */
static Status remove_all(const Store *store, Error *error) {
    for (ImageKind kind = 0; kind < IMAGE_KINDS; kind++)
        for (ImagePart part = 0; part < IMAGE_PARTS; part++)
            if (is_own(store, kind, part))
                TRY(disk_remove(path_of(store, kind, part).text, error));
    return STATUS_OK;
}

/* An image can be summed again only from its shots' shares. A resume makes those of its own shots
 * anew, but needs some shot's record to tell that the job is the same. */
static Status check_replaceable(const Store *store, ImageKind kind, Error *error) {
    if (store->policy == EXISTING_OVERWRITE || !is_own(store, kind, PART_NPY))
        return STATUS_OK;
    bool resumes = store->policy == EXISTING_RESUME && store->found.found_count > 0;
    json_t *sidecar, *listed;
    Error why;
    stored_read(path_of(store, kind, PART_SIDECAR).text, "image", &sidecar, &why);
    int64_t gone = 0;
    size_t index;
    json_array_foreach (json_object_get(sidecar, "shots"), index, listed) {
        int64_t id = json_integer_value(listed);
        if (!gone && !(resumes && shot_list_has(store->task->shots, id)) &&
            !existing_is_finished(store, id))
            gone = id;
    }
    json_decref(sidecar);
    if (!gone)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "%s would be replaced, but it holds shot %" PRId64 ", whose share is gone",
              path_of(store, kind, PART_NPY).text, gone);
    return error_hint(error, "add --overwrite to replace it, or set another output.directory");
}

Status image_files_examine(const Store *store, double *bytes, Error *error) {
    lock_folder(&store->lock, NULL);
    Status status = examine(store, bytes, error);
    for (ImageKind kind = 0; status == STATUS_OK && kind < IMAGE_ILLUMINATION; kind++)
        status = check_replaceable(store, kind, error);
    lock_release_folder(&store->lock);
    return status;
}

Status image_files_remove(const Store *store, Error *error) {
    lock_folder(&store->lock, NULL);
    Status status = remove_all(store, error);
    lock_release_folder(&store->lock);
    return status;
}

/* One image on its way to its files. */
typedef struct {
    ImageKind kind;
    const float *values;
    json_t *sidecar;
    Draft drafts[PART_SIDECAR];
} ImageDrafts;

static json_t *describe(const Task *task, ImageKind kind, const ShotList *shots, double misfit) {
    const Grid *grid = &task->scheme->grid;
    json_t *ids = json_array(), *sources = json_array();
    for (int64_t i = 0; i < shots->count; i++) {
        json_array_append_new(ids, json_integer(shots->ids[i]));
        json_array_append_new(
            sources, sidecar_position(grid, survey_shot_position(task->survey, shots->ids[i])));
    }
    json_t *body = json_pack("{ss ss}", "name", KINDS[kind].name, "task",
                             imaging_task_name(task->settings->task));
    json_object_update_new(body, sidecar_grid(grid));
    json_object_update_new(
        body, json_pack("{so s{} s{} sI so so}", "misfit",
                        task->settings->task == TASK_GRADIENT ? stored_real(misfit) : json_null(),
                        "files", "checksums", "shot_count", (json_int_t)task->survey->shots.count,
                        "shots", ids, "sources", sources));
    return stored_create("image", body);
}

static Status write_draft(const Store *store, ImageDrafts *image, ImagePart part, bool is_alone,
                          Error *error) {
    const Grid *grid = &store->task->scheme->grid;
    Draft *draft = &image->drafts[part];
    ImageName name = name_of(image->kind, part);
    Path path = path_of(store, image->kind, part);
    TRY(draft_create(draft, is_alone ? path.text : store_private_path(store, name.text).text,
                     error));
    draft->final_path = path;
    char title[256];
    snprintf(title, sizeof title, "%s\nMade by isofd %s from %zu of %" PRId64 " shots\n\n",
             KINDS[image->kind].title, ISOFD_VERSION,
             json_array_size(json_object_get(image->sidecar, "shots")),
             store->task->survey->shots.count);
    TRY(part == PART_NPY
            ? share_file_fill(draft, grid, &image->values, 1, error)
            : segy_volume_write(draft->fd, draft->path.text, grid, title, image->values, error));
    TRY(disk_sync(draft->fd, draft->path.text, error));
    FileChecksum checksum;
    TRY(disk_checksum(draft->path.text, &checksum, error));
    json_object_set_new(json_object_get(image->sidecar, "files"), name.text,
                        json_integer(disk_file_bytes(draft->path.text)));
    json_object_set_new(json_object_get(image->sidecar, "checksums"), name.text,
                        json_string(checksum.text));
    return STATUS_OK;
}

/* A file is listed before it takes its name, so that it is never there and unknown. */
static Status commit(const Store *store, ImageDrafts *images, int count, bool has_lock,
                     Error *error) {
    double bytes = 0;
    TRY(examine(store, &bytes, error));
    TRY(remove_all(store, error));
    for (ImageDrafts *image = images; image < images + count; image++) {
        TRY(store_write_shared(store, name_of(image->kind, PART_SIDECAR).text,
                               json_incref(image->sidecar), has_lock, error));
        for (ImagePart part = 0; part < PART_SIDECAR; part++)
            if (image->drafts[part].is_open)
                TRY(draft_commit(&image->drafts[part], UNSYNCED, error));
    }
    return disk_sync_folder(store->directory, error);
}

static Status write_all(const Store *store, ImageDrafts *images, int count, bool is_alone,
                        Error *error) {
    for (ImageDrafts *image = images; image < images + count; image++)
        for (ImagePart part = 0; part < PART_SIDECAR; part++)
            if (is_wanted(store, image->kind, part))
                TRY(write_draft(store, image, part, is_alone, error));
    Status status = commit(store, images, count, lock_folder(&store->lock, NULL), error);
    lock_release_folder(&store->lock);
    return status;
}

Status image_files_write(const Store *store, const ShotList *shots, double misfit,
                         const float *image, const float *illumination, bool is_alone,
                         Error *error) {
    ImageDrafts images[] = {{.kind = IMAGE_ILLUMINATION, .values = illumination},
                            {.kind = kind_of(store->task->settings->task), .values = image}};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        images[i].sidecar = describe(store->task, images[i].kind, shots, misfit);
    Status status = write_all(store, images, COUNT_OF(images), is_alone, error);
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        json_decref(images[i].sidecar);
        for (ImagePart part = 0; part < PART_SIDECAR; part++)
            draft_destroy(&images[i].drafts[part]);
    }
    return status;
}
