#include "coordinator/model/quantity.h"

#include "proto/attenuation.h"
#include "proto/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Nothing in the ground lies outside the usual range. Naming the plain unit allows other values,
 * up to the hard limits, past which float32 arithmetic on them would overflow or vanish. */
static const double USUAL_LEAST = 25, USUAL_MOST = 1e5, HARD_LEAST = 1e-6, HARD_MOST = 1e12;
/* Water in ft/s is faster than the first, and little rock in m/s is as fast as the second. */
static const double FEET_LEAST = 4500, FEET_MOST = 9000;
static const double PLAUSIBLE_LEAST = 100, PLAUSIBLE_MOST = 13000;

static const struct {
    const char *name;
    Unit plain, thousandfold;
} QUANTITIES[] = {
    [QUANTITY_VELOCITY] = {"velocity", UNIT_M_S, UNIT_KM_S},
    [QUANTITY_DENSITY] = {"density", UNIT_KG_M3, UNIT_G_CM3},
    [QUANTITY_Q] = {"Q", UNIT_DEFAULT, UNIT_DEFAULT},
    [QUANTITY_PERTURBATION] = {"perturbation", UNIT_M_S, UNIT_KM_S},
};

static const struct {
    const char *name;
    double scale, power; /* the plain value is scale * value ^ power */
} UNITS[] = {
    [UNIT_DEFAULT] = {"", 1, 1},       [UNIT_M_S] = {"m/s", 1, 1},
    [UNIT_KM_S] = {"km/s", 1000, 1},   [UNIT_FT_S] = {"ft/s", 0.3048, 1},
    [UNIT_KG_M3] = {"kg/m3", 1, 1},    [UNIT_G_CM3] = {"g/cm3", 1000, 1},
    [UNIT_S_M] = {"s/m", 1, -1},       [UNIT_S_KM] = {"s/km", 1000, -1},
    [UNIT_S2_M2] = {"s2/m2", 1, -0.5}, [UNIT_S2_KM2] = {"s2/km2", 1000, -0.5},
};

const char *quantity_name(Quantity quantity) {
    return QUANTITIES[quantity].name;
}

static const char *unit_name(Unit unit) {
    return UNITS[unit].name;
}

double quantity_scale(Unit unit) {
    return UNITS[unit].scale;
}

bool quantity_is_slowness(Unit unit) {
    return UNITS[unit].power < 0;
}

double quantity_convert(Unit unit, double value) {
    if (!quantity_is_slowness(unit))
        return UNITS[unit].scale * value;
    return UNITS[unit].scale / (UNITS[unit].power == -1 ? value : sqrt(value));
}

Unit quantity_unit(Quantity quantity, const VolumeSpec *spec, const VolumeFile *file) {
    bool file_names_it = file && quantity != QUANTITY_Q &&
                         (file->unit == UNIT_G_CM3) == (quantity == QUANTITY_DENSITY);
    return spec->unit == UNIT_DEFAULT && file_names_it ? file->unit : spec->unit;
}

typedef struct {
    Quantity quantity;
    const VolumeFile *file;
    const Volume *volume;
    const Grid *grid;
    Unit unit;
    const char *name, *plain;
    char subject[1024]; /* "the velocity in vp.sgy" */
} Subject;

static bool is_usable(float value) {
    return value >= HARD_LEAST && value <= HARD_MOST;
}

/* Whether a raw file's first values all make sense with their bytes reversed. */
static bool seems_byte_swapped(const Subject *subject) {
    const VolumeFile *file = subject->file;
    if (!file || file->format != FORMAT_RAW)
        return false;
    Encoding other = {file->encoding.type, !file->encoding.is_big_endian};
    int64_t size = sample_bytes(other.type);
    unsigned char bytes[512];
    int64_t count = min_i64(subject->volume->count, (int64_t)sizeof bytes / size);
    Error unread;
    if (file_read_at(file->fd, "", bytes, count * size, file->data_offset, &unread) != STATUS_OK)
        return false;
    for (int64_t i = 0; i < count; i++) {
        double value = sample_decode(other, bytes + i * size);
        if (!(value > 0.01 && value < USUAL_MOST))
            return false;
    }
    return true;
}

/* Lists the units in which a file's small values would be velocities of rock, water or soil. Only
 * the user knows which is meant, so each comes with its result. */
static bool hint_at_unit(const Subject *subject, Error *error) {
    static const Unit CANDIDATES[] = {UNIT_S2_KM2, UNIT_S_KM, UNIT_S2_M2, UNIT_S_M, UNIT_KM_S};
    const Volume *volume = subject->volume;
    char list[400] = "";
    for (size_t i = 0; subject->file && subject->unit == UNIT_DEFAULT &&
                       subject->quantity == QUANTITY_VELOCITY && i < COUNT_OF(CANDIDATES);
         i++) {
        Unit unit = CANDIDATES[i];
        double a = quantity_convert(unit, volume->least), b = quantity_convert(unit, volume->most);
        const char *what = UNITS[unit].power == 1    ? ""
                           : UNITS[unit].power == -1 ? " (slowness)"
                                                     : " (squared slowness)";
        if (fmin(a, b) >= PLAUSIBLE_LEAST && fmax(a, b) <= PLAUSIBLE_MOST &&
            (!*what || fmax(a, b) > 1000))
            snprintf(list + strlen(list), sizeof list - strlen(list),
                     "%s`unit: %s`%s makes them %.0f to %.0f m/s", *list ? "; " : "",
                     unit_name(unit), what, fmin(a, b), fmax(a, b));
    }
    if (*list)
        error_hint(error, "say beside `file` what the values are: %s", list);
    return *list;
}

static Status refuse_value(const Subject *subject, Error *error) {
    const Volume *volume = subject->volume;
    int64_t first = 0, count = 0;
    for (int64_t i = volume->count - 1; i >= 0; i--)
        if (!is_usable(volume->values[i])) {
            first = i;
            count++;
        }
    int64_t node[AXES];
    volume_node(subject->grid, first, node);
    double position_m[AXES], at[AXES] = {(double)node[0], (double)node[1], (double)node[2]};
    grid_position(subject->grid, at, position_m);
    char value[32] = "NaN";
    if (!isnan(volume->values[first]))
        snprintf(value, sizeof value, "%g",
                 volume->values[first] /
                     (quantity_is_slowness(subject->unit) ? 1 : quantity_scale(subject->unit)));

    error_set(error, STATUS_INPUT, "%s is %s at node %s, but it must be %s", subject->subject,
              value, grid_node_text(subject->grid, node).text,
              volume->values[first] > 0 && isfinite(volume->values[first]) ? "of a physical size"
                                                                           : "finite and positive");
    error_detail(error,
                 "nodes count from 0, and that one lies at %s m; %" PRId64 " of %" PRId64
                 " values are unusable",
                 grid_values_text(subject->grid, position_m).text, count, volume->count);
    if (hint_at_unit(subject, error))
        return error_status(error);
    if (seems_byte_swapped(subject))
        return error_hint(error, "the values make sense in the other byte order: use `endian: %s`",
                          subject->file->encoding.is_big_endian ? "little" : "big");
    if (subject->quantity == QUANTITY_Q)
        return error_hint(error, "where nothing is lost, as in water, give a large Q such as 1e6");
    if (count > volume->count / 4)
        return error_hint(error, "check that this is a %s model, and how it is stored",
                          subject->name);
    return error_hint(error, "fill the gaps in the model; for air above it, use "
                             "boundary.free_surface");
}

static Status check_unit(const Subject *subject, Error *error) {
    double least = subject->volume->least, most = subject->volume->most;
    const char *thousandfold = unit_name(QUANTITIES[subject->quantity].thousandfold);
    /* A little air in a density model is a matter of contrast, which has its own message. */
    bool is_low = (subject->quantity == QUANTITY_DENSITY ? most : least) < USUAL_LEAST;
    if (subject->unit == QUANTITIES[subject->quantity].plain || (!is_low && most <= USUAL_MOST))
        return STATUS_OK;

    char range[64];
    snprintf(range, sizeof range, least == most ? "%g" : "%g to %g", least, most);
    if (quantity_is_slowness(subject->unit)) {
        error_set(error, STATUS_INPUT, "%s is %s m/s if its values are in %s", subject->subject,
                  range, unit_name(subject->unit));
        return error_hint(error, "correct `unit`; without it, the units that fit are listed");
    }
    if (most > USUAL_MOST) {
        error_set(error, STATUS_INPUT, "%s is %s %s, which is too high for the ground",
                  subject->subject, range, subject->plain);
        if (quantity_scale(subject->unit) > 1)
            return error_hint(error, "the values seem not to be in %s: use `unit: %s`",
                              thousandfold, subject->plain);
    } else {
        bool is_thousandfold = most > 1 || subject->quantity == QUANTITY_DENSITY;
        error_set(error, STATUS_INPUT, "%s is %s %s, which looks like %s%s", subject->subject,
                  range, subject->plain, is_thousandfold ? thousandfold : "another unit",
                  most < USUAL_LEAST ? "" : " in places");
        if (hint_at_unit(subject, error))
            return error_status(error);
        if (subject->file && subject->quantity == QUANTITY_DENSITY && subject->unit == UNIT_DEFAULT)
            return error_hint(error, "add `unit: %s` beside `file`; `unit: %s` keeps the values",
                              thousandfold, subject->plain);
        if (!subject->file && is_thousandfold)
            return error_hint(error, "write it in %s: %g for %g", subject->plain, 1000 * least,
                              least);
    }
    return error_hint(error, "give every value in %s; if they are meant, say `unit: %s`",
                      subject->plain, subject->plain);
}

static Status check_q(const Subject *subject, ModelNotes *notes, Error *error) {
    const Volume *volume = subject->volume;
    if (volume->least >= LEAST_ACCURATE_Q)
        return STATUS_OK;
    int64_t first = 0, node[AXES];
    while (volume->values[first] != volume->least)
        first++;
    volume_node(subject->grid, first, node);
    if (volume->least >= LEAST_Q) {
        notes_warn(notes, NULL,
                   "%s falls to %g at node %s, but it is held constant only from %d up\n"
                   "  over the wavelet's band a Q of 5 is up to 8%% off, and a Q of 2 up to 33%%",
                   subject->subject, volume->least, grid_node_text(subject->grid, node).text,
                   LEAST_ACCURATE_Q);
        return STATUS_OK;
    }
    error_set(error, STATUS_INPUT, "%s is %g at node %s, but it must be %d or more",
              subject->subject, volume->least, grid_node_text(subject->grid, node).text, LEAST_Q);
    return error_hint(error, volume->most < 1 ? "give Q itself, not 1/Q or a damping ratio"
                                              : "clip the model at a Q of 10");
}

Status quantity_check(Quantity quantity, const VolumeSpec *spec, const VolumeFile *file,
                      const Volume *volume, const Grid *grid, ModelNotes *notes, Error *error) {
    Subject subject = {quantity,
                       file,
                       volume,
                       grid,
                       quantity_unit(quantity, spec, file),
                       quantity_name(quantity),
                       unit_name(QUANTITIES[quantity].plain),
                       ""};
    snprintf(subject.subject, sizeof subject.subject, "the %s%s%s", subject.name,
             spec->path ? " in " : "", spec->path ? spec->path : "");
    if (!is_usable(volume->least) || !is_usable(volume->most))
        return refuse_value(&subject, error);
    if (quantity == QUANTITY_Q)
        return check_q(&subject, notes, error);
    TRY(check_unit(&subject, error));
    if (quantity_convert(subject.unit, 2) != 2)
        notes_tell(notes, subject.name, "converted from %s to %s", unit_name(subject.unit),
                   subject.plain);
    if (file && quantity == QUANTITY_VELOCITY && subject.unit == UNIT_DEFAULT &&
        volume->least > FEET_LEAST && volume->most > FEET_MOST)
        notes_warn(notes, NULL,
                   "%s is %g to %g m/s, which looks like ft/s\n"
                   "  hint: add `unit: ft/s` beside `file`, or `unit: m/s` if it is right",
                   subject.subject, volume->least, volume->most);
    return STATUS_OK;
}
