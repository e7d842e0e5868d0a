// Finds a record's sections, and codes one record as a change from another.
#include "record.h"

#include "packet.h"

const uint32_t wn_empty_record[2 * WN_MAX_MASK_WORDS];

// The rule of the lowest of `bits`, which are of that word of a mask.
static const wn_rule *lowest_rule(const wn_schema *schema, uint32_t word, uint32_t bits) {
    return &schema->rules.items[32 * word + (uint32_t)__builtin_ctz(bits)];
}

// Sections are short, and a call of memcmp costs more than this.
WN_INLINE bool same_words(const uint32_t *a, const uint32_t *b, uint32_t count) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count && !differences; i++) differences = a[i] ^ b[i];
    return !differences;
}

const uint32_t *wn_record_find(const wn_schema *schema, const uint32_t *record, uint32_t rule) {
    if (!wn_bit(record, rule)) return NULL;
    const uint32_t *section = record + schema->head_words;
    for (uint32_t w = 0; w <= rule / 32; w++) {
        uint32_t earlier = w < rule / 32 ? record[w] : record[w] & ((1U << rule % 32) - 1);
        for (; earlier; earlier &= earlier - 1)
            section += wn_section_size(lowest_rule(schema, w, earlier), section);
    }
    return section;
}

uint32_t wn_record_differences(const wn_schema *schema, const uint32_t *a, const uint32_t *b,
                               uint32_t most) {
    const uint32_t *in_a = a + schema->head_words, *in_b = b + schema->head_words;
    uint32_t standings = 0, masks = schema->mask_words;
    for (uint32_t w = 0; w < masks; w++) {
        uint32_t switched = a[w] ^ b[w];
        if (schema->head_words > masks) switched |= a[masks + w] ^ b[masks + w];
        for (uint32_t left = a[w] | b[w]; left; left &= left - 1) {
            const wn_rule *rule = lowest_rule(schema, w, left);
            uint32_t bit = left & (0U - left);
            uint32_t size_a = a[w] & bit ? wn_section_size(rule, in_a) : 0;
            uint32_t size_b = b[w] & bit ? wn_section_size(rule, in_b) : 0;
            if (rule->to & ~standings &&
                (switched & bit || size_a != size_b || !same_words(in_a, in_b, size_a)))
                standings |= rule->to;
            if (standings == most) return most;
            in_a += size_a;
            in_b += size_b;
        }
    }
    return standings;
}

uint64_t wn_record_hash(const wn_schema *schema, const uint32_t *record, uint32_t standing,
                        weft_entity entity) {
    uint32_t head[2 * WN_MAX_MASK_WORDS] = {0};
    for (uint32_t w = 0; w < schema->head_words; w++)
        head[w] = record[w] & schema->visible[standing][w];
    uint64_t hash = wn_hash(head, schema->head_words * sizeof *head, entity.id);
    const uint32_t *section = record + schema->head_words;
    for (uint32_t w = 0; w < schema->mask_words; w++) {
        for (uint32_t left = record[w]; left; left &= left - 1) {
            uint32_t size = wn_section_size(lowest_rule(schema, w, left), section);
            if (head[w] & left & (0U - left)) hash = wn_hash(section, size * sizeof *section, hash);
            section += size;
        }
    }
    return hash;
}

// The section whose difference from `from` is expected to go on. With no trend that is `from`.
WN_INLINE const uint32_t *earlier_section(const wn_schema *schema, const wn_rule *rule,
                                          wn_trend trend, const uint32_t *from) {
    if (!rule->interpolated || !trend.earlier) return from;
    const uint32_t *earlier =
        wn_record_find(schema, trend.earlier, (uint32_t)(rule - schema->rules.items));
    return earlier ? earlier : from;
}

WN_INLINE uint32_t expected(uint32_t earlier, uint32_t from, uint32_t frames) {
    return from + (from - earlier) * frames;
}

// `alike` says that the two have the same head, standing and size, as they mostly do. Their
// words are then the same from `same_from` on.
WN_INLINE void write_sections(const wn_schema *schema, wn_writer *w, wn_sight now, wn_sight base,
                              wn_trend trend, bool switched, const bool alike, uint32_t same_from) {
    const wn_rule *rules = schema->rules.items;
    const uint32_t *at = now.record + schema->head_words, *then = base.record + schema->head_words;
    for (uint32_t word = 0, masks = schema->mask_words; word < masks; word++, rules += 32) {
        uint32_t has = now.record[word], had = alike ? has : base.record[word];
        uint32_t sent = has & schema->visible[now.standing][word];
        uint32_t known = alike ? sent : had & schema->visible[base.standing][word];
        for (uint32_t left = has | had; left; left &= left - 1) {
            const wn_rule *rule = &rules[__builtin_ctz(left)];
            uint32_t bit = left & (0U - left);
            uint32_t size = alike || has & bit ? wn_section_size(rule, at) : 0;
            uint32_t base_size = alike || had & bit ? wn_section_size(rule, then) : 0;
            const uint32_t *to = at, *from = then;
            at += size;
            then += base_size;
            if (!(sent & bit) || size == 0) continue;
            uint32_t shared = alike || known & bit ? WN_MIN(size, base_size) : 0, i = 0;
            // Lists of different lengths differ in their first words.
            bool same = shared > 0 && same_words(to, from, shared);
            if (shared > 0) wn_put(w, !same, 1);
            if (same) continue;
            const uint32_t *earlier = earlier_section(schema, rule, trend, from);
            for (; i < shared; i++)
                wn_put_change(w, expected(earlier[i], from[i], trend.frames), to[i]);
            for (; i < size; i++) wn_put_change(w, 0, to[i]);
            bool last =
                alike && at - now.record == then - base.record && at >= now.record + same_from;
            if (!switched) wn_put(w, last, 1);
            if (last) return;
        }
    }
}

void wn_record_write(const wn_schema *schema, wn_writer *out, wn_sight now, wn_sight base,
                     const wn_trend *trend) {
    wn_writer w = *out; // a copy stays in registers
    uint32_t head = schema->head_words;
    if (now.standing == base.standing && now.size == base.size &&
        same_words(now.record, base.record, head)) {
        uint32_t same_from = now.size;
        while (same_from > head && now.record[same_from - 1] == base.record[same_from - 1])
            same_from--;
        wn_put(&w, 0, 1);
        write_sections(schema, &w, now, base, *trend, false, true, same_from);
    } else {
        uint32_t switches[2 * WN_MAX_MASK_WORDS], switched = 0;
        for (uint32_t i = 0; i < head; i++)
            switched |= switches[i] = (now.record[i] & schema->visible[now.standing][i]) ^
                                      (base.record[i] & schema->visible[base.standing][i]);
        wn_put(&w, switched != 0, 1);
        for (uint32_t i = 0; switched && i < head; i++) wn_put_number(&w, switches[i]);
        write_sections(schema, &w, now, base, *trend, switched, false, 0);
    }
    *out = w;
}

// Returns the section's size, or WN_NONE if that is over `room`.
static uint32_t read_section(const wn_schema *schema, const wn_rule *rule, wn_reader *in,
                             const uint32_t *base, uint32_t base_size, wn_trend trend,
                             uint32_t *section, uint32_t room) {
    const uint32_t *earlier = earlier_section(schema, rule, trend, base);
    uint64_t size = rule->is_list ? 1 : rule->words;
    for (uint32_t i = 0; i < size; i++) {
        if (size > room || wn_overran(in)) return WN_NONE;
        section[i] =
            wn_get_change(in, i < base_size ? expected(earlier[i], base[i], trend.frames) : 0);
        if (i == 0 && rule->is_list) size += (uint64_t)section[0] * rule->words;
    }
    return (uint32_t)size;
}

uint32_t wn_record_read(const wn_schema *schema, wn_reader *in, const uint32_t *base,
                        wn_trend trend, const wn_mask *allowed, uint32_t *record) {
    uint32_t masks = schema->mask_words, size = schema->head_words;
    bool switched = wn_get(in, 1);
    for (uint32_t i = 0; i < schema->head_words; i++) {
        record[i] = base[i] ^ (switched ? wn_get_number(in) : 0);
        uint32_t possible = i < masks ? allowed->words[i]
                                      : record[i - masks] & schema->visible[WN_STANDINGS - 1][i];
        if (record[i] & ~possible) return 0;
    }
    const uint32_t *then = base + size;
    bool rest_is_same = false;
    for (uint32_t word = 0; word < masks; word++) {
        for (uint32_t left = record[word] | base[word]; left; left &= left - 1) {
            const wn_rule *rule = lowest_rule(schema, word, left);
            uint32_t bit = left & (0U - left), room = schema->record_words - size;
            uint32_t base_size = base[word] & bit ? wn_section_size(rule, then) : 0;
            const uint32_t *from = then;
            then += base_size;
            if (!(record[word] & bit) || (!rule->is_list && rule->words == 0)) continue;
            bool same = base_size > 0 && (rest_is_same || !wn_get(in, 1));
            uint32_t read =
                same ? base_size
                     : read_section(schema, rule, in, from, base_size, trend, record + size, room);
            if (read > room) return 0;
            if (same) memcpy(record + size, from, read * sizeof *from);
            if (!same && !switched) rest_is_same = wn_get(in, 1);
            size += read;
        }
    }
    return wn_overran(in) ? 0 : size;
}
