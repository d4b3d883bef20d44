/* A run file and, after a form feed, one --set. */
#include "config/settings.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_points(const PointsSpec *points) {
    for (int64_t i = 0; i < points->count; i++) {
        const PointsItem *item = &points->items[i];
        assert(item->kind == POINTS_FILE ? strlen(item->path) > 0 : item->from_m.count >= 2);
    }
}

/* What the rest of the coordinator takes for granted. */
static void check_promises(const Settings *settings) {
    bool has_observed = settings->observed.files.count > 0;
    int lengths = (settings->duration_s > 0) + (settings->steps > 0);
    assert(lengths == 1 || (lengths == 0 && has_observed));
    assert(settings->velocity.kind != VOLUME_NONE);
    assert(settings->shots.count > 0 || settings->geometry.files.count > 0 || has_observed);
    assert(settings->wavelet.path || settings->wavelet.frequency_hz > 0);
    assert(strlen(settings->directory) > 0 && settings->trace_formats != 0);
    for (int64_t i = 1; i < settings->velocity.layer_count; i++)
        assert(settings->velocity.layers[i].top_m > settings->velocity.layers[i - 1].top_m);
    for (int64_t i = 0; i < settings->slice_count; i++) {
        const SliceSpec *slice = &settings->slices[i];
        assert(!strchr(slice->name, '/') && (slice->every_s > 0) != (slice->step_count > 0));
    }
    check_points(&settings->shots);
    check_points(&settings->receivers);
    check_points(&settings->streamer);
    assert(strlen(settings_where(settings, "output.slices[0].at").file) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *mark = memchr(data, '\f', size);
    size_t file_size = mark ? (size_t)(mark - data) : size;
    char *override = mark ? strndup((const char *)mark + 1, size - file_size - 1) : NULL;

    Settings *settings;
    Error error = {0};
    if (settings_parse("job/run.yaml", data, (int64_t)file_size, (const char *const *)&override,
                       override != NULL, &settings, &error) == STATUS_OK)
        check_promises(settings);
    else
        assert(error.status == STATUS_INPUT && error.fact[0]);
    settings_destroy(settings);
    free(override);
    return 0;
}
