/* The XDMF file by which ParaView and VTK read a volume's npy files. */
#ifndef ISOFD_COORDINATOR_STORE_XDMF_H
#define ISOFD_COORDINATOR_STORE_XDMF_H

#include "coordinator/store/disk.h"
#include "coordinator/task/shot.h"

/* The most that the file takes, and that each frame adds to it. */
enum { XDMF_FIXED_BYTES = 256, XDMF_FRAME_BYTES = 1536 };

MUST_CHECK Status xdmf_write(const Shot *shot, const ShotSlice *volume, const char *folder,
                             Error *error);

#endif
