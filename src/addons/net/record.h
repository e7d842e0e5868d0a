// Records, as schema.h lays them out: finding sections, and coding one as a change from another.
#ifndef WN_RECORD_H
#define WN_RECORD_H

#include "bits.h"
#include "schema.h"

/// A record with nothing in it.
extern const uint32_t wn_empty_record[2 * WN_MAX_MASK_WORDS];

WN_INLINE uint32_t wn_section_size(const wn_rule *rule, const uint32_t *section) {
    return rule->is_list ? 1 + section[0] * rule->words : rule->words;
}

/// NULL if the record lacks it.
const uint32_t *wn_record_find(const wn_schema *schema, const uint32_t *record, uint32_t rule);

static inline bool wn_record_is_off(const wn_schema *schema, const uint32_t *record,
                                    uint32_t rule) {
    return schema->rules.items[rule].enableable && wn_bit(record + schema->mask_words, rule);
}

/// The standings with which the two records look different. It stops on finding `most`, which has
/// those of every rule in either.
uint32_t wn_record_differences(const wn_schema *schema, const uint32_t *a, const uint32_t *b,
                               uint32_t most);

/// Of what a client with that standing gets.
uint64_t wn_record_hash(const wn_schema *schema, const uint32_t *record, uint32_t standing,
                        weft_entity entity);

/// What a client with `standing` gets of a record.
typedef struct wn_sight {
    const uint32_t *record;
    uint32_t size, standing;
} wn_sight;

/// The record of the frame before a baseline, or NULL, and the baseline's age.
typedef struct wn_trend {
    const uint32_t *earlier;
    uint32_t frames;
} wn_trend;

/// Writes `now` for a client that has `base`. It takes at most a number for each word of `now`,
/// and two bits for each rule.
void wn_record_write(const wn_schema *schema, wn_writer *out, wn_sight now, wn_sight base,
                     const wn_trend *trend);

/// Reads that into `record`, which has room for the largest, and returns its size. Zero if it is
/// bad, or has a rule that is not `allowed`.
uint32_t wn_record_read(const wn_schema *schema, wn_reader *in, const uint32_t *base,
                        wn_trend trend, const wn_mask *allowed, uint32_t *record);

#endif
