// A scene that has been read and checked, but is not yet in the world.
//
//   text ─▶ JSON ─▶ tree of nodes ─▶ their values ─▶ scratch world ─▶ save ─▶ weft_import
//          json.c   draft_tree.c    draft_values.c   '────────── commit.c ──────────'
//
// Only the import changes the world, and it is all or nothing. Every node exists before any value
// is read, so a reference may look ahead.
//
// A node that comes "from" a prefab gets a copy of each of the prefab's descendants. Each starts
// with its origin's values, and then its own JSON, if it has any, is read over them:
//
//   Tank ◀─ origin ── Heavy ◀─ origin ── boss        Tank's reference to its gun becomes,
//    '- gun ◀───────── '- gun ◀────────── '- gun     in boss, one to boss's gun
#ifndef WS_DRAFT_H
#define WS_DRAFT_H

#include "json.h"

/// A component of a node, a singleton, or the cells of a lattice.
typedef struct ws_value {
    ws_type *type;
    /// `count` structs. Copies share them, unless the type has entities. An opaque type's are only
    /// a default's or a live value's bytes: what they point at is not the draft's.
    char *data;
    uint32_t count;
    bool off;
    bool live;       // opaque, and to be copied from `data` by its hook
    weft_span saved; // opaque, and to be loaded from these bytes, unless they are NULL
} ws_value;

typedef struct ws_link {
    ws_type *type;
    weft_entity target;
    char *data;
} ws_link;

typedef enum ws_progress { WS_DECLARED, WS_EXPANDING, WS_EXPANDED, WS_FILLED } ws_progress;

typedef struct ws_node {
    /// What references to it hold. The generation is zero, which no entity has; but a node that
    /// mirrors a prefab of the world has that entity's handle.
    weft_entity handle;
    struct ws_node *parent, *first_child, *last_child, *next;
    struct ws_node *origin;   // what it is a copy of, or NULL
    struct ws_node *instance; // the ancestor, or itself, whose "from" made it a copy
    ws_json json;             // has no value if it is only a copy
    weft_span name;
    ws_value *values;
    ws_link *links;
    uint32_t value_count, link_count;
    uint16_t depth, origins; // the length of its chains of parents and of origins
    ws_progress progress;
    bool is_prefab, is_mirror;
    bool has_twin;      // a sibling has its name
    bool has_namesake;  // another node with JSON of its own has
    weft_entity entity; // in the scratch world
} ws_node;

typedef struct ws_lattice {
    ws_value cells;
    weft_lattice_desc shape;
} ws_lattice;

typedef struct ws_draft {
    ws_job *job;
    ws_types types;
    weft_entity parent;
    uint32_t max_entities, max_bytes;

    ws_node top;     // stands for no entity; its children are the top prefabs and entities
    ws_bytes nodes;  // pointers, by the index in their handles, less one
    ws_map children; // by parent and name; the first of each name
    ws_map named;    // by name alone, of the nodes that have JSON
    ws_map labels;   // by "id"
    ws_map copies;   // by instance and the origin's handle
    ws_map mirrors;  // by handle
    uint32_t nesting;
    uint64_t bytes;

    ws_value *singletons;
    ws_lattice *lattices;
    uint32_t singleton_count, lattice_count;
} ws_draft;

static inline size_t ws_node_count(const ws_draft *draft) {
    return draft->nodes.size / sizeof(ws_node *);
}

static inline ws_node *ws_node_at(const ws_draft *draft, size_t index) {
    assert(index < ws_node_count(draft));
    return ((ws_node **)draft->nodes.data)[index];
}

/// The next in the order of the file, parents first. Start from the top.
ws_node *ws_node_after(const ws_node *node);
/// The JSON to blame for a node: its own, or that of the nearest ancestor with any.
ws_json ws_node_json(const ws_node *node);

/// Makes every node.
bool ws_draft_tree(ws_draft *draft);
/// Readies a top node's descendants.
bool ws_draft_expand(ws_draft *draft, ws_node *node, ws_json asker);

/// The entity that a string names, as seen from `scope`: a node's handle or a live entity.
bool ws_draft_find(ws_draft *draft, ws_node *scope, ws_json at, weft_entity *out);
/// The same for "from", which looks among the top nodes alone, and expands the one that it enters.
bool ws_draft_find_prefab(ws_draft *draft, ws_json at, weft_entity *out);

/// Gives every node its components and links.
bool ws_draft_entities(ws_draft *draft);
/// Reads the singletons and the lattices.
bool ws_draft_globals(ws_draft *draft);

// For those two. draft_value.c has them.

/// Counts `count` values toward the limit.
bool ws_draft_spend(ws_draft *draft, ws_json at, const ws_type *type, uint64_t count);
/// Room for `count` values, filled with copies of `from`'s, or of the default if that is NULL.
char *ws_draft_make(ws_draft *draft, const ws_type *type, const void *from, size_t count);
/// The component that a key names.
ws_type *ws_draft_component(ws_draft *draft, ws_json at);
/// Reads JSON over a value, whose `data` is NULL if it has none yet.
bool ws_draft_read(ws_draft *draft, ws_node *scope, ws_json at, ws_value *value);

bool ws_draft_commit(ws_draft *draft, uint32_t *count);

#endif
