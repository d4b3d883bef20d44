#include "coordinator/store/background.h"

#include <signal.h>
#include <sys/eventfd.h>

static void *run(void *argument) {
    Chore *chore = argument;
    chore->status = chore->work(chore->context, &chore->error);
    atomic_store(&chore->is_busy, false);
    eventfd_write(chore->wake_fd, 1);
    return NULL;
}

void chore_start(Chore *chore, ChoreWork work, void *context, int wake_fd) {
    chore->work = work;
    chore->context = context;
    chore->wake_fd = wake_fd;
    atomic_store(&chore->is_busy, true);

    /* The thread inherits this mask, which leaves every signal to the event loop. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    chore->has_thread = pthread_create(&chore->thread, NULL, run, chore) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!chore->has_thread)
        run(chore);
}

bool chore_is_busy(const Chore *chore) {
    return atomic_load(&chore->is_busy);
}

Status chore_collect(Chore *chore, Error *error) {
    if (chore->has_thread)
        pthread_join(chore->thread, NULL);
    chore->has_thread = false;
    Status status = chore->status;
    if (status != STATUS_OK)
        *error = chore->error;
    chore->status = STATUS_OK;
    return status;
}
