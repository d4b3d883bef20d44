/* Reads any bytes as an RSF volume. */
#include "tests/fuzz/volume.h"

#include <ctype.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A slash stays only after a letter, so that in= cannot name a file outside the folder. */
    uint8_t *kept = malloc(size + 1);
    if (!kept)
        abort();
    for (size_t i = 0; i < size; i++)
        kept[i] = bytes[i] == '/' && (i == 0 || !isalpha(bytes[i - 1])) ? '_' : bytes[i];
    read_volume("v.rsf", 0, kept, size);
    free(kept);
    return 0;
}
