/* A client's request: whatever is accepted lies within the buffers. */
#include "coordinator/cli/serve_request.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_array(const RequestArray *array, const int64_t *bytes, int buffers) {
    static const int SIZES[] = {
        [ELEMENT_FLOAT32] = 4, [ELEMENT_FLOAT64] = 8, [ELEMENT_INT64] = 8, [ELEMENT_UINT8] = 1};
    double needed = SIZES[array->type];
    for (int axis = 0; axis < array->rank; axis++)
        needed *= (double)array->shape[axis];
    if (array->buffer < 0 || array->buffer >= buffers || needed < 1 ||
        needed != (double)array->bytes || array->offset_bytes < 0 ||
        array->offset_bytes % SIZES[array->type] != 0 ||
        (double)array->offset_bytes + needed > (double)bytes[array->buffer])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t BYTES[] = {4096, INT64_C(1) << 40};
    static Request request;
    Error error;
    if (request_parse((const char *)data, size, BYTES, COUNT_OF(BYTES), &request, &error) ==
        STATUS_OK) {
        for (int i = 0; i < request.array_count; i++)
            check_array(&request.arrays[i], BYTES, COUNT_OF(BYTES));
        const RequestArray *v;
        if (request_find(&request, "v", ELEMENT_FLOAT32, &v, &error) == STATUS_OK && v &&
            v->type != ELEMENT_FLOAT32)
            abort();
    }
    request_destroy(&request);
    return 0;
}
