/* Reads any bytes as a SEG-Y volume, from the binary header on: the text header is never parsed. */
#include "coordinator/formats/segy/fields.h"
#include "tests/fuzz/volume.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_volume("v.sgy", SEGY_TEXT_BYTES, bytes, size);
    return 0;
}
