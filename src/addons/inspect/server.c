// Connections, the queue of calls between the two threads, and the watchdog. See server.h.
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 32, MOST_BODY_BYTES = 16384, MOST_HEADER_BYTES = 32768 };
enum { WATCHDOG_MS = 100, LAST_ANSWERS_MS = 200 };
enum { NS_PER_MS = 1000000, NS_PER_S = 1000000000 };

typedef enum state { FREE, READING, WAITING, RUNNING, ANSWERED } state;

typedef struct slot {
    wi_call call; // first; the stepping thread's while RUNNING, and otherwise the server's
    struct MHD_Connection *connection;
    int socket;
    state state;       // this and the next two are under the mutex
    uint64_t since_ns; // when the state began
    bool unserved;     // it was answered for want of a weft_inspector_serve
    size_t body_size;
    char body[MOST_BODY_BYTES];
} slot;

struct wi_server {
    struct MHD_Daemon *daemon;
    const char *token;
    uint16_t port;
    uint64_t timeout_ns;
    atomic_uint waiting; // slots in that state
    pthread_t watchdog;
    pthread_mutex_t mutex;
    pthread_cond_t arrived, stopped;
    bool stopping;
    slot slots[MOST_CONNECTIONS];
};

uint64_t wi_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static void await(wi_server *server, pthread_cond_t *condition, uint32_t ms) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long ns = until.tv_nsec + (long)ms * NS_PER_MS;
    until = (struct timespec){until.tv_sec + ns / NS_PER_S, ns % NS_PER_S};
    pthread_cond_timedwait(condition, &server->mutex, &until);
}

/// The caller holds the mutex. A connection is suspended while it is WAITING or RUNNING.
static void move(wi_server *server, slot *s, state to) {
    if (s->state == WAITING) server->waiting--;
    if (to == WAITING) server->waiting++;
    s->state = to;
    s->since_ns = wi_now_ns();
    if (to == WAITING) MHD_suspend_connection(s->connection);
    if (to == ANSWERED) MHD_resume_connection(s->connection);
}

static void lock_and_move(wi_server *server, slot *s, state to) {
    pthread_mutex_lock(&server->mutex);
    move(server, s, to);
    pthread_mutex_unlock(&server->mutex);
}

static void on_connection(void *user, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode code) {
    wi_server *server = user;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (*context) lock_and_move(server, *context, FREE);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    pthread_mutex_lock(&server->mutex);
    for (slot *s = server->slots; s < server->slots + MOST_CONNECTIONS && !*context; s++) {
        if (s->state != FREE) continue;
        s->connection = connection;
        s->socket = socket;
        move(server, s, READING);
        *context = s;
    }
    pthread_mutex_unlock(&server->mutex);
    if (!*context) shutdown(socket, SHUT_RDWR);
}

static void on_completed(void *user, struct MHD_Connection *connection, void **request,
                         enum MHD_RequestTerminationCode code) {
    (void)connection, (void)code;
    slot *s = *request;
    if (!s) return;
    lock_and_move(user, s, READING);
    json_decref(s->call.args);
    json_decref(s->call.reply);
    free(s->call.encoded.data);
    s->call = (wi_call){0};
    s->body_size = 0;
    *request = NULL;
}

/// Refuses what the headers alone rule out, before any of the body is read.
static bool admit(const wi_server *server, slot *s, const char *path, const char *method) {
    bool api = strncmp(path, "/api/", strlen("/api/")) == 0, posts = strcmp(method, "POST") == 0;
    const char *why;
    unsigned status = wi_http_objection(s->connection, server->port, server->token, api, &why);
    if (status) return wi_http_refuse(s->connection, status, why);
    const char *size =
        MHD_lookup_connection_value(s->connection, MHD_HEADER_KIND, "Content-Length");
    if (size && strtoull(size, NULL, 10) > MOST_BODY_BYTES)
        return wi_http_refuse(s->connection, 413, "a body has at most 16384 bytes");
    bool known = !api, reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    for (const wi_route *route = wi_routes; route->path; route++) {
        if (strcmp(route->path, path) != 0) continue;
        known = true;
        if (route->posts ? posts : reads) s->call.route = route;
    }
    if (!known) return wi_http_refuse(s->connection, WI_NOT_FOUND, "the API has no such path");
    return s->call.route || (!api && reads) ||
           wi_http_refuse(s->connection, 405, "this path does not take that method");
}

static bool refuse_unserved(const slot *s) {
    return wi_http_refuse(s->connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                          "the program is not calling weft_inspector_serve");
}

static bool enqueue(wi_server *server, slot *s) {
    wi_call *call = &s->call;
    call->args = !call->route->posts ? wi_http_query(s->connection)
                 : s->body_size      ? json_loadb(s->body, s->body_size, 0, NULL)
                                     : json_object();
    if (!json_is_object(call->args))
        return wi_http_refuse(s->connection, WI_BAD_REQUEST,
                              "give a query in UTF-8, or for a POST one JSON object");
    call->status = WI_OK;
    pthread_mutex_lock(&server->mutex);
    bool open = !server->stopping;
    s->unserved = false;
    if (open) move(server, s, WAITING);
    pthread_cond_signal(&server->arrived);
    pthread_mutex_unlock(&server->mutex);
    return open || refuse_unserved(s);
}

/// Called for the headers, for each piece of the body, at its end, and again once it is answered.
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **request) {
    (void)version;
    wi_server *server = user;
    slot *s =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!s || *piece_size > MOST_BODY_BYTES - s->body_size) return MHD_NO;
    if (!*request) {
        *request = s;
        return admit(server, s, path, method) ? MHD_YES : MHD_NO;
    }
    if (*piece_size > 0) {
        memcpy(s->body + s->body_size, piece, *piece_size);
        s->body_size += *piece_size;
        *piece_size = 0;
        return MHD_YES;
    }
    pthread_mutex_lock(&server->mutex);
    bool answered = s->state == ANSWERED, unserved = s->unserved;
    pthread_mutex_unlock(&server->mutex);
    bool going = !s->call.route ? wi_http_send_file(connection, path)
                 : !answered    ? enqueue(server, s)
                 : unserved     ? refuse_unserved(s)
                                : wi_http_send_reply(connection, &s->call);
    return going ? MHD_YES : MHD_NO;
}

/// The caller holds the mutex, so no socket here has been closed yet.
static void expire(wi_server *server) {
    uint64_t now = wi_now_ns();
    for (slot *s = server->slots; s < server->slots + MOST_CONNECTIONS; s++) {
        bool late = now - s->since_ns > server->timeout_ns;
        if (s->state == WAITING && (late || server->stopping)) {
            s->unserved = true;
            move(server, s, ANSWERED);
        } else if (late && (s->state == READING || s->state == ANSWERED)) {
            shutdown(s->socket, SHUT_RDWR);
        }
    }
}

/// libmicrohttpd's own timeout starts again with each byte, so a client that drips would never end.
static void *watch(void *user) {
    wi_server *server = user;
    pthread_mutex_lock(&server->mutex);
    while (!server->stopping) {
        await(server, &server->stopped, WATCHDOG_MS);
        expire(server);
    }
    pthread_mutex_unlock(&server->mutex);
    return NULL;
}

/// Returns a listening socket, or -1. With the port known first, no thread reads it too early.
static int listen_on(uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0); // macOS has no SOCK_CLOEXEC
    if (listener < 0) return -1;
    if (fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, 2 * MOST_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    close(listener);
    return -1;
}

/// The new threads block every signal, so that the host's handlers run on threads of its own.
static bool start_threads(wi_server *server, int listener) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_HEADER_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
        MHD_OPTION_END);
    // clang-format on
    bool started = server->daemon && pthread_create(&server->watchdog, NULL, watch, server) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool is_answering(const wi_server *server) {
    for (const slot *s = server->slots; s < server->slots + MOST_CONNECTIONS; s++)
        if (s->state == ANSWERED) return true;
    return false;
}

static void release(wi_server *server, bool watched) {
    pthread_mutex_lock(&server->mutex);
    server->stopping = true;
    pthread_cond_signal(&server->stopped);
    expire(server);
    for (int ms = 0; ms < LAST_ANSWERS_MS && is_answering(server); ms++)
        await(server, &server->arrived, 1);
    pthread_mutex_unlock(&server->mutex);
    if (watched) pthread_join(server->watchdog, NULL);
    if (server->daemon) MHD_stop_daemon(server->daemon);
    pthread_cond_destroy(&server->arrived);
    pthread_cond_destroy(&server->stopped);
    pthread_mutex_destroy(&server->mutex);
    free(server);
}

wi_server *wi_server_start(uint16_t *port, const char *token, uint32_t timeout_ms) {
    wi_server *server = calloc(1, sizeof *server);
    int listener = server ? listen_on(port) : -1;
    if (listener < 0) {
        free(server);
        return NULL;
    }
    server->token = token;
    server->port = *port;
    server->timeout_ns = (uint64_t)timeout_ms * NS_PER_MS;
    pthread_mutex_init(&server->mutex, NULL);
    pthread_cond_init(&server->arrived, NULL);
    pthread_cond_init(&server->stopped, NULL);
    json_object_seed(0); // before two threads make objects
    if (start_threads(server, listener)) return server;
    release(server, false); // libmicrohttpd closes the listener, even if it fails to start
    errno = EAGAIN;
    return NULL;
}

void wi_server_stop(wi_server *server) {
    if (server) release(server, true);
}

bool wi_server_has_calls(const wi_server *server) {
    return server->waiting > 0;
}

void wi_server_await_call(wi_server *server, uint32_t ms) {
    pthread_mutex_lock(&server->mutex);
    if (server->waiting == 0) await(server, &server->arrived, ms);
    pthread_mutex_unlock(&server->mutex);
}

wi_call *wi_server_take(wi_server *server, bool posts_only) {
    if (server->waiting == 0) return NULL;
    slot *first = NULL;
    pthread_mutex_lock(&server->mutex);
    for (slot *s = server->slots; s < server->slots + MOST_CONNECTIONS; s++)
        if (s->state == WAITING && (!posts_only || s->call.route->posts) &&
            (!first || s->since_ns < first->since_ns))
            first = s;
    if (first) move(server, first, RUNNING);
    pthread_mutex_unlock(&server->mutex);
    return (wi_call *)first;
}

void wi_server_answer(wi_server *server, wi_call *call) {
    lock_and_move(server, (slot *)call, ANSWERED);
}
