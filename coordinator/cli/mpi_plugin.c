#include "coordinator/cli/mpi_plugin.h"
#include "proto/clock.h"

#include <mpi.h>

enum { TAG_REQUEST, TAG_ANSWER };
enum { REQUEST_CLAIM, REQUEST_LEAVE };
static const double POLL_S = 0.001;

/* Returns once MPI_Wait on the request would not spin. */
static void sleep_until_done(MPI_Request request) {
    for (int is_done = 0;; clock_sleep(POLL_S)) {
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
    }
}

static bool start(int *rank, int *ranks) {
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, ranks);
    return threading >= MPI_THREAD_SERIALIZED;
}

static void finish(void) {
    MPI_Finalize();
}

static void gather(const void *mine, void *all, int bytes) {
    MPI_Request request;
    MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void serve(_Atomic int64_t *counter) {
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int others = ranks - 1; others > 0;) {
        int asked;
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(&asked, 1, MPI_INT, MPI_ANY_SOURCE, TAG_REQUEST, MPI_COMM_WORLD, &request);
        sleep_until_done(request);
        MPI_Wait(&request, &status);
        if (asked == REQUEST_LEAVE) {
            others--;
        } else {
            int64_t place = atomic_fetch_add(counter, 1);
            MPI_Send(&place, 1, MPI_INT64_T, status.MPI_SOURCE, TAG_ANSWER, MPI_COMM_WORLD);
        }
    }
}

static void ask(int asked) {
    MPI_Send(&asked, 1, MPI_INT, 0, TAG_REQUEST, MPI_COMM_WORLD);
}

static int64_t claim(void) {
    int64_t place;
    MPI_Request request;
    MPI_Irecv(&place, 1, MPI_INT64_T, 0, TAG_ANSWER, MPI_COMM_WORLD, &request);
    ask(REQUEST_CLAIM);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return place;
}

static void leave(void) {
    ask(REQUEST_LEAVE);
}

const ClusterPlugin isofd_cluster_plugin = {.version = ISOFD_VERSION,
                                            .start = start,
                                            .finish = finish,
                                            .gather = gather,
                                            .serve = serve,
                                            .claim = claim,
                                            .leave = leave};
