#include "coordinator/store/layout.h"

#include "coordinator/store/stored.h"
#include "coordinator/task/imaging.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SHOT_FORMAT "shot-%04" PRId64
#define DATA_FORMAT "checkpoint-%08" PRId64 ".bin"
#define MANIFEST_FORMAT "checkpoint-%08" PRId64 ".json"

Path layout_shot_folder(const char *directory, int64_t id) {
    return path_in(directory, SHOT_FORMAT, id);
}

Path layout_traces(const char *folder, Component component, const char *ending) {
    return path_in(folder, TRACES_NAME "%s%s", component_suffix(component), ending);
}

Path layout_slice(const char *folder, const Slice *slice, bool is_partial, const char *ending) {
    return path_in(folder, "%s%s%s%s", is_partial ? PARTIAL_PREFIX : "",
                   slice->is_volume ? VOLUME_PREFIX : SLICE_PREFIX, slice->name, ending);
}

Path layout_direct_pass(const char *directory) {
    return path_in(directory, "direct");
}

Path layout_component_pass(const char *directory, Component component) {
    return path_in(directory, "pass%s", component_suffix(component));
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

static void add_name(json_t *names, OwnKind kind, const char *prefix, const char *stem,
                     const char *suffix) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s%s%s", prefix, stem, suffix);
    json_object_set_new(names, name, json_integer(kind));
}

static void add_trace_names(json_t *names, const json_t *job) {
    const char *formats = stored_get_text(job, "output.traces.formats");
    bool has_npy = strstr(formats, "npy"), has_segy = strstr(formats, "segy");
    if (!has_npy && !has_segy)
        return;
    add_name(names, OWN_PARTIAL, PARTIAL_PREFIX, TRACES_NAME, ".npy");
    add_name(names, OWN_PARTIAL, PARTIAL_PREFIX, TRACES_NAME, ".json");
    const char *components = stored_get_text(job, "output.traces.components");
    for (int component = 0; component < COMPONENTS; component++) {
        if (!strstr(components[0] ? components : "p", component_name(component)))
            continue;
        add_name(names, OWN_RESULT, TRACES_NAME, component_suffix(component), ".json");
        if (has_npy)
            add_name(names, OWN_RESULT, TRACES_NAME, component_suffix(component), ".npy");
        if (has_segy)
            add_name(names, OWN_RESULT, TRACES_NAME, component_suffix(component), ".sgy");
    }
}

static void add_slice_names(json_t *names, const json_t *record, bool are_volumes) {
    const char *prefix = are_volumes ? VOLUME_PREFIX : SLICE_PREFIX;
    const char *partial = are_volumes ? PARTIAL_PREFIX VOLUME_PREFIX : PARTIAL_PREFIX SLICE_PREFIX;
    /* Only a density that varies has a checksum. */
    const char *density = stored_get_text(json_object_get(record, "job"), "model.density");
    const json_t *slices = json_object_get(record, are_volumes ? "volumes" : "slices"), *slice;
    size_t index;
    json_array_foreach (slices, index, slice) {
        const char *name = json_is_string(slice) ? json_string_value(slice) : "";
        add_name(names, OWN_RESULT, prefix, name, ".npy");
        add_name(names, OWN_RESULT, prefix, name, ".json");
        if (are_volumes)
            add_name(names, OWN_RESULT, prefix, name, ".xdmf");
        add_name(names, OWN_PARTIAL, partial, name, ".npy");
        add_name(names, OWN_PARTIAL, partial, name, ".json");
        add_name(names, OWN_PLANE, VELOCITY_PREFIX, name, ".npy");
        if (strstr(density, "checksum"))
            add_name(names, OWN_PLANE, DENSITY_PREFIX, name, ".npy");
    }
}

json_t *layout_names(const json_t *record) {
    json_t *names = json_pack("{si}", RECORD_FILE, OWN_RECORD);
    add_trace_names(names, json_object_get(record, "job"));
    const char *task = stored_get_text(json_object_get(record, "job"), "task");
    if (strcmp(task, imaging_task_name(TASK_GRADIENT)) == 0 ||
        strcmp(task, imaging_task_name(TASK_MIGRATE)) == 0)
        add_name(names, OWN_RESULT, "", SHARE_FILE, "");
    add_slice_names(names, record, false);
    add_slice_names(names, record, true);
    return names;
}

static unsigned kind_of(const struct dirent *entry, const json_t *names) {
    char name[sizeof entry->d_name];
    snprintf(name, sizeof name, "%s", entry->d_name);
    bool is_draft = cut_suffix(name, DRAFT_SUFFIX);
    unsigned kind =
        checkpoint_step_in(name) > 0 ? OWN_CHECKPOINT : (unsigned)stored_get_integer(names, name);
    return kind && is_draft ? OWN_DRAFT : kind;
}

OwnFiles layout_find(const char *folder, const json_t *names) {
    OwnFiles found = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return found;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        unsigned kind = kind_of(entry, names);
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

Status layout_remove(const char *folder, const json_t *names, unsigned kinds, Error *error) {
    DIR *entries = opendir(folder);
    if (!entries)
        return failure_to_list(folder, error);
    Status status = STATUS_OK;
    for (const struct dirent *entry; status == STATUS_OK && (entry = readdir(entries));)
        if (kind_of(entry, names) & kinds)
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
