#include "coordinator/formats/segy/gather.h"

#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLES = 3, TRACE_BYTES = 240 + 4 * SAMPLES };
static const float TRACES[2][SAMPLES] = {{1, -2.5F, 0}, {0x1p-130F, 3, 4}};

typedef struct {
    int32_t shot_id;
    double source_m[AXES];
    int64_t receiver_count, samples;
    const double *receivers_m;
    const bool *is_dead;
    int dimensions;
    double interval_s;
    const char *description;
} SegyGather;

static SegyGather two_receivers(const double *receivers_m) {
    return (SegyGather){.shot_id = 70000,
                        .receiver_count = 2,
                        .receivers_m = receivers_m,
                        .dimensions = 3,
                        .samples = SAMPLES,
                        .interval_s = 0.0007};
}

/* Writes the second trace first. */
static const unsigned char *written(const SegyGather *gather) {
    int fd = open(scratch_path("g.sgy"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    SegyWriter writer = {.fd = fd,
                         .path = "g.sgy",
                         .dimensions = gather->dimensions,
                         .samples = gather->samples,
                         .interval_s = gather->interval_s,
                         .gather_traces = gather->receiver_count};
    SegyTrace traces[2];
    for (int64_t i = 0; i < 2; i++) {
        traces[i] = (SegyTrace){.record = gather->shot_id,
                                .shot_point = gather->shot_id,
                                .channel = (int32_t)i + 1,
                                .is_dead = gather->is_dead && gather->is_dead[i]};
        memcpy(traces[i].source_m, gather->source_m, sizeof gather->source_m);
        memcpy(traces[i].receiver_m, gather->receivers_m + i * AXES, sizeof gather->source_m);
        segy_measure(&writer.extent, &traces[i]);
    }
    Error error;
    const char *description = gather->description ? gather->description : "";
    cr_assert_eq(segy_begin(&writer, "Synthetic\nshot 70000\n\n", description, &error), STATUS_OK,
                 "%s", error.fact);
    for (int i = 1; i >= 0; i--)
        cr_assert_eq(segy_write_traces(&writer, i, 1, &traces[i], TRACES[i], &error), STATUS_OK);
    close(fd);
    int64_t size;
    const char *bytes = scratch_read("g.sgy", &size);
    cr_assert(size == 3600 + 2 * TRACE_BYTES && size == segy_gather_bytes(2, SAMPLES));
    return (const unsigned char *)bytes;
}

static int32_t short_at(const unsigned char *header, int byte) {
    return (int16_t)(header[byte - 1] << 8 | header[byte]);
}

static int32_t long_at(const unsigned char *header, int byte) {
    return short_at(header, byte) * 65536 + (short_at(header, byte + 2) & 0xffff);
}

Test(gather, the_headers_hold_the_numbers_positions_and_sampling) {
    const double receivers_m[] = {130, 240, 7.5, 100, 200, 0};
    SegyGather gather = two_receivers(receivers_m);
    memcpy(gather.source_m, (double[]){100, 200, 20}, sizeof gather.source_m);
    gather.is_dead = (bool[]){false, true};
    const unsigned char *file = written(&gather), *first = file + 3600,
                        *second = first + TRACE_BYTES;
    const int binary[][2] = {{3213, 2}, {3217, 700}, {3221, 3}, {3225, 5}, {3255, 1}, {3501, 256}};
    for (size_t i = 0; i < COUNT_OF(binary); i++)
        cr_assert_eq(short_at(file, binary[i][0]), binary[i][1], "byte %d", binary[i][0]);
    const int shorts[][2] = {{29, 1}, {69, -10}, {71, 1}, {115, 3}, {117, 700}};
    for (size_t i = 0; i < COUNT_OF(shorts); i++)
        cr_assert_eq(short_at(first, shorts[i][0]), shorts[i][1], "byte %d", shorts[i][0]);
    const int longs[][2] = {{9, 70000}, {13, 1},    {37, 50},         {41, -75},
                            {49, 200},  {73, 100},  {77, 200},        {81, 130},
                            {85, 240},  {181, 115}, {241, 0x3f800000}};
    for (size_t i = 0; i < COUNT_OF(longs); i++)
        cr_assert_eq(long_at(first, longs[i][0]), longs[i][1], "byte %d", longs[i][0]);
    cr_assert(long_at(second, 13) == 2 && short_at(second, 29) == 2);
    cr_assert_eq(long_at(second, 241), 0x00080000);
}

Test(gather, the_scalar_is_as_fine_as_the_positions_and_midpoints_need_and_32_bits_allow) {
    const double cases[][3] = {{1250, 1, 1250},
                               {225, -10, 2250},
                               {12.5, -100, 1250},
                               {0.125, -10000, 1250},
                               {1 / 3.0, -10000, 3333},
                               {6712345.678, -100, 671234568},
                               {-32500000.44, -10, -325000004}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double receivers_m[] = {0, 0, 0, 0, cases[i][0], 0};
        SegyGather gather = two_receivers(receivers_m);
        const unsigned char *second = written(&gather) + 3600 + TRACE_BYTES;
        cr_assert_eq(short_at(second, 71), cases[i][1]);
        cr_assert_eq(long_at(second, 85), cases[i][2]);
        cr_assert_eq(long_at(second, 185), llround(cases[i][0] / 2 * fabs(cases[i][1])));
    }
}

Test(gather, offsets_along_a_2d_line_have_a_sign) {
    const double receivers_m[] = {-30, 0, 0, 45, 0, 0};
    SegyGather gather = two_receivers(receivers_m);
    gather.dimensions = 2;
    const unsigned char *first = written(&gather) + 3600;
    cr_assert(long_at(first, 37) == -30 && long_at(first + TRACE_BYTES, 37) == 45);
}

Test(gather, the_text_header_is_forty_cards_of_ebcdic_whatever_the_description) {
    const double receivers_m[6] = {0};
    SegyGather gather = two_receivers(receivers_m);
    gather.description = scratch_format("caf\xc3\xa9\t[a_b]~\n%05000d", 0);
    char *in = (char *)written(&gather), text[3201] = "", *out = text;
    size_t in_left = 3200, out_left = 3200;
    iconv_t converter = iconv_open("ASCII", "IBM037");
    cr_assert_eq(iconv(converter, &in, &in_left, &out, &out_left), 0);
    iconv_close(converter);
    cr_assert(strstr(text, "shot 70000") && strstr(text, "C11 caf??[a_b]~  "), "%s", text);
    cr_assert_eq(strstr(text, "C38 0000") - text, 2960);
    cr_assert_eq(strstr(text, "C40 END TEXTUAL HEADER") - text, 3120);
}

Test(gather, what_segy_cannot_hold_is_refused_with_a_value_that_would_do) {
    Error error;
    cr_assert_eq(segy_check_sampling(65535, 0.032767, &error), STATUS_OK);
    cr_assert_eq(segy_check_sampling(70001, 0.0001, &error), STATUS_INPUT);
    cr_assert(strstr(error.fact, "70001 samples") && strstr(error.hint, "0.000107"));
    cr_assert_eq(segy_check_sampling(100, 1 / 600.0, &error), STATUS_INPUT);
    cr_assert(strstr(error.detail, "microseconds") && strstr(error.hint, "0.001666"));
    cr_assert_eq(segy_check_sampling(100, 0.04, &error), STATUS_INPUT);
    cr_assert_eq(segy_check_sampling(100, 1e-7, &error), STATUS_INPUT);
    cr_assert_str_eq(error.hint, "write npy alone");
    cr_assert_eq(segy_check_position((double[]){0, 9e8, 0}, &error), STATUS_INPUT);
    cr_assert_eq(segy_check_position((double[]){0, 0, NAN}, &error), STATUS_INPUT);
}

Test(gather, more_samples_than_revision_1_holds_are_labelled_revision_2) {
    int fd = open(scratch_path("g.sgy"), O_WRONLY | O_CREAT, 0600);
    SegyWriter writer = {.fd = fd, .path = "g.sgy", .samples = 40001, .interval_s = 0.001};
    Error error;
    cr_assert_eq(segy_begin(&writer, "", "", &error), STATUS_OK);
    close(fd);
    const unsigned char *file = (const unsigned char *)scratch_read("g.sgy", NULL);
    cr_assert_eq(short_at(file, 3501), 0x0200);
    cr_assert_eq(short_at(file, 3221), 0);
    cr_assert_eq(long_at(file, 3269), 40001);
    cr_assert_eq(long_at(file, 3297), 0x01020304);
}

Test(gather, a_failed_write_is_an_output_fault_with_the_path) {
    int fd = open(scratch_write("g.sgy", "old"), O_RDONLY);
    SegyWriter writer = {.fd = fd, .path = "g.sgy", .samples = SAMPLES, .interval_s = 0.001};
    Error error;
    cr_assert_eq(segy_begin(&writer, "", "", &error), STATUS_OUTPUT);
    cr_assert(strstr(error.fact, "g.sgy"));
    close(fd);
}
