#include "coordinator/survey/wavelet.h"

#include "coordinator/formats/wavelet_file.h"
#include "coordinator/log/log.h"

#include <stdlib.h>

static void warn_if_cut(const WaveletSpec *spec, const Wavelets *wavelets) {
    const Wavelet *wavelet = wavelets->items;
    for (int64_t i = 1; i < wavelets->count; i++)
        if (wavelet_onset_s(&wavelets->items[i]) < wavelet_onset_s(wavelet))
            wavelet = &wavelets->items[i];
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

static Status allocate(Wavelets *wavelets, int64_t count, Error *error) {
    wavelets->items = calloc((size_t)count, sizeof *wavelets->items);
    wavelets->count = wavelets->items ? count : 0;
    return wavelets->items ? STATUS_OK : error_no_memory(error, "the wavelets");
}

static Status create_from_file(const WaveletSpec *spec, Wavelets *wavelets, Error *error) {
    WaveletFile file;
    Status status = wavelet_file_read(spec, &file, error);
    notes_log_warnings(&file.notes);
    if (status == STATUS_OK)
        status = allocate(wavelets, file.count, error);
    for (int64_t i = 0; status == STATUS_OK && i < file.count; i++)
        status = wavelet_from_samples(spec, file.samples + i * file.sample_count, file.sample_count,
                                      file.first_s, file.interval_s, &wavelets->items[i], error);
    wavelet_file_destroy(&file);
    return status;
}

static Status create_from_formula(const WaveletSpec *spec, Wavelets *wavelets, Error *error) {
    TRY(allocate(wavelets, 1, error));
    return wavelet_from_formula(spec, wavelets->items, error);
}

Status wavelets_create(const WaveletSpec *spec, Wavelets *wavelets, Error *error) {
    *wavelets = (Wavelets){0};
    Status status = spec->kind == WAVELET_FILE ? create_from_file(spec, wavelets, error)
                                               : create_from_formula(spec, wavelets, error);
    if (status == STATUS_OK)
        warn_if_cut(spec, wavelets);
    else
        wavelets_destroy(wavelets);
    return status;
}

void wavelets_destroy(Wavelets *wavelets) {
    for (int64_t i = 0; i < wavelets->count; i++)
        wavelet_destroy(&wavelets->items[i]);
    free(wavelets->items);
    *wavelets = (Wavelets){0};
}
