#include "coordinator/task/background.h"

#include <signal.h>
#include <sys/eventfd.h>

static void *run(void *argument) {
    BackgroundTask *background = argument;
    background->status = background->work(background->context, &background->error);
    atomic_store(&background->is_busy, false);
    eventfd_write(background->wake_fd, 1);
    return NULL;
}

void background_start(BackgroundTask *background, BackgroundWork work, void *context, int wake_fd) {
    background->work = work;
    background->context = context;
    background->wake_fd = wake_fd;
    atomic_store(&background->is_busy, true);

    /* The thread inherits this mask, which leaves every signal to the event loop. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    background->has_thread = pthread_create(&background->thread, NULL, run, background) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!background->has_thread)
        run(background);
}

bool background_is_busy(const BackgroundTask *background) {
    return atomic_load(&background->is_busy);
}

Status background_collect(BackgroundTask *background, Error *error) {
    if (background->has_thread)
        pthread_join(background->thread, NULL);
    background->has_thread = false;
    Status status = background->status;
    if (status != STATUS_OK)
        *error = background->error;
    background->status = STATUS_OK;
    return status;
}
