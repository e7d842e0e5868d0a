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

// Positions of terms.
enum { KEY, PLACES, STATUS, DATES, INFECTION, RULES, SHEDDERS, SOURCE, TOTALS };
enum { DEATHS = SHEDDERS, BIRTHS };

#define DRAW(rules, day, person, stream) ((weft_random_key){(rules)->seed, day, person, stream})

static uint16_t day_of_year(uint64_t day) {
    return (uint16_t)(1 + day % EPIDEMIC_YEAR);
}

static uint16_t end_of(uint8_t stage, const Rules *rules, uint64_t day, uint64_t key) {
    uint64_t extra =
        weft_random_poisson(DRAW(rules, day, key, DRAW_LENGTH), EPIDEMIC_DAYS[stage] - 1);
    return day_of_year(day + 1 + extra);
}

/// The chance of dying within a year, by Gompertz's law. An illness has twice that chance.
static float mortality(uint8_t age) {
    return 5e-5f * weft_exp(0.09f * (float)age);
}

/// Pupils stay in their district. One worker in eight goes to each of the four next to it.
static uint32_t workplace(const Rules *rules, uint64_t key, uint32_t district, uint8_t age) {
    static const int ways[8] = {1, -1, EPIDEMIC_SIDE, -EPIDEMIC_SIDE};
    uint64_t bits = weft_random_bits(DRAW(rules, 0, key, DRAW_WORK)), which = bits >> 32;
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

/// Lists the rows whose flag is set, and starts to fetch them. To test all rows first, and
/// then visit the few that pass, is faster than one loop: the tests are vectorised, and no branch
/// guesses.
static uint32_t list_rows(weft_batch *b, const bool flags[WEFT_CHUNK_ROWS], uint32_t *rows) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < WEFT_CHUNK_ROWS; first += 64) {
        uint64_t eights[8], mask = 0;
        memcpy(eights, flags + first, sizeof eights);
        for (int k = 0; k < 8; k++) mask |= eights[k] * 0x0102040810204080 >> 56 << 8 * k;
        for (; mask; mask &= mask - 1) rows[count++] = first + (uint32_t)__builtin_ctzll(mask);
    }
    const Key *key = WEFT_CONST_COLUMN(b, Key, KEY);
    const Places *own = WEFT_CONST_COLUMN(b, Places, PLACES);
    for (uint32_t k = 0; k < count; k++) {
        __builtin_prefetch(&key[rows[k]]);
        __builtin_prefetch(&own[rows[k]]);
    }
    return count;
}

static void live(weft_batch *b) {
    const Rules *rules = WEFT_CONST_SINGLETON(b, Rules, RULES);
    const Key *key = WEFT_CONST_COLUMN(b, Key, KEY);
    Status *status = WEFT_COLUMN(b, Status, STATUS);
    Dates *dates = WEFT_COLUMN(b, Dates, DATES);
    bool due[WEFT_CHUNK_ROWS] = {0}, dies[WEFT_CHUNK_ROWS] = {0};
    uint32_t rows[WEFT_CHUNK_ROWS], parents[WEFT_CHUNK_ROWS], births = 0, deaths = 0;
    uint16_t today = day_of_year(b->step);
    for (size_t i = 0; i < b->count; i += 16) __builtin_prefetch(&status[i]);
    for (size_t i = 0; i < b->count; i++)
        due[i] = (dates[i].until == today) | (dates[i].birthday == today);
    for (uint32_t k = 0, listed = list_rows(b, due, rows); k < listed; k++) {
        uint32_t i = rows[k];
        Status *s = &status[i];
        if (dates[i].until == today) {
            float fate = weft_random_uniform(DRAW(rules, b->step, key[i].bits, DRAW_FATE));
            dies[i] = rules->mortal && s->stage == ILL && fate < 2 * mortality(s->age);
            s->stage =
                s->stage == INFECTIOUS && fate >= EPIDEMIC_FALL_ILL ? RECOVERED : s->stage + 1;
            dates[i].until =
                s->stage == RECOVERED ? 0 : end_of(s->stage, rules, b->step, key[i].bits);
        }
        if (dates[i].birthday == today && rules->mortal && !dies[i]) {
            float fate = weft_random_uniform(DRAW(rules, b->step, key[i].bits, DRAW_LIFE));
            dies[i] = fate < mortality(++s->age);
            if (s->age == 5 || s->age == 18 || s->age == 65) WEFT_COLUMN(b, Places, PLACES)
            [i].work = workplace(rules, key[i].bits, s->district, s->age);
            if (s->age >= 20 && s->age < 40 && fate >= 1 - EPIDEMIC_FERTILITY)
                parents[births++] = i;
        }
        deaths += dies[i];
        if (dies[i]) s->stage = RECOVERED; // The row stays until the phase ends, and must not shed.
    }
    Totals *totals = WEFT_PARTIAL(b, Totals, TOTALS);
    totals->deaths += deaths;
    totals->births += births;
    if (deaths) weft_batch_deaths(b, DEATHS, dies);
    if (births)
        weft_batch_births(b, BIRTHS, &(weft_births_desc){.count = births, .parents = parents});
    for (uint32_t k = 0; k < births; k++) { // Each starts as a copy of its parent.
        WEFT_NEWBORN(b, Key, KEY)
        [k].bits = weft_random_bits(DRAW(rules, b->step, key[parents[k]].bits, DRAW_KEY));
        WEFT_NEWBORN(b, Places, PLACES)[k].work = EPIDEMIC_NOWHERE;
        WEFT_NEWBORN(b, Status, STATUS)[k] = (Status){status[parents[k]].district};
        WEFT_NEWBORN(b, Dates, DATES)[k].until = 0;
        WEFT_NEWBORN(b, Infection, INFECTION)[k] = (Infection){0};
    }
}

/// The greatest salted key in a place is that of a shedder chosen at random.
static void shed(weft_batch *b) {
    const Rules rules = *WEFT_CONST_SINGLETON(b, Rules, RULES);
    const Key *key = WEFT_CONST_COLUMN(b, Key, KEY);
    const Places *own = WEFT_CONST_COLUMN(b, Places, PLACES);
    const Status *status = WEFT_CONST_COLUMN(b, Status, STATUS);
    uint64_t day = b->step, salt = weft_random_bits(DRAW(&rules, day, 0, DRAW_SALT));
    uint64_t keys[3 * WEFT_CHUNK_ROWS];
    uint32_t rows[WEFT_CHUNK_ROWS], places[3 * WEFT_CHUNK_ROWS], count = 0;
    bool sheds[WEFT_CHUNK_ROWS] = {0};
    for (size_t i = 0; i < b->count; i++)
        sheds[i] = status[i].stage == INFECTIOUS || status[i].stage == ILL;
    for (uint32_t k = 0, listed = list_rows(b, sheds, rows); k < listed; k++) {
        uint32_t i = rows[k],
                 bits = (uint32_t)weft_random_bits(DRAW(&rules, day, key[i].bits, DRAW_DAY));
        keys[count] = keys[count + 1] = keys[count + 2] = key[i].bits ^ salt;
        places[count] = own[i].home;
        places[count + 1] = venue(&rules, status[i].district, bits);
        places[count + 2] = own[i].work;
        count += 1 + (status[i].stage == INFECTIOUS) * (1 + (own[i].work != EPIDEMIC_NOWHERE));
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
    const Key *key = WEFT_CONST_COLUMN(b, Key, KEY);
    const Places *own = WEFT_CONST_COLUMN(b, Places, PLACES);
    Status *status = WEFT_COLUMN(b, Status, STATUS);
    uint32_t rows[WEFT_CHUNK_ROWS], venues[WEFT_CHUNK_ROWS], count = b->count;
    uint64_t draws[WEFT_CHUNK_ROWS], salt = weft_random_bits(DRAW(&rules, b->step, 0, DRAW_SALT));
    uint16_t met[EPIDEMIC_SETTINGS][WEFT_CHUNK_ROWS];
    float hazard[WEFT_CHUNK_ROWS];
    bool at_risk[WEFT_CHUNK_ROWS] = {0};
    weft_random_column_desc daily = {WEFT_RANDOM_BITS, DRAW(&rules, b->step, 0, DRAW_DAY),
                                     .keys = &key->bits, count};
    daily.isa = ((const epidemic *)b->user)->isa;
    weft_random_column(&daily, draws, sizeof *draws);
    for (size_t i = 0; i < count; i++)
        venues[i] = venue(&rules, status[i].district, (uint32_t)draws[i]);
    for (size_t i = 0; i < count; i++) {
        met[AT_HOME][i] = shedders[own[i].home].count;
        met[AT_WORK][i] = shedders[own[i].work].count;
        met[AT_VENUE][i] = shedders[venues[i]].count;
    }
    // The chance, 1 - exp(-hazard), is below the hazard, so few rows need the exponential.
    for (size_t i = 0; i < count; i++) {
        hazard[i] = rules.hazards[0] * (float)met[0][i] + rules.hazards[1] * (float)met[1][i] +
                    rules.hazards[2] * (float)met[2][i];
        at_risk[i] = (luck_of(draws[i]) < hazard[i]) & (status[i].stage == SUSCEPTIBLE);
    }
    uint64_t *infections = &WEFT_PARTIAL(b, Totals, TOTALS)->infections;
    for (uint32_t k = 0, listed = list_rows(b, at_risk, rows); k < listed; k++) {
        uint32_t i = rows[k], places[] = {own[i].home, own[i].work, venues[i]};
        if (luck_of(draws[i]) >= 1 - weft_exp(-hazard[i])) continue;
        double weights[EPIDEMIC_SETTINGS];
        for (int s = 0; s < EPIDEMIC_SETTINGS; s++)
            weights[s] = rules.hazards[s] * (float)met[s][i];
        uint32_t setting =
            weft_random_choice(DRAW(&rules, b->step, key[i].bits, DRAW_SETTING), weights, 3);
        status[i].stage = LATENT;
        WEFT_COLUMN(b, Dates, DATES)[i].until = end_of(LATENT, &rules, b->step, key[i].bits);
        WEFT_COLUMN(b, Infection, INFECTION)
        [i] = (Infection){sources[places[setting]].key ^ salt, (uint32_t)b->step, (uint8_t)setting};
        ++*infections;
    }
}

static void tally(weft_batch *b) {
    const Status *status = WEFT_CONST_COLUMN(b, Status, 0);
    uint32_t *table = (uint32_t *)WEFT_PARTIAL(b, Census, 1), count = b->count;
    uint16_t lines[WEFT_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        uint8_t band = (uint8_t)(status[i].age < 80 ? status[i].age : 80) / 10;
        lines[i] = (uint16_t)((status[i].district * EPIDEMIC_BANDS + band) * EPIDEMIC_STAGES +
                              status[i].stage);
    }
    for (size_t i = 0; i < count; i++) table[lines[i]]++;
}

const char *const epidemic_stage_names[] = {"susceptible", "latent", "infectious", "ill",
                                            "recovered"};

bool epidemic_setup(epidemic *sim, weft_world *world) {
    weft_choice stages[EPIDEMIC_STAGES + 1] = {0};
    for (int i = 0; i < EPIDEMIC_STAGES; i++) stages[i] = (weft_choice){epidemic_stage_names[i], i};
    sim->key = WEFT_COMPONENT(world, Key, .fields = {WEFT_FIELD(Key, bits, WEFT_U64)});
    sim->places = WEFT_COMPONENT(
        world, Places,
        .fields = {WEFT_FIELD(Places, home, WEFT_U32), WEFT_FIELD(Places, work, WEFT_U32)});
    sim->status = WEFT_COMPONENT(world, Status,
                                 .fields = {WEFT_FIELD(Status, district, WEFT_U16),
                                            WEFT_FIELD(Status, age, WEFT_U8),
                                            WEFT_ENUM(Status, stage, WEFT_U8, stages)});
    sim->dates = WEFT_COMPONENT(
        world, Dates,
        .fields = {WEFT_FIELD(Dates, birthday, WEFT_U16), WEFT_FIELD(Dates, until, WEFT_U16)});
    sim->infection = WEFT_COMPONENT(world, Infection,
                                    .fields = {WEFT_FIELD(Infection, infector, WEFT_U64),
                                               WEFT_FIELD(Infection, day, WEFT_U32),
                                               WEFT_FIELD(Infection, setting, WEFT_U8)});
    sim->totals = WEFT_COMPONENT(world, Totals,
                                 .fields = {WEFT_FIELD(Totals, infections, WEFT_U64),
                                            WEFT_FIELD(Totals, births, WEFT_U64),
                                            WEFT_FIELD(Totals, deaths, WEFT_U64)});
    sim->rules = WEFT_COMPONENT(world, Rules);
    sim->census = WEFT_COMPONENT(world, Census, .fields = {WEFT_FIELD(Census, people, WEFT_U32)});
    sim->shedders =
        WEFT_COMPONENT(world, Shedders, .fields = {WEFT_FIELD(Shedders, count, WEFT_U16)});
    sim->source = WEFT_COMPONENT(world, Source, .fields = {WEFT_FIELD(Source, key, WEFT_U64)});
    weft_term key = WEFT_READ(sim->key), places = WEFT_READ(sim->places),
              status = WEFT_READ(sim->status);
    weft_term dates = WEFT_READ(sim->dates), infection = WEFT_READ(sim->infection),
              rules = WEFT_READ_SINGLETON(sim->rules);
    weft_term totals = WEFT_ACCUMULATE(WEFT_ADDS_INTEGERS(WEFT_REDUCE(sim->totals, NULL)));
    // clang-format off
    const weft_system_desc systems[] = {
        {"live", {key, WEFT_WRITE(sim->places), WEFT_WRITE(sim->status), WEFT_WRITE(sim->dates),
                  infection, rules, WEFT_DEATHS, WEFT_BIRTHS, totals},
         .each = live, .phase = WEFT_PHASE_EARLY},
        {"shed", {key, places, status, dates, infection, rules,
          WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_ADD, sim->shedders, Shedders, count)),
          WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_MAX, sim->source, Source, key))},
         .each = shed, .phase = WEFT_PHASE_EARLY},
        {"expose", {key, places, WEFT_WRITE(sim->status), WEFT_WRITE(sim->dates),
                    WEFT_WRITE(sim->infection), rules, WEFT_READ_LATTICE(sim->shedders),
                    WEFT_READ_LATTICE(sim->source), totals}, .each = expose, .user = sim},
        {"tally", {status, WEFT_ADDS_INTEGERS(WEFT_REDUCE(sim->census, NULL))}, .each = tally}};
    // clang-format on
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        if (!weft_system_add(world, &systems[i]).id) return false;
    sim->people =
        weft_query_create(world, &(weft_query_desc){{key, places, status, dates, infection}});
    return sim->people.id;
}

#define OWN(type, term) WEFT_COLUMN(b, type, term)[i]
bool epidemic_populate(const epidemic *sim, weft_world *world, const epidemic_desc *desc) {
    Rules rules = epidemic_rules(desc);
    weft_spawn_desc all = {
        desc->people,
        .with = {{sim->key}, {sim->places}, {sim->status}, {sim->dates}, {sim->infection}}};
    if (weft_singleton_set(world, sim->rules, &rules, sizeof rules) ||
        weft_lattice_set(world, sim->shedders, &(weft_lattice_desc){{rules.places}}) ||
        weft_lattice_set(world, sim->source, &(weft_lattice_desc){{rules.places}}) ||
        weft_spawn(world, &all, NULL))
        return false;
    weft_query_desc writing = {0};
    for (int term = KEY; term <= INFECTION; term++)
        writing.terms[term] = WEFT_WRITE(all.with[term].component);
    weft_iter it = weft_query_iter(world, weft_query_create(world, &writing));
    for (uint32_t n = 0, cases = desc->infected, twenties = (desc->people + 19) / 20;
         weft_iter_next(&it);) {
        weft_batch *b = &it.batch;
        for (uint32_t i = 0; i < b->count; i++, n++) {
            uint64_t key = OWN(Key, KEY).bits = weft_random_bits(DRAW(&rules, 0, n, DRAW_KEY));
            uint16_t district = (uint16_t)((uint64_t)(n / 20) * EPIDEMIC_DISTRICTS / twenties);
            uint8_t age = (uint8_t)(EPIDEMIC_CHILDREN >> n % 20 & 1 ? key % 18 : 18 + key % 67);
            // Each set of first cases is as likely as any other.
            bool is_case =
                weft_random_below(DRAW(&rules, 0, n, DRAW_FATE), desc->people - n) < cases;
            cases -= is_case;
            OWN(Places, PLACES) = (Places){1 + n / 20 * 8 + EPIDEMIC_HOUSEHOLDS[n % 20],
                                           workplace(&rules, key, district, age)};
            OWN(Status, STATUS) = (Status){district, age, is_case ? LATENT : SUSCEPTIBLE};
            OWN(Dates, DATES) =
                (Dates){day_of_year(key >> 32), is_case ? end_of(LATENT, &rules, 0, key) : 0};
            if (is_case) OWN(Infection, INFECTION).setting = FROM_ABROAD;
        }
    }
    return it.status == WEFT_OK;
}
