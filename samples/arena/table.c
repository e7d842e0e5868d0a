// Makes the table of abilities from the game's own and those that the world defines, and checks it.
//
// The definitions are entities, so saves, journals, rollback and live edits need no code here.
#include "parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct fault {
    char text[256];
} fault;

static bool refuse(fault *out, const char *name, const char *why) {
    snprintf(out->text, sizeof out->text, "ability \"%.*s\" %s", NAME_SIZE, name, why);
    return false;
}

uint32_t arena_find_ability(const arena *a, const char *name) {
    for (uint32_t i = 0; name && i < a->ability_count; i++)
        if (strncmp(a->table[i].name, name, NAME_SIZE) == 0) return i + 1;
    return 0;
}

uint16_t table_terrain(const arena *a, const char *name, uint16_t otherwise) {
    if (strncmp(name, "slow", NAME_SIZE) == 0) return TERRAIN_SLOW;
    if (strncmp(name, "fast", NAME_SIZE) == 0) return TERRAIN_FAST;
    for (uint32_t i = 0; name[0] && i < a->ability_count; i++)
        if (strncmp(a->table[i].needs_zone, name, NAME_SIZE) == 0)
            return (uint16_t)(TERRAIN_FIRST_NAMED + i);
    return otherwise;
}

static bool read_targets(const Ability *from, uint32_t *hits) {
    // In the order of the HITS_ bits.
    static const char *const words[] = {"self", "allies", "enemies", "props",
                                        "dead", "items",  "world"};
    enum { WORDS = sizeof words / sizeof *words };
    char text[sizeof from->targets + 1] = {0}, *rest = NULL;
    memcpy(text, from->targets, sizeof from->targets);
    for (char *word = strtok_r(text, " ,", &rest); word; word = strtok_r(NULL, " ,", &rest)) {
        uint32_t bit = 0;
        while (bit < WORDS && strcmp(word, words[bit]) != 0) bit++;
        if (bit == WORDS) return false;
        *hits |= 1U << bit;
    }
    return true;
}

static bool read_definition(const Ability *from, weft_span effects, ability *to, fault *out) {
    *to = (ability){.key = from->key[0],
                    .liking = from->liking,
                    .shake = from->shake,
                    .cooldown = from->cooldown,
                    .level = from->level,
                    .mana = from->mana,
                    .health = from->health,
                    .gold = from->gold,
                    .cast_time = from->cast_time,
                    .area = from->area,
                    .range = from->range,
                    .radius = from->radius,
                    .half_angle = from->half_angle};
    memcpy(to->name, from->name, NAME_SIZE);
    memcpy(to->needs_item, from->needs_item, NAME_SIZE);
    memcpy(to->needs_zone, from->needs_zone, NAME_SIZE);
    const char *colour = from->colour;
    if (colour[0] != '#' || colour[7] || strspn(colour + 1, "0123456789abcdefABCDEF") != 6)
        return refuse(out, to->name, "has a colour that is not like \"#80d8ff\"");
    to->colour = (uint32_t)strtoul(colour + 1, NULL, 16) << 8 | 0xff;
    if (from->key[0] && from->key[1]) return refuse(out, to->name, "needs a key of one character");
    if (!read_targets(from, &to->hits))
        return refuse(out, to->name,
                      "has targets other than self, allies, enemies, props, dead, items and world");
    if (effects.count > ABILITY_EFFECTS)
        return refuse(out, to->name, "has too many effects: move some to one that it casts again");
    const ability_effect *list = effects.data;
    for (uint32_t e = 0; e < effects.count; e++) {
        if (list[e].kind == EFFECT_NONE) return refuse(out, to->name, "has an effect with no kind");
        to->effects[e] = list[e];
    }
    return true;
}

/// `taken` has a bit for each place that this entry's source has filled already.
static bool enter(arena *a, const ability *entry, uint64_t *taken, fault *out) {
    if (!entry->name[0] || entry->name[NAME_SIZE - 1])
        return refuse(out, entry->name, "needs a name of 1 to 31 bytes");
    uint32_t number = arena_find_ability(a, entry->name);
    if (!number && a->ability_count == MAX_ABILITIES)
        return refuse(out, entry->name, "does not fit: raise MAX_ABILITIES");
    if (!number) number = ++a->ability_count;
    uint64_t bit = UINT64_C(1) << (number - 1);
    if (*taken & bit) return refuse(out, entry->name, "is in the table twice: rename one");
    *taken |= bit;
    a->table[number - 1] = *entry;
    return true;
}

static bool is_amount(float value) {
    return value >= 0 && value < INFINITY;
}

/// NULL, or what is wrong.
static const char *link_effect(arena *a, const weft_world *world, uint32_t i, uint32_t e) {
    const ability_effect *effect = &a->table[i].effects[e];
    effect_kind kind = effect->kind;
    if ((uint32_t)kind >= EFFECT_KINDS || (uint32_t)effect->status >= STATUS_KINDS ||
        (uint32_t)effect->stat >= ALL_STATS || (uint32_t)effect->op > MODIFY_MULTIPLY ||
        (uint32_t)effect->event >= EVENT_KINDS)
        return "has an effect with an unknown kind, status, stat, op or event";
    if (!isfinite(effect->amount)) return "has an effect whose amount is not finite";
    if ((kind == EFFECT_SPAWN || kind == EFFECT_SUMMON) && effect->count > MAX_SPAWNS)
        return "spawns or summons more than 256 at once";
    bool repeats = kind == EFFECT_CAST_AGAIN && !effect->ability[0];
    uint32_t other = repeats ? i + 1 : arena_find_ability(a, effect->ability);
    if (!other && (effect->ability[0] || kind == EFFECT_SPAWN || kind == EFFECT_TRIGGER))
        return "spawns or casts an ability that is not in the table";
    a->links[i].abilities[e] = other;
    // A client has neither the prefabs nor a use for them.
    if (kind != EFFECT_SUMMON || a->is_client) return NULL;
    if (!weft_has(world, effect->prefab, WEFT_PREFAB)) return "summons what is not a prefab";
    const Body *body = weft_peek(world, effect->prefab, a->body);
    a->links[i].bodies[e] = body ? body->kind : BODY_KINDS;
    return NULL;
}

static const char *link_ability(arena *a, const weft_world *world, uint32_t i) {
    const ability *entry = &a->table[i];
    if ((uint32_t)entry->area >= AREA_KINDS) return "has an unknown area";
    const float amounts[] = {entry->mana,   entry->health,     entry->range,
                             entry->radius, entry->half_angle, entry->shake};
    for (size_t k = 0; k < sizeof amounts / sizeof *amounts; k++)
        if (!is_amount(amounts[k])) return "has a cost or a size that is negative or not finite";
    if (entry->needs_item[NAME_SIZE - 1] || entry->needs_zone[NAME_SIZE - 1])
        return "needs an item or a zone whose name is over 31 bytes";
    if (entry->liking > UINT32_MAX / MAX_ABILITIES) return "has too great a liking";
    if ((entry->hits & HITS_WORLD) && !a->realm.id && !a->is_client)
        return "targets the world: give an entity the component World";
    a->liking += entry->liking;
    ability_links *links = &a->links[i];
    *links = (ability_links){.terrain = table_terrain(a, entry->needs_zone, 0),
                             .demanding = entry->health > 0 || entry->gold ||
                                          entry->needs_item[0] || entry->needs_zone[0]};
    for (uint32_t e = 0; e < ABILITY_EFFECTS && entry->effects[e].kind != EFFECT_NONE; e++) {
        const char *why = link_effect(a, world, i, e);
        if (why) return why;
        links->effect_count++;
    }
    return NULL;
}

static bool read_batch(arena *a, weft_batch *b, uint64_t *taken, fault *out) {
    const Ability *definitions = WEFT_CONST_COLUMN(b, Ability, 0);
    const World *worlds = WEFT_CONST_COLUMN(b, World, 1);
    if (worlds) {
        a->realm = b->entities[0];
        a->fighter = weft_alive(b->world, worlds->fighter) ? worlds->fighter : WEFT_NO_ENTITY;
    }
    for (uint32_t i = 0; definitions && i < b->count; i++) {
        weft_span effects =
            weft_buffer_peek(b->world, b->entities[i], a->effects, sizeof(ability_effect));
        ability entry;
        if (!read_definition(&definitions[i], effects, &entry, out) ||
            !enter(a, &entry, taken, out))
            return false;
    }
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ability *)a)->name, ((const ability *)b)->name);
}

static bool read_table(arena *a, weft_world *world, fault *out) {
    a->ability_count = a->liking = 0;
    a->realm = a->fighter = WEFT_NO_ENTITY;
    a->has_own_table = false;
    uint64_t own = 0, defined = 0;
    for (const ability *entry = a->abilities; entry->name[0]; entry++)
        if (!enter(a, entry, &own, out)) return false;
    uint32_t first = a->ability_count;
    for (weft_iter it = weft_query_iter(world, a->definitions); weft_iter_next(&it);) {
        a->has_own_table = true;
        if (!read_batch(a, &it.batch, &defined, out)) return false;
    }
    // So a client, which gets them in any order, numbers them as its server does.
    qsort(a->table + first, a->ability_count - first, sizeof *a->table, by_name);
    for (uint32_t i = 0; i < a->ability_count; i++) {
        const char *why = link_ability(a, world, i);
        if (why) return refuse(out, a->table[i].name, why);
    }
    return true;
}

/// After a fault nothing can be cast, until the definition is mended.
static bool read_or_empty(arena *a, weft_world *world, fault *out) {
    if (read_table(a, world, out)) return true;
    a->ability_count = a->liking = 0;
    a->has_own_table = true;
    return false;
}

bool table_check(arena *a, weft_world *world) {
    fault found;
    return read_or_empty(a, world, &found) || arena_refuse(world, found.text);
}

void table_refresh(weft_batch *b) {
    arena *a = b->user;
    fault found;
    if (!a->has_own_table && !weft_query_count(b->world, a->definitions)) return;
    if (!read_or_empty(a, b->world, &found)) weft_batch_fail(b, WEFT_ERROR_ARGUMENT, found.text);
}

bool table_setup(arena *a, weft_world *world) {
    if (!a->abilities) a->abilities = arena_abilities;
    a->definitions =
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_ANY(WEFT_READ(a->definition)),
                                                              WEFT_ANY(WEFT_READ(a->world))}});
    return a->definitions.id && table_check(a, world);
}
