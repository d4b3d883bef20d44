/* A run file as checked settings. Whatever needs the model, the devices or another file is
 * checked later, by the coordinator. */
#ifndef ISOFD_CONFIG_SETTINGS_H
#define ISOFD_CONFIG_SETTINGS_H

#include "proto/error.h"
#include "proto/imaging.h"

#include <math.h>

typedef enum { PLACE_AUTO, PLACE_DEVICE, PLACE_HOST } SnapshotPlace;

/* Numbers by axis. `count` is how many the user gave: 0 leaves it unset, 1 stands for every axis,
 * and 2 are x and z, with y set to 0 (1 in a shape or a count). */
typedef struct {
    int count;
    double value[AXES];
} Triple;

typedef struct {
    Triple shape, spacing_m, origin_m;
    Triple size_m; /* of the run's grid alone */
} GridSpec;

typedef enum { VOLUME_NONE, VOLUME_CONSTANT, VOLUME_LAYERS, VOLUME_FILE } VolumeKind;
typedef enum {
    FORMAT_AUTO,
    FORMAT_RAW,
    FORMAT_NPY,
    FORMAT_SEGY,
    FORMAT_SU,
    FORMAT_RSF,
    FORMAT_HDF5
} FileFormat;
typedef enum { ENDIAN_AUTO, ENDIAN_LITTLE, ENDIAN_BIG } Endian;
typedef enum { DTYPE_FLOAT32, DTYPE_FLOAT64 } RawType;
typedef enum {
    UNIT_DEFAULT,
    UNIT_M_S,
    UNIT_KM_S,
    UNIT_FT_S,
    UNIT_KG_M3,
    UNIT_G_CM3,
    UNIT_S_M,
    UNIT_S_KM,
    UNIT_S2_M2,
    UNIT_S2_KM2
} Unit;

/* An array in C order that a client hands over in place of a file: `{file: NAME}` stands for it. */
typedef struct {
    const char *name; /* also for messages, such as "<velocity>" */
    int fd;           /* borrowed */
    int64_t offset_bytes;
    RawType dtype;
    int rank;
    int64_t shape[AXES + 1];
} InputArray;

typedef struct {
    double top_m, value, gradient_per_m;
    Where where;
} LayerSpec;

/* Byte positions in a SEG-Y trace header, from 1; 0 for the standard place. */
typedef struct {
    int64_t inline_byte, crossline_byte, x_byte, y_byte, scalar_byte;
} HeaderSpec;

typedef struct {
    VolumeKind kind;
    Where where;
    double constant;
    LayerSpec *layers; /* tops ascend */
    int64_t layer_count;
    Unit unit;
    const char *path;
    const InputArray *array; /* where `path` names one, here and below; else NULL */
    FileFormat format;
    const char *axes; /* lower case, slowest first, a permutation of "xyz" or "xz"; or NULL */
    const char *dataset;
    unsigned flips; /* bit `axis` reverses that axis */
    bool is_stack;
    int64_t offset_bytes;
    Endian endian;
    RawType dtype;
    GridSpec grid;
    HeaderSpec headers;
} VolumeSpec;

typedef enum { POINTS_ONE, POINTS_LINE, POINTS_GRID, POINTS_FILE } PointsKind;

typedef struct {
    PointsKind kind;
    Where where;
    Triple from_m, to_m; /* POINTS_ONE has from_m alone */
    int64_t
        counts[AXES]; /* as written, the rest 0: a line's or a grid's counts; a table's columns */
    const char *path;
    const InputArray *array;
} PointsItem;

typedef struct {
    PointsItem *items;
    int64_t count;
} PointsSpec;

typedef enum {
    GEOMETRY_AUTO,
    GEOMETRY_SEGY,
    GEOMETRY_SU,
    GEOMETRY_SPS,
    GEOMETRY_TABLE,
    GEOMETRY_RESULTS /* a results folder, which no key names */
} GeometryFormat;
typedef enum { ELEVATIONS_UP, ELEVATIONS_DOWN, ELEVATIONS_IGNORED } Elevations;
typedef enum { LENGTH_AUTO, LENGTH_M, LENGTH_FT } LengthUnit;
typedef enum { OUTSIDE_REFUSED, OUTSIDE_DEAD } OutsidePolicy;
enum { END_SOURCE, END_RECEIVER, TRACE_ENDS };

/* Byte positions in a trace header, from 1; 0 for the standard's meaning. */
typedef struct {
    int64_t record_byte, channel_byte, scalar_byte, depth_scalar_byte;
    int64_t position_bytes[TRACE_ENDS][AXES], elevation_bytes[TRACE_ENDS];
} GatherHeaderSpec;

typedef struct {
    PointsSpec files; /* none where there is no geometry */
    Where where;
    bool is_observed; /* it was given as `observed` */
    GeometryFormat format;
    Endian endian;
    LengthUnit unit;
    bool has_depth[TRACE_ENDS];
    double depth_m[TRACE_ENDS]; /* in place of the files' */
    Elevations elevations;
    double datum_m;
    Triple line_from_m, line_to_m; /* east is at AXIS_X, and north at AXIS_Z */
    OutsidePolicy outside;
    GatherHeaderSpec headers;
} GeometrySpec;

static inline const char *settings_geometry_key(const GeometrySpec *spec) {
    return spec->is_observed ? "observed" : "geometry";
}

typedef enum { WAVELET_RICKER, WAVELET_GABOR, WAVELET_FILE, WAVELET_ORMSBY } WaveletKind;

/* Four frequencies that rise: nothing passes outside the outer pair, and all between the inner. */
enum { CORNERS = 4 };
typedef struct {
    double *hz;
    int64_t count; /* CORNERS, or 0 where there are none */
} CornerSpec;

/* How long before its peak an Ormsby wavelet, whose tails fall as 1 / t^2, can reach 1% of it. */
static inline double settings_ormsby_onset_s(const double hz[CORNERS]) {
    double kinks = (hz[1] > hz[0] ? 1 / (hz[1] - hz[0]) : 0) + 1 / (hz[3] - hz[2]);
    return 10 / M_PI * sqrt(kinks / (hz[3] + hz[2] - hz[1] - hz[0]));
}

typedef struct {
    WaveletKind kind;
    Where where;
    double frequency_hz, delay_s, amplitude; /* defaults filled in; a file's delay is 0 */
    const char *path;
    const InputArray *array;
    double dt_s; /* of the file; 0 when it is to come from a time column */
    CornerSpec corners, band;
} WaveletSpec;

/* Some of the sources that fire together. */
typedef struct {
    Triple offset_m;   /* from the shot's position, where it is one source */
    PointsItem points; /* the offsets, in any case */
    bool has_wavelet;
    WaveletSpec wavelet;
    double delay_s, amplitude;
    Where where;
} ArrayElement;

typedef struct {
    const char *name;
    Where where;
    int axis; /* -1 when none is given, as in 2D */
    double at_m;
    Triple stride, from_m, to_m; /* of a volume */
    double every_s;              /* 0 when steps are given */
    int64_t *steps;              /* as written */
    int64_t step_count;
} SliceSpec;

typedef enum { WEIGHTS_TAYLOR, WEIGHTS_OPTIMISED } WeightsKind;
typedef enum { SAMPLING_MEAN, SAMPLING_BAND_LIMITED } ModelSampling;
typedef enum { HEADING_FIXED, HEADING_FOLLOWED } HeadingKind;
typedef enum { BOUNDARY_PML, BOUNDARY_NONE } BoundaryKind;
typedef enum { CHOICE_AUTO, CHOICE_NO, CHOICE_YES } Choice;
enum { TRACES_NPY = 1, TRACES_SEGY = 2 };
/* What a receiver records, or a source drives: the pressure, or the motion along an axis. */
typedef enum { COMPONENT_P, COMPONENT_VX, COMPONENT_VY, COMPONENT_VZ, COMPONENTS } Component;
typedef enum { ZERO_AT_START, ZERO_AT_PEAK } TimeZero;

typedef enum { METHOD_FWI, METHOD_LSRTM } InversionMethod;
typedef enum { PRECONDITIONER_ILLUMINATION, PRECONDITIONER_NONE } PreconditionerKind;

typedef struct {
    double max_frequency_hz;
    int64_t iterations;
    double smoothing_m;
    bool has_smoothing; /* or else the inversion's holds */
} StageSpec;

/* Only isofd-invert acts on it. */
typedef struct {
    InversionMethod method;
    StageSpec *stages;
    int64_t stage_count, iterations;
    double *bounds_m_s; /* the lower and the upper, or NULL */
    int64_t bound_count;
    bool has_fixed_above;
    double fixed_above_m, smoothing_m;
    VolumeSpec mask;
    PreconditionerKind preconditioner;
    bool estimates_wavelet;
    Choice subtract_background;
} InversionSpec;

/* A number that is `auto`, or absent with no default, is 0. Paths are resolved from the run
 * file's folder. The settings own everything that they point to. */
typedef struct {
    const char *path;   /* of the run file */
    const char *notice; /* a guess made in reading it, of which the user is to be told; or NULL */
    TaskKind task;
    const char *idle_key; /* a section for imaging, in a run file that names no task; or NULL */
    GridSpec grid;
    int64_t order;
    double accuracy;
    WeightsKind weights;
    ModelSampling sampling;
    double min_velocity_m_s;
    VolumeSpec velocity, density, q;
    double q_frequency_hz, max_velocity_m_s, aperture_m;

    double duration_s, dt_s; /* one of duration_s and steps is set, unless `observed` is */
    int64_t steps;
    Choice dispersion_correction;

    BoundaryKind boundary;
    int64_t boundary_width;
    bool free_surface;
    bool has_boundary_width, has_order; /* or else they hold defaults, which `accuracy` replaces */

    PointsSpec shots; /* source.position is a list of one */
    WaveletSpec wavelet;
    SourceMode source_mode;
    Component source_type;
    ArrayElement *array; /* none: one source at the shot's position */
    int64_t array_count;
    GeometrySpec geometry; /* in place of the shots, the receivers and the streamer */
    PointsSpec receivers;
    PointsSpec streamer; /* moving receivers: x and y from the shot, z as depth */
    HeadingKind
        heading; /* if followed, the streamer's and the array's x is ahead, and their y to port */

    GeometrySpec observed; /* its one file may be a folder of results */
    VolumeSpec perturbation;
    MisfitKind misfit;
    bool has_mute;
    double mute_velocity_m_s, mute_delay_s;
    double imaging_memory_mib;
    int64_t snapshot_interval;
    SnapshotPlace snapshot_place;
    InversionSpec inversion;

    const char *directory;
    double trace_interval_s;
    unsigned trace_formats, image_formats;
    unsigned components; /* bit c for Component c */
    TimeZero time_zero;
    VolumeSpec direct_velocity, direct_density, direct_q; /* of the wave to subtract, if any */
    const char *merge_name;
    double cdp_spacing_m;
    bool reciprocity;
    SliceSpec *slices, *volumes;
    int64_t slice_count, volume_count;

    BackendKind backend;
    KernelKind kernel;
    HaloKind halo;
    int64_t workers, threads, team_size, retries, steps_per_pass, batch;
    int64_t *devices;
    int64_t device_count;
    double stall_timeout_s, checkpoint_interval_s;
    bool skip_quiet, verify_halos;

    struct SettingsStore *store;
} Settings;

static inline bool settings_picks_spacing(const Settings *settings) {
    return settings->accuracy > 0 && settings->grid.spacing_m.count == 0;
}

static inline bool settings_observed_gives_points(const Settings *settings) {
    return settings->observed.files.count > 0 && settings->geometry.files.count == 0 &&
           settings->shots.count == 0;
}

/* Reads a run file, then applies `overrides`, each "dotted.key=YAML value". */
MUST_CHECK Status settings_load(const char *path, const char *const *overrides, int override_count,
                                Settings **settings, Error *error);

/* The same for a run file's bytes. `path` is for messages and relative paths, and is not opened. */
MUST_CHECK Status settings_parse(const char *path, const void *bytes, int64_t size,
                                 const char *const *overrides, int override_count,
                                 Settings **settings, Error *error);

/* The same with arrays, which the settings borrow. Their list ends with one that has no name. */
MUST_CHECK Status settings_parse_with_arrays(const char *path, const void *bytes, int64_t size,
                                             const char *const *overrides, int override_count,
                                             const InputArray *arrays, Settings **settings,
                                             Error *error);

/* The same for a program's keywords: `path` is NULL without a run file, and a message about an
 * override starts with its key alone. */
MUST_CHECK Status settings_from_keywords(const char *path, const char *const *overrides,
                                         int override_count, const InputArray *arrays,
                                         Settings **settings, Error *error);

void settings_destroy(Settings *settings);

/* Where a dotted key such as "time.dt" was given: in the file or by --set. For a key that was not
 * given, its nearest parent that was, or else the file alone. */
Where settings_where(const Settings *settings, const char *key);

#endif
