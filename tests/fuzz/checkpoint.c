/* The input follows a valid header, or overwrites it, in the data file of a small checkpoint. */
#include "proto/checkpoint.h"
#include "tests/support/domains.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    if (length < 2)
        return 0;
    Domain domain = domain_of(1 + data[0] % 4, 1, 2, 2, data[0] / 4 % 3);
    Error error;
    char path[64];
    int fd = memfd_create("checkpoint", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (checkpoint_create(path, &domain, 2, &error) != STATUS_OK ||
        pwrite(fd, data + 2, length - 2, data[1]) < 0 ||
        (data[0] >= 128 && ftruncate(fd, (off_t)length) != 0))
        abort();
    /* So short an input cannot hold a plane and its checksum. */
    if (checkpoint_verify(path, &domain, 2, &error) == STATUS_OK && length < 16)
        abort();
    close(fd);
    return 0;
}
