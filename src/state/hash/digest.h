// Hashing values by what they mean: no padding, no pointers, and all NaNs alike.
#ifndef WF_STATE_HASH_DIGEST_H
#define WF_STATE_HASH_DIGEST_H

#include "store/chunk.h"

/// Journals name this beside each hash. It rises whenever the same state would hash differently.
enum { WF_HASH_VERSION = 1 };

/// Takes one more number into a hash.
WF_INLINE uint64_t wf_digest_add(uint64_t hash, uint64_t value) {
    return wf_hash_bytes((uint64_t[]){hash, value}, 2 * sizeof hash, 0);
}

/// `count` structs that lie end to end.
uint64_t wf_digest_structs(const wf_type *type, const void *data, size_t count);

/// The same for whole structs of a component, whose hooks have their say.
uint64_t wf_digest_values(const wf_component *component, const void *data, size_t count);

/// A column's values, unless they are transient, and its enable bits.
uint64_t wf_digest_column(const wf_chunk *chunk, uint32_t slot);

/// True if the bytes may hold pointers and no field says where, so that only a hook can read them.
WF_INLINE bool wf_is_opaque(const wf_component *component) {
    return component->type.fields.count == 0 &&
           (component->hooks.destroy || component->hooks.hash || component->hooks.save);
}

#endif
