#include "coordinator/survey/wavelet.h"

#include "coordinator/formats/wavelet_file.h"
#include "coordinator/log/log.h"

static void warn_if_cut(const WaveletSpec *spec, const Wavelet *wavelet) {
    double start_s = wavelet->delay_s + wavelet_onset_s(wavelet);
    if (start_s >= -1e-9)
        return;
    Error warning;
    error_write(&warning, STATUS_INPUT, spec->where,
                "the wavelet starts at %.3g s, so its beginning is cut off at t = 0", start_s);
    error_write_detail(&warning, "the jump adds high frequencies that the grid cannot carry");
    error_write_hint(&warning, "give it a delay of %.2g s or more",
                     -1.5 * wavelet_onset_s(wavelet));
    log_warning_from(&warning);
}

static Status create_from_file(const WaveletSpec *spec, Wavelet *wavelet, Error *error) {
    WaveletFile file;
    Status status = wavelet_file_read(spec, &file, error);
    notes_log_warnings(&file.notes);
    if (status == STATUS_OK)
        status = wavelet_from_samples(spec, file.samples, file.sample_count, file.first_s,
                                      file.interval_s, wavelet, error);
    wavelet_file_destroy(&file);
    return status;
}

Status wavelet_create(const WaveletSpec *spec, Wavelet *wavelet, Error *error) {
    *wavelet = (Wavelet){0};
    Status status = spec->kind == WAVELET_FILE ? create_from_file(spec, wavelet, error)
                                               : wavelet_from_formula(spec, wavelet, error);
    if (status == STATUS_OK)
        warn_if_cut(spec, wavelet);
    else
        wavelet_destroy(wavelet);
    return status;
}
