/* Reads any bytes as a checkpoint's manifest and as a shot's record, and uses what is accepted as a
 * resume and the report do. */
#include "coordinator/store/manifest.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/totals.h"

#include <stdlib.h>
#include <string.h>

static void compare_job(const json_t *stored) {
    static const Fingerprint JOB = {{{"time.dt", "0.001 s", NULL}, {"later", "1", "0"}}, 2};
    char text[100];
    record_compare_jobs(&JOB, stored, text, sizeof text);
}

/* What is accepted must be written, and read again, as the same. */
static void rewrite_manifest(const Manifest *manifest) {
    size_t size;
    char *bytes = manifest_format(manifest, &size);
    Manifest again;
    Error why;
    if (!bytes || manifest_parse(bytes, size, "again", &again, &why) != FOUND_WHOLE ||
        again.step != manifest->step || again.data_checksum != manifest->data_checksum ||
        !json_equal(again.job, manifest->job))
        abort();
    manifest_destroy(&again);
    free(bytes);
}

static void read_manifest(const char *bytes, size_t size) {
    Manifest manifest;
    Error why;
    if (manifest_parse(bytes, size, "manifest", &manifest, &why) != FOUND_WHOLE)
        return;
    uint64_t checksum;
    manifest_find_partial(&manifest, "partial-traces.npy", &checksum);
    compare_job(manifest.job);
    rewrite_manifest(&manifest);
    manifest_destroy(&manifest);
}

static void read_record(const char *bytes, size_t size) {
    json_t *record;
    Error why;
    if (record_parse(bytes, size, "record", &record, &why) != FOUND_WHOLE)
        return;
    json_decref(layout_names(record));
    compare_job(json_object_get(record, "job"));
    Totals totals = totals_create();
    if (totals_add_record(&totals, record) < 0 || totals_loop_seconds(&totals) < 0)
        abort();
    json_decref(totals_workers(totals_find_launch(&totals, "another")));
    totals_destroy(&totals);
    json_decref(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = malloc(size + (size == 0));
    if (!bytes)
        abort();
    memcpy(bytes, data, size);
    read_record(bytes, size);
    read_manifest(bytes, size);
    /* No mutation would get past the checksum. */
    manifest_seal(bytes, size);
    read_manifest(bytes, size);
    free(bytes);
    return 0;
}
