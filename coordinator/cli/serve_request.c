#include "coordinator/cli/serve_request.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t bytes;
} ELEMENTS[] = {[ELEMENT_FLOAT32] = {"float32", 4},
                [ELEMENT_FLOAT64] = {"float64", 8},
                [ELEMENT_INT64] = {"int64", 8},
                [ELEMENT_UINT8] = {"uint8", 1}};

static Status read_type(const char *name, RequestArray *array, Error *error) {
    for (size_t type = 0; type < COUNT_OF(ELEMENTS); type++)
        if (strcmp(name, ELEMENTS[type].name) == 0) {
            array->type = (ElementType)type;
            return STATUS_OK;
        }
    return request_refuse(error, "the array %s has the unknown dtype %s", array->name, name);
}

static Status read_shape(const json_t *shape, RequestArray *array, Error *error) {
    bool is_valid = json_is_array(shape) && json_array_size(shape) <= MAX_REQUEST_RANK;
    array->rank = is_valid ? (int)json_array_size(shape) : 0;
    array->count = 1;
    for (int axis = 0; is_valid && axis < array->rank; axis++) {
        array->shape[axis] = json_integer_value(json_array_get(shape, (size_t)axis));
        is_valid = array->shape[axis] > 0 &&
                   !__builtin_mul_overflow(array->count, array->shape[axis], &array->count);
    }
    if (!is_valid ||
        __builtin_mul_overflow(array->count, ELEMENTS[array->type].bytes, &array->bytes))
        return request_refuse(error, "the array %s has no valid shape", array->name);
    return STATUS_OK;
}

static Status read_array(json_t *object, const int64_t *buffer_bytes, int buffer_count,
                         RequestArray *array, Error *error) {
    json_error_t why;
    json_t *shape;
    json_int_t buffer, offset;
    const char *type;
    if (json_unpack_ex(object, &why, JSON_STRICT, "{ss sI sI ss so}", "name", &array->name,
                       "buffer", &buffer, "offset", &offset, "dtype", &type, "shape", &shape) != 0)
        return request_refuse(error, "an array is malformed: %s", why.text);
    TRY(read_type(type, array, error));
    TRY(read_shape(shape, array, error));
    if (buffer < 0 || buffer >= buffer_count || offset < 0 ||
        offset % ELEMENTS[array->type].bytes != 0 || offset > buffer_bytes[buffer] - array->bytes)
        return request_refuse(error, "the array %s does not lie in a buffer", array->name);
    array->buffer = (int)buffer;
    array->offset_bytes = offset;
    return STATUS_OK;
}

Status request_parse(const char *text, size_t size, const int64_t *buffer_bytes, int buffer_count,
                     Request *request, Error *error) {
    json_error_t why;
    *request = (Request){.root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &why)};
    if (!request->root)
        return request_refuse(error, "it is not JSON: %s", why.text);
    request->id = json_integer_value(json_object_get(request->root, "id"));
    json_int_t id, version = json_integer_value(json_object_get(request->root, "version"));
    if (version != REQUEST_VERSION)
        return request_refuse(error, "its version is %" JSON_INTEGER_FORMAT ", not %d", version,
                              REQUEST_VERSION);
    json_t *arrays = NULL;
    if (json_unpack_ex(request->root, &why, JSON_STRICT, "{sI sI ss s?o s?o}", "version", &version,
                       "id", &id, "type", &request->type, "options", &request->options, "arrays",
                       &arrays) != 0)
        return request_refuse(error, "it is malformed: %s", why.text);
    if (request->options && !json_is_object(request->options))
        return request_refuse(error, "its options are not an object");
    if (arrays && (!json_is_array(arrays) || json_array_size(arrays) > MAX_REQUEST_ARRAYS))
        return request_refuse(error, "its arrays are not a list of at most %d", MAX_REQUEST_ARRAYS);
    for (size_t i = 0; i < json_array_size(arrays); i++) {
        TRY(read_array(json_array_get(arrays, i), buffer_bytes, buffer_count, &request->arrays[i],
                       error));
        request->array_count++;
    }
    return STATUS_OK;
}

void request_destroy(Request *request) {
    json_decref(request->root);
    request->root = NULL;
}

Status request_find(const Request *request, const char *name, ElementType type,
                    const RequestArray **array, Error *error) {
    *array = NULL;
    for (int i = 0; i < request->array_count && !*array; i++)
        if (strcmp(request->arrays[i].name, name) == 0)
            *array = &request->arrays[i];
    if (*array && (*array)->type != type)
        return request_refuse(error, "the array %s is not %s", name, ELEMENTS[type].name);
    return STATUS_OK;
}

Wording request_index_text(const RequestArray *array, int64_t offset) {
    Wording indices = {""};
    int64_t stride = array->count;
    for (int axis = 0; axis < array->rank; axis++) {
        size_t length = strlen(indices.text);
        stride /= array->shape[axis];
        snprintf(indices.text + length, sizeof indices.text - length, "%s%" PRId64 "%s",
                 axis == 0 ? "[" : ", ", offset / stride % array->shape[axis],
                 axis == array->rank - 1 ? "]" : "");
    }
    return indices;
}
