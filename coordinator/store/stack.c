#include "coordinator/store/stack.h"

#include "coordinator/formats/npy.h"
#include "coordinator/log/log.h"
#include "coordinator/store/foreign.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"
#include "coordinator/store/sidecar.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { DESCRIPTION, WHOLE, PARTIAL, SUMS, STACK_FILES };
static const char *const NAMES[STACK_FILES] = {
    "stack.json", TRACES_NAME ".npy", PARTIAL_PREFIX TRACES_NAME ".npy", TRACES_NAME ".sums"};

struct Stack {
    Path paths[STACK_FILES];
    Fingerprint job;
    int64_t gather_bytes;
    bool resumes;
    int traces_fd, sums_fd;
    bool *is_kept; /* by place */

    pthread_mutex_t lock; /* of the rest */
    int64_t written;
    TeamWork *work; /* of each team, summed over its shots */
};

static const char *find_obstacle(const Store *store) {
    const Task *task = store->task;
    if (task->scheme->timing.traces.samples == 0)
        return "a job without receivers";
    if (task->scheme->slices.count > 0)
        return slices_key(&task->scheme->slices);
    if (task->settings->trace_formats != TRACES_NPY)
        return "output.traces.formats other than npy";
    return store->resources->machine.peers.ranks > 1 ? "MPI" : NULL;
}

/* Every shot is in the one array, so the job is also which they are. */
static Fingerprint fingerprint_of_stack(const Store *store) {
    const ShotList *shots = store->task->shots;
    uint64_t hash = 0;
    for (int64_t i = 0; i < shots->count; i++) {
        Fingerprint own = store_shot_fingerprint(store, shots->ids[i]);
        for (int k = store->fingerprint.count; k < own.count; k++)
            if (!fingerprint_is_default(&own.entries[k]))
                hash = XXH3_64bits_withSeed(own.entries[k].value, strlen(own.entries[k].value),
                                            hash + (uint64_t)shots->ids[i]);
    }
    Fingerprint job = store->fingerprint;
    fingerprint_add(&job, "shots", NULL, "%s with checksum %016" PRIx64,
                    wording_count(shots->count, "shot").text, hash);
    return job;
}

Status stack_create(Store *store, Error *error) {
    const Task *task = store->task;
    const char *obstacle = find_obstacle(store);
    if (obstacle) {
        error_at(error, task->settings->velocity.where, "a stack of models does not go with %s",
                 obstacle);
        return error_hint(error, "a stack gives one npy file of traces, from one coordinator; for "
                                 "anything else, run each model as a job of its own");
    }
    struct Stack *stack = store->stack = calloc(1, sizeof *stack);
    if (!stack)
        return disk_no_memory(store->directory, error);
    *stack =
        (struct Stack){.job = fingerprint_of_stack(store),
                       .gather_bytes = survey_most_receivers(task->survey) *
                                       task->scheme->timing.traces.samples * (int64_t)sizeof(float),
                       .traces_fd = -1,
                       .sums_fd = -1,
                       .is_kept = calloc((size_t)task_item_count(task), sizeof(bool)),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .work = calloc((size_t)store->resources->team_count, sizeof(TeamWork))};
    for (int i = 0; i < STACK_FILES; i++)
        stack->paths[i] = path_in(store->directory, "%s", NAMES[i]);
    return stack->is_kept && stack->work ? STATUS_OK : disk_no_memory(store->directory, error);
}

void stack_destroy(Store *store) {
    struct Stack *stack = store->stack;
    if (!stack)
        return;
    if (stack->traces_fd >= 0)
        close(stack->traces_fd);
    if (stack->sums_fd >= 0)
        close(stack->sums_fd);
    free(stack->is_kept);
    free(stack->work);
    free(stack);
}

static Status check_policy(const Store *store, const json_t *stored, Error *error) {
    char differences[sizeof error->detail];
    if (store->policy == EXISTING_REFUSE) {
        error_set(error, STATUS_INPUT, "%s already holds the results of an earlier run",
                  store->directory);
        return error_hint(error, "add --resume to keep them and do what is missing, add "
                                 "--overwrite to replace them, or set another output.directory");
    }
    if (store->policy == EXISTING_OVERWRITE ||
        record_compare_jobs(&store->stack->job, json_object_get(stored, "job"), differences,
                            sizeof differences) == 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot resume: the job has changed since %s was written",
              store->directory);
    error_detail(error, "%s", differences);
    return error_hint(
        error, "undo the change, start again with --overwrite, or set another output.directory");
}

Status stack_examine(Store *store, double *spare_bytes, Error *error) {
    struct Stack *stack = store->stack;
    json_t *stored;
    Found found = stored_read(stack->paths[DESCRIPTION].text, "stack", &stored, error);
    if (found == FOUND_NEWER && store->policy != EXISTING_OVERWRITE)
        return STATUS_INPUT;
    bool is_own = found == FOUND_WHOLE || found == FOUND_NEWER;
    Status status = is_own ? check_policy(store, stored, error) : STATUS_OK;
    json_decref(stored);
    TRY(status);
    for (int i = 0; i < STACK_FILES; i++) {
        if (!is_own && foreign_is_in_the_way(stack->paths[i].text))
            return foreign_refuse(stack->paths[i].text, "set another output.directory", error);
        *spare_bytes += (double)max_i64(disk_file_bytes(stack->paths[i].text), 0);
    }
    stack->resumes = is_own && store->policy == EXISTING_RESUME;
    return STATUS_OK;
}

static Status describe(const Store *store, Error *error) {
    const Task *task = store->task;
    const TraceTiming *timing = &task->scheme->timing.traces;
    json_t *ids = json_array();
    for (int64_t i = 0; i < task->shots->count; i++)
        json_array_append_new(ids, json_integer(task->shots->ids[i]));
    Shot *shot;
    if (shot_create(task, task->shots->ids[0], &shot, error) != STATUS_OK) {
        json_decref(ids);
        return error_status(error);
    }
    json_t *body = json_pack("{sI so sf sI sb so}", "models", (json_int_t)task->model_count,
                             "shot_ids", ids, "interval", timing->interval_s, "samples",
                             (json_int_t)timing->samples, "dispersion_corrected",
                             timing->correct_dispersion, "job", record_job(&store->stack->job));
    Status status =
        sidecar_write_with_geometry(store->stack->paths[DESCRIPTION].text,
                                    stored_create("stack", body), shot, true, SYNCED, error);
    shot_destroy(shot);
    return status;
}

static Status open_sized(const char *path, int64_t bytes, int *fd, Error *error) {
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    return *fd >= 0 && ftruncate(*fd, bytes) == 0 ? STATUS_OK
                                                  : file_output_error(error, "write", path);
}

/* The seed ties a gather to its place. */
static uint64_t sum_of(const Task *task, int64_t place, const float *traces) {
    int64_t receivers =
        survey_receiver_count(task->survey, task_shot_of(task, task_item_at(task, place)));
    return XXH3_64bits_withSeed(
               traces, (size_t)(receivers * task->scheme->timing.traces.samples) * sizeof *traces,
               (uint64_t)place) |
           1;
}

static Status find_kept(Store *store, float *gather, Error *error) {
    struct Stack *stack = store->stack;
    for (int64_t place = 0; place < task_item_count(store->task); place++) {
        uint64_t sum;
        TRY(file_read_at(stack->sums_fd, stack->paths[SUMS].text, &sum, sizeof sum,
                         place * (int64_t)sizeof sum, error));
        if (sum == 0)
            continue;
        TRY(file_read_at(stack->traces_fd, stack->paths[PARTIAL].text, gather, stack->gather_bytes,
                         NPY_HEADER_BYTES + place * stack->gather_bytes, error));
        stack->is_kept[place] = sum == sum_of(store->task, place, gather);
        stack->written += stack->is_kept[place];
    }
    store->sink.kept_count = stack->written;
    log_notice("keeping %" PRId64 " of the stack's %" PRId64 " gathers, which are finished",
               stack->written, task_item_count(store->task));
    return STATUS_OK;
}

Status stack_start(Store *store, Error *error) {
    struct Stack *stack = store->stack;
    const Task *task = store->task;
    const Path *paths = stack->paths;
    TRY(disk_remove(path_in(store->directory, REPORT_FILE).text, error));
    for (int i = STACK_FILES - 1; i > DESCRIPTION && !stack->resumes; i--)
        TRY(disk_remove(paths[i].text, error));
    TRY(describe(store, error));
    if (disk_file_bytes(paths[WHOLE].text) >= 0)
        TRY(disk_rename(paths[WHOLE].text, paths[PARTIAL].text, error));
    int64_t items = task_item_count(task);
    TRY(open_sized(paths[PARTIAL].text, NPY_HEADER_BYTES + items * stack->gather_bytes,
                   &stack->traces_fd, error));
    TRY(open_sized(paths[SUMS].text, items * (int64_t)sizeof(uint64_t), &stack->sums_fd, error));
    char header[NPY_HEADER_BYTES];
    npy_format_header(header, 4,
                      (int64_t[]){task->model_count, task->shots->count,
                                  survey_most_receivers(task->survey),
                                  task->scheme->timing.traces.samples});
    TRY(file_write_at(stack->traces_fd, paths[PARTIAL].text, header, sizeof header, 0, error));
    if (!stack->resumes)
        return STATUS_OK;
    float *gather = malloc((size_t)stack->gather_bytes);
    Status status =
        gather ? find_kept(store, gather, error) : disk_no_memory(store->directory, error);
    free(gather);
    return status;
}

static int64_t place_of(const Task *task, int64_t item) {
    const ShotList *shots = task->shots;
    int64_t id = task_shot_of(task, item);
    const int64_t *found = bsearch(&id, shots->ids, (size_t)shots->count, sizeof id, compare_i64);
    return task_model_of(task, item) * shots->count + (found - shots->ids);
}

bool stack_is_kept(const Sink *sink, int64_t item) {
    const Store *store = (const Store *)sink;
    return store->stack->is_kept[place_of(store->task, item)];
}

/* A team's shots are joined into one loop, so that the report does not grow with the stack. */
static void add_work(TeamWork *total, const TeamWork *work) {
    double seconds =
        total->loop_end_s - total->loop_start_s + work->loop_end_s - work->loop_start_s;
    total->loop_start_s =
        total->members ? fmin(total->loop_start_s, work->loop_start_s) : work->loop_start_s;
    total->loop_end_s = total->loop_start_s + seconds;
    total->members = work->members;
    for (int i = 0; i < work->members; i++) {
        MemberWork before = total->member[i];
        total->member[i] = work->member[i];
        total->member[i].cells_updated += before.cells_updated;
        for (int kind = 0; kind < SPENT_KINDS; kind++)
            total->member[i].spent_s[kind] += before.spent_s[kind];
    }
}

Status stack_put(Sink *sink, int64_t item, const float *traces, const TeamWork *work,
                 Error *error) {
    Store *store = (Store *)sink;
    struct Stack *stack = store->stack;
    const Task *task = store->task;
    int64_t place = place_of(task, item),
            receivers = survey_receiver_count(task->survey, task_shot_of(task, item));
    uint64_t sum = sum_of(task, place, traces);
    TRY(file_write_at(stack->traces_fd, stack->paths[PARTIAL].text, traces,
                      receivers * task->scheme->timing.traces.samples * (int64_t)sizeof *traces,
                      NPY_HEADER_BYTES + place * stack->gather_bytes, error));
    TRY(file_write_at(stack->sums_fd, stack->paths[SUMS].text, &sum, sizeof sum,
                      place * (int64_t)sizeof sum, error));
    pthread_mutex_lock(&stack->lock);
    stack->written++;
    add_work(&stack->work[work->member[0].worker.rank / store->resources->team_size], work);
    pthread_mutex_unlock(&stack->lock);
    return STATUS_OK;
}

Status stack_finish(Store *store, Error *error) {
    const struct Stack *stack = store->stack;
    if (stack->written < task_item_count(store->task))
        return STATUS_OK;
    TRY(disk_sync(stack->traces_fd, stack->paths[PARTIAL].text, error));
    TRY(disk_sync(stack->sums_fd, stack->paths[SUMS].text, error));
    return disk_rename(stack->paths[PARTIAL].text, stack->paths[WHOLE].text, error);
}

json_t *stack_record(const Store *store) {
    json_t *record =
        json_pack("{ss so s[]}", "backend", backend_name(store->resources->share.backend), "launch",
                  stored_text(store->author.launch), "tries");
    for (int team = 0; team < store->resources->team_count; team++)
        if (store->stack->work[team].members > 0)
            record_end(record, &store->author, OUTCOME_OK, &store->stack->work[team], NULL);
    return record;
}
