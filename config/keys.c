/* The table of keys. After changing it, run `make reference` to renew docs/run-file.md. */
#include "config/key.h"
#include "config/rules.h"

/* clang-format off */
#define SETTING(field) offsetof(SettingsStore, settings.field)
#define LIST_OF(type, key, count) .item = &(key), .item_size = sizeof(type), .count_offset = (count)
#define POINT_LIST(field) KEY_LIST, SETTING(field) + offsetof(PointsSpec, items), \
    LIST_OF(PointsItem, POINTS_ITEM, SETTING(field) + offsetof(PointsSpec, count)), \
    .form = "point list"

#define METRES           .unit = "m", .range = {-1e9, 1e9}
#define POSITIVE(symbol) .unit = (symbol), .range = {0, 1e9, true}
#define SECONDS          .unit = "s", .range = {0, 1e9}
#define SIGNED           .range = {-1e9, 1e9}
#define FACTOR           .range = {-1e39, 1e39}
#define NODES            .range = {1, MAX_AXIS_NODES}
#define HEADER_BYTE      .range = {1, 239}

#define WORDS(...) .words = (const KeyWord[]){__VA_ARGS__, {0}}
#define KEYS(...)  .keys = (const Key[]){__VA_ARGS__, {0}}
#define TRUTH(yes, no) {"true", yes}, {"false", no}, {"yes", yes}, {"no", no}, {"on", yes}, \
    {"off", no}, {"y", yes}, {"n", no}, {"1", yes}, {"0", no}

static const KeyWord FLAG[] = {TRUTH(true, false), {0}};

#define LAYER_OF(...) {.type = KEY_SECTION, .rule = rule_layer, KEYS( \
    {"top", KEY_NUMBER, offsetof(LayerSpec, top_m), "depth at which the layer starts", \
     KEY_REQUIRED, METRES, .also = " depth z "}, \
    {"value", KEY_NUMBER, offsetof(LayerSpec, value), "value at its top", \
     KEY_REQUIRED, __VA_ARGS__, .also = " velocity vp density rho q "}, \
    {"gradient", KEY_NUMBER, offsetof(LayerSpec, gradient_per_m), "change per metre below its top", \
     SIGNED, .preset = "0"})}
static const Key LAYER = LAYER_OF(POSITIVE(NULL)), SIGNED_LAYER = LAYER_OF(SIGNED);

static const Key HEADERS[] = {
    {"inline", KEY_INTEGER, offsetof(HeaderSpec, inline_byte), "byte of the inline number",
     HEADER_BYTE, .otherwise = "189", .also = " iline "},
    {"crossline", KEY_INTEGER, offsetof(HeaderSpec, crossline_byte), "byte of the crossline number",
     HEADER_BYTE, .otherwise = "193", .also = " xline "},
    {"x", KEY_INTEGER, offsetof(HeaderSpec, x_byte), "byte of the easting",
     HEADER_BYTE, .otherwise = "181", .also = " cdp_x cdpx "},
    {"y", KEY_INTEGER, offsetof(HeaderSpec, y_byte), "byte of the northing",
     HEADER_BYTE, .otherwise = "185", .also = " cdp_y cdpy "},
    {"scalar", KEY_INTEGER, offsetof(HeaderSpec, scalar_byte), "byte of the coordinate scalar",
     HEADER_BYTE, .otherwise = "71"},
    {0}};

#define FILE_GEOMETRY .needs = "file", .otherwise = "the file's, else the grid's"
#define VOLUME_OF(layer, ...) { \
    {"value", KEY_NUMBER, offsetof(VolumeSpec, constant), "the same value everywhere", \
     KEY_ONE_OF | KEY_BARE, __VA_ARGS__, .also = " constant "}, \
    {"layers", KEY_LIST, offsetof(VolumeSpec, layers), "flat layers, from the top down", \
     KEY_ONE_OF, .range = {1, 1e5}, LIST_OF(LayerSpec, layer, offsetof(VolumeSpec, layer_count))}, \
    {"file", KEY_PATH, offsetof(VolumeSpec, path), "a SEG-Y, SU, RSF, HDF5, npy or raw file", \
     KEY_ONE_OF | KEY_INPUT, .also = " path "}, \
    {"unit", KEY_CHOICE, offsetof(VolumeSpec, unit), "unit of the values", \
     WORDS({"m/s", UNIT_M_S}, {"km/s", UNIT_KM_S}, {"ft/s", UNIT_FT_S}, {"kg/m3", UNIT_KG_M3}, \
           {"g/cm3", UNIT_G_CM3}, {"kg/m^3", UNIT_KG_M3}, {"kg/m³", UNIT_KG_M3}, \
           {"g/cm^3", UNIT_G_CM3}, {"g/cm³", UNIT_G_CM3}, {"g/cc", UNIT_G_CM3}, \
           {"s/m", UNIT_S_M}, {"s/km", UNIT_S_KM}, {"s2/m2", UNIT_S2_M2}, {"s2/km2", UNIT_S2_KM2}, \
           {"s^2/m^2", UNIT_S2_M2}, {"s²/m²", UNIT_S2_M2}, {"s^2/km^2", UNIT_S2_KM2}, \
           {"s²/km²", UNIT_S2_KM2}), \
     .otherwise = "m/s or kg/m3"}, \
    {"format", KEY_CHOICE, offsetof(VolumeSpec, format), "the file's format", \
     WORDS({"auto", FORMAT_AUTO}, {"segy", FORMAT_SEGY}, {"su", FORMAT_SU}, {"rsf", FORMAT_RSF}, \
           {"npy", FORMAT_NPY}, {"raw", FORMAT_RAW}, {"hdf5", FORMAT_HDF5}, {"h5", FORMAT_HDF5}, \
           {"sgy", FORMAT_SEGY}, {"seg-y", FORMAT_SEGY}), \
     .preset = "auto", .needs = "file"}, \
    {"dataset", KEY_TEXT, offsetof(VolumeSpec, dataset), "the array in an HDF5 file", \
     .otherwise = "its only 2D or 3D one", .needs = "file", .also = " key name variable "}, \
    {"axes", KEY_AXES, offsetof(VolumeSpec, axes), "the file's axes, slowest first; raw needs it", \
     .otherwise = "xyz (2D: xz) for npy and HDF5", .needs = "file", .also = " order "}, \
    {"flip", KEY_CHOICES, offsetof(VolumeSpec, flips), "axes along which to reverse the values", \
     WORDS({"x", 1 << AXIS_X}, {"y", 1 << AXIS_Y}, {"z", 1 << AXIS_Z}), .otherwise = "none", \
     .needs = "file", .also = " reverse mirror "}, \
    {"stack", KEY_FLAG, offsetof(VolumeSpec, is_stack), "an npy's first axis counts models", \
     .words = FLAG, .otherwise = "true for 4 axes", .needs = "file"}, \
    {"offset", KEY_INTEGER, offsetof(VolumeSpec, offset_bytes), "bytes before a raw file's values", \
     .range = {0, 1e15}, .preset = "0", .needs = "file", .also = " skip "}, \
    {"endian", KEY_CHOICE, offsetof(VolumeSpec, endian), "byte order; for raw, auto is little", \
     WORDS({"auto", ENDIAN_AUTO}, {"little", ENDIAN_LITTLE}, {"big", ENDIAN_BIG}), \
     .preset = "auto", .needs = "file", .also = " byte_order byteorder "}, \
    {"dtype", KEY_CHOICE, offsetof(VolumeSpec, dtype), "type of a raw file's values", \
     WORDS({"float32", DTYPE_FLOAT32}, {"float64", DTYPE_FLOAT64}), \
     .preset = "float32", .needs = "file"}, \
    {"shape", KEY_TRIPLE, offsetof(VolumeSpec, grid.shape), "nodes of the file's own grid", \
     KEY_WHOLE, NODES, FILE_GEOMETRY}, \
    {"spacing", KEY_TRIPLE, offsetof(VolumeSpec, grid.spacing_m), "spacing of the file's own grid", \
     KEY_UNIFORM, POSITIVE("m"), FILE_GEOMETRY}, \
    {"origin", KEY_TRIPLE, offsetof(VolumeSpec, grid.origin_m), "origin of the file's own grid", \
     KEY_UNIFORM, METRES, FILE_GEOMETRY}, \
    {"headers", KEY_SECTION, offsetof(VolumeSpec, headers), "places in a trace header, from 1", \
     .keys = HEADERS, .needs = "file"}, \
    {0}}
static const Key VOLUME[] = VOLUME_OF(LAYER, POSITIVE(NULL));
static const Key SIGNED_VOLUME[] = VOLUME_OF(SIGNED_LAYER, SIGNED);
static const Key MASK_LAYER = LAYER_OF(.range = {0, 1});
static const Key MASK[] = VOLUME_OF(MASK_LAYER, .range = {0, 1});

#define ENDS(what) \
    {"from", KEY_TRIPLE, offsetof(PointsItem, from_m), "first " what, KEY_REQUIRED, METRES, \
     .also = " start "}, \
    {"to", KEY_TRIPLE, offsetof(PointsItem, to_m), "last " what, KEY_REQUIRED, METRES, \
     .also = " end stop "}
static const Key POINT_LINE[] = {
    ENDS("point"),
    {"count", KEY_INTEGER, offsetof(PointsItem, counts), "points, both ends included",
     KEY_REQUIRED, .range = {1, 1e9}, .also = " n number "},
    {0}};
static const Key POINT_GRID[] = {
    ENDS("corner"),
    {"count", KEY_COUNTS, offsetof(PointsItem, counts), "points along each axis, y fastest",
     KEY_REQUIRED, .range = {1, 1e9}, .also = " n number shape "},
    {0}};
static const Key POINTS_ITEM = {.type = KEY_SECTION, .rule = rule_points_item, KEYS(
    {"point", KEY_TRIPLE, offsetof(PointsItem, from_m), "one point", KEY_ONE_OF | KEY_BARE, METRES,
     .also = " position x y z "},
    {"line", KEY_SECTION, 0, "evenly spaced points", KEY_ONE_OF, .keys = POINT_LINE},
    {"grid", KEY_SECTION, 0, "a regular patch of points", KEY_ONE_OF, .keys = POINT_GRID},
    {"file", KEY_PATH, offsetof(PointsItem, path), "a table or npy array of x, y, z (2D: x, z)",
     KEY_ONE_OF | KEY_INPUT, .also = " path csv "},
    {"columns", KEY_COUNTS, offsetof(PointsItem, counts), "which columns those are, from 1, in metres",
     .range = {1, 256}, .otherwise = "by their headings", .needs = "file", .also = " usecols "})};

#define GATHER_BYTE(name, field, what, standard) {name, KEY_INTEGER, \
    offsetof(GatherHeaderSpec, field), "byte of " what, HEADER_BYTE, .otherwise = (standard)
static const Key GATHER_HEADERS[] = {
    GATHER_BYTE("shot", record_byte, "the record number", "9"), .also = " record ffid fldr "},
    GATHER_BYTE("channel", channel_byte, "the channel number", "13"), .also = " tracf "},
    GATHER_BYTE("sx", position_bytes[END_SOURCE][AXIS_X], "the source's easting", "73"),
     .also = " source_x "},
    GATHER_BYTE("sy", position_bytes[END_SOURCE][AXIS_Y], "the source's northing", "77"),
     .also = " source_y "},
    GATHER_BYTE("sz", position_bytes[END_SOURCE][AXIS_Z], "the source's depth",
                "49, less its elevation"), .also = " source_depth sdepth "},
    GATHER_BYTE("gx", position_bytes[END_RECEIVER][AXIS_X], "the receiver's easting", "81"),
     .also = " receiver_x rx group_x "},
    GATHER_BYTE("gy", position_bytes[END_RECEIVER][AXIS_Y], "the receiver's northing", "85"),
     .also = " receiver_y ry group_y "},
    GATHER_BYTE("gz", position_bytes[END_RECEIVER][AXIS_Z], "the receiver's depth",
                "minus its elevation"), .also = " receiver_depth rz "},
    GATHER_BYTE("selev", elevation_bytes[END_SOURCE], "the elevation at the source", "45"),
     .also = " source_elevation "},
    GATHER_BYTE("gelev", elevation_bytes[END_RECEIVER], "the receiver's elevation", "41"),
     .also = " receiver_elevation "},
    GATHER_BYTE("scalar", scalar_byte, "the coordinate scalar", "71"), .also = " scalco "},
    GATHER_BYTE("depth_scalar", depth_scalar_byte, "the scalar of depths and elevations", "69"),
     .also = " scalel elevation_scalar "},
    {0}};

static const Key GEOMETRY_FILE = {.type = KEY_PATH, .offset = offsetof(PointsItem, path),
                                  .flags = KEY_INPUT};
static const Key GEOMETRY[] = {
    {"file", KEY_LIST, offsetof(GeometrySpec, files.items), "SEG-Y, SU, SPS, tables, or a results folder",
     KEY_ONE_OF | KEY_BARE, .range = {1, 1e6}, .also = " files path ",
     LIST_OF(PointsItem, GEOMETRY_FILE, offsetof(GeometrySpec, files.count))},
    {"format", KEY_CHOICE, offsetof(GeometrySpec, format), "auto goes by name and content",
     WORDS({"auto", GEOMETRY_AUTO}, {"segy", GEOMETRY_SEGY}, {"su", GEOMETRY_SU},
           {"sps", GEOMETRY_SPS}, {"table", GEOMETRY_TABLE}, {"sgy", GEOMETRY_SEGY}),
     .preset = "auto"},
    {"source_depth", KEY_NUMBER, offsetof(GeometrySpec, depth_m[END_SOURCE]),
     "depth of every source", METRES, .otherwise = "the file's"},
    {"receiver_depth", KEY_NUMBER, offsetof(GeometrySpec, depth_m[END_RECEIVER]),
     "depth of every receiver", METRES, .otherwise = "the file's"},
    {"elevations", KEY_CHOICE, offsetof(GeometrySpec, elevations),
     "which way they count; down takes them for depths",
     WORDS({"up", ELEVATIONS_UP}, {"down", ELEVATIONS_DOWN}, {"ignore", ELEVATIONS_IGNORED}),
     .preset = "up"},
    {"datum", KEY_NUMBER, offsetof(GeometrySpec, datum_m), "elevation of the model's z = 0",
     METRES, .preset = "0"},
    {"unit", KEY_CHOICE, offsetof(GeometrySpec, unit), "of lengths; auto is the file's, else m",
     WORDS({"auto", LENGTH_AUTO}, {"m", LENGTH_M}, {"ft", LENGTH_FT}, {"feet", LENGTH_FT}),
     .preset = "auto", .also = " units "},
    {"line_from", KEY_TRIPLE, offsetof(GeometrySpec, line_from_m),
     "in 2D: [east, north] of x = 0", METRES, .otherwise = "x is the easting", .needs = "line_to"},
    {"line_to", KEY_TRIPLE, offsetof(GeometrySpec, line_to_m),
     "in 2D: [east, north] of a point further along x", METRES, .needs = "line_from"},
    {"outside", KEY_CHOICE, offsetof(GeometrySpec, outside), "receivers off the grid; unmatched observed traces",
     WORDS({"refuse", OUTSIDE_REFUSED}, {"dead", OUTSIDE_DEAD}), .preset = "refuse"},
    {"endian", KEY_CHOICE, offsetof(GeometrySpec, endian), "byte order of SU files",
     WORDS({"auto", ENDIAN_AUTO}, {"little", ENDIAN_LITTLE}, {"big", ENDIAN_BIG}),
     .preset = "auto"},
    {"headers", KEY_SECTION, offsetof(GeometrySpec, headers), "places in a trace header, from 1",
     .keys = GATHER_HEADERS},
    {0}};

static const Key GRID[] = {
    {"shape", KEY_TRIPLE, SETTING(grid.shape), "nodes on each axis; two entries make a 2D run",
     KEY_WHOLE, NODES, .otherwise = "the velocity file's",
     .example = "[101, 61, 61]", .also = " dims nx ny nz "},
    {"size", KEY_TRIPLE, SETTING(grid.size_m), "lengths that the grid covers, in place of shape",
     KEY_STARTER, POSITIVE("m"), .otherwise = "the velocity file's", .example = "[1000, 600, 600]",
     .also = " extent length "},
    {"accuracy", KEY_NUMBER, SETTING(accuracy),
     "trace error to aim for, 0.5 at most; picks spacing, order, layers",
     KEY_STARTER, .range = {0, 1e9, true}, .otherwise = "none", .example = "0.01", .also = " error tolerance "},
    {"spacing", KEY_TRIPLE, SETTING(grid.spacing_m), "distance between nodes",
     KEY_UNIFORM, POSITIVE("m"), .otherwise = "the velocity file's", .example = "10",
     .also = " dx dy dz h grid_spacing "},
    {"origin", KEY_TRIPLE, SETTING(grid.origin_m), "position of the first node; z is depth",
     KEY_UNIFORM, METRES, .otherwise = "the velocity file's, else 0", .example = "[0, 0, 0]"},
    {"order", KEY_INTEGER, SETTING(order), "order of the stencil in space", .range = {2, 16},
     WORDS({"2", 2}, {"4", 4}, {"6", 6}, {"8", 8}, {"12", 12}, {"16", 16}), .preset = "8"},
    {"weights", KEY_CHOICE, SETTING(weights), "the stencil's; optimised fits them to the wavelet",
     WORDS({"taylor", WEIGHTS_TAYLOR}, {"optimised", WEIGHTS_OPTIMISED},
           {"optimized", WEIGHTS_OPTIMISED}), .otherwise = "taylor; with accuracy, optimised",
     .example = "optimised", .also = " coefficients stencil "},
    {0}};

static const Key MODEL[] = {
    {"velocity", KEY_SECTION, SETTING(velocity), "in m/s: a number, layers, or {file: vp.sgy}",
     KEY_REQUIRED | KEY_STARTER, .keys = VOLUME, .rule = rule_velocity, .form = "volume",
     .example = "{layers: [{top: 0, value: 1500}, {top: 305, value: 2500, gradient: 0.6}]}",
     .also = " vp v c speed "},
    {"density", KEY_SECTION, SETTING(density), "in kg/m3, in the same forms",
     .keys = VOLUME, .rule = rule_density, .form = "volume", .otherwise = "uniform",
     .example = "{layers: [{top: 0, value: 1000}, {top: 305, value: 2200}]}", .also = " rho "},
    {"q", KEY_SECTION, SETTING(q), "the quality factor, in the same forms",
     .keys = VOLUME, .rule = rule_q, .form = "volume", .otherwise = "no attenuation",
     .example = "{layers: [{top: 0, value: 10000}, {top: 305, value: 60}]}",
     .also = " qp quality quality_factor attenuation "},
    {"q_frequency", KEY_NUMBER, SETTING(q_frequency_hz), "at which `velocity` is the phase velocity",
     POSITIVE("Hz"), .otherwise = "the wavelet's peak frequency", .needs = "q", .example = "15",
     .also = " reference_frequency f_ref fref "},
    {"max_velocity", KEY_NUMBER, SETTING(max_velocity_m_s),
     "sets dt and the absorbing profile; a faster model is refused", POSITIVE("m/s"),
     .otherwise = "the model's fastest", .example = "4800", .also = " vmax v_max max_vel "},
    {"min_velocity", KEY_NUMBER, SETTING(min_velocity_m_s),
     "the velocity that grid.weights and grid.accuracy are to suit", POSITIVE("m/s"),
     .otherwise = "the model's slowest, small pockets aside", .example = "1500",
     .also = " vmin v_min min_vel "},
    {"sampling", KEY_CHOICE, SETTING(sampling), "how layers, and files on another grid, are sampled",
     WORDS({"mean", SAMPLING_MEAN}, {"band-limited", SAMPLING_BAND_LIMITED},
           {"band_limited", SAMPLING_BAND_LIMITED}, {"bandlimited", SAMPLING_BAND_LIMITED}),
     .otherwise = "mean; with grid.accuracy, band-limited", .example = "band-limited",
     .also = " resampling interpolation "},
    {"aperture", KEY_NUMBER, SETTING(aperture_m), "cut the model down to this far around a shot",
     POSITIVE("m"), .otherwise = "the whole model", .example = "3000"},
    {0}};

static const Key TIME[] = {
    {"duration", KEY_NUMBER, SETTING(duration_s), "length of the record",
     KEY_ONE_OF | KEY_STARTER, POSITIVE("s"), .example = "0.8", .also = " tn tmax length "},
    {"steps", KEY_INTEGER, SETTING(steps), "number of time steps, in place of duration",
     KEY_ONE_OF, .range = {1, MAX_STEPS}, .example = "500", .also = " nt "},
    {"dt", KEY_NUMBER, SETTING(dt_s), "time step; auto picks a stable one",
     KEY_AUTO, POSITIVE("s"), .preset = "auto", .also = " timestep time_step "},
    {"dispersion_correction", KEY_CHOICE, SETTING(dispersion_correction),
     "remove the time-stepping error from traces; auto does with add sources",
     WORDS({"auto", CHOICE_AUTO}, TRUTH(CHOICE_YES, CHOICE_NO)), .preset = "auto"},
    {0}};

static const Key BOUNDARY[] = {
    {"type", KEY_CHOICE, SETTING(boundary), "absorbing layers outside the grid, or a zero field",
     WORDS({"pml", BOUNDARY_PML}, {"none", BOUNDARY_NONE}, {"cpml", BOUNDARY_PML}),
     .preset = "pml"},
    {"width", KEY_INTEGER, SETTING(boundary_width), "thickness of the absorbing layers",
     .unit = "cells", .range = {0, MAX_LAYER_WIDTH}, .preset = "20", .also = " nbl thickness "},
    {"free_surface", KEY_FLAG, SETTING(free_surface), "zero pressure on the top plane of nodes",
     .words = FLAG, .preset = "false", .also = " fs top "},
    {0}};

static const Key CORNER = {.type = KEY_NUMBER, .unit = "Hz", .range = {0, 1e9}};
#define CORNER_LIST(field) KEY_LIST, offsetof(WaveletSpec, field) + offsetof(CornerSpec, hz), \
    LIST_OF(double, CORNER, offsetof(WaveletSpec, field) + offsetof(CornerSpec, count)), \
    .range = {1, CORNERS}
static const Key WAVELET[] = {
    {"type", KEY_CHOICE, offsetof(WaveletSpec, kind), "the formula",
     WORDS({"ricker", WAVELET_RICKER}, {"gabor", WAVELET_GABOR}, {"ormsby", WAVELET_ORMSBY}),
     .preset = "ricker"},
    {"frequency", KEY_NUMBER, offsetof(WaveletSpec, frequency_hz), "its peak frequency",
     KEY_ONE_OF, POSITIVE("Hz"), .also = " f f0 fpeak "},
    {"corners", CORNER_LIST(corners), .help = "the four frequencies of an Ormsby wavelet",
     .flags = KEY_ONE_OF, .example = "[5, 10, 40, 50]", .also = " frequencies f1 f2 f3 f4 "},
    {"file", KEY_PATH, offsetof(WaveletSpec, path), "samples in a text, npy, SEG-Y or SU file",
     KEY_ONE_OF | KEY_INPUT, .also = " path "},
    {"band", CORNER_LIST(band), .help = "the four frequencies of a zero-phase filter",
     .otherwise = "no filter", .example = "[2, 4, 30, 40]", .also = " filter bandpass "},
    {"dt", KEY_NUMBER, offsetof(WaveletSpec, dt_s), "the file's sample interval",
     POSITIVE("s"), .otherwise = "from its times or headers", .needs = "file", .also = " interval "},
    {"delay", KEY_NUMBER, offsetof(WaveletSpec, delay_s), "time of the peak, or of a file's start",
     SECONDS, .otherwise = "ricker 1.5 / frequency, gabor 3 / frequency, ormsby to suit, file 0",
     .also = " t0 peak_time "},
    {"amplitude", KEY_NUMBER, offsetof(WaveletSpec, amplitude), "factor on the wavelet",
     FACTOR, .preset = "1", .also = " scale "},
    {0}};

static const Key ARRAY_ELEMENT = {.type = KEY_SECTION, .rule = rule_array_element, KEYS(
    {"offset", KEY_TRIPLE, offsetof(ArrayElement, offset_m), "distance from the shot's position",
     KEY_ONE_OF | KEY_BARE, METRES, .also = " position "},
    {"line", KEY_SECTION, offsetof(ArrayElement, points), "evenly spaced offsets", KEY_ONE_OF,
     .keys = POINT_LINE},
    {"grid", KEY_SECTION, offsetof(ArrayElement, points), "a regular patch of offsets", KEY_ONE_OF,
     .keys = POINT_GRID},
    {"file", KEY_PATH, offsetof(ArrayElement, points.path),
     "a table of offsets x, y, z, maybe with delay and amplitude", KEY_ONE_OF | KEY_INPUT,
     .also = " path csv "},
    {"wavelet", KEY_SECTION, offsetof(ArrayElement, wavelet),
     "its own; a file may hold one for each offset", .keys = WAVELET, .rule = rule_wavelet,
     .form = "wavelet, as source.wavelet", .otherwise = "source.wavelet",
     .example = "{frequency: 8}"},
    {"delay", KEY_NUMBER, offsetof(ArrayElement, delay_s), "how much later it fires",
     SECONDS, .preset = "0"},
    {"amplitude", KEY_NUMBER, offsetof(ArrayElement, amplitude), "factor on its wavelet",
     FACTOR, .preset = "1"})};

static const Key SOURCE[] = {
    {"position", KEY_TRIPLE, offsetof(SettingsStore, position_m), "the one shot, on a node or not",
     KEY_STARTER, METRES, .otherwise = "see shots", .example = "[500, 300, 20]",
     .also = " location coordinates "},
    {"wavelet", KEY_SECTION, SETTING(wavelet), "ricker, gabor, ormsby, or {file: w.txt, dt: 0.001}",
     KEY_REQUIRED | KEY_STARTER, .keys = WAVELET, .rule = rule_wavelet,
     .example = "{type: ricker, frequency: 10}"},
    {"type", KEY_CHOICE, SETTING(source_type), "a source of pressure, or a force along an axis",
     WORDS({"pressure", COMPONENT_P}, {"force_x", COMPONENT_VX}, {"force_y", COMPONENT_VY},
           {"force_z", COMPONENT_VZ}), .preset = "pressure"},
    {"mode", KEY_CHOICE, SETTING(source_mode), "add to the field, or set the value of a node",
     WORDS({"add", SOURCE_ADD}, {"set", SOURCE_SET}), .preset = "add"},
    {"array", KEY_LIST, SETTING(array), "sources that fire together in each shot",
     .range = {1, 10000}, LIST_OF(ArrayElement, ARRAY_ELEMENT, SETTING(array_count)),
     .otherwise = "one source",
     .example = "[{offset: [-10, 0, 0]}, {offset: [10, 0, 0], delay: 0.004, amplitude: 0.5}]"},
    {0}};

static const Key MUTE[] = {
    {"velocity", KEY_NUMBER, SETTING(mute_velocity_m_s), "drops what comes before offset / velocity + delay",
     KEY_REQUIRED, POSITIVE("m/s"), .example = "1500"},
    {"delay", KEY_NUMBER, SETTING(mute_delay_s), "that time at zero offset", .unit = "s", SIGNED,
     .preset = "0", .also = " t0 "},
    {0}};

static const Key IMAGING[] = {
    {"perturbation", KEY_SECTION, SETTING(perturbation), "for born: the change of velocity in m/s",
     .keys = SIGNED_VOLUME, .rule = rule_perturbation, .form = "volume, of either sign",
     .example = "{layers: [{top: 0, value: 0}, {top: 305, value: 100}]}",
     .also = " dv scatter reflectivity "},
    {"misfit", KEY_CHOICE, SETTING(misfit), "correlation ignores each trace's amplitude",
     WORDS({"l2", MISFIT_L2}, {"correlation", MISFIT_CORRELATION}), .preset = "l2",
     .also = " loss objective "},
    {"mute", KEY_SECTION, 0, "what to drop from the start of each trace", .keys = MUTE,
     .rule = rule_mute, .otherwise = "none", .example = "{velocity: 1500, delay: 0.3}"},
    {"memory", KEY_NUMBER, SETTING(imaging_memory_mib), "most that a worker spends on the stored field",
     KEY_AUTO, POSITIVE("MiB"), .preset = "auto"},
    {"snapshots", KEY_CHOICE, SETTING(snapshot_place), "the only memory for the stored field",
     WORDS({"auto", PLACE_AUTO}, {"device", PLACE_DEVICE}, {"host", PLACE_HOST}), .preset = "auto",
     .also = " storage "},
    {"snapshot_interval", KEY_INTEGER, SETTING(snapshot_interval),
     "steps between stored fields: 1, or even", KEY_AUTO, .range = {1, MAX_SNAPSHOT_INTERVAL},
     .preset = "auto"},
    {0}};

#define ITERATIONS .range = {1, 1e5}, .also = " niter maxiter max_iterations "
#define SMOOTHING  .unit = "m", .range = {0, 1e9}, .also = " smooth sigma "
static const Key STAGE = {.type = KEY_SECTION, .rule = rule_stage, KEYS(
    {"max_frequency", KEY_NUMBER, offsetof(StageSpec, max_frequency_hz),
     "corner of the low-pass on the data and the wavelet", POSITIVE("Hz"), .otherwise = "no filter",
     .also = " frequency fmax cutoff "},
    {"iterations", KEY_INTEGER, offsetof(StageSpec, iterations), "most updates of the model",
     ITERATIONS, .otherwise = "inversion.iterations"},
    {"smoothing", KEY_NUMBER, offsetof(StageSpec, smoothing_m), "for this stage alone", SMOOTHING,
     .otherwise = "inversion.smoothing"})};
static const Key BOUND = {.type = KEY_NUMBER, POSITIVE("m/s")};

static const Key INVERSION[] = {
    {"method", KEY_CHOICE, SETTING(inversion.method), "fit the velocity, or an image by Born data",
     WORDS({"fwi", METHOD_FWI}, {"lsrtm", METHOD_LSRTM}), .preset = "fwi"},
    {"stages", KEY_LIST, SETTING(inversion.stages), "bands to fit in turn, lowest first",
     .range = {1, 100}, LIST_OF(StageSpec, STAGE, SETTING(inversion.stage_count)),
     .otherwise = "one, unfiltered", .also = " bands ",
     .example = "[{max_frequency: 5, iterations: 20}, {max_frequency: 10, iterations: 20}]"},
    {"iterations", KEY_INTEGER, SETTING(inversion.iterations), "most updates in each stage",
     ITERATIONS, .preset = "20"},
    {"bounds", KEY_LIST, SETTING(inversion.bounds_m_s), "the slowest and the fastest velocity",
     .range = {1, 2}, LIST_OF(double, BOUND, SETTING(inversion.bound_count)),
     .otherwise = "from the first model", .example = "[1400, 4800]", .also = " limits vmin vmax "},
    {"fixed_above", KEY_NUMBER, SETTING(inversion.fixed_above_m), "depth above which the model is kept",
     METRES, .example = "50", .also = " water_depth water_bottom "},
    {"mask", KEY_SECTION, SETTING(inversion.mask), "weight on each node's update; 0 keeps the node",
     .keys = MASK, .rule = rule_mask, .form = "volume, from 0 to 1",
     .example = "{layers: [{top: 0, value: 0}, {top: 55, value: 1}]}"},
    {"preconditioner", KEY_CHOICE, SETTING(inversion.preconditioner), "evens out the updates",
     WORDS({"illumination", PRECONDITIONER_ILLUMINATION}, {"none", PRECONDITIONER_NONE}),
     .preset = "illumination"},
    {"smoothing", KEY_NUMBER, SETTING(inversion.smoothing_m),
     "standard deviation of a Gaussian on the updates", SMOOTHING, .preset = "0"},
    {"estimate_wavelet", KEY_FLAG, SETTING(inversion.estimates_wavelet),
     "fit the wavelet to the data before each stage", .words = FLAG, .preset = "false",
     .also = " source_estimation estimate_source "},
    {"subtract_background", KEY_CHOICE, SETTING(inversion.subtract_background),
     "for lsrtm: take the model's own traces from the data",
     WORDS({"auto", CHOICE_AUTO}, TRUTH(CHOICE_YES, CHOICE_NO)), .preset = "auto"},
    {0}};

static const Key STEP = {.type = KEY_INTEGER, .range = {0, MAX_STEPS}};
#define FRAME_KEYS \
    {"every", KEY_NUMBER, offsetof(SliceSpec, every_s), "time between frames, from t = 0", \
     KEY_ONE_OF, POSITIVE("s"), .also = " interval dt "}, \
    {"steps", KEY_LIST, offsetof(SliceSpec, steps), "the steps at which to take frames", \
     KEY_ONE_OF, .range = {1, 1e6}, LIST_OF(int64_t, STEP, offsetof(SliceSpec, step_count))}
static const Key SLICE = {.type = KEY_SECTION, .rule = rule_slice, KEYS(
    {"name", KEY_NAME, offsetof(SliceSpec, name), "names the file, slice-NAME.npy", KEY_REQUIRED,
     .example = "xz"},
    {"axis", KEY_CHOICE, offsetof(SliceSpec, axis), "the axis across the plane",
     WORDS({"x", AXIS_X}, {"y", AXIS_Y}, {"z", AXIS_Z}), .otherwise = "in 2D, the whole field",
     .needs = "at"},
    {"at", KEY_NUMBER, offsetof(SliceSpec, at_m), "position on it; the nearest nodes are taken",
     METRES, .needs = "axis", .also = " position index "},
    FRAME_KEYS)};
static const Key FIELD_VOLUME = {.type = KEY_SECTION, .rule = rule_slice, KEYS(
    {"name", KEY_NAME, offsetof(SliceSpec, name), "names the file, volume-NAME.npy", KEY_REQUIRED,
     .example = "cube"},
    {"stride", KEY_TRIPLE, offsetof(SliceSpec, stride), "keeps one node in so many on each axis",
     KEY_WHOLE | KEY_UNIFORM, NODES, .preset = "1", .also = " decimate subsample "},
    {"from", KEY_TRIPLE, offsetof(SliceSpec, from_m), "a corner of the window to keep", METRES,
     .otherwise = "the grid's first node", .also = " window box origin start min "},
    {"to", KEY_TRIPLE, offsetof(SliceSpec, to_m), "the opposite corner", METRES,
     .otherwise = "the grid's last node", .also = " end stop max "},
    FRAME_KEYS)};

static const Key DIRECT_WAVE[] = {
    {"velocity", KEY_SECTION, SETTING(direct_velocity), "such as the water's", KEY_REQUIRED,
     .keys = VOLUME, .rule = rule_velocity, .form = "volume", .example = "1500"},
    {"density", KEY_SECTION, SETTING(direct_density), "needed for vx, vy or vz if the model's varies",
     .keys = VOLUME, .rule = rule_density, .form = "volume", .otherwise = "uniform",
     .example = "1000"},
    {"q", KEY_SECTION, SETTING(direct_q), "needed if the model's varies",
     .keys = VOLUME, .rule = rule_q, .form = "volume", .otherwise = "the model's",
     .example = "10000"},
    {0}};

static const Key OUTPUT[] = {
    {"directory", KEY_PATH, SETTING(directory), "folder for the results", KEY_STARTER,
     .preset = "out", .also = " folder path "},
    {"traces", KEY_SECTION, 0, "what the receivers record", KEYS(
        {"interval", KEY_NUMBER, SETTING(trace_interval_s),
         "sample interval; auto suits the wavelet, or is observed's", KEY_AUTO, POSITIVE("s"), .preset = "auto",
         .also = " dt every "},
        {"formats", KEY_CHOICES, SETTING(trace_formats), "files to write", .preset = "npy",
         WORDS({"npy", TRACES_NPY}, {"segy", TRACES_SEGY}, {"sgy", TRACES_SEGY},
               {"seg-y", TRACES_SEGY}), .example = "[npy, segy]"},
        {"components", KEY_CHOICES, SETTING(components), "pressure, and particle velocities in m/s",
         WORDS({"p", 1 << COMPONENT_P}, {"vx", 1 << COMPONENT_VX}, {"vy", 1 << COMPONENT_VY},
               {"vz", 1 << COMPONENT_VZ}, {"pressure", 1 << COMPONENT_P}),
         .preset = "p", .example = "[p, vz]"},
        {"time_zero", KEY_CHOICE, SETTING(time_zero), "the run's start, or the wavelet's peak",
         WORDS({"start", ZERO_AT_START}, {"peak", ZERO_AT_PEAK}), .preset = "start",
         .also = " t0 zero "},
        {"subtract", KEY_SECTION, 0, "the model of a direct wave to take from the traces",
         .keys = DIRECT_WAVE, .otherwise = "none", .example = "{velocity: 1500}",
         .also = " direct direct_wave remove_direct "},
        {"merge", KEY_NAME, SETTING(merge_name), "one .sgy or .su file of all shots, in the folder",
         .otherwise = "none", .example = "line.sgy"},
        {"cdp_spacing", KEY_NUMBER, SETTING(cdp_spacing_m), "width of the bins that CDP numbers count",
         POSITIVE("m"), .otherwise = "half the first receivers' spacing", .example = "12.5",
         .also = " cmp_spacing bin_size "})},
    {"images", KEY_SECTION, 0, "what gradient and migrate make", KEYS(
        {"formats", KEY_CHOICES, SETTING(image_formats), "files to write; npy is always written",
         .preset = "npy", WORDS({"npy", TRACES_NPY}, {"segy", TRACES_SEGY}, {"sgy", TRACES_SEGY},
                                {"seg-y", TRACES_SEGY}), .example = "[npy, segy]"})},
    {"slices", KEY_LIST, SETTING(slices), "planes of the field to keep, frame by frame",
     KEY_STARTER, .range = {0, 1000}, LIST_OF(SliceSpec, SLICE, SETTING(slice_count)),
     .example = "[{name: xz, axis: y, at: 300, every: 0.05}]", .also = " snapshots "},
    {"volumes", KEY_LIST, SETTING(volumes), "boxes of the field to keep, frame by frame",
     .range = {0, 1000}, LIST_OF(SliceSpec, FIELD_VOLUME, SETTING(volume_count)),
     .example = "[{name: cube, every: 0.1, stride: 2}]", .also = " cubes wavefield "},
    {0}};

static const Key DEVICE = {.type = KEY_INTEGER, .range = {0, MAX_DEVICES - 1}};
static const Key RUN[] = {
    {"backend", KEY_CHOICE, SETTING(backend), "auto is cuda where a GPU works, else cpu",
     WORDS({"auto", BACKEND_AUTO}, {"cuda", BACKEND_CUDA}, {"cpu", BACKEND_CPU},
           {"gpu", BACKEND_CUDA}), .preset = "auto"},
    {"workers", KEY_INTEGER, SETTING(workers), "processes; auto is one per GPU, or one on the CPU",
     KEY_AUTO, .range = {1, MAX_MEMBERS}, .preset = "auto", .also = " ranks processes "},
    {"devices", KEY_LIST, SETTING(devices), "the GPUs to use, as --devices numbers them",
     .range = {1, MAX_DEVICES}, LIST_OF(int64_t, DEVICE, SETTING(device_count)),
     .otherwise = "all", .example = "[0, 1]", .also = " gpu gpus "},
    {"threads", KEY_INTEGER, SETTING(threads), "threads of each CPU worker",
     KEY_AUTO, .range = {1, 1024}, .preset = "auto"},
    {"team_size", KEY_INTEGER, SETTING(team_size), "workers per shot; teams run side by side",
     KEY_AUTO, .range = {1, MAX_MEMBERS}, .preset = "auto"},
    {"batch", KEY_INTEGER, SETTING(batch), "most small shots a worker takes at once; 1 is off",
     KEY_AUTO, .range = {1, 1e6}, .preset = "auto", .also = " batch_size "},
    {"halo", KEY_CHOICE, SETTING(halo), "how neighbours exchange their edge planes",
     WORDS({"auto", HALO_AUTO}, {"direct", HALO_DIRECT}, {"staged", HALO_STAGED}),
     .preset = "auto"},
    {"verify_halos", KEY_FLAG, SETTING(verify_halos), "checksum every exchange at both ends",
     .words = FLAG, .preset = "false"},
    {"stall_timeout", KEY_NUMBER, SETTING(stall_timeout_s), "time without a step that is a fault",
     POSITIVE("s"), .preset = "60"},
    {"checkpoint_interval", KEY_NUMBER, SETTING(checkpoint_interval_s),
     "wall-clock time between checkpoints; 0 for none", SECONDS, .preset = "600"},
    {"retries", KEY_INTEGER, SETTING(retries), "restarts after a worker's fault",
     .range = {0, 1000}, .preset = "0"},
    {"skip_quiet", KEY_FLAG, SETTING(skip_quiet), "do no work where the field is exactly zero",
     .words = FLAG, .preset = "true"},
    {"kernel", KEY_CHOICE, SETTING(kernel), "force a family of kernels",
     WORDS({"auto", KERNEL_AUTO}, {"portable", KERNEL_PORTABLE}, {"hopper", KERNEL_HOPPER},
           {"avx2", KERNEL_AVX2}, {"avx512", KERNEL_AVX512}), .preset = "auto"},
    {"steps_per_pass", KEY_INTEGER, SETTING(steps_per_pass), "time steps per sweep over memory",
     KEY_AUTO, .range = {1, 2}, WORDS({"1", 1}, {"2", 2}), .preset = "auto"},
    {0}};

const Key RUN_FILE = {.type = KEY_SECTION, .rule = rule_run_file, KEYS(
    {"task", KEY_CHOICE, SETTING(task), "traces, Born data, the misfit's gradient, or an RTM image",
     WORDS({"forward", TASK_FORWARD}, {"born", TASK_BORN}, {"gradient", TASK_GRADIENT},
           {"migrate", TASK_MIGRATE}, {"rtm", TASK_MIGRATE}), .preset = "forward"},
    {"grid", KEY_SECTION, 0, "the nodes on which the field is computed", .keys = GRID},
    {"model", KEY_SECTION, 0, "the medium", KEY_REQUIRED, .keys = MODEL},
    {"time", KEY_SECTION, 0, "how long to run", KEY_REQUIRED, .keys = TIME, .unless = "observed"},
    {"boundary", KEY_SECTION, 0, "what lies around the grid", .keys = BOUNDARY,
     .rule = rule_boundary, .also = " pml "},
    {"source", KEY_SECTION, 0, "what is fired", KEY_REQUIRED, .keys = SOURCE},
    {"shots", POINT_LIST(shots), .help = "many shots, in place of source.position",
     .range = {1, 1e6},
     .example = "[{line: {from: [200, 300, 20], to: [800, 300, 20], count: 4}}]"},
    {"receivers", POINT_LIST(receivers), .help = "fixed receivers: points, lines, grids or files",
     .flags = KEY_STARTER, .range = {0, 1e6},
     .example = "[{line: {from: [0, 300, 20], to: [1000, 300, 20], count: 101}}]"},
    {"streamer", POINT_LIST(streamer), .range = {0, 1e6},
     .help = "receivers that move with the shot: x and y from it, z as depth",
     .example = "[{line: {from: [50, 0, 20], to: [200, 0, 20], count: 16}}]"},
    {"heading", KEY_CHOICE, SETTING(heading),
     "follow turns the streamer and source.array with the sail line",
     WORDS({"fixed", HEADING_FIXED}, {"follow", HEADING_FOLLOWED}), .preset = "fixed",
     .also = " streamer_heading azimuth "},
    {"geometry", KEY_SECTION, SETTING(geometry), "shots with their own receivers, from files",
     .keys = GEOMETRY, .rule = rule_geometry, .example = "{file: field.sgy}",
     .otherwise = "shots and receivers", .also = " survey acquisition "},
    {"reciprocity", KEY_FLAG, SETTING(reciprocity), "run a shot for each receiver, as for nodes",
     .words = FLAG, .preset = "false", .also = " reciprocal obn "},
    {"observed", KEY_SECTION, SETTING(observed), "recorded traces: SEG-Y, SU or a results folder",
     .keys = GEOMETRY, .rule = rule_geometry, .form = "map with the keys of geometry",
     .example = "{file: field.sgy}", .also = " data recorded "},
    {"imaging", KEY_SECTION, 0, "how derivatives and images are made", .keys = IMAGING},
    {"inversion", KEY_SECTION, 0, "what isofd-invert does", .keys = INVERSION, .rule = rule_inversion,
     .also = " invert fwi "},
    {"output", KEY_SECTION, 0, "what is written", .keys = OUTPUT},
    {"run", KEY_SECTION, 0, "how the job is run", .keys = RUN, .rule = rule_run})};
/* clang-format on */
