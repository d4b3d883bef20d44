#include "proto/job.h"

#include <string.h>

bool job_setup_is_valid(const Setup *setup) {
    const Partition *partition = &setup->partition;
    const Domain *domain = &partition->domain;
    if (!domain_is_valid(domain) || partition->members < 1 || partition->members > MAX_MEMBERS ||
        partition->steps_per_pass < 1 || partition->steps_per_pass > 2 ||
        partition->receiver_reach < 0 || partition->receiver_reach > MAX_TAPS / 2 ||
        partition->kernel < KERNEL_AUTO || partition->kernel >= KERNEL_KINDS)
        return false;
    for (int axis = 0; axis < AXES; axis++)
        if (setup->model_shape[axis] > MAX_AXIS_NODES ||
            setup->model_shape[axis] < domain->window_first[axis] + domain->window_shape[axis])
            return false;
    return setup->halo >= HALO_AUTO && setup->halo <= HALO_STAGED &&
           partition_axis_is_valid(partition) && partition_unmet_halo(partition) == 0;
}

bool job_taps_are_valid(const Taps *taps, int64_t count, Box domain) {
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < AXES; axis++) {
            int64_t first = taps[i].first[axis], length = taps[i].count[axis];
            if (length < 1 || length > MAX_TAPS || first < 0 || first + length > domain.hi[axis])
                return false;
        }
    return true;
}

static bool lattice_is_in(const Lattice *lattice, Box window) {
    for (int axis = 0; axis < AXES; axis++)
        if (lattice->first[axis] < window.lo[axis] || lattice->first[axis] >= window.hi[axis] ||
            lattice->count[axis] < 1 || lattice->count[axis] > MAX_AXIS_NODES ||
            lattice->stride[axis] < 1 || lattice->stride[axis] > MAX_AXIS_NODES ||
            lattice_at(*lattice, axis, lattice->count[axis] - 1) >= window.hi[axis])
            return false;
    return true;
}

static bool slice_is_valid(const Job *job, const JobSlice *slice, Box window) {
    if (!lattice_is_in(&slice->cells, window) || slice->first_frame < 0 || slice->frame_count < 0 ||
        slice->first_frame > job->head.frame_count - slice->frame_count)
        return false;
    int64_t before = -1;
    for (int64_t i = 0; i < slice->frame_count; i++) {
        int64_t step = job->frame_steps[slice->first_frame + i];
        if (step <= before || step > job->head.steps)
            return false;
        before = step;
    }
    return true;
}

bool job_is_valid(const Job *job) {
    const JobHead *head = &job->head;
    const Domain *domain = &head->setup.partition.domain;
    if (!job_setup_is_valid(&head->setup) || head->resume_step < 0 ||
        head->resume_step > head->steps ||
        (head->source_mode != SOURCE_ADD && head->source_mode != SOURCE_SET) ||
        !memchr(head->resume_path, '\0', sizeof head->resume_path))
        return false;
    for (int64_t i = 0; i < head->slice_count; i++)
        if (!slice_is_valid(job, &job->slices[i], domain_window(domain)))
            return false;
    return job_taps_are_valid(job->sources, head->source_count, domain_box(domain)) &&
           job_taps_are_valid(job->receivers, head->receiver_count, domain_box(domain));
}
