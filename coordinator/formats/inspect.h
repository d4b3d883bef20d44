/* `isofd-coord --inspect`: what a volume file holds. */
#ifndef ISOFD_COORDINATOR_FORMATS_INSPECT_H
#define ISOFD_COORDINATOR_FORMATS_INSPECT_H

#include "proto/error.h"

/* Prints one JSON object for an npy, SEG-Y, SU, RSF or HDF5 file. The values may be of any sign or
 * size, and the file is read in pieces. On failure nothing is printed. */
MUST_CHECK Status inspect_file(const char *path, FILE *stream, Error *error);

#endif
