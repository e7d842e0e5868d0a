// The epidemic on flat arrays, on one thread. Dates and stages are searched a vector at a time,
// shedding writes straight into the places, and one pass over a block exposes and counts it.
#include "epidemic_arrays.h"

#include <stdlib.h>
#include <string.h>
#include <weft/math.h>
#include <weft/random.h>

enum { BLOCK = 1024, LANES = 64 };

static inline weft_random_key key_for(const epidemic_twin *t, uint64_t person, uint32_t stream) {
    return (weft_random_key){t->rules.seed, t->day, person, stream};
}

static inline uint64_t timeless_bits(const epidemic_twin *t, uint64_t person, uint32_t stream) {
    return weft_random_bits((weft_random_key){t->rules.seed, 0, person, stream});
}

static inline uint32_t scale(uint64_t fraction, uint32_t range, int bits) {
    return (uint32_t)(fraction * range >> bits);
}

static void begin_stage(epidemic_twin *t, uint32_t i, uint8_t stage) {
    t->stage[i] = stage;
    t->until[i] = 0;
    if (stage == RECOVERED) return;
    uint64_t days =
        1 + weft_random_poisson(key_for(t, t->key[i], DRAW_LENGTH), EPIDEMIC_DAYS[stage] - 1);
    t->until[i] = (uint16_t)((t->day + days) % EPIDEMIC_YEAR + 1);
}

static inline void find_work(epidemic_twin *t, uint32_t i) {
    const Rules *r = &t->rules;
    uint32_t district = t->district[i], age = t->age[i];
    uint64_t bits = timeless_bits(t, t->key[i], DRAW_WORK);
    static const uint16_t commutes[8] = {1, EPIDEMIC_DISTRICTS - 1, EPIDEMIC_SIDE,
                                         EPIDEMIC_DISTRICTS - EPIDEMIC_SIDE};
    uint32_t firm = r->first_firm +
                    (district + commutes[bits & 7]) % EPIDEMIC_DISTRICTS * r->firms +
                    scale(bits >> 32, r->firms, 32);
    uint32_t school = r->first_class + district * r->classes + scale(bits >> 32, r->classes, 32);
    t->work[i] = (age < 18 ? school : firm) & -(uint32_t)(age - 5 < 60);
}

static inline uint32_t visit(const Rules *r, uint32_t district, uint32_t bits) {
    // 400 is 25 times 16, so this fits 32 bits and the loop around it can be vectorised.
    uint32_t spread = (bits >> 8) * (EPIDEMIC_DISTRICTS / 16);
    if ((uint8_t)bits < r->travel) district = spread >> 20;
    return r->first_venue + district * r->venues + scale(spread & 0xfffff, r->venues, 20);
}

// Room that is never used is never touched. The arrays are padded for the vector searches.
static bool reserve(epidemic_twin *t, uint32_t count) {
    if (count + LANES <= t->capacity) return true;
    uint32_t capacity = count + count / 8 + 2 * BLOCK;
#define GROW(type, name)                                                                           \
    {                                                                                              \
        void *grown = calloc(capacity, sizeof(type));                                              \
        if (!grown) return false;                                                                  \
        if (t->name) memcpy(grown, t->name, t->count * sizeof(type));                              \
        free(t->name);                                                                             \
        t->name = grown;                                                                           \
    }
    TWIN_FIELDS(GROW)
    t->capacity = capacity;
    return true;
}

static void copy_person(epidemic_twin *t, uint32_t to, uint32_t from) {
#define COPY(type, name) t->name[to] = t->name[from];
    TWIN_FIELDS(COPY)
}

static void clear_health(epidemic_twin *t, uint32_t i) {
    t->infector[i] = t->infected_on[i] = t->until[i] = t->stage[i] = t->setting[i] = 0;
}

void epidemic_twin_destroy(epidemic_twin *t) {
    if (!t) return;
#define FREE(type, name) free(t->name);
    TWIN_FIELDS(FREE)
    free(t->shedders);
    free(t->source);
    free(t);
}

static void found(epidemic_twin *t, uint32_t people, uint32_t cases) {
    uint32_t groups = (people + 19) / 20;
    for (uint32_t group = 0, i = 0; group < groups; group++) {
        uint16_t district = (uint16_t)((uint64_t)group * EPIDEMIC_DISTRICTS / groups);
        for (uint32_t member = 0; member < 20 && i < people; member++, i++) {
            uint64_t key = t->key[i] = timeless_bits(t, i, DRAW_KEY);
            t->age[i] = (uint8_t)(EPIDEMIC_CHILDREN & 1 << member ? key % 18 : key % 67 + 18);
            t->birthday[i] = (uint16_t)((key >> 32) % EPIDEMIC_YEAR + 1);
            t->home[i] = group * 8 + EPIDEMIC_HOUSEHOLDS[member] + 1;
            t->district[i] = district;
            find_work(t, i);
            if (weft_random_below(key_for(t, i, DRAW_FATE), people - i) >= cases) continue;
            begin_stage(t, i, LATENT);
            t->setting[i] = FROM_ABROAD;
            cases--;
        }
    }
    t->count = people;
}

epidemic_twin *epidemic_twin_create(const epidemic_desc *desc) {
    epidemic_twin *t = calloc(1, sizeof *t);
    if (!t) return NULL;
    t->rules = epidemic_rules(desc);
    t->shedders = calloc(t->rules.places, sizeof *t->shedders);
    t->source = calloc(t->rules.places, sizeof *t->source);
    if (t->shedders && t->source && reserve(t, desc->people)) {
        found(t, desc->people, desc->infected);
        return t;
    }
    epidemic_twin_destroy(t);
    return NULL;
}

static float yearly_deaths(uint32_t age) {
    return weft_exp((float)age * 0.09f) * 5e-5f;
}

// True if the person dies.
static bool end_stage(epidemic_twin *t, uint32_t i) {
    float fate = weft_random_uniform(key_for(t, t->key[i], DRAW_FATE));
    if (t->stage[i] == LATENT) {
        begin_stage(t, i, INFECTIOUS);
    } else if (t->stage[i] == INFECTIOUS) {
        begin_stage(t, i, fate < EPIDEMIC_FALL_ILL ? ILL : RECOVERED);
    } else {
        begin_stage(t, i, RECOVERED);
        return t->rules.mortal && fate < 2 * yearly_deaths(t->age[i]);
    }
    return false;
}

// True if the person dies. There must be room for a child.
static bool grow_older(epidemic_twin *t, uint32_t i) {
    float fate = weft_random_uniform(key_for(t, t->key[i], DRAW_LIFE));
    uint32_t age = ++t->age[i];
    if (age == 5 || age == 18 || age == 65) find_work(t, i);
    if (age - 20 < 20 && fate >= 1 - EPIDEMIC_FERTILITY) {
        uint32_t child = t->count++;
        copy_person(t, child, i);
        clear_health(t, child);
        t->key[child] = weft_random_bits(key_for(t, t->key[i], DRAW_KEY));
        t->work[child] = t->age[child] = 0;
        t->totals.births++;
    }
    return fate < yearly_deaths(age);
}

// Bit `bit` of each of 64 bytes.
static inline uint64_t gather_bits(const uint8_t *bytes, int bit) {
    uint64_t gathered = 0, word;
    for (size_t at = 0; at < LANES; at += 8) {
        memcpy(&word, bytes + at, sizeof word);
        gathered |= ((word >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56) << at;
    }
    return gathered;
}

// Those of a block whose stage ends today or who have a birthday. It prefetches what they need.
static uint32_t list_due(const epidemic_twin *t, uint32_t first, uint32_t end, uint16_t today,
                         uint32_t *listed) {
    uint32_t count = 0;
    for (; first < end; first += LANES) {
        const uint16_t *until = t->until + first, *birthday = t->birthday + first;
        uint8_t due[LANES];
        for (size_t k = 0; k < LANES; k++) due[k] = (until[k] == today) | (birthday[k] == today);
        for (uint64_t left = gather_bits(due, 0); left; left &= left - 1) {
            uint32_t i = listed[count] = first + (uint32_t)__builtin_ctzll(left);
            __builtin_prefetch(&t->key[i]);
            __builtin_prefetch(&t->stage[i]);
            count += i < end;
        }
    }
    return count;
}

// From the last person down, so that whoever fills the place of the dead has had a turn.
static bool pass_day(epidemic_twin *t) {
    uint16_t today = (uint16_t)(t->day % EPIDEMIC_YEAR + 1);
    for (uint32_t end = t->count, first, listed[BLOCK]; end > 0; end = first) {
        first = (end - 1) / BLOCK * BLOCK;
        if (!reserve(t, t->count + BLOCK)) return false;
        for (uint32_t left = list_due(t, first, end, today, listed); left > 0; left--) {
            uint32_t i = listed[left - 1];
            if (!(t->until[i] == today && end_stage(t, i)) &&
                !(t->birthday[i] == today && t->rules.mortal && grow_older(t, i)))
                continue;
            copy_person(t, i, --t->count);
            t->totals.deaths++;
        }
    }
    return true;
}

static inline void shed_into(epidemic_twin *t, uint32_t place, uint64_t salted) {
    uint64_t known = t->source[place] & -(uint64_t)(t->shedders[place]++ != 0);
    t->source[place] = known > salted ? known : salted;
}

static void shed(epidemic_twin *t, uint64_t salt) {
    _Static_assert(INFECTIOUS == 2 && ILL == 3 && RECOVERED == 4, "one bit tells who sheds");
    memset(t->shedders, 0, t->rules.places * sizeof *t->shedders);
    memset(t->stage + t->count, 0, LANES);
    const Rules r = t->rules;
    for (uint32_t first = 0, people = t->count, day = t->day; first < people; first += LANES) {
        uint64_t all = gather_bits(t->stage + first, 1);
        uint64_t going_out = all & ~gather_bits(t->stage + first, 0);
        for (; all; all &= all - 1) {
            uint32_t i = first + (uint32_t)__builtin_ctzll(all);
            shed_into(t, t->home[i], t->key[i] ^ salt);
        }
        for (; going_out; going_out &= going_out - 1) {
            uint32_t i = first + (uint32_t)__builtin_ctzll(going_out);
            uint64_t key = t->key[i],
                     bits = weft_random_bits((weft_random_key){r.seed, day, key, DRAW_DAY});
            shed_into(t, visit(&r, t->district[i], (uint32_t)bits), key ^ salt);
            shed_into(t, t->work[i], key ^ salt);
        }
    }
    t->shedders[EPIDEMIC_NOWHERE] = 0;
}

static void maybe_infect(epidemic_twin *t, uint32_t i, uint32_t venue, float luck, uint64_t salt) {
    const uint32_t places[EPIDEMIC_SETTINGS] = {t->home[i], t->work[i], venue};
    double weights[EPIDEMIC_SETTINGS];
    float hazard = 0;
    for (int s = 0; s < EPIDEMIC_SETTINGS; s++) {
        weights[s] = t->rules.hazards[s] * (float)t->shedders[places[s]];
        hazard += (float)weights[s];
    }
    if (luck >= 1 - weft_exp(-hazard)) return;
    t->setting[i] = (uint8_t)weft_random_choice(key_for(t, t->key[i], DRAW_SETTING), weights,
                                                EPIDEMIC_SETTINGS);
    t->infector[i] = t->source[places[t->setting[i]]] ^ salt;
    t->infected_on[i] = t->day;
    begin_stage(t, i, LATENT);
    t->totals.infections++;
}

// Short loops, so that the compiler vectorises all but the loads from the places.
static void expose(epidemic_twin *t, uint32_t first, uint32_t count, uint64_t salt) {
    uint64_t draws[BLOCK];
    uint32_t venues[BLOCK];
    uint16_t at_home[BLOCK], at_work[BLOCK], at_venue[BLOCK];
    uint8_t at_risk[BLOCK];
    const Rules r = t->rules;
    const uint16_t *shedders = t->shedders, *district = t->district + first;
    const uint32_t *home = t->home + first, *work = t->work + first;
    const uint8_t *stage = t->stage + first;
    weft_random_column(&(weft_random_column_desc){WEFT_RANDOM_BITS, key_for(t, 0, DRAW_DAY),
                                                  .keys = t->key + first, .count = count},
                       draws, sizeof *draws);
    for (uint32_t i = 0; i < count; i++) venues[i] = visit(&r, district[i], (uint32_t)draws[i]);
    for (uint32_t i = 0; i < count; i++) {
        at_home[i] = shedders[home[i]];
        at_work[i] = shedders[work[i]];
        at_venue[i] = shedders[venues[i]];
    }
    for (uint32_t i = 0; i < count; i++) {
        float hazard = r.hazards[AT_HOME] * (float)at_home[i] +
                       r.hazards[AT_WORK] * (float)at_work[i] +
                       r.hazards[AT_VENUE] * (float)at_venue[i];
        at_risk[i] =
            ((float)(int32_t)(draws[i] >> 40) * 0x1p-24f < hazard) & (stage[i] == SUSCEPTIBLE);
    }
    for (const uint8_t *at = at_risk; (at = memchr(at, 1, (size_t)(at_risk + count - at))); at++) {
        size_t i = (size_t)(at - at_risk);
        maybe_infect(t, first + (uint32_t)i, venues[i], (float)(draws[i] >> 40) * 0x1p-24f, salt);
    }
}

static void tally(epidemic_twin *t, uint32_t first, uint32_t count) {
    uint16_t cells[BLOCK];
    const uint16_t *district = t->district + first;
    const uint8_t *age = t->age + first, *stage = t->stage + first;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t band = (uint16_t)((age[i] < 80 ? age[i] : 80) * 205 >> 11);
        cells[i] = (uint16_t)((district[i] * EPIDEMIC_BANDS + band) * EPIDEMIC_STAGES + stage[i]);
    }
    uint32_t *table = (uint32_t *)&t->census;
    for (uint32_t i = 0; i < count; i++) table[cells[i]]++;
}

bool epidemic_twin_step(epidemic_twin *t) {
    t->day++;
    if (!pass_day(t)) return false;
    uint64_t salt = weft_random_bits(key_for(t, 0, DRAW_SALT));
    shed(t, salt);
    memset(&t->census, 0, sizeof t->census);
    for (uint32_t first = 0; first < t->count; first += BLOCK) {
        uint32_t count = t->count - first < BLOCK ? t->count - first : BLOCK;
        expose(t, first, count, salt);
        tally(t, first, count);
    }
    return true;
}
