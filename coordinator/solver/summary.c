#include "coordinator/solver/summary.h"

#include "coordinator/log/wording.h"
#include "coordinator/plan/balance.h"
#include "coordinator/plan/host_memory.h"
#include "coordinator/plan/sampling.h"
#include "coordinator/solver/imaging_summary.h"
#include "coordinator/store/disk_need.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SLICES_LISTED = 8 };

static void label(FILE *out, const char *name) {
    fprintf(out, "  %-11s", name);
}

static void write_notes(const char *name, const ModelNotes *notes, FILE *out) {
    for (int i = 0; i < notes->count; i++) {
        if (notes->items[i].is_warning)
            continue;
        label(out, name);
        fprintf(out, "%s\n", notes->items[i].text);
    }
}

static void write_grid(const Task *task, FILE *out) {
    const Grid *grid = &task->scheme->grid;
    const double last_node[AXES] = {(double)(grid->shape[AXIS_X] - 1),
                                    (double)(grid->shape[AXIS_Y] - 1),
                                    (double)(grid->shape[AXIS_Z] - 1)};
    double last_m[AXES];
    grid_position(grid, last_node, last_m);
    for (int axis = 0; axis < AXES && grid->is_rotated; axis++)
        last_m[axis] = round(last_m[axis] * 100) / 100;
    label(out, "grid");
    fprintf(out, "%s nodes (%dD), spacing %s m, order %d\n", grid_shape_text(grid).text,
            grid->dimensions, grid_exact_text(grid, grid->spacing_m).text,
            task->scheme->domain.order);
    label(out, "extent");
    fprintf(out, "%s to %s m", grid_exact_text(grid, grid->origin_m).text,
            grid_exact_text(grid, last_m).text);
    if (grid->is_rotated)
        fprintf(out, ", turned by %.6g degrees", grid_rotation_degrees(grid));
    fputc('\n', out);
    label(out, "boundary");
    if (task->scheme->domain.layer_width > 0)
        fprintf(out, "absorbing layers of %s",
                wording_count(task->scheme->domain.layer_width, "cell").text);
    else
        fputs("none: the edges reflect", out);
    fputs(task->scheme->domain.free_surface ? "; a free surface on top\n" : "\n", out);
}

static void write_volume(const char *name, const Volume *volume, const char *unit, FILE *out) {
    label(out, name);
    if (volume->least == volume->most)
        fprintf(out, "%g %s\n", volume->least, unit);
    else
        fprintf(out, "%g to %g %s\n", volume->least, volume->most, unit);
}

static void write_q(const Volume *q, const Domain *domain, FILE *out) {
    label(out, "Q");
    fprintf(out, q->least == q->most ? "%g" : "%g to %g", q->least, q->most);
    fprintf(out, ", held from %.3g to %.3g Hz; the velocity is that at %.4g Hz\n",
            attenuation_lowest_hz(domain->q_top_hz), domain->q_top_hz, domain->q_frequency_hz);
}

static void write_model(const Task *task, FILE *out) {
    const Model *model = task->model;
    write_volume("velocity", &model->velocity, "m/s", out);
    if (task->scheme->has_max_velocity) {
        label(out, "model");
        fprintf(out, "dt and the absorbing profile suit velocities up to %g m/s\n",
                task->scheme->timing.fastest_m_s);
    }
    if (model->has_density)
        write_volume("density", &model->density, "kg/m3", out);
    if (model->q.values)
        write_q(&model->q, &task->scheme->domain, out);
    write_notes("model", &model->notes, out);
    if (task->settings->aperture_m > 0) {
        Grid window = model->grid;
        for (int axis = 0; axis < AXES; axis++)
            window.shape[axis] = task->scheme->aperture.largest.window_shape[axis];
        label(out, "aperture");
        fprintf(out, "%g m around each shot's points: at most %s nodes\n",
                task->settings->aperture_m, grid_shape_text(&window).text);
    }
}

static void write_time(const Task *task, FILE *out) {
    label(out, "time");
    fprintf(
        out, "dt %.9g s (%sstable up to %g s), %s to %.9g s", task->scheme->domain.dt_s,
        task->settings->dt_s > 0 ? "" : "automatic; ",
        sampling_round_down(fmax(task->scheme->timing.stable_dt_s, task->scheme->domain.dt_s), 4),
        wording_count(task->scheme->timing.asked_steps, "step").text,
        task->scheme->timing.duration_s);
    if (task->scheme->timing.steps > task->scheme->timing.asked_steps)
        fprintf(out, ", and %" PRId64 " more for the ends of the traces",
                task->scheme->timing.steps - task->scheme->timing.asked_steps);
    fputc('\n', out);
    static const char *const KINDS[] = {[WAVELET_RICKER] = "ricker",
                                        [WAVELET_GABOR] = "gabor",
                                        [WAVELET_ORMSBY] = "ormsby",
                                        [WAVELET_FILE] = "from a file"};
    label(out, "wavelet");
    fprintf(out, "%s%s%s, %.4g Hz, reaching %.3g Hz\n", KINDS[task->survey->wavelet.kind],
            task->survey->wavelets.count > 1 ? ", one for each shot" : "",
            task->survey->wavelet.band_hz[3] > 0 ? ", band-passed" : "",
            task->survey->wavelet.dominant_hz, task->survey->wavelet.highest_hz);
    label(out, "sampling");
    fprintf(out, "%.1f points per wavelength at the least; ",
            sampling_points_per_wavelength(task->model, &task->survey->wavelet));
    if (task->scheme->design.fitted_m_s > 0)
        fprintf(out, "weights optimised for %g m/s\n", task->scheme->design.fitted_m_s);
    else
        fprintf(out, "order %d needs %.1f\n", task->scheme->domain.order,
                sampling_points_needed(task->scheme->domain.order));
    label(out, "accuracy");
    fprintf(out, "estimated trace error %s", estimate_text(task->scheme->error).text);
    if (task->scheme->error.beyond_m > 0)
        fprintf(out, " at over %g m from a source", ceil(task->scheme->error.beyond_m));
    if (task->model->q.values)
        fputs(", apart from the fit of Q", out);
    if (task->settings->accuracy > 0)
        fprintf(out, "; asked for %g%%", 100 * task->settings->accuracy);
    fputc('\n', out);
}

static void write_geometry(const Geometry *geometry, FILE *out) {
    if (geometry->file_count > 0) {
        label(out, "geometry");
        const PointsSpec *files = &geometry->spec->files;
        fputs(files->items[0].path, out);
        if (files->count > 1)
            fprintf(out, " and %s", wording_count(files->count - 1, "more file").text);
        fprintf(out, ", read as %s: %s", geometry_format_name(geometry->files[0].format),
                wording_count(geometry->trace_count, "trace").text);
        if (geometry->dead_count > 0)
            fprintf(out, ", %" PRId64 " of them dead", geometry->dead_count);
        fputc('\n', out);
    }
    write_notes("geometry", &geometry->notes, out);
}

static void write_recording(const Task *task, FILE *out) {
    const Settings *settings = task->settings;
    if (!recording_is_plain(settings)) {
        label(out, "recording");
        fputs(component_list(settings->components).text, out);
        if (settings->time_zero == ZERO_AT_PEAK)
            fprintf(out, "; time zero at the wavelet's peak, %s%.6g s into the run",
                    survey_shares_wavelets(task->survey) ? "" : "up to ",
                    task->scheme->timing.latest_zero_s);
        fputs(recording_subtracts(settings) ? "; less the direct wave, from a second pass\n" : "\n",
              out);
    }
    if (settings->reciprocity) {
        label(out, "reciprocal");
        fputs("each shot here is a true receiver, and its receivers are the true shots\n", out);
    }
    const MidpointBins *bins = &task->scheme->midpoints;
    if (bins->spacing_m > 0) {
        label(out, "SEG-Y");
        fprintf(out, "%s of %.9g m%s%s\n",
                wording_count(bins->count[0] * bins->count[1], "CDP").text, bins->spacing_m,
                settings->merge_name ? ", merged into " : "",
                settings->merge_name ? settings->merge_name : "");
    }
}

static void write_nodes(const Grid *grid, const Slice *volume, FILE *out) {
    Grid kept = *grid;
    for (int axis = 0; axis < AXES; axis++) {
        kept.shape[axis] = volume->nodes.count[axis];
        kept.origin_m[axis] = grid_coordinate(grid, axis, volume->nodes.first[axis]);
        kept.spacing_m[axis] *= (double)volume->nodes.stride[axis];
    }
    double values = (double)volume->step_count * (double)grid_nodes(&kept);
    fprintf(out, " of %s nodes, %s m apart from %s; %s", grid_shape_text(&kept).text,
            grid_values_text(grid, kept.spacing_m).text, grid_values_text(grid, kept.origin_m).text,
            wording_bytes(values * sizeof(float)).text);
}

static void write_survey(const Task *task, FILE *out) {
    const Geometry *geometry = &task->survey->geometry;
    write_geometry(geometry, out);
    label(out, "shots");
    fprintf(out, "%" PRId64, task->shots->count);
    if (task->shots->count < task->survey->shots.count)
        fprintf(out, " of %" PRId64, task->survey->shots.count);
    if (task->settings->source_type != COMPONENT_P)
        fprintf(out, ", a force along %c",
                axis_letter(component_axis(task->settings->source_type)));
    fprintf(out, ", with %s%s, mode %s\n",
            wording_count(survey_source_count(task->survey), "source").text,
            task->shots->count > 1 ? " each" : "",
            task->settings->source_mode == SOURCE_SET ? "set" : "add");
    if (survey_most_receivers(task->survey) > 0) {
        label(out, "traces");
        if (geometry->trace_count < geometry->shot_count * geometry->most_traces)
            fputs("up to ", out);
        fputs(wording_count(survey_most_receivers(task->survey), "receiver").text, out);
        if (task->survey->streamer.count > 0)
            fprintf(out, " (%" PRId64 " moving%s)", task->survey->streamer.count,
                    task->survey->courses ? ", with the heading" : "");
        fprintf(out, ", %s at %g s, dispersion correction %s\n",
                wording_count(task->scheme->timing.traces.samples, "sample").text,
                task->scheme->timing.traces.interval_s,
                task->scheme->timing.traces.correct_dispersion ? "on" : "off");
        write_recording(task, out);
    }
    const Grid *grid = &task->scheme->grid;
    for (int64_t i = 0; i < min_i64(task->scheme->slices.count, MAX_SLICES_LISTED); i++) {
        const Slice *slice = &task->scheme->slices.items[i];
        label(out, slices_noun(slice));
        fprintf(out, "%s: %s", slice->name, wording_count(slice->step_count, "frame").text);
        if (slice->is_volume)
            write_nodes(grid, slice, out);
        else if (grid->dimensions == 3)
            fprintf(out, " at %c = %.12g m", axis_letter(slice->axis),
                    grid_coordinate(grid, slice->axis, slice->nodes.first[slice->axis]));
        double dt_s = task->scheme->domain.dt_s;
        if (slice->least_gap < slice->most_gap)
            fprintf(out, ", unevenly spaced on steps %.6g to %.6g s apart",
                    (double)slice->least_gap * dt_s, (double)slice->most_gap * dt_s);
        fputc('\n', out);
    }
    if (task->scheme->slices.count > MAX_SLICES_LISTED) {
        label(out, "");
        fprintf(out, "and %" PRId64 " more\n", task->scheme->slices.count - MAX_SLICES_LISTED);
    }
}

static void write_workers(const Resources *resources, FILE *out) {
    const DeviceShare *share = &resources->share;
    label(out, "back end");
    fputs(backend_name(share->backend), out);
    if (share->reason[0])
        fprintf(out, ", since %s", share->reason);
    int used = (int)min_i64(share->count, resources->workers);
    for (int i = 0; i < used && share->backend == BACKEND_CUDA; i++)
        fprintf(out, "%s%s", i ? ", " : " on ",
                wording_device(machine_device(&resources->machine, share->indices[i])).text);
    fputc('\n', out);
    label(out, "workers");
    fprintf(out, "%d", resources->workers);
    if (share->backend == BACKEND_CPU)
        fprintf(out, ", with %s%s", wording_count(resources->threads, "thread").text,
                resources->workers > 1 ? " each" : "");
    if (resources->team_count > 1)
        fprintf(out, ", in %d teams of %d that run side by side", resources->team_count,
                resources->team_size);
    if (resources->machine.peers.ranks > 1)
        fprintf(out, ", for rank %d of %d", resources->machine.peers.rank,
                resources->machine.peers.ranks);
    fputc('\n', out);
}

static void write_slabs(const Resources *resources, const StoragePlan *stored, FILE *out) {
    const TeamPlan *team = &resources->teams[0];
    const char *reason;
    Partition partition = fit_partition(&resources->workload, &resources->machine, team,
                                        &resources->workload.largest, &reason);
    int64_t thinnest = INT64_MAX, thickest = 0;
    double most_bytes = 0, its_free_bytes = 0;
    for (int member = 0; member < team->members; member++) {
        int64_t planes = box_length(partition_slab(&partition, member), partition.axis);
        thinnest = min_i64(thinnest, planes);
        thickest = max_i64(thickest, planes);
        double bytes = balance_member_bytes(&resources->workload, &resources->machine, team,
                                            &partition, member);
        if (bytes > most_bytes) {
            most_bytes = bytes;
            its_free_bytes = (double)team->budget_bytes[member];
        }
    }
    label(out, "slabs");
    fprintf(out, "%d along %c, %" PRId64, team->members, axis_letter(partition.axis), thinnest);
    if (thickest > thinnest)
        fprintf(out, " to %" PRId64, thickest);
    fprintf(out, " planes thick, %" PRId64 " cells in all\n",
            box_cells(domain_box(&partition.domain)));
    label(out, "passes");
    fprintf(out, "%s%s\n", reason ? "one step a pass, since " : "two steps a pass",
            reason ? reason : "");
    const BatchSize *batch = &resources->batch;
    if (batch->reason || (batch->most_shots > 0 && !batch->yields_to_checkpoints)) {
        label(out, "batches");
        if (batch->reason)
            fprintf(out, "none, since %s\n", batch->reason);
        else
            fprintf(
                out, "of up to %s, with no checkpoints\n",
                wording_count(min_i64(batch->most_shots, resources->workload.chosen_shots), "shot")
                    .text);
    }
    if (batch->most_shots > 0)
        most_bytes += batch->device_bytes;
    if (resources->workload.imaging.task != TASK_FORWARD) {
        label(out, "task");
        fprintf(out, "%s\n", imaging_summary_task(&resources->workload).text);
        label(out, "snapshots");
        fprintf(out, "%s\n", imaging_summary_storage(resources, stored).text);
        most_bytes += stored->device_bytes;
    }
    label(out, "memory");
    fprintf(out, "%s for %s worker, of %s free; %s for the coordinator\n",
            wording_bytes(most_bytes).text, thickest > thinnest + 1 ? "the largest" : "each",
            wording_bytes(its_free_bytes).text,
            wording_bytes(host_memory_of_coordinator(resources)).text);
}

static void write_disk(const Task *task, const Resources *resources, FILE *out) {
    DiskNeed disk = disk_need_of(task, resources);
    label(out, "disk");
    fprintf(out, "%s of results in %s",
            wording_bytes((double)disk.folder_bytes +
                          (double)disk.result_bytes * (double)task->shots->count)
                .text,
            task->settings->directory);
    if (task->settings->task != TASK_FORWARD) {
        fputs(task_makes_images(task->settings->task)
                  ? ": images, each shot's share, and no traces\n"
                  : "\n",
              out);
        return;
    }
    fputs("; for each running shot,", out);
    if (task->scheme->timing.traces.samples > 0)
        fprintf(out, " %s of raw traces and", wording_bytes((double)disk.spool_bytes).text);
    fprintf(out, " checkpoints of %s\n", wording_bytes((double)disk.checkpoint_bytes).text);
}

Status summary_write(const Task *task, const Observed *observed, const Resources *resources,
                     char **text, Error *error) {
    StoragePlan stored = {0};
    if (resources->workload.imaging.task != TASK_FORWARD)
        TRY(snapshot_storage_check(resources, &stored, error));
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return error_no_memory(error, "the plan");
    fprintf(out, "Plan for %s\n", task->settings->path);
    write_grid(task, out);
    write_model(task, out);
    write_time(task, out);
    write_survey(task, out);
    write_notes("observed", &observed->own.notes, out);
    write_notes("observed", &observed->notes, out);
    if (resources->team_count > 0) {
        write_workers(resources, out);
        write_slabs(resources, &stored, out);
        write_disk(task, resources, out);
    }
    return fclose(out) == 0 ? STATUS_OK : error_no_memory(error, "the plan");
}
