// The inspector: a page in the browser, and a JSON API, that show and change a running world.
//
// It is an add-on: link weft-inspect. All of these calls are for the thread that steps the world,
// between steps. The server's own threads never touch the world.
#ifndef WEFT_INSPECT_H
#define WEFT_INSPECT_H

#include <weft/console.h>

WEFT_BEGIN_C

typedef struct weft_inspector weft_inspector;

typedef struct weft_inspector_desc {
    uint16_t port;     ///< On 127.0.0.1. Zero picks a free one.
    const char *title; ///< Of the page. Copied.
    /// Refuses the console, and so every edit, and rewinding: for a replay, or a networked game.
    bool read_only;
    bool files; ///< Lets the console `save` and `load`.
    /// About the most memory for the snapshots that rewinding needs. They are taken only while a
    /// client is connected. Zero: 256 MiB. None is taken unless two fit.
    size_t history_bytes;
    /// The time that a client has to send a request, and to read its answer, and that a request
    /// waits for weft_inspector_serve. Zero: 10,000.
    uint32_t timeout_ms;
    const weft_console_command *commands; ///< As in weft_console_desc.
    uint32_t command_count;
    /// Moves the world to a pool of 1 to 256 threads, or returns false. NULL: the inspector makes
    /// the pool, and gives the world its old one back when it is destroyed.
    bool (*set_threads)(weft_world *world, uint32_t threads, void *user);
    void *user;
} weft_inspector_desc;

/// Starts to listen. `desc` may be NULL. Returns NULL on failure, such as a port that is taken.
/// Destroy the inspector before its world.
WEFT_API weft_inspector *weft_inspector_create(weft_world *world, const weft_inspector_desc *desc);

/// Closes every connection, and frees the snapshots. NULL is ignored.
WEFT_API void weft_inspector_destroy(weft_inspector *inspector);

/// Answers the requests that have arrived whole, and returns whether the host should take a step:
/// `if (weft_inspector_serve(inspector)) weft_step(world, dt);`. While paused it first waits up to
/// 4 ms for a request, so that such a loop does not spin. A client may change or restore the world,
/// so pointers into it expire. True for a NULL inspector.
WEFT_API bool weft_inspector_serve(weft_inspector *inspector);

/// Does what the page's pause button does, for a host that has a pause key. NULL is ignored.
WEFT_API void weft_inspector_pause(weft_inspector *inspector, bool paused);

typedef struct weft_inspector_info {
    const char *url;   ///< `http://127.0.0.1:PORT/?token=TOKEN`. It lasts as the inspector does.
    const char *token; ///< Likewise. Whoever has it can read and change the world.
    uint16_t port;
    bool paused;
    bool quit;         ///< A client has run the console's `quit`.
    uint64_t requests; ///< How many weft_inspector_serve has answered.
} weft_inspector_info;

/// Zeroed for a NULL inspector.
WEFT_API weft_inspector_info weft_inspector_inspect(const weft_inspector *inspector);

WEFT_END_C

#endif
