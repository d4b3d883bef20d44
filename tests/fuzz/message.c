/* The input is laid over a valid job, whose checksum is then mended, so that the checks behind the
 * checksum are reached. Its first two bytes say where, and the next two how much to cut off. */
#include "tests/support/jobs.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    Message message = job_message();
    Error error;
    void *whole;
    size_t size;
    uint16_t places[2];
    if (length < sizeof places || message_encode(&message, &whole, &size, &error) != STATUS_OK)
        return 0;
    memcpy(places, data, sizeof places);
    size_t at = places[0] % size;
    memcpy((char *)whole + at, data + sizeof places,
           (size_t)min_i64((int64_t)(length - sizeof places), (int64_t)(size - at)));

    uint64_t sum;
    size -= places[1] < size - sizeof sum ? places[1] : 0;
    char *bytes = malloc(size);
    if (bytes) {
        memcpy(bytes, whole, size);
        sum = XXH3_64bits(bytes + sizeof sum, size - sizeof sum);
        memcpy(bytes, &sum, sizeof sum);
        if (message_decode(bytes, size, &message, &error) == STATUS_OK &&
            message.type == MESSAGE_JOB && !job_is_valid(&message.job))
            abort();
    }
    free(bytes);
    free(whole);
    return 0;
}
