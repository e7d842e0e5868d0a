// An epidemic among people who meet at home, at work or school, and at random. A step is a day.
#ifndef SAMPLES_EPIDEMIC_H
#define SAMPLES_EPIDEMIC_H

#include <math.h>
#include <weft/isa.h>
#include <weft/math.h>
#include <weft/weft.h>

enum {
    EPIDEMIC_SIDE = 20, ///< Districts along each side of the country.
    EPIDEMIC_DISTRICTS = EPIDEMIC_SIDE * EPIDEMIC_SIDE,
    EPIDEMIC_BANDS = 9, ///< Of ten years. The last has no end.
    EPIDEMIC_YEAR = 365,
    EPIDEMIC_NOWHERE = 0, ///< The workplace of those who have none. Nobody is ever ill there.
};

/// The infectious go everywhere. Some of them then fall ill, and stay at home.
enum { SUSCEPTIBLE, LATENT, INFECTIOUS, ILL, RECOVERED, EPIDEMIC_STAGES };
extern const char *const epidemic_stage_names[EPIDEMIC_STAGES];
enum { AT_HOME, AT_WORK, AT_VENUE, EPIDEMIC_SETTINGS, FROM_ABROAD = EPIDEMIC_SETTINGS };

/// The streams of a person's random draws.
enum { DRAW_DAY, DRAW_LENGTH, DRAW_SETTING, DRAW_FATE, DRAW_LIFE, DRAW_WORK, DRAW_KEY, DRAW_SALT };

// A person's components. Fields that the same loops read lie together.

typedef struct Key {
    uint64_t bits; ///< Names the person in the record, and keys every draw.
} Key;

typedef struct Places {
    uint32_t home, work; ///< Cells of the lattices.
} Places;

typedef struct Status {
    uint16_t district;
    uint8_t age, stage;
} Status;

/// Days of the year, from 1.
typedef struct Dates {
    uint16_t birthday;
    uint16_t until; ///< When the stage ends. Zero: never.
} Dates;

typedef struct Infection {
    uint64_t infector; ///< A key.
    uint32_t day;
    uint8_t setting;
} Infection;

/// What a user chooses.
typedef struct epidemic_desc {
    uint64_t seed;
    uint32_t people, infected; ///< At the start.
    double r0;                 ///< People whom one case infects at venues, if all are susceptible.
    double household, work;    ///< The daily chance of infecting each other member.
    double travel;             ///< The share of visits that are to any venue in the country.
    bool mortal;               ///< People age, give birth and die.
} epidemic_desc;

#define EPIDEMIC_DEFAULTS                                                                          \
    ((epidemic_desc){1, 500000, 20, .r0 = 1, .household = 0.05, .work = 0.01, .travel = 0.02,      \
                     .mortal = true})

/// The same with only random mixing.
static inline epidemic_desc epidemic_well_mixed(epidemic_desc desc) {
    return (epidemic_desc){desc.seed, desc.people, desc.infected, desc.r0, .travel = 1};
}

/// What follows from a descriptor. The places are numbered: nowhere, homes, and then each
/// district's classes, each one's firms and each one's venues.
typedef struct Rules {
    uint64_t seed;
    float hazards[EPIDEMIC_SETTINGS]; ///< For a day with one infectious person.
    uint32_t travel;                  ///< In 256ths.
    uint32_t classes, firms, venues;  ///< In each district.
    uint32_t first_class, first_firm, first_venue, places;
    uint32_t mortal;
} Rules;

/// The mean days of each stage. A stage lasts one day more than a Poisson draw.
static const double EPIDEMIC_DAYS[EPIDEMIC_STAGES] = {[LATENT] = 3, [INFECTIOUS] = 4, [ILL] = 6};
static const double EPIDEMIC_FALL_ILL = 0.6, EPIDEMIC_FERTILITY = 0.05;

/// Every 20 founders make 8 households. For each of them: which, and whether as a child.
static const uint8_t EPIDEMIC_HOUSEHOLDS[20] = {0, 1, 2, 2, 3, 3, 4, 4, 5, 5,
                                                5, 6, 6, 6, 6, 7, 7, 7, 7, 7};
enum { EPIDEMIC_CHILDREN = 1 << 10 | 1 << 13 | 1 << 14 | 1 << 17 | 1 << 18 };

static inline float epidemic_hazard(double chance) {
    return (float)-weft_log_double(1 - fmin(chance, 0.999));
}

/// A class has about 25 pupils, a firm 15 workers, and a venue 100 visitors.
static inline Rules epidemic_rules(const epidemic_desc *desc) {
    uint32_t each = desc->people / EPIDEMIC_DISTRICTS;
    Rules r = {desc->seed,
               .travel = (uint32_t)(desc->travel * 256 + 0.5),
               1 + each / 140,
               1 + each / 28,
               1 + each / 100,
               1 + (desc->people + 19) / 20 * 8,
               .mortal = desc->mortal};
    r.first_firm = r.first_class + r.classes * EPIDEMIC_DISTRICTS;
    r.first_venue = r.first_firm + r.firms * EPIDEMIC_DISTRICTS;
    r.places = r.first_venue + r.venues * EPIDEMIC_DISTRICTS;
    double met = EPIDEMIC_DAYS[INFECTIOUS] * fmax(desc->people, 1) / (r.places - r.first_venue);
    r.hazards[AT_HOME] = epidemic_hazard(desc->household);
    r.hazards[AT_WORK] = epidemic_hazard(desc->work);
    r.hazards[AT_VENUE] = epidemic_hazard(desc->r0 / met);
    return r;
}

/// The daily table.
typedef struct Census {
    uint32_t people[EPIDEMIC_DISTRICTS][EPIDEMIC_BANDS][EPIDEMIC_STAGES];
} Census;

typedef struct Totals {
    uint64_t infections, births, deaths; ///< Since the start. The first cases are not counted.
} Totals;

typedef struct epidemic {
    weft_isa isa;
    weft_component key, places, status, dates, infection, rules, census, totals;
    weft_component shedders, source; ///< Lattices, with a cell for each place.
    weft_query people;               ///< Reads the five components, in that order.
} epidemic;

/// Registers the components and systems. On failure the world's log has said why.
bool epidemic_setup(epidemic *sim, weft_world *world);
bool epidemic_populate(const epidemic *sim, weft_world *world, const epidemic_desc *desc);

#endif
