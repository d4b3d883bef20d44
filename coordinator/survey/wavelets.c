#include "coordinator/survey/wavelets.h"

#include "coordinator/formats/wavelet_file.h"
#include "coordinator/log/log.h"

#include <stdlib.h>
#include <xxhash.h>

enum { FEW_WAVELETS = 100 };

static void warn_if_cut(const WaveletSpec *spec, const Wavelets *wavelets) {
    double onset_s = INFINITY;
    for (int64_t i = 0; i < wavelets->count; i++)
        onset_s = fmin(onset_s, wavelet_onset_s(&wavelets->items[i]));
    double start_s = spec->delay_s + onset_s;
    if (start_s >= -1e-9)
        return;
    Error warning;
    error_write(&warning, STATUS_INPUT, spec->where,
                "the wavelet starts at %.3g s, so its beginning is cut off at t = 0", start_s);
    error_write_detail(&warning, "the jump adds high frequencies that the grid cannot carry");
    error_write_hint(&warning, "give it a delay of %.2g s or more", -1.5 * onset_s);
    log_warning_from(&warning);
}

static Status fill(const WaveletSpec *spec, const WaveletFile *file, Wavelets *wavelets,
                   Error *error) {
    Wavelet *items = wavelets->items = calloc((size_t)file->count, sizeof *items);
    if (!items)
        return error_no_memory(error, "the wavelets");
    wavelets->count = file->count;
    if (spec->kind != WAVELET_FILE)
        return wavelet_from_formula(spec, items, error);
    for (int64_t i = 0; i < file->count; i++) {
        TRY(wavelet_from_samples(spec, file->samples + i * file->sample_count, file->sample_count,
                                 file->first_s[i], file->interval_s, file->count > FEW_WAVELETS,
                                 &items[i], error));
    }
    return STATUS_OK;
}

Status wavelets_create(const WaveletSpec *spec, Wavelets *wavelets, Error *error) {
    *wavelets = (Wavelets){0};
    WaveletFile file = {.count = 1};
    Status status = spec->kind == WAVELET_FILE ? wavelet_file_read(spec, &file, error) : STATUS_OK;
    notes_log_warnings(&file.notes);
    if (status == STATUS_OK)
        status = fill(spec, &file, wavelets, error);
    wavelet_file_destroy(&file);
    if (status == STATUS_OK)
        warn_if_cut(spec, wavelets);
    else
        wavelets_destroy(wavelets);
    return status;
}

Status wavelets_from_samples(const float *samples, int64_t count, int64_t sample_count,
                             double interval_s, Wavelets *wavelets, Error *error) {
    *wavelets = (Wavelets){.items = calloc((size_t)count, sizeof(Wavelet))};
    if (!wavelets->items)
        return error_no_memory(error, "the wavelets");
    wavelets->count = count;
    const WaveletSpec spec = {.kind = WAVELET_FILE, .amplitude = 1};
    for (int64_t i = 0; i < count; i++)
        TRY(wavelet_from_samples(&spec, samples + i * sample_count, sample_count, 0, interval_s,
                                 true, &wavelets->items[i], error));
    return STATUS_OK;
}

void wavelets_destroy(Wavelets *wavelets) {
    for (int64_t i = 0; i < wavelets->count; i++)
        wavelet_destroy(&wavelets->items[i]);
    free(wavelets->items);
    *wavelets = (Wavelets){0};
}

uint64_t wavelets_hash(const Wavelet *wavelet) {
    const double values[] = {wavelet->kind, wavelet->frequency_hz, wavelet->amplitude,
                             wavelet->delay_s + wavelet->given_first_s,
                             wavelet->kind == WAVELET_FILE ? wavelet->interval_s : 0};
    uint64_t hash = XXH3_64bits_withSeed(values, sizeof values, wavelet->hash);
    hash = XXH3_64bits_withSeed(wavelet->corners_hz, sizeof wavelet->corners_hz, hash);
    return XXH3_64bits_withSeed(wavelet->band_hz, sizeof wavelet->band_hz, hash);
}
