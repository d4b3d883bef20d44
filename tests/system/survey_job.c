#include "tests/system/survey_job.h"

void survey_job_write(void) {
    Tensor velocity = tensor_create(3, 61, 13, 15);
    for (int64_t i = 0; i < velocity.count; i++)
        velocity.values[i] = (float)(1900 + 20 * (i % 15) + i * 37 % 101);
    tensor_save("vp.npy", velocity);
    scratch_write("survey.yaml",
                  "grid: {spacing: 10, origin: [451000, 6782000, 0]}\n"
                  "model:\n"
                  "  velocity: {file: vp.npy}\n"
                  "  density: {layers: [{top: 0, value: 1000}, {top: 75, value: 2000}]}\n"
                  "time: {duration: 0.16}\n"
                  "boundary: {width: 6, free_surface: true}\n"
                  "source:\n"
                  "  wavelet: {frequency: 18}\n"
                  "  array: [[0, -7, 0], {offset: [3, 7, 0], delay: 0.004, amplitude: 0.5}]\n"
                  "shots:\n"
                  "  - line: {from: [451063, 6782060, 17], to: [451513, 6782060, 17], count: %d}\n"
                  "streamer:\n"
                  "  - line: {from: [-20, 4, 12], to: [-100, 4, 12], count: 5}\n"
                  "run: {threads: 1}\n",
                  SURVEY_SHOTS);
}

const char *survey_job_traces(const char *folder, int shot) {
    return scratch_format("%s/shot-%04d/traces.npy", folder, shot);
}

void survey_job_assert_same(const char *folder, const char *wanted_folder) {
    json_t *report = document_load(scratch_format("%s/report.json", folder));
    cr_assert_str_eq(document_text(report, "status"), "ok");
    cr_assert_eq(document_length(report, "shots"), SURVEY_SHOTS);
    for (int shot = 1; shot <= SURVEY_SHOTS; shot++) {
        cr_assert_str_eq(document_text(report, scratch_format("shots.%d.status", shot - 1)), "ok");
        assert_same_npy(survey_job_traces(folder, shot), survey_job_traces(wanted_folder, shot));
    }
}
