/* `isofd-coord --preview DIR`: a job's model and geometry, for the viewer. */
#ifndef ISOFD_COORDINATOR_STORE_PREVIEW_H
#define ISOFD_COORDINATOR_STORE_PREVIEW_H

#include "coordinator/task/task.h"

/* Writes preview.json, and the model's planes through the first chosen shot, replacing those of an
 * earlier preview and refusing to replace any other file. */
MUST_CHECK Status preview_write(const Task *task, const char *plan_text, const char *folder,
                                Error *error);

#endif
