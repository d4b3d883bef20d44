/* A checkpoint's manifest: the small file that, written last, makes the checkpoint count.
 *
 * It is JSON whose first member is a checksum of all the bytes after it. Every format keeps that
 * seal, so that damage is never mistaken for a later format. */
#ifndef ISOFD_COORDINATOR_STORE_MANIFEST_H
#define ISOFD_COORDINATOR_STORE_MANIFEST_H

#include "coordinator/store/stored.h"

typedef struct {
    int64_t shot, step;
    BackendKind backend;
    uint64_t data_checksum; /* of the checksums of the data file's planes */
    json_t *job;            /* as from record_job */
    json_t *partials;       /* by file name, the checksum of what it held at `step` */
} Manifest;

void manifest_destroy(Manifest *manifest); /* accepts a zeroed Manifest */

void manifest_add_partial(Manifest *manifest, const char *name, uint64_t checksum);
bool manifest_find_partial(const Manifest *manifest, const char *name, uint64_t *checksum);

/* The bytes of a manifest, which the caller frees; NULL when memory ran out. */
char *manifest_format(const Manifest *manifest, size_t *size);
/* Puts the right checksum into such bytes. */
void manifest_seal(char *bytes, size_t size);
/* Refuses any bytes that were cut short or altered. `path` is for the message. */
Found manifest_parse(const char *bytes, size_t size, const char *path, Manifest *manifest,
                     Error *why);

MUST_CHECK Status manifest_write(const char *path, const Manifest *manifest, Error *error);
Found manifest_read(const char *path, Manifest *manifest, Error *why);

#endif
