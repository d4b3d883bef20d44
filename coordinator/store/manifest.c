#include "coordinator/store/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define SEAL_START "{\n  \"checksum\": \""
enum { HEX_DIGITS = 16, SEAL_BYTES = sizeof SEAL_START - 1 + HEX_DIGITS };

static json_t *hex_string(uint64_t value) {
    return json_sprintf("%016" PRIx64, value);
}

static bool read_hex(const json_t *string, uint64_t *value) {
    const char *text = json_string_value(string);
    if (!text || strlen(text) != HEX_DIGITS || strspn(text, "0123456789abcdef") != HEX_DIGITS)
        return false;
    *value = strtoull(text, NULL, 16);
    return true;
}

void manifest_destroy(Manifest *manifest) {
    json_decref(manifest->job);
    json_decref(manifest->partials);
    *manifest = (Manifest){0};
}

void manifest_add_partial(Manifest *manifest, const char *name, uint64_t checksum) {
    json_object_set_new(manifest->partials, name, hex_string(checksum));
}

bool manifest_find_partial(const Manifest *manifest, const char *name, uint64_t *checksum) {
    return read_hex(json_object_get(manifest->partials, name), checksum);
}

/* `size` is at least SEAL_BYTES. */
static void make_seal(const char *bytes, size_t size, char seal[SEAL_BYTES + 1]) {
    snprintf(seal, SEAL_BYTES + 1, SEAL_START "%016" PRIx64,
             (uint64_t)XXH3_64bits(bytes + SEAL_BYTES, size - SEAL_BYTES));
}

void manifest_seal(char *bytes, size_t size) {
    char seal[SEAL_BYTES + 1];
    if (size < SEAL_BYTES)
        return;
    make_seal(bytes, size, seal);
    memcpy(bytes, seal, SEAL_BYTES);
}

static bool is_sealed(const char *bytes, size_t size) {
    char seal[SEAL_BYTES + 1];
    if (size < SEAL_BYTES)
        return false;
    make_seal(bytes, size, seal);
    return memcmp(bytes, seal, SEAL_BYTES) == 0;
}

char *manifest_format(const Manifest *manifest, size_t *size) {
    json_t *body = json_pack("{sI sI ss so sO sO}", "shot", (json_int_t)manifest->shot, "step",
                             (json_int_t)manifest->step, "backend", backend_name(manifest->backend),
                             "data_checksum", hex_string(manifest->data_checksum), "partials",
                             manifest->partials, "job", manifest->job);
    json_t *root = json_pack("{so}", "checksum", hex_string(0));
    char *bytes = NULL;
    if (json_object_update_new(root, stored_create("checkpoint", body)) == 0) {
        FILE *stream = open_memstream(&bytes, size);
        bool is_whole = stream && stored_print(stream, root, NULL, 0);
        if (stream && (fclose(stream) != 0 || !is_whole)) {
            free(bytes);
            bytes = NULL;
        }
    }
    json_decref(root);
    if (bytes)
        manifest_seal(bytes, *size);
    return bytes;
}

static bool read_members(const json_t *root, Manifest *manifest) {
    const char *backend = stored_get_text(root, "backend");
    manifest->backend = strcmp(backend, "cuda") == 0 ? BACKEND_CUDA : BACKEND_CPU;
    manifest->shot = stored_get_integer(root, "shot");
    manifest->step = stored_get_integer(root, "step");
    manifest->job = json_incref(json_object_get(root, "job"));
    manifest->partials = json_incref(json_object_get(root, "partials"));
    return strcmp(backend, backend_name(manifest->backend)) == 0 && manifest->shot > 0 &&
           manifest->step > 0 && manifest->step <= MAX_STEPS && json_is_object(manifest->job) &&
           json_is_object(manifest->partials) &&
           read_hex(json_object_get(root, "data_checksum"), &manifest->data_checksum);
}

Found manifest_parse(const char *bytes, size_t size, const char *path, Manifest *manifest,
                     Error *why) {
    *manifest = (Manifest){0};
    if (!is_sealed(bytes, size)) {
        error_set(why, STATUS_INPUT, "%s does not match its checksum", path);
        return FOUND_DAMAGED;
    }
    json_t *root;
    Found found = stored_parse(bytes, size, path, "checkpoint", &root, why);
    if (found == FOUND_WHOLE && !read_members(root, manifest)) {
        manifest_destroy(manifest);
        error_set(why, STATUS_INPUT, "%s does not describe a checkpoint", path);
        found = FOUND_DAMAGED;
    }
    json_decref(root);
    return found;
}

Status manifest_write(const char *path, const Manifest *manifest, Error *error) {
    size_t size;
    char *bytes = manifest_format(manifest, &size);
    if (!bytes)
        return disk_no_memory(path, error);
    Draft draft;
    Status status = draft_create(&draft, path, error);
    if (status == STATUS_OK)
        status = file_write_at(draft.fd, draft.path.text, bytes, (int64_t)size, 0, error);
    if (status == STATUS_OK)
        status = draft_commit(&draft, SYNCED, error);
    draft_destroy(&draft);
    free(bytes);
    return status;
}

Found manifest_read(const char *path, Manifest *manifest, Error *why) {
    char *bytes;
    size_t size;
    *manifest = (Manifest){0};
    Found found = stored_read_bytes(path, &bytes, &size, why);
    if (found == FOUND_WHOLE)
        found = manifest_parse(bytes, size, path, manifest, why);
    free(bytes);
    return found;
}
