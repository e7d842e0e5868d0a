// The epidemic's rules. Each day: stages end and birthdays come; the infectious shed into the
// places where they are; everybody else may catch it there; and all are counted.
#include "epidemic.h"

#include <string.h>
#include <weft/act.h>
#include <weft/lattice.h>
#include <weft/math.h>
#include <weft/random.h>

// clang-format off
typedef struct Shedders { uint16_t count; } Shedders; ///< In a place, today.
typedef struct Source { uint64_t key; } Source;       ///< One of them, with the day's salt.
// clang-format on

enum { PERSON, HEALTH, RULES, TOTALS, SHEDDERS, SOURCE, DEATHS = SHEDDERS, BIRTHS }; // terms

#define KEY(rules, day, person, stream) ((weft_random_key){(rules)->seed, day, person, stream})

static uint16_t day_of_year(uint64_t day) {
    return (uint16_t)(1 + day % EPIDEMIC_YEAR);
}

static uint16_t end_of(uint8_t stage, const Rules *rules, uint64_t day, uint64_t key) {
    uint64_t extra =
        weft_random_poisson(KEY(rules, day, key, DRAW_LENGTH), EPIDEMIC_DAYS[stage] - 1);
    return day_of_year(day + 1 + extra);
}

/// The chance of dying within a year, by Gompertz's law. An illness has twice that chance.
static float mortality(uint8_t age) {
    return 5e-5f * weft_exp(0.09f * (float)age);
}

/// Pupils stay in their district. One worker in eight goes to each of the four next to it.
static uint32_t workplace(const Rules *rules, uint64_t key, uint32_t district, uint8_t age) {
    static const int ways[8] = {1, -1, EPIDEMIC_SIDE, -EPIDEMIC_SIDE};
    uint64_t bits = weft_random_bits(KEY(rules, 0, key, DRAW_WORK)), which = bits >> 32;
    if (age < 5 || age >= 65) return EPIDEMIC_NOWHERE;
    if (age < 18)
        return rules->first_class + district * rules->classes + (which * rules->classes >> 32);
    district = (district + EPIDEMIC_DISTRICTS + ways[bits % 8]) % EPIDEMIC_DISTRICTS;
    return rules->first_firm + district * rules->firms + (which * rules->firms >> 32);
}

/// From the low half of the day's draw: 8 bits for whether to travel, and 24 for where to go.
static uint32_t venue(const Rules *rules, uint32_t district, uint32_t bits) {
    uint32_t any = (bits >> 8) * (EPIDEMIC_DISTRICTS / 16); // a district, over 20 bits of fraction
    district = (bits & 255) < rules->travel ? any >> 20 : district;
    return rules->first_venue + district * rules->venues +
           (uint32_t)((uint64_t)(any & 0xfffff) * rules->venues >> 20);
}

/// Lists the rows whose flag is set, and starts to fetch their keys. To test all rows first, and
/// then visit the few that pass, is faster than one loop: the tests are vectorised, and no branch
/// guesses.
static uint32_t list_rows(const bool flags[WEFT_CHUNK_ROWS], const uint64_t *key, uint32_t *rows) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < WEFT_CHUNK_ROWS; first += 64) {
        uint64_t eights[8], mask = 0;
        memcpy(eights, flags + first, sizeof eights);
        for (int k = 0; k < 8; k++) mask |= eights[k] * 0x0102040810204080 >> 56 << 8 * k;
        for (; mask; mask &= mask - 1) rows[count++] = first + (uint32_t)__builtin_ctzll(mask);
    }
    for (uint32_t k = 0; k < count; k++) __builtin_prefetch(&key[rows[k]]);
    return count;
}

static uint32_t list_due(const weft_batch *b, const uint16_t *dates, const uint64_t *key,
                         uint32_t *rows) {
    bool due[WEFT_CHUNK_ROWS] = {0};
    uint16_t today = day_of_year(b->step);
    for (size_t i = 0; i < b->count; i++) due[i] = dates[i] == today;
    return list_rows(due, key, rows);
}

static void live(weft_batch *b) {
    const Rules *rules = WEFT_CONST_SINGLETON(b, Rules, RULES);
    const uint64_t *key = WEFT_LANE(b, Person, key, PERSON);
    const uint16_t *district = WEFT_LANE(b, Person, district, PERSON);
    uint8_t *age = WEFT_LANE(b, Person, age, PERSON), *stage = WEFT_LANE(b, Health, stage, HEALTH);
    uint16_t *until = WEFT_LANE(b, Health, until, HEALTH);
    bool dies[WEFT_CHUNK_ROWS] = {0};
    uint32_t rows[WEFT_CHUNK_ROWS], parents[WEFT_CHUNK_ROWS], births = 0, deaths = 0;
    for (uint32_t k = 0, due = list_due(b, until, key, rows); k < due; k++) {
        uint32_t i = rows[k];
        float fate = weft_random_uniform(KEY(rules, b->step, key[i], DRAW_FATE));
        deaths += dies[i] = rules->mortal && stage[i] == ILL && fate < 2 * mortality(age[i]);
        stage[i] = stage[i] == INFECTIOUS && fate >= EPIDEMIC_FALL_ILL ? RECOVERED : stage[i] + 1;
        until[i] = stage[i] == RECOVERED ? 0 : end_of(stage[i], rules, b->step, key[i]);
    }
    const uint16_t *birthday = WEFT_LANE(b, Person, birthday, PERSON);
    for (uint32_t k = 0, due = rules->mortal ? list_due(b, birthday, key, rows) : 0; k < due; k++) {
        uint32_t i = rows[k];
        if (dies[i]) continue;
        float fate = weft_random_uniform(KEY(rules, b->step, key[i], DRAW_LIFE));
        deaths += dies[i] = fate < mortality(++age[i]);
        if (age[i] == 5 || age[i] == 18 || age[i] == 65)
            WEFT_LANE(b, Person, work, PERSON)[i] = workplace(rules, key[i], district[i], age[i]);
        if (age[i] >= 20 && age[i] < 40 && fate >= 1 - EPIDEMIC_FERTILITY) parents[births++] = i;
    }
    Totals *totals = WEFT_PARTIAL(b, Totals, TOTALS);
    totals->deaths += deaths;
    totals->births += births;
    if (deaths) weft_batch_destroy(b, DEATHS, dies);
    if (!births) return;
    weft_batch_spawn(b, BIRTHS, &(weft_births_desc){.count = births, .parents = parents});
    Person *child = WEFT_NEWBORN(b, Person, PERSON);
    Health *health = WEFT_NEWBORN(b, Health, HEALTH);
    for (uint32_t i = 0; i < births; i++) {
        child[i].key = weft_random_bits(KEY(rules, b->step, child[i].key, DRAW_KEY));
        child[i].work = EPIDEMIC_NOWHERE;
        child[i].age = 0;
        health[i] = (Health){0};
    }
}

/// The greatest salted key in a place is that of a shedder chosen at random.
static void shed(weft_batch *b) {
    const Rules rules = *WEFT_CONST_SINGLETON(b, Rules, RULES);
    const uint64_t *key = WEFT_CONST_LANE(b, Person, key, PERSON);
    const uint32_t *home = WEFT_CONST_LANE(b, Person, home, PERSON);
    const uint32_t *work = WEFT_CONST_LANE(b, Person, work, PERSON);
    const uint16_t *district = WEFT_CONST_LANE(b, Person, district, PERSON);
    const uint8_t *stage = WEFT_CONST_LANE(b, Health, stage, HEALTH);
    uint64_t day = b->step, salt = weft_random_bits(KEY(&rules, day, 0, DRAW_SALT));
    uint64_t keys[3 * WEFT_CHUNK_ROWS];
    uint32_t rows[WEFT_CHUNK_ROWS], places[3 * WEFT_CHUNK_ROWS], count = 0;
    bool sheds[WEFT_CHUNK_ROWS] = {0};
    for (size_t i = 0; i < b->count; i++) sheds[i] = stage[i] == INFECTIOUS || stage[i] == ILL;
    for (uint32_t k = 0, shedders = list_rows(sheds, key, rows); k < shedders; k++) {
        uint32_t i = rows[k], bits = (uint32_t)weft_random_bits(KEY(&rules, day, key[i], DRAW_DAY));
        keys[count] = keys[count + 1] = keys[count + 2] = key[i] ^ salt;
        places[count] = home[i];
        places[count + 1] = venue(&rules, district[i], bits);
        places[count + 2] = work[i];
        count += 1 + (stage[i] == INFECTIOUS) * (1 + (work[i] != EPIDEMIC_NOWHERE));
    }
    weft_batch_scatter(b, SHEDDERS, &(weft_scatter_desc){count, .cells = places});
    weft_batch_scatter(b, SOURCE, &(weft_scatter_desc){count, .cells = places, .values = keys});
}

static float luck_of(uint64_t draw) {
    return (float)(int32_t)(draw >> 40) * 0x1p-24f;
}

static void expose(weft_batch *b) {
    const Rules rules = *WEFT_CONST_SINGLETON(b, Rules, RULES);
    const Shedders *shedders = WEFT_CONST_CELLS(b, Shedders, SHEDDERS).values;
    const Source *sources = WEFT_CONST_CELLS(b, Source, SOURCE).values;
    const uint64_t *key = WEFT_CONST_LANE(b, Person, key, PERSON);
    const uint16_t *district = WEFT_CONST_LANE(b, Person, district, PERSON);
    uint8_t *stage = WEFT_LANE(b, Health, stage, HEALTH);
    uint32_t rows[WEFT_CHUNK_ROWS], venues[WEFT_CHUNK_ROWS], count = b->count;
    const uint32_t *places[] = {WEFT_CONST_LANE(b, Person, home, PERSON),
                                WEFT_CONST_LANE(b, Person, work, PERSON), venues};
    uint64_t draws[WEFT_CHUNK_ROWS], salt = weft_random_bits(KEY(&rules, b->step, 0, DRAW_SALT));
    uint16_t met[EPIDEMIC_SETTINGS][WEFT_CHUNK_ROWS];
    float hazard[WEFT_CHUNK_ROWS];
    bool at_risk[WEFT_CHUNK_ROWS] = {0};
    weft_random_column(
        &(weft_random_column_desc){WEFT_RANDOM_BITS, KEY(&rules, b->step, 0, DRAW_DAY), .keys = key,
                                   .count = count, .isa = ((const epidemic *)b->user)->isa},
        draws, sizeof *draws);
    for (size_t i = 0; i < count; i++) venues[i] = venue(&rules, district[i], (uint32_t)draws[i]);
    for (size_t i = 0; i < count; i++)
        for (int s = 0; s < EPIDEMIC_SETTINGS; s++) met[s][i] = shedders[places[s][i]].count;
    // The chance, 1 - exp(-hazard), is below the hazard, so few rows need the exponential.
    for (size_t i = 0; i < count; i++) {
        hazard[i] = rules.hazards[0] * (float)met[0][i] + rules.hazards[1] * (float)met[1][i] +
                    rules.hazards[2] * (float)met[2][i];
        at_risk[i] = (luck_of(draws[i]) < hazard[i]) & (stage[i] == SUSCEPTIBLE);
    }
    uint64_t *infections = &WEFT_PARTIAL(b, Totals, TOTALS)->infections;
    for (uint32_t k = 0, listed = list_rows(at_risk, key, rows); k < listed; k++) {
        uint32_t i = rows[k];
        if (luck_of(draws[i]) >= 1 - weft_exp(-hazard[i])) continue;
        double weights[EPIDEMIC_SETTINGS];
        for (int s = 0; s < EPIDEMIC_SETTINGS; s++)
            weights[s] = rules.hazards[s] * (float)met[s][i];
        uint32_t setting =
            weft_random_choice(KEY(&rules, b->step, key[i], DRAW_SETTING), weights, 3);
        WEFT_LANE(b, Health, infector, HEALTH)[i] = sources[places[setting][i]].key ^ salt;
        WEFT_LANE(b, Health, setting, HEALTH)[i] = (uint8_t)setting;
        WEFT_LANE(b, Health, infected_on, HEALTH)[i] = (uint32_t)b->step;
        WEFT_LANE(b, Health, until, HEALTH)[i] = end_of(stage[i] = LATENT, &rules, b->step, key[i]);
        ++*infections;
    }
}

static void tally(weft_batch *b) {
    const uint16_t *district = WEFT_CONST_LANE(b, Person, district, PERSON);
    const uint8_t *age = WEFT_CONST_LANE(b, Person, age, PERSON);
    const uint8_t *stage = WEFT_CONST_LANE(b, Health, stage, HEALTH);
    uint32_t *table = (uint32_t *)WEFT_PARTIAL(b, Census, 2), count = b->count;
    uint16_t lines[WEFT_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        uint8_t band = (uint8_t)(age[i] < 80 ? age[i] : 80) / 10;
        lines[i] = (uint16_t)((district[i] * EPIDEMIC_BANDS + band) * EPIDEMIC_STAGES + stage[i]);
    }
    for (size_t i = 0; i < count; i++) table[lines[i]]++;
}

bool epidemic_setup(epidemic *sim, weft_world *world) {
    sim->person = WEFT_COMPONENT(
        world, Person, .kind = WEFT_KIND_SPLIT,
        .fields = {WEFT_FIELD(Person, key, WEFT_U64), WEFT_FIELD(Person, home, WEFT_U32),
                   WEFT_FIELD(Person, work, WEFT_U32), WEFT_FIELD(Person, district, WEFT_U16),
                   WEFT_FIELD(Person, birthday, WEFT_U16), WEFT_FIELD(Person, age, WEFT_U8)});
    sim->health = WEFT_COMPONENT(
        world, Health, .kind = WEFT_KIND_SPLIT,
        .fields = {WEFT_FIELD(Health, infector, WEFT_U64),
                   WEFT_FIELD(Health, infected_on, WEFT_U32), WEFT_FIELD(Health, until, WEFT_U16),
                   WEFT_FIELD(Health, stage, WEFT_U8), WEFT_FIELD(Health, setting, WEFT_U8)});
    sim->totals = WEFT_COMPONENT(world, Totals,
                                 .fields = {WEFT_FIELD(Totals, infections, WEFT_U64),
                                            WEFT_FIELD(Totals, births, WEFT_U64),
                                            WEFT_FIELD(Totals, deaths, WEFT_U64)});
    sim->rules = WEFT_COMPONENT(world, Rules);
    sim->census = WEFT_COMPONENT(world, Census, .fields = {WEFT_FIELD(Census, people, WEFT_U32)});
    sim->shedders =
        WEFT_COMPONENT(world, Shedders, .fields = {WEFT_FIELD(Shedders, count, WEFT_U16)});
    sim->source = WEFT_COMPONENT(world, Source, .fields = {WEFT_FIELD(Source, key, WEFT_U64)});
    weft_term person = WEFT_READ(sim->person), health = WEFT_READ(sim->health);
    weft_term rules = WEFT_READ_SINGLETON(sim->rules);
    weft_term totals = WEFT_ACCUMULATE(WEFT_ADDS_INTEGERS(WEFT_REDUCE(sim->totals, NULL)));
    const weft_system_desc systems[] = {
        {"live",
         {WEFT_WRITE(sim->person), WEFT_WRITE(sim->health), rules, totals, WEFT_DEATHS,
          WEFT_BIRTHS},
         .each = live,
         .phase = WEFT_PHASE_EARLY},
        {"shed",
         {person, health, rules, totals,
          WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_ADD, sim->shedders, Shedders, count)),
          WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_MAX, sim->source, Source, key))},
         .each = shed},
        {"expose",
         {person, WEFT_WRITE(sim->health), rules, totals, WEFT_READ_LATTICE(sim->shedders),
          WEFT_READ_LATTICE(sim->source)},
         .each = expose,
         .user = sim},
        {"tally",
         {person, health, WEFT_ADDS_INTEGERS(WEFT_REDUCE(sim->census, NULL))},
         .each = tally}};
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        if (!weft_system_add(world, &systems[i]).id) return false;
    sim->people = weft_query_create(world, &(weft_query_desc){{person, health}});
    return sim->people.id;
}

static Person founder(const Rules *rules, uint32_t n, uint32_t people) {
    uint64_t key = weft_random_bits(KEY(rules, 0, n, DRAW_KEY));
    uint16_t district = (uint16_t)((uint64_t)(n / 20) * EPIDEMIC_DISTRICTS / ((people + 19) / 20));
    uint8_t age = (uint8_t)(EPIDEMIC_CHILDREN >> n % 20 & 1 ? key % 18 : 18 + key % 67);
    return (Person){key,
                    1 + n / 20 * 8 + EPIDEMIC_HOUSEHOLDS[n % 20],
                    workplace(rules, key, district, age),
                    district,
                    day_of_year(key >> 32),
                    age};
}

bool epidemic_populate(const epidemic *sim, weft_world *world, const epidemic_desc *desc) {
    Rules rules = epidemic_rules(desc);
    weft_lattice_desc places = {{rules.places}};
    bool failed = weft_singleton_set(world, sim->rules, &rules, sizeof rules) ||
                  weft_lattice_set(world, sim->shedders, &places) ||
                  weft_lattice_set(world, sim->source, &places);
    Person people[WEFT_CHUNK_ROWS];
    Health health[WEFT_CHUNK_ROWS];
    weft_spawn_desc some = {.with = {{sim->person, people, .per_entity = true},
                                     {sim->health, health, .per_entity = true}}};
    for (uint32_t n = 0, cases = 0; n < desc->people && !failed;) {
        for (some.count = 0; some.count < WEFT_CHUNK_ROWS && n < desc->people; some.count++, n++) {
            people[some.count] = founder(&rules, n, desc->people);
            health[some.count] = (Health){0};
            // Each set of first cases is as likely as any other.
            if (weft_random_below(KEY(&rules, 0, n, DRAW_FATE), desc->people - n) >=
                desc->infected - cases)
                continue;
            health[some.count] = (Health){
                .until = end_of(LATENT, &rules, 0, people[some.count].key), LATENT, FROM_ABROAD};
            cases++;
        }
        failed = weft_spawn(world, &some, NULL);
    }
    return !failed;
}
