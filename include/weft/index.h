// Indexes: finding entities by the value of a described field.
//
// An index is no part of the world's state: what it finds depends on the present values alone, also
// after a restore, a load or an import.
//
// A system that is not exclusive declares WEFT_READ_INDEX(index), and may then search from its
// callback and its condition, but not from its jobs. It sees the values as they were when its turn
// came: with the writes of earlier systems, and without its own. Any other caller sees every change
// that has been made, with one exception: a write through a pointer that was fetched before the
// last search may go unseen until the next step or snapshot.
#ifndef WEFT_INDEX_H
#define WEFT_INDEX_H

#include <weft/term.h>

WEFT_BEGIN_C

typedef struct weft_index_desc {
    weft_component component; ///< Plain, split or shared, and not transient.
    /// A described member, which may be text or an array, or one element of it: "cell[1]".
    const char *field;
    /// Two entities with one key are a clash. No write is refused for that, and searches go on as
    /// in any other index, but each run of a system that declares the index fails its step with
    /// WEFT_ERROR_STATE, and any other search logs that error if there are more clashes than at the
    /// last such search.
    bool unique;
    bool ordered; ///< Allows ranges, at more cost for each change. For one number or entity.
    bool prefabs; ///< Entities with WEFT_PREFAB are listed too. Disabled ones always are.
} weft_index_desc;

/// Null on failure. The index is built by the first search, or the first system that declares it.
WEFT_API weft_index weft_index_add(weft_world *world, const weft_index_desc *desc);

/// Frees the index. The searches of a system that still declares it fail.
WEFT_API weft_status weft_index_remove(weft_world *world, weft_index index);

/// weft_index_find for `count` keys that lie end to end, and several times as fast in a large
/// index. With more than one text key, each must be an array as long as the field. Returns how many
/// were found. On failure `out` is as it was.
WEFT_API uint32_t weft_index_gather(weft_world *world, weft_index index, const void *keys,
                                    uint32_t count, size_t size, weft_entity *out);

/// The entity whose field equals `key`, and of several the one with the lowest index. Null, with no
/// message, if there is none. `key` has the field's type, and `size` is checked unless zero. For
/// text, `key` is a string and `size` is ignored. Zero equals minus zero, and all NaNs are one key.
WEFT_INLINE_API weft_entity weft_index_find(weft_world *world, weft_index index, const void *key,
                                            size_t size) {
    weft_entity found = {0};
    (void)weft_index_gather(world, index, key, 1, size, &found);
    return found;
}

/// `WEFT_INDEX_FIND(world, by_id, &(uint32_t){42})` checks the size for you.
#define WEFT_INDEX_FIND(world, index, ...)                                                         \
    weft_index_find(world, index, (__VA_ARGS__), sizeof *(__VA_ARGS__))

/// Stores up to `capacity` of the entities whose keys lie from `low` to `high`, both included, by
/// key and then by entity index. Returns how many there are. NULL is no bound, and NaN lies above
/// infinity. Unless the index is `ordered`, the two must be the same key.
WEFT_API uint32_t weft_index_range(weft_world *world, weft_index index, const void *low,
                                   const void *high, size_t size, weft_entity *out,
                                   uint32_t capacity);

static inline weft_term weft_index_term_(weft_index index) {
    return WEFT_ON_COMPONENT_(WEFT_TERM_INDEX, 0, {index.id});
}

/// Orders the system as WEFT_READ_LOOKUP of the component does. It may also write the component,
/// unless the field is over 8 bytes.
#define WEFT_READ_INDEX(index) weft_index_term_(index)

WEFT_END_C

#endif
