#include "coordinator/formats/geometry/geometry.h"

#include <stdlib.h>

void geometry_destroy(Geometry *geometry) {
    free(geometry->shots);
    free(geometry->traces);
    notes_destroy(&geometry->notes);
    *geometry = (Geometry){0};
}
