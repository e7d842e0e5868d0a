// The rules, checked and made ready for use.
//
// A value is sent as *words* of 32 bits, one or two for each scalar. An entity's state is a
// *record*: a head of masks, and then a *section* for each rule that it has, in the rules' order.
//
//   head      a bit for each rule that it has; if any can be switched off, a bit for each that is
//   section   a value's words; for a buffer or links, a count and then that many values
//
// One more rule follows the caller's: a tag for the owner alone, which tells a client what it owns.
#ifndef WN_SCHEMA_H
#define WN_SCHEMA_H

#include "support.h"

enum { WN_MAX_MASK_WORDS = WEFT_NET_MAX_RULES / 32 + 1 };

/// An entity's *standing* with a client: weft_net_audience bits, and this one if it has any at all.
enum { WN_ANYONE = 8, WN_STANDINGS = 16 };

/// The singletons are the record of an entity with this id, which no real one has.
#define WN_SINGLETONS ((weft_entity){UINT64_MAX})

typedef enum wn_kind {
    WN_PLAIN, // or shared
    WN_SPLIT,
    WN_TAG,
    WN_BUFFER,
    WN_PARENT, // the parent, and the previous sibling
    WN_LINKS,  // each value starts with the target
    WN_SINGLETON,
    WN_OWNED,
    WN_MESSAGE, // this and the next are in no record
    WN_INPUT,
} wn_kind;

typedef struct wn_scalar {
    weft_scalar type;
    uint32_t offset;
    double precision, inverse; // zero: every bit
    double period;
} wn_scalar;

typedef struct wn_rule {
    uint32_t words; // of one value
    bool is_list;
    bool enableable, interpolated, has_references;
    uint32_t to;     // the standings that get it
    uint32_t brings; // the same, if having it is enough to bring an entity into view
    wn_kind kind;
    WN_ARRAY(wn_scalar) scalars;
    uint32_t size;        // of one value, in the world
    const void *defaults; // the world's; NULL for zeroes
    const char *name;
    weft_component component;
    uint32_t component_index; // for weft_component_at
    weft_link link;
    bool symmetric;
    weft_channel channel;
    bool placed;
    wn_scalar place[3]; // an axis that is not given has no type
} wn_rule;

typedef struct wn_mask {
    uint32_t words[WN_MAX_MASK_WORDS];
} wn_mask;

typedef struct wn_schema {
    WN_ARRAY(wn_rule) rules;
    uint32_t owned, parent; // those rules' numbers; the second may be WN_NONE
    uint32_t mask_words, head_words, record_words; // the last is a record's most
    uint32_t largest_value;                        // bytes
    uint32_t message_words;                        // the most, with the target
    bool by_step, interpolates, has_inputs;
    /// By standing, what a client gets of a record's head.
    uint32_t visible[WN_STANDINGS][2 * WN_MAX_MASK_WORDS];
    wn_mask of_entities, of_singletons, with_references;
    wn_bytes text; // all that the two ends must agree on, a line for each rule and field
    uint64_t hash; // of that
} wn_schema;

/// `schema` starts zeroed, and is to be freed even if this fails.
weft_status wn_schema_compile(wn_schema *schema, const weft_net_schema *desc,
                              const weft_world *world, wn_memory *memory, const char *call);
void wn_schema_free(wn_schema *schema, wn_memory *memory);

/// Writes a sentence on the first line in which the server's text differs from this schema's.
void wn_schema_compare(const wn_schema *schema, const char *text, size_t size, char *out,
                       size_t capacity);

/// The world's tick, or its step.
static inline uint64_t wn_tick_of(const wn_schema *schema, const weft_world *world) {
    weft_world_info info = weft_world_inspect(world);
    return schema->by_step ? info.step : info.tick;
}

/// weft_input_set or weft_tick_input_set, and the same for forgetting.
weft_status wn_input_set(const wn_schema *schema, weft_world *world, weft_message message,
                         uint64_t tick, uint64_t key);
void wn_input_forget(const wn_schema *schema, weft_world *world, uint64_t before);

WN_INLINE bool wn_bit(const uint32_t *mask, uint32_t rule) {
    return mask[rule / 32] >> rule % 32 & 1;
}

WN_INLINE void wn_set_bit(uint32_t *mask, uint32_t rule, bool on) {
    mask[rule / 32] = (mask[rule / 32] & ~(1U << rule % 32)) | (uint32_t)on << rule % 32;
}

#endif
