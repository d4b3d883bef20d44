/* Reads any bytes as a table of traces. */
#include "tests/fuzz/geometry.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_geometry(GEOMETRY_TABLE, 0, bytes, size);
    return 0;
}
