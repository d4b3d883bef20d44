#include "coordinator/cli/serve.h"

#include "coordinator/cli/serve_link.h"
#include "coordinator/cli/serve_session.h"
#include "coordinator/cli/signals.h"
#include "coordinator/store/stored.h"

#include <stdlib.h>
#include <string.h>

/* It brings new buffers, or stops the task before it. */
static Status do_nothing(Session *session, Error *error) {
    (void)session, (void)error;
    return STATUS_OK;
}

static const struct {
    const char *type;
    Status (*obey)(Session *session, Error *error);
} HANDLERS[] = {
    {"sync", do_nothing},           {"open", serve_open},         {"run", serve_run},
    {"forward", serve_forward},     {"born", serve_born},         {"adjoint", serve_images},
    {"gradient", serve_images},     {"migrate", serve_images},    {"wavelet", serve_wavelet},
    {"volume", serve_volume},       {"observed", serve_observed}, {"weights", serve_weights},
    {"inversion", serve_inversion}, {"segy", serve_segy},
};

static Status obey(Session *session, const ClientPacket *packet, Error *error) {
    ClientBuffers *buffers = &session->buffers;
    Error shortage;
    Status renewal = buffers_renew(buffers, packet->fds, packet->fd_count, &shortage);
    /* Parsed in any case, since the reply needs its id. */
    Status status = request_parse(packet->text, packet->size, buffers->bytes, buffers->count,
                                  &session->request, error);
    if (renewal != STATUS_OK)
        *error = shortage;
    if (renewal != STATUS_OK || status != STATUS_OK)
        return error_status(error);
    for (size_t i = 0; i < COUNT_OF(HANDLERS); i++)
        if (strcmp(session->request.type, HANDLERS[i].type) == 0)
            return HANDLERS[i].obey(session, error);
    return request_refuse(error, "its type %s is unknown", session->request.type);
}

static void answer(Session *session, const ClientPacket *packet) {
    session->reply = json_object();
    Error error;
    Status status = obey(session, packet, &error);
    json_object_set_new(session->reply, "id", json_integer(session->request.id));
    if (status != STATUS_OK)
        json_object_set_new(session->reply, "error",
                            json_pack("{si so so so}", "status", (int)status, "message",
                                      stored_text(error.fact), "detail", stored_text(error.detail),
                                      "hint", stored_text(error.hint)));
    /* A task that was stopped has not failed, but its results are not whole. */
    if (signals_request()->signal)
        json_decref(session->reply);
    else
        client_send(session->reply);
    request_destroy(&session->request);
}

Status serve_client(int *signal, Error *error) {
    TRY(client_connect(error));
    Session *session = calloc(1, sizeof *session);
    if (!session)
        return error_no_memory(error, "a client");
    for (ClientPacket packet; client_receive(&packet);) {
        pool_drop_lost(session->solver.pool);
        if (packet.size > 0)
            answer(session, &packet);
    }
    *signal = signals_request()->signal;
    solver_destroy(&session->solver);
    settings_destroy(session->settings);
    json_decref(session->opening);
    buffers_destroy(&session->buffers);
    free(session);
    return STATUS_OK;
}
