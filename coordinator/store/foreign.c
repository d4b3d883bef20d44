#include "coordinator/store/foreign.h"

#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"

#include <string.h>
#include <sys/stat.h>

static const char OTHER_FOLDER[] = "set another output.directory";

bool foreign_is_in_the_way(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !(S_ISREG(status.st_mode) && status.st_size == 0);
}

Status foreign_refuse(const char *path, const char *remedy, Error *error) {
    error_set(error, STATUS_INPUT, "%s would be replaced, but isofd did not write it", path);
    return error_hint(error, "move or remove it, or %s", remedy);
}

json_t *foreign_own_names(const char *folder, const json_t *record, json_t *planned) {
    if (record)
        return layout_names(record);
    const char *name;
    json_t *kind;
    json_object_foreach (planned, name, kind) {
        Path path = path_in(folder, "%s", name);
        if (strcmp(strrchr(name, '.'), ".json") == 0 && disk_file_bytes(path.text) > 0 &&
            !stored_is_foreign(path.text))
            return json_incref(planned);
    }
    return json_object();
}

Status foreign_check_shot(const char *folder, json_t *planned, const json_t *own, Error *error) {
    const char *name;
    json_t *kind;
    json_object_foreach (planned, name, kind) {
        Path path = path_in(folder, "%s", name);
        if (!json_object_get(own, name) && foreign_is_in_the_way(path.text))
            return foreign_refuse(path.text, OTHER_FOLDER, error);
    }
    return STATUS_OK;
}

static bool is_json(const char *path) {
    json_t *root = json_load_file(path, 0, NULL);
    json_decref(root);
    return root;
}

Status foreign_check_folder(const char *directory, bool has_shots, Error *error) {
    static const char *const names[] = {REPORT_FILE, PLAN_FILE};
    if (foreign_is_in_the_way(path_in(directory, "inversion.json").text)) {
        error_set(error, STATUS_INPUT, "%s holds the results of isofd-invert", directory);
        return error_hint(error, "%s", OTHER_FOLDER);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Path path = path_in(directory, "%s", names[i]);
        if (stored_is_foreign(path.text) && (!has_shots || is_json(path.text)))
            return foreign_refuse(path.text, OTHER_FOLDER, error);
    }
    return STATUS_OK;
}
