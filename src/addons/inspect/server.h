// The HTTP side: it serves the page, guards the API, and hands whole requests to the stepping
// thread.
//
// All reading, parsing, encoding and writing happens on libmicrohttpd's thread, so no client can
// make the stepping thread wait. A watchdog ends whatever has stayed too long in one state.
//
//            server's thread             stepping thread               server's thread
//   ─▶ READING ─ guards, parse ─▶ WAITING ─ take ─▶ RUNNING ─ answer ─▶ ANSWERED ─ encode, send ─┐
//   │     │ too long: closed         │ too long: 503                       │ too long: closed    │
//   └─────────────────────────────── the connection's next request ──────────────────────────────┘
#ifndef WI_SERVER_H
#define WI_SERVER_H

#include <jansson.h>
#include <weft/inspect.h>

enum {
    WI_OK = 200,
    WI_BAD_REQUEST = 400,
    WI_FORBIDDEN = 403,
    WI_NOT_FOUND = 404,
    WI_CONFLICT = 409,
    WI_FAILED = 500,
};

/// Text that grows, up to a limit. Zeroed but for the limit, it is empty. Its owner frees `data`.
typedef struct wi_text {
    size_t limit;
    char *data;
    size_t size, capacity;
} wi_text;

/// One request to the API.
typedef struct wi_call {
    const struct wi_route *route;
    json_t *args; // an object: the body of a POST, or the query of a GET with strings for values
    unsigned status;
    json_t *reply;
    wi_text encoded; // in place of `reply`
    bool out_of_memory;
} wi_call;

enum { WI_MOST_ARGUMENTS = 5 };

typedef struct wi_route {
    const char *path;
    const char *arguments[WI_MOST_ARGUMENTS + 1]; // ends with NULL
    bool posts;
    bool changes; // the state, so a read-only inspector refuses it
    /// Returns the reply, or NULL having called wi_refuse or filled `encoded`.
    json_t *(*run)(weft_inspector *inspector, wi_call *call);
} wi_route;

typedef struct wi_file {
    const char *name;
    const unsigned char *data;
    size_t size;
} wi_file;

/// Both end at the first that is zeroed. The files are those of page/, embedded by embed.sh.
extern const wi_route wi_routes[];
extern const wi_file wi_files[];

typedef struct wi_server wi_server;

/// NULL on failure, with errno set. `*port` may be zero, and gets the one in use.
/// `token` must outlive the server.
wi_server *wi_server_start(uint16_t *port, const char *token, uint32_t timeout_ms);
void wi_server_stop(wi_server *server);

/// True if a call waits. It costs one atomic load.
bool wi_server_has_calls(const wi_server *server);
void wi_server_await_call(wi_server *server, uint32_t ms);
/// The call that has waited longest, or NULL. Each must be answered before the next is taken.
wi_call *wi_server_take(wi_server *server, bool posts_only);
void wi_server_answer(wi_server *server, wi_call *call);

uint64_t wi_now_ns(void);

// http.c: what needs no state of the server.

struct MHD_Connection;

/// Checks Host, Origin and, for the API, the token. Zero, or the status and `*why`.
unsigned wi_http_objection(struct MHD_Connection *connection, uint16_t port, const char *token,
                           bool api, const char **why);
/// The query's values as an object of strings. NULL if any is not UTF-8.
json_t *wi_http_query(struct MHD_Connection *connection);
/// These three queue an answer, and return false if they could not.
bool wi_http_refuse(struct MHD_Connection *connection, unsigned status, const char *why);
bool wi_http_send_file(struct MHD_Connection *connection, const char *path);
bool wi_http_send_reply(struct MHD_Connection *connection, wi_call *call);

#endif
