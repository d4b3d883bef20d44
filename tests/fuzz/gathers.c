/* Reads any bytes as SU gathers, and as SEG-Y from the binary header on. */
#include "tests/fuzz/geometry.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_geometry(GEOMETRY_SU, 0, bytes, size);
    read_geometry(GEOMETRY_SEGY, SEGY_TEXT_BYTES, bytes, size);
    return 0;
}
