#include "coordinator/cli/cluster.h"

#include "coordinator/cli/launcher.h"
#include "coordinator/cli/mpi_plugin.h"
#include "coordinator/store/store.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* What each rank tells the others. All exchanges use it, so that none has to allocate. */
typedef struct {
    char host[64];
    union {
        char launch[64];
        Error error;
        int value;
        struct {
            uint64_t cores, gpus;
        } machine;
        struct {
            uint64_t fingerprint[MAX_FINGERPRINT_ENTRIES], shots;
        } job;
    };
} RankNote;

struct Cluster {
    const ClusterPlugin *plugin; /* NULL for a lone coordinator */
    int rank, ranks;
    RankNote *notes; /* [ranks] */
    char launch[64];
    bool is_serving;
    pthread_t server;
    _Atomic int64_t next_place; /* on rank 0 */
};

static const RankNote *exchange(Cluster *cluster, RankNote mine) {
    gethostname(mine.host, sizeof mine.host - 1);
    cluster->plugin->gather(&mine, cluster->notes, sizeof mine);
    return cluster->notes;
}

static Status load_plugin(Cluster *cluster, long launched, Error *error) {
    /* The program's run path leads to it. MPI's own plugins need its symbols to be global. */
    void *library = dlopen(CLUSTER_PLUGIN_FILE, RTLD_NOW | RTLD_GLOBAL);
    const ClusterPlugin *plugin = library ? dlsym(library, CLUSTER_PLUGIN_SYMBOL) : NULL;
    if (plugin && strcmp(plugin->version, ISOFD_VERSION) == 0) {
        cluster->plugin = plugin;
        return STATUS_OK;
    }
    error_write(error, STATUS_INPUT, (Where){0},
                "isofd-coord was started as %ld ranks, but cannot use MPI", launched);
    error_write_detail(error, "%s",
                       plugin ? CLUSTER_PLUGIN_FILE " is of another version" : dlerror());
    return error_hint(error, "build isofd where mpicc is installed; for separate runs, each with "
                             "its own --shots, set ISOFD_MPI=0");
}

static Status join(Cluster *cluster, long launched, Error *error) {
    TRY(load_plugin(cluster, launched, error));
    if (!cluster->plugin->start(&cluster->rank, &cluster->ranks))
        return error_set(error, STATUS_INPUT, "this MPI lacks MPI_THREAD_SERIALIZED");
    if (cluster->ranks != launched) {
        error_write(error, STATUS_INPUT, (Where){0},
                    "isofd-coord was started as %ld ranks, but MPI knows of %d", launched,
                    cluster->ranks);
        return error_hint(error, "use the mpirun of the MPI that isofd was built with, or srun "
                                 "--mpi=pmix; for separate runs, set ISOFD_MPI=0");
    }
    cluster->notes = calloc((size_t)cluster->ranks, sizeof *cluster->notes);
    if (!cluster->notes)
        return error_set(error, STATUS_INPUT, "there is not enough memory for the list of ranks");
    RankNote mine = {0};
    store_name_launch(mine.launch, sizeof mine.launch);
    memcpy(cluster->launch, exchange(cluster, mine)[0].launch, sizeof cluster->launch);
    return STATUS_OK;
}

Status cluster_create(Cluster **made, Error *error) {
    Cluster *cluster = *made = calloc(1, sizeof *cluster);
    if (!cluster)
        return error_set(error, STATUS_INPUT, "there is not enough memory to start");
    cluster->ranks = 1;
    long launched = launcher_count_ranks();
    return launched > 1 ? join(cluster, launched, error) : STATUS_OK;
}

void cluster_destroy(Cluster *cluster) {
    if (!cluster)
        return;
    if (cluster->plugin)
        cluster->plugin->finish();
    free(cluster->notes);
    free(cluster);
}

int cluster_rank(const Cluster *cluster) {
    return cluster ? cluster->rank : 0;
}

const char *cluster_launch(const Cluster *cluster) {
    return cluster->plugin ? cluster->launch : NULL;
}

Status cluster_agree(Cluster *cluster, Status status, Error *error) {
    if (!cluster->plugin)
        return status;
    RankNote mine = {0};
    if (status != STATUS_OK)
        mine.error = *error;
    mine.error.status = status;
    const RankNote *notes = exchange(cluster, mine);
    for (int rank = 0; rank < cluster->ranks; rank++) {
        if (notes[rank].error.status == STATUS_OK)
            continue;
        char name[sizeof mine.host + 32];
        snprintf(name, sizeof name, "MPI rank %d on %s", rank, notes[rank].host);
        *error = notes[rank].error;
        if (rank > 0)
            error_locate(error, (Where){.file = name});
        return error_status(error);
    }
    return STATUS_OK;
}

int cluster_most(Cluster *cluster, int value) {
    if (!cluster->plugin)
        return value;
    const RankNote *notes = exchange(cluster, (RankNote){.value = value});
    for (int rank = 0; rank < cluster->ranks; rank++)
        value = (int)max_i64(value, notes[rank].value);
    return value;
}

Peers cluster_meet(Cluster *cluster, const DeviceList *devices) {
    if (!cluster->plugin)
        return LONE_PEER;
    RankNote mine = {0};
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        mine.machine.cores = XXH3_64bits(&cores, sizeof cores);
    /* By UUID: a launcher that gives each rank its own GPUs numbers them from 0 for every rank. */
    for (int i = 0; i < devices->gpu_count; i++)
        mine.machine.gpus = XXH3_64bits_withSeed(devices->gpus[i].uuid,
                                                 strlen(devices->gpus[i].uuid), mine.machine.gpus);
    const RankNote *notes = exchange(cluster, mine);
    Peers peers = {.rank = cluster->rank, .ranks = cluster->ranks};
    for (int rank = 0; rank < cluster->ranks; rank++) {
        if (strcmp(notes[rank].host, notes[cluster->rank].host) != 0)
            continue;
        bool has_same_gpus = notes[rank].machine.gpus == mine.machine.gpus;
        peers.host_ranks++;
        peers.core_ranks += notes[rank].machine.cores == mine.machine.cores;
        peers.gpu_ranks += has_same_gpus;
        peers.gpu_rank += has_same_gpus && rank < cluster->rank;
    }
    return peers;
}

Status cluster_check_tasks(Cluster *cluster, const Task *task, Error *error) {
    if (!cluster->plugin)
        return STATUS_OK;
    RankNote mine = {0};
    Fingerprint job;
    fingerprint_of_task(task, &job);
    for (int i = 0; i < job.count; i++)
        mine.job.fingerprint[i] = XXH3_64bits(job.entries[i].value, strlen(job.entries[i].value));
    for (int64_t i = 0; i < task->shots->count; i++) {
        int64_t id = task->shots->ids[i];
        const uint64_t own[] = {survey_hash_receivers(task->survey, id),
                                survey_hash_wavelet(task->survey, id),
                                task->survey->courses != NULL};
        mine.job.shots = XXH3_64bits_withSeed(own, sizeof own, mine.job.shots);
        mine.job.shots = XXH3_64bits_withSeed(survey_shot_position(task->survey, id),
                                              sizeof(double[AXES]), mine.job.shots + (uint64_t)id);
    }
    const RankNote *notes = exchange(cluster, mine);
    for (int rank = 1; rank < cluster->ranks; rank++) {
        const char *name = notes[rank].job.shots != notes[0].job.shots ? "the shots" : NULL;
        for (int i = 0; i < job.count && !name; i++)
            if (notes[rank].job.fingerprint[i] != notes[0].job.fingerprint[i])
                name = job.entries[i].name;
        if (!name)
            continue;
        error_write(error, STATUS_INPUT, (Where){0}, "MPI rank %d on %s differs from rank 0 in %s",
                    rank, notes[rank].host, name);
        return error_hint(error, "give every rank the same arguments and the same files");
    }
    return STATUS_OK;
}

static int64_t claim(void *context) {
    Cluster *cluster = context;
    return cluster->rank == 0 ? atomic_fetch_add(&cluster->next_place, 1)
                              : cluster->plugin->claim();
}

/* On a thread, so that a rank gets its shot even while rank 0 waits for its disk. */
static void *serve(void *context) {
    Cluster *cluster = context;
    cluster->plugin->serve(&cluster->next_place);
    return NULL;
}

Status cluster_open_queue(Cluster *cluster, ItemQueue *queue, Error *error) {
    if (!cluster->plugin)
        return STATUS_OK;
    queue->claim = claim;
    queue->context = cluster;
    if (cluster->rank > 0)
        return STATUS_OK;
    cluster->next_place = 0;
    int cause = pthread_create(&cluster->server, NULL, serve, cluster);
    cluster->is_serving = cause == 0;
    if (cause != 0)
        return error_set(error, STATUS_WORKER, "cannot start a thread: %s", strerror(cause));
    return STATUS_OK;
}

void cluster_close_queue(Cluster *cluster) {
    if (!cluster->plugin)
        return;
    if (cluster->rank > 0)
        cluster->plugin->leave();
    else if (cluster->is_serving)
        pthread_join(cluster->server, NULL);
    else
        serve(cluster);
}
