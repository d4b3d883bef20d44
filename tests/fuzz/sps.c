/* Reads any bytes as SPS records. */
#include "tests/fuzz/geometry.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_geometry(GEOMETRY_SPS, 0, bytes, size);
    return 0;
}
