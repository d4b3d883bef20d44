#include "config/rules.h"

#include "config/entry.h"
#include "config/grid_rules.h"

#include <inttypes.h>
#include <string.h>

/* Where a section's key was given, or else the section. */
static Where place_of(const Entry *section, const char *key) {
    const Node *node = node_given(section->node, key);
    return node ? node->where : section->node->where;
}

Status rule_layer(const Entry *entry, void *target, Error *error) {
    LayerSpec *layer = target;
    layer->where = entry->node->where;
    if (entry->index == 0 || layer->top_m > layer[-1].top_m)
        return STATUS_OK;
    error_at(error, place_of(entry, "top"),
             "%s.top is %.12g m, but the layer before starts at %.12g m", entry_label(entry).text,
             layer->top_m, layer[-1].top_m);
    return error_hint(error, "list the layers from the top down; z is depth, positive down");
}

static Status finish_volume(const Entry *entry, VolumeSpec *volume, bool is_density, Error *error) {
    volume->where = entry->node->where;
    volume->array = key_find_array(entry->store, volume->path);
    if (volume->path)
        volume->kind = VOLUME_FILE;
    else
        volume->kind = volume->layers ? VOLUME_LAYERS : VOLUME_CONSTANT;

    const Node *unit = node_given(entry->node, "unit");
    if (unit && is_density != (volume->unit == UNIT_KG_M3 || volume->unit == UNIT_G_CM3))
        return error_at(error, unit->where, "%s.unit is '%s', but it must be %s",
                        entry_label(entry).text, unit->text,
                        is_density ? "kg/m3 or g/cm3" : "m/s, km/s or ft/s, or a slowness");
    if (volume->unit >= UNIT_S_M && !volume->path) {
        error_at(error, place_of(entry, "unit"), "only a file can hold slowness");
        return error_hint(error, "give the velocity itself, and remove unit");
    }
    return STATUS_OK;
}

Status rule_velocity(const Entry *entry, void *target, Error *error) {
    return finish_volume(entry, target, false, error);
}

Status rule_density(const Entry *entry, void *target, Error *error) {
    return finish_volume(entry, target, true, error);
}

static Status finish_plain_volume(const Entry *entry, void *target, const char *what,
                                  Error *error) {
    if (!node_given(entry->node, "unit"))
        return finish_volume(entry, target, false, error);
    error_at(error, place_of(entry, "unit"), "%s has no unit", entry_label(entry).text);
    return error_hint(error, "remove unit, and give %s", what);
}

Status rule_q(const Entry *entry, void *target, Error *error) {
    return finish_plain_volume(entry, target, "Q itself", error);
}

Status rule_mask(const Entry *entry, void *target, Error *error) {
    return finish_plain_volume(entry, target, "weights from 0 to 1", error);
}

Status rule_perturbation(const Entry *entry, void *target, Error *error) {
    const VolumeSpec *volume = target;
    if (volume->unit >= UNIT_S_M) {
        error_at(error, place_of(entry, "unit"), "imaging.perturbation cannot be a slowness");
        return error_hint(error, "give the change of velocity, in m/s, km/s or ft/s");
    }
    return finish_volume(entry, target, false, error);
}

Status rule_mute(const Entry *entry, void *target, Error *error) {
    (void)entry, (void)error;
    ((Settings *)target)->has_mute = true;
    return STATUS_OK;
}

Status rule_stage(const Entry *entry, void *target, Error *error) {
    (void)error;
    ((StageSpec *)target)->has_smoothing = node_given(entry->node, "smoothing");
    return STATUS_OK;
}

Status rule_inversion(const Entry *entry, void *target, Error *error) {
    Settings *settings = target;
    InversionSpec *inversion = &settings->inversion;
    inversion->has_fixed_above = node_given(entry->node, "fixed_above");
    const double *bounds = inversion->bounds_m_s;
    if (inversion->bound_count == 0)
        return STATUS_OK;
    if (inversion->bound_count != 2 || bounds[0] >= bounds[1]) {
        error_at(error, place_of(entry, "bounds"), "inversion.bounds is not two rising velocities");
        return error_hint(error, "give the slowest and then the fastest, such as [1400, 4800]");
    }
    if (settings->max_velocity_m_s == 0 || bounds[1] <= settings->max_velocity_m_s)
        return STATUS_OK;
    error_at(error, place_of(entry, "bounds"),
             "inversion.bounds reaches %g m/s, but model.max_velocity is %g m/s", bounds[1],
             settings->max_velocity_m_s);
    return error_hint(error, "remove model.max_velocity, and the upper bound takes its place");
}

Status rule_points_item(const Entry *entry, void *target, Error *error) {
    (void)error;
    PointsItem *item = target;
    item->where = entry->node->where;
    item->array = key_find_array(entry->store, item->path);
    if (item->path)
        item->kind = POINTS_FILE;
    else if (node_given(entry->node, "line"))
        item->kind = POINTS_LINE;
    else
        item->kind = node_given(entry->node, "grid") ? POINTS_GRID : POINTS_ONE;
    return STATUS_OK;
}

static Status check_corners(const Entry *entry, const char *key, CornerSpec corners, Error *error) {
    const double *hz = corners.hz;
    if (corners.count == 0 || (corners.count == CORNERS && (hz[0] < hz[1] || hz[1] == 0) &&
                               hz[0] <= hz[1] && hz[1] <= hz[2] && hz[2] < hz[3]))
        return STATUS_OK;
    error_at(error, place_of(entry, key), "%s.%s must be four frequencies that rise",
             entry_label(entry).text, key);
    return error_hint(error, "for example, [2, 4, 30, 40]; [0, 0, 30, 40] has no low cut");
}

static Status check_formula(const Entry *entry, const WaveletSpec *wavelet, Error *error) {
    TRY(check_corners(entry, "corners", wavelet->corners, error));
    TRY(check_corners(entry, "band", wavelet->band, error));
    const Node *type = node_given(entry->node, "type");
    const char *needed = wavelet->kind == WAVELET_ORMSBY ? "corners" : "frequency";
    if (!type || node_given(entry->node, needed))
        return STATUS_OK;
    error_at(error, type->key_where, "%s.type needs %s beside it", entry_label(entry).text, needed);
    return error_hint(
        error, "ricker and gabor take frequency, ormsby takes corners, and a file has no type");
}

static Status check_line(const Entry *entry, const GeometrySpec *geometry, Error *error) {
    const Triple *from = &geometry->line_from_m, *to = &geometry->line_to_m;
    if (from->count == 0 ||
        (from->count == 2 && to->count == 2 &&
         (from->value[AXIS_X] != to->value[AXIS_X] || from->value[AXIS_Z] != to->value[AXIS_Z])))
        return STATUS_OK;
    return error_at(error, place_of(entry, "line_from"),
                    "line_from and line_to must be two different points, each as [east, north]");
}

Status rule_geometry(const Entry *entry, void *target, Error *error) {
    GeometrySpec *geometry = target;
    geometry->where = entry->node->where;
    geometry->is_observed = strcmp(entry->key->name, "observed") == 0;
    geometry->has_depth[END_SOURCE] = node_given(entry->node, "source_depth");
    geometry->has_depth[END_RECEIVER] = node_given(entry->node, "receiver_depth");
    for (int64_t i = 0; i < geometry->files.count; i++) {
        PointsItem *file = &geometry->files.items[i];
        file->kind = POINTS_FILE;
        file->where = geometry->where;
        file->array = key_find_array(entry->store, file->path);
    }
    if (geometry->datum_m != 0 && geometry->elevations != ELEVATIONS_UP) {
        error_at(error, place_of(entry, "datum"), "a datum has a use only with elevations: up");
        return error_hint(error, "remove datum or elevations");
    }
    return check_line(entry, geometry, error);
}

Status rule_wavelet(const Entry *entry, void *target, Error *error) {
    WaveletSpec *wavelet = target;
    wavelet->where = entry->node->where;
    wavelet->array = key_find_array(entry->store, wavelet->path);
    TRY(check_formula(entry, wavelet, error));
    if (wavelet->corners.count) {
        const double *hz = wavelet->corners.hz;
        wavelet->kind = WAVELET_ORMSBY;
        wavelet->frequency_hz = (hz[0] + hz[1] + hz[2] + hz[3]) / CORNERS;
    }
    if (wavelet->path)
        wavelet->kind = WAVELET_FILE;
    else if (wavelet->corners.count && !node_given(entry->node, "delay"))
        wavelet->delay_s = 1.5 * settings_ormsby_onset_s(wavelet->corners.hz);
    else if (!node_given(entry->node, "delay"))
        wavelet->delay_s = (wavelet->kind == WAVELET_GABOR ? 3 : 1.5) / wavelet->frequency_hz;
    if (wavelet->delay_s > key_find(entry->key, "delay")->range.most)
        return error_at(
            error, place_of(entry, "frequency"),
            "source.wavelet.frequency is %g Hz, so low that no run could reach its peak",
            wavelet->frequency_hz);
    return STATUS_OK;
}

Status rule_array_element(const Entry *entry, void *target, Error *error) {
    ArrayElement *element = target;
    element->where = entry->node->where;
    element->has_wavelet = node_given(entry->node, "wavelet");
    if (element->offset_m.count > 0)
        element->points.from_m = element->offset_m;
    return rule_points_item(entry, &element->points, error);
}

Status rule_slice(const Entry *entry, void *target, Error *error) {
    SliceSpec *slice = target;
    slice->where = entry->node->where;
    if (!node_given(entry->node, "axis"))
        slice->axis = -1;
    for (const SliceSpec *other = slice - entry->index; other < slice; other++) {
        if (strcmp(other->name, slice->name) == 0) {
            error_at(error, place_of(entry, "name"), "two %s are named '%s'",
                     entry->parent->key->name, slice->name);
            return error_hint(error, "give each its own name, which is also its file's");
        }
    }
    return STATUS_OK;
}

Status rule_boundary(const Entry *entry, void *target, Error *error) {
    const Settings *settings = target;
    if (settings->boundary == BOUNDARY_NONE || settings->boundary_width > 0)
        return STATUS_OK;
    error_at(error, place_of(entry, "width"), "boundary.width is 0, so nothing would be absorbed");
    return error_hint(error, "for no absorbing layers, set boundary.type to none");
}

Status rule_run(const Entry *entry, void *target, Error *error) {
    const Settings *settings = target;
    for (int64_t i = 0; i < settings->device_count; i++) {
        for (int64_t j = 0; j < i; j++) {
            if (settings->devices[i] != settings->devices[j])
                continue;
            error_at(error, place_of(entry, "devices"), "run.devices lists GPU %" PRId64 " twice",
                     settings->devices[i]);
            return error_hint(error, "list it once; to share it, set run.workers higher");
        }
    }
    return STATUS_OK;
}

static Status check_geometry_alone(const Entry *entry, Error *error) {
    static const char *const RIVALS[] = {"source.position", "shots", "receivers", "streamer"};
    for (size_t i = 0; i < COUNT_OF(RIVALS); i++) {
        const Node *rival = i == 0 ? node_given(node_given(entry->node, "source"), "position")
                                   : node_given(entry->node, RIVALS[i]);
        if (!rival)
            continue;
        error_at(error, rival->where, "%s and geometry are both given", RIVALS[i]);
        error_detail(error, "a geometry has its own shots and receivers");
        return error_hint(error, "remove one; on the command line, --set %s=null", RIVALS[i]);
    }
    return STATUS_OK;
}

static Status check_observed_alone(const Entry *entry, Error *error) {
    const char *name = node_given(entry->node, "receivers") ? "receivers" : "streamer";
    const Node *rival = node_given(entry->node, name);
    if (!rival)
        return STATUS_OK;
    error_at(error, rival->where, "%s is given, but no shots are", name);
    return error_hint(error, "add shots, or remove %s to take both from observed", name);
}

static Status check_task(const Entry *entry, Settings *settings, Error *error) {
    static const char *const IMAGING_KEYS[] = {"observed", "imaging", "inversion"};
    const Node *task = node_given(entry->node, "task");
    for (size_t i = 0; !task && i < COUNT_OF(IMAGING_KEYS); i++) {
        const Node *section = node_given(entry->node, IMAGING_KEYS[i]);
        if (section && section->kind != NODE_EMPTY)
            settings->idle_key = IMAGING_KEYS[i];
    }
    bool is_born = settings->task == TASK_BORN;
    /* A program's solver is given these with each call. */
    if (!task || settings->task == TASK_FORWARD || entry->store->arrays ||
        (is_born ? settings->perturbation.kind != VOLUME_NONE : settings->observed.files.count > 0))
        return STATUS_OK;
    error_at(error, task->where, "task is %s, which needs %s", task->text,
             is_born ? "imaging.perturbation" : "observed");
    return error_hint(error, is_born ? "for example, imaging: {perturbation: {file: dv.npy}}"
                                     : "for example, observed: {file: field.sgy}");
}

Status rule_run_file(const Entry *entry, void *target, Error *error) {
    SettingsStore *store = target;
    TRY(check_task(entry, &store->settings, error));
    TRY(grid_rules_apply(entry, &store->settings, error));
    if (store->settings.geometry.files.count > 0)
        return check_geometry_alone(entry, error);
    PointsSpec *shots = &store->settings.shots;
    const Node *source = node_given(entry->node, "source");
    const Node *position = node_given(source, "position");
    if (position && shots->count > 0) {
        error_at(error, position->where, "source.position and shots are both given");
        return error_hint(error, "remove one; on the command line, --set source.position=null "
                                 "or --set shots=null");
    }
    if (shots->count > 0)
        return STATUS_OK;
    if (!position && store->settings.observed.files.count > 0)
        return check_observed_alone(entry, error);
    if (!position) {
        error_at(error, place_of(entry, "source"), "source.position is missing");
        return error_hint(
            error, "give it as [x, y, z] (2D: [x, z]), or give a list of shots, or a geometry");
    }

    shots->items = arena_allocate(&store->arena, sizeof *shots->items, error);
    if (!shots->items)
        return error_status(error);
    shots->items[shots->count++] =
        (PointsItem){.kind = POINTS_ONE, .where = position->where, .from_m = store->position_m};
    return STATUS_OK;
}
