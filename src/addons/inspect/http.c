// The guards on a request's headers, and the headers of every answer.
#include "call.h"

#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/// Any other name is how a foreign site would reach a loopback port, by rebinding its own.
static bool is_own(const char *given, const char *scheme, uint16_t port) {
    static const char *const hosts[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; given && i < sizeof hosts / sizeof *hosts; i++) {
        char own[64];
        snprintf(own, sizeof own, "%s%s:%u", scheme, hosts[i], port);
        if (strcasecmp(given, own) == 0) return true;
    }
    return false;
}

/// Its time does not tell how much of a wrong token was right.
static bool has_token(const char *given, const char *token) {
    static const char scheme[] = "Bearer ";
    size_t skip = strlen(scheme), size = strlen(token);
    if (!given || strlen(given) != skip + size || strncasecmp(given, scheme, skip) != 0)
        return false;
    volatile unsigned char differs = 0;
    for (size_t i = 0; i < size; i++) differs |= given[skip + i] ^ token[i];
    return !differs;
}

unsigned wi_http_objection(struct MHD_Connection *connection, uint16_t port, const char *token,
                           bool api, const char **why) {
    const char *origin = header(connection, "Origin");
    *why = "a foreign Host or Origin is refused: use the address that the program printed";
    if (!is_own(header(connection, "Host"), "", port) ||
        (origin && !is_own(origin, "http://", port)))
        return WI_FORBIDDEN;
    *why = "give the token that the program printed, as \"Authorization: Bearer TOKEN\"";
    return api && !has_token(header(connection, "Authorization"), token) ? MHD_HTTP_UNAUTHORIZED
                                                                         : 0;
}

static enum MHD_Result add_argument(void *user, enum MHD_ValueKind kind, const char *key,
                                    const char *value) {
    (void)kind;
    json_t **args = user;
    if (json_object_set_new(*args, key, json_string(value ? value : "")) == 0) return MHD_YES;
    json_decref(*args);
    *args = NULL;
    return MHD_NO;
}

json_t *wi_http_query(struct MHD_Connection *connection) {
    json_t *args = json_object();
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, (void *)&args);
    return args;
}

static bool send_answer(struct MHD_Connection *connection, unsigned status, const char *type,
                        struct MHD_Response *response) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Security-Policy",
         "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    if (!response) return false;
    bool sent = status != MHD_HTTP_UNAUTHORIZED ||
                MHD_add_response_header(response, "WWW-Authenticate", "Bearer") == MHD_YES;
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        sent &= MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    sent = sent && MHD_queue_response(connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return sent;
}

/// It frees `text`, which is from malloc or NULL.
static bool send_json(struct MHD_Connection *connection, unsigned status, char *text, size_t size) {
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer_with_free_callback(size, text, free) : NULL;
    if (!response) free(text);
    return send_answer(connection, status, "application/json", response);
}

static int add_piece(const char *piece, size_t size, void *text) {
    return wi_text_writer(text).write(piece, size, text) ? 0 : -1;
}

static bool send_value(struct MHD_Connection *connection, unsigned status, const json_t *value) {
    // json_dumps would allocate with whatever the host has told Jansson to use.
    wi_text text = {SIZE_MAX / 2};
    if (json_dump_callback(value, add_piece, &text, JSON_COMPACT) != 0) {
        free(text.data);
        return false;
    }
    return send_json(connection, status, text.data, text.size);
}

bool wi_http_refuse(struct MHD_Connection *connection, unsigned status, const char *why) {
    json_t *reply = json_pack("{ss}", "error", why);
    bool sent = send_value(connection, status, reply);
    json_decref(reply);
    return sent;
}

bool wi_http_send_reply(struct MHD_Connection *connection, wi_call *call) {
    if (call->out_of_memory || (!call->reply && !call->encoded.data))
        return wi_http_refuse(connection, WI_FAILED, "out of memory while answering");
    if (call->reply) return send_value(connection, call->status, call->reply);
    wi_text text = call->encoded;
    call->encoded = (wi_text){0};
    return send_json(connection, call->status, text.data, text.size);
}

static const char *type_of(const char *name) {
    const char *end = strrchr(name, '.');
    return strcmp(end, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(end, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(end, ".svg") == 0 ? "image/svg+xml"
                                      : "text/html; charset=utf-8";
}

bool wi_http_send_file(struct MHD_Connection *connection, const char *path) {
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/');
    for (const wi_file *file = wi_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return send_answer(connection, WI_OK, type_of(name),
                               MHD_create_response_from_buffer(file->size, (void *)file->data,
                                                               MHD_RESPMEM_PERSISTENT));
    return wi_http_refuse(connection, WI_NOT_FOUND, "there is no such file");
}
