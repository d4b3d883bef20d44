/* Reads any bytes as an npy volume, and as a small array. */
#include "coordinator/formats/npy.h"
#include "tests/fuzz/volume.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_volume("v.npy", 0, bytes, size);
    NpyHeader header;
    double *values;
    Error error;
    if (npy_load(volume_path, NULL, 1000, &header, &values, &error) == STATUS_OK)
        free(values);
    return 0;
}
