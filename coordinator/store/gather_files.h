/* One component of a shot's finished traces as files: traces.npy and traces.sgy, or their like. */
#ifndef ISOFD_COORDINATOR_STORE_GATHER_FILES_H
#define ISOFD_COORDINATOR_STORE_GATHER_FILES_H

#include "coordinator/store/segy_headers.h"

/* Such files of an earlier pass or a finished shot. A zeroed one is closed. */
typedef struct {
    Path path;
    int fd;
    bool is_open, is_segy;
    int64_t samples;
} GatherReader;

/* `formats` are those that the shot's `folder` has. */
MUST_CHECK Status gather_reader_open(GatherReader *reader, const char *folder, Component component,
                                     unsigned formats, int64_t samples, Error *error);
MUST_CHECK Status gather_reader_read(const GatherReader *reader, int64_t first, int64_t count,
                                     float *traces, Error *error);
void gather_reader_close(GatherReader *reader);

typedef struct {
    const Shot *shot;
    Draft npy, sgy;
    SegyWriter segy;
    GatherReader direct; /* the wave to subtract, if any */
} GatherFiles;

/* Starts the drafts in `folder`. Destroy `files` whether or not it works. */
MUST_CHECK Status gather_files_create(GatherFiles *files, const Shot *shot, const Fingerprint *job,
                                      Component component, const char *folder, Error *error);
/* Removes the drafts that were not committed. */
void gather_files_destroy(GatherFiles *files);

/* Writes receivers [first, first + count), less any direct wave. Calls may come in any order, and
 * from several threads. */
MUST_CHECK Status gather_files_write(const GatherFiles *files, int64_t first, int64_t count,
                                     const float *traces, Error *error);

/* Has the disk start on what is written, so that the sync at the end is short. */
void gather_files_flush(const GatherFiles *files);
/* Syncs the files, and gives them their names. */
MUST_CHECK Status gather_files_commit(GatherFiles *files, Error *error);

#endif
