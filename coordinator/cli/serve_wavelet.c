/* A request's own wavelet, as an array at the traces' times. */
#include "coordinator/cli/serve_session.h"

#include <stdlib.h>

static Status check_wavelets(const RequestArray *array, const float *values, int64_t samples,
                             Error *error) {
    for (int64_t first = 0; first < array->count; first += samples) {
        bool is_silent = true;
        for (int64_t i = first; i < first + samples; i++) {
            is_silent &= values[i] == 0;
            if (isfinite(values[i]))
                continue;
            error_set(error, STATUS_INPUT, "wavelet is %g at the index %s", values[i],
                      request_index_text(array, i).text);
            return error_hint(error, "pass finite values that float32 can hold");
        }
        if (!is_silent)
            continue;
        error_set(error, STATUS_INPUT, "the wavelet that starts at the index %s is all zero",
                  request_index_text(array, first).text);
        return error_hint(error, "start from a guess, such as solver.wavelet");
    }
    return STATUS_OK;
}

static Status check_replaceable(const Task *task, int64_t count, Error *error) {
    if (count > 1 && task->survey->is_reciprocal) {
        error_set(error, STATUS_INPUT, "reciprocity does not hold with a wavelet for each shot");
        return error_hint(error, "pass one wavelet, or make the solver without reciprocity");
    }
    if (source_array_hash_wavelets(&task->survey->array) != 0) {
        error_set(error, STATUS_INPUT,
                  "the wavelet cannot be changed, since source.array has wavelets of its own");
        return error_hint(error, "give its elements only delays and amplitudes");
    }
    if (task->settings->time_zero == ZERO_AT_PEAK) {
        error_set(error, STATUS_INPUT,
                  "the wavelet cannot be changed, since its peak is output.traces.time_zero");
        return error_hint(error, "set output.traces.time_zero to start");
    }
    return STATUS_OK;
}

Status serve_take_wavelets(Session *session, Task *task, Error *error) {
    const RequestArray *array;
    TRY(request_find(&session->request, "wavelet", ELEMENT_FLOAT32, &array, error));
    if (!array)
        return STATUS_OK;
    const TraceTiming *traces = &task->scheme->timing.traces;
    int64_t count = array->count / traces->samples;
    if (array->count % traces->samples != 0 || (count != 1 && count != task->survey->shots.count))
        return request_refuse(error, "its wavelet is not one trace, or one for each shot");
    TRY(check_replaceable(task, count, error));
    const float *values = buffers_values(&session->buffers, array);
    TRY(check_wavelets(array, values, traces->samples, error));

    CallWavelets *own = &session->wavelets;
    *own = (CallWavelets){*task->survey, *task->scheme};
    own->scheme.wavelets = NULL;
    TRY(wavelets_from_samples(values, count, traces->samples, traces->interval_s,
                              &own->survey.wavelets, error));
    survey_find_widest_wavelet(&own->survey);
    task->survey = &own->survey;
    task->scheme = &own->scheme;
    return count > 1 ? STATUS_OK
                     : timing_sample_wavelets(&own->scheme.timing, &own->survey, 1,
                                              &own->scheme.wavelets, error);
}

void serve_drop_wavelets(Session *session) {
    wavelets_destroy(&session->wavelets.survey.wavelets);
    free(session->wavelets.scheme.wavelets);
    session->wavelets.scheme.wavelets = NULL;
}
