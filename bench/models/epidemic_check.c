// One checksum for the epidemic and its twin, which keep their people in different orders.
#include "epidemic/figures.h"
#include "epidemic_arrays.h"
#include "twin.h"

static uint64_t hash_words(const uint64_t *words, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) hash = twin_random(&(uint64_t){hash + words[i]});
    return hash;
}

static uint64_t hash_person(Person p, Health h) {
    const uint64_t words[] = {p.key,      p.home,        p.work,  p.district, p.birthday, p.age,
                              h.infector, h.infected_on, h.until, h.stage,    h.setting};
    return hash_words(words, sizeof words / sizeof *words);
}

static uint64_t hash_figures(const Census *census, Totals totals) {
    uint64_t hash = hash_words((uint64_t[]){totals.infections, totals.births, totals.deaths}, 3);
    for (int district = 0; district < EPIDEMIC_DISTRICTS; district++)
        for (int band = 0; band < EPIDEMIC_BANDS; band++)
            for (int stage = 0; stage < EPIDEMIC_STAGES; stage++)
                hash = twin_random(&(uint64_t){hash + census->people[district][band][stage]});
    return hash;
}

uint64_t epidemic_twin_checksum(const epidemic_twin *t) {
    uint64_t sum = hash_figures(&t->census, t->totals);
    for (uint32_t i = 0; i < t->count; i++)
        sum += hash_person(
            (Person){t->key[i], t->home[i], t->work[i], t->district[i], t->birthday[i], t->age[i]},
            (Health){t->infector[i], t->infected_on[i], t->until[i], t->stage[i], t->setting[i]});
    return sum;
}

uint64_t epidemic_world_checksum(const epidemic *sim, weft_world *world) {
    Census census;
    Totals totals;
    if (weft_singleton_get(world, sim->census, &census, sizeof census) ||
        weft_singleton_get(world, sim->totals, &totals, sizeof totals))
        return 0;
    uint64_t sum = hash_figures(&census, totals);
    for (weft_iter it = weft_query_iter(world, sim->people); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count; row++)
            sum += hash_person(epidemic_person(&it.batch, row), epidemic_health(&it.batch, row));
    return sum;
}
