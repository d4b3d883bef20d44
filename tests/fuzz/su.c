/* Reads any bytes as an SU volume. */
#include "tests/fuzz/volume.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_volume("v.su", 0, bytes, size);
    return 0;
}
