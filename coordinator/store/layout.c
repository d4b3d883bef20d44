#include "coordinator/store/layout.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHOT_FORMAT "shot-%04" PRId64
#define DATA_FORMAT "checkpoint-%08" PRId64 ".bin"
#define MANIFEST_FORMAT "checkpoint-%08" PRId64 ".json"

Path layout_shot_folder(const char *directory, int64_t id) {
    return path_in(directory, SHOT_FORMAT, id);
}

Path layout_checkpoint_data(const char *folder, int64_t step) {
    return path_in(folder, DATA_FORMAT, step);
}

Path layout_manifest(const char *folder, int64_t step) {
    return path_in(folder, MANIFEST_FORMAT, step);
}

/* The positive number from which `format` makes exactly this name, or 0. */
static int64_t number_in(const char *name, const char *format) {
    int64_t number = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    char made[64];
    snprintf(made, sizeof made, format, number);
    return strcmp(made, name) == 0 ? number : 0;
}

static int64_t shot_id_in(const char *name) {
    return number_in(name, SHOT_FORMAT);
}

static int64_t checkpoint_step_in(const char *name) {
    return max_i64(number_in(name, DATA_FORMAT), number_in(name, MANIFEST_FORMAT));
}

static bool cut_suffix(char *name, const char *suffix) {
    size_t length = strlen(name), cut = strlen(suffix);
    if (length < cut || strcmp(name + length - cut, suffix) != 0)
        return false;
    name[length - cut] = '\0';
    return true;
}

/* Changes `name`. */
static unsigned kind_of_whole(char *name, const json_t *slices) {
    static const struct {
        const char *start;
        bool names_slice, has_json;
        OwnKind kind;
    } arrays[] = {{TRACES_NAME, false, true, OWN_RESULT},
                  {PARTIAL_PREFIX TRACES_NAME, false, true, OWN_PARTIAL},
                  {SLICE_PREFIX, true, true, OWN_RESULT},
                  {PARTIAL_PREFIX SLICE_PREFIX, true, true, OWN_PARTIAL},
                  {VELOCITY_PREFIX, true, false, OWN_PLANE},
                  {DENSITY_PREFIX, true, false, OWN_PLANE}};
    if (strcmp(name, RECORD_FILE) == 0)
        return OWN_RECORD;
    if (strcmp(name, TRACES_NAME ".sgy") == 0)
        return OWN_RESULT;
    if (checkpoint_step_in(name) > 0)
        return OWN_CHECKPOINT;
    bool is_json = cut_suffix(name, ".json");
    if (!is_json && !cut_suffix(name, ".npy"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        size_t length = strlen(arrays[i].start);
        if (strncmp(name, arrays[i].start, length) != 0 || (is_json && !arrays[i].has_json))
            continue;
        if (arrays[i].names_slice ? json_object_get(slices, name + length) != NULL : !name[length])
            return arrays[i].kind;
    }
    return 0;
}

static unsigned kind_of(const struct dirent *entry, const json_t *slices) {
    char name[sizeof entry->d_name];
    snprintf(name, sizeof name, "%s", entry->d_name);
    bool is_draft = cut_suffix(name, DRAFT_SUFFIX);
    unsigned kind = kind_of_whole(name, slices);
    return kind && is_draft ? OWN_DRAFT : kind;
}

OwnFiles layout_find(const char *folder, const json_t *slices) {
    OwnFiles found = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return found;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        unsigned kind = kind_of(entry, slices);
        int64_t bytes = kind ? disk_file_bytes(path_in(folder, "%s", entry->d_name).text) : -1;
        if (bytes < 0)
            continue;
        found.kinds |= kind;
        found.bytes += (double)bytes;
    }
    closedir(entries);
    return found;
}

static Status failure_to_list(const char *folder, Error *error) {
    return errno == ENOENT ? STATUS_OK : file_output_error(error, "open the folder", folder);
}

Status layout_remove(const char *folder, const json_t *slices, unsigned kinds, Error *error) {
    DIR *entries = opendir(folder);
    if (!entries)
        return failure_to_list(folder, error);
    Status status = STATUS_OK;
    for (const struct dirent *entry; status == STATUS_OK && (entry = readdir(entries));)
        if (kind_of(entry, slices) & kinds)
            status = disk_remove(path_in(folder, "%s", entry->d_name).text, error);
    closedir(entries);
    return status;
}

static void sort_and_merge(Numbers *numbers) {
    if (numbers->count == 0)
        return;
    qsort(numbers->values, (size_t)numbers->count, sizeof *numbers->values, compare_i64);
    int64_t kept = 1;
    for (int64_t i = 1; i < numbers->count; i++)
        if (numbers->values[i] != numbers->values[kept - 1])
            numbers->values[kept++] = numbers->values[i];
    numbers->count = kept;
}

static Status list_numbers(const char *folder, int64_t (*number_of)(const char *), Numbers *numbers,
                           Error *error) {
    *numbers = (Numbers){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return failure_to_list(folder, error);
    int64_t room = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        int64_t number = number_of(entry->d_name);
        if (number <= 0)
            continue;
        if (numbers->count == room) {
            room = 2 * room + 16;
            int64_t *grown = realloc(numbers->values, (size_t)room * sizeof *grown);
            if (!grown) {
                closedir(entries);
                free(numbers->values);
                *numbers = (Numbers){0};
                return disk_no_memory(folder, error);
            }
            numbers->values = grown;
        }
        numbers->values[numbers->count++] = number;
    }
    closedir(entries);
    sort_and_merge(numbers);
    return STATUS_OK;
}

Status layout_list_shots(const char *directory, Numbers *ids, Error *error) {
    return list_numbers(directory, shot_id_in, ids, error);
}

Status layout_list_checkpoints(const char *folder, Numbers *steps, Error *error) {
    return list_numbers(folder, checkpoint_step_in, steps, error);
}
