/* `isofd-coord --devices`. */
#ifndef ISOFD_COORDINATOR_CLI_DEVICE_LIST_H
#define ISOFD_COORDINATOR_CLI_DEVICE_LIST_H

#include "proto/device.h"

#include <stdio.h>

/* Each GPU with its memory, which pairs of them have peer access, and the CPU. */
void device_list_print(const DeviceList *list, FILE *stream);

#endif
