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

uint32_t wn_record_differences(const wn_schema *schema, const uint32_t *a, const uint32_t *b) {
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

void wn_record_write(const wn_schema *schema, wn_writer *out, const uint32_t *record,
                     uint32_t standing, const uint32_t *base, uint32_t base_standing) {
    wn_writer w = *out; // a copy stays in registers
    const uint32_t *sees = schema->visible[standing], *saw = schema->visible[base_standing];
    uint32_t head = schema->head_words, switched = 0;
    for (uint32_t i = 0; i < head; i++) switched |= (record[i] & sees[i]) ^ (base[i] & saw[i]);
    wn_put(&w, switched != 0, 1);
    for (uint32_t i = 0; switched && i < head; i++)
        wn_put_number(&w, (record[i] & sees[i]) ^ (base[i] & saw[i]));

    const uint32_t *now = record + head, *then = base + head;
    for (uint32_t word = 0; word < schema->mask_words; word++) {
        uint32_t has = record[word], had = base[word];
        uint32_t sent = has & sees[word], known = had & saw[word];
        for (uint32_t left = has | had; left; left &= left - 1) {
            const wn_rule *rule = lowest_rule(schema, word, left);
            uint32_t bit = left & (0U - left);
            uint32_t size = has & bit ? wn_section_size(rule, now) : 0;
            uint32_t base_size = had & bit ? wn_section_size(rule, then) : 0;
            if (sent & bit && size > 0) {
                uint32_t shared = known & bit ? WN_MIN(size, base_size) : 0;
                // Lists of different lengths differ in their first words.
                bool same = shared > 0 && same_words(now, then, shared);
                wn_put(&w, shared > 0 && !same, shared > 0);
                for (uint32_t i = 0; !same && i < size; i++)
                    wn_put_change(&w, i < shared ? then[i] : 0, now[i]);
            }
            now += size;
            then += base_size;
        }
    }
    *out = w;
}

// Returns the section's size, or WN_NONE if that is over `room`.
static uint32_t read_section(const wn_rule *rule, wn_reader *in, const uint32_t *base,
                             uint32_t base_size, uint32_t *section, uint32_t room) {
    if (base_size > 0 && !wn_get(in, 1)) {
        if (base_size > room) return WN_NONE;
        memcpy(section, base, base_size * sizeof *base);
        return base_size;
    }
    uint64_t size = rule->is_list ? 1 : rule->words;
    for (uint32_t i = 0; i < size; i++) {
        if (size > room || wn_overran(in)) return WN_NONE;
        section[i] = wn_get_change(in, i < base_size ? base[i] : 0);
        if (i == 0 && rule->is_list) size += (uint64_t)section[0] * rule->words;
    }
    return (uint32_t)size;
}

uint32_t wn_record_read(const wn_schema *schema, wn_reader *in, const uint32_t *base,
                        const wn_mask *allowed, uint32_t *record) {
    uint32_t masks = schema->mask_words, size = schema->head_words;
    bool switched = wn_get(in, 1);
    for (uint32_t i = 0; i < schema->head_words; i++) {
        record[i] = base[i] ^ (switched ? wn_get_number(in) : 0);
        uint32_t possible = i < masks ? allowed->words[i]
                                      : record[i - masks] & schema->visible[WN_STANDINGS - 1][i];
        if (record[i] & ~possible) return 0;
    }
    const uint32_t *then = base + size;
    for (uint32_t word = 0; word < masks; word++) {
        for (uint32_t left = record[word] | base[word]; left; left &= left - 1) {
            const wn_rule *rule = lowest_rule(schema, word, left);
            uint32_t bit = left & (0U - left);
            uint32_t base_size = base[word] & bit ? wn_section_size(rule, then) : 0;
            if (record[word] & bit) {
                uint32_t read = read_section(rule, in, then, base_size, record + size,
                                             schema->record_words - size);
                if (read == WN_NONE) return 0;
                size += read;
            }
            then += base_size;
        }
    }
    return wn_overran(in) ? 0 : size;
}
