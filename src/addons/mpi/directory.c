// Which rank has the agent with a key. It is a cache, which is made only when it is needed.
//
// A hash gives each key a *home* rank, whose table `home` has its owner. A rank's table `here` has
// its own agents' entities as of the last update. So an update tells the homes only who has come
// and who has gone, and a home that hears of one key twice has found a clash.
#include "cluster.h"

#include <inttypes.h>

typedef struct change {
    uint64_t key;
    uint32_t rank, arrives;
} change;

uint32_t wc_home(const weft_cluster *c, uint64_t key) {
    return (uint32_t)((wc_mix(key) >> 32) * c->info.ranks >> 32);
}

static void tell_home(weft_cluster *c, uint64_t key, bool arrives) {
    wc_put(c, wc_outbox(c, wc_home(c, key)), &(change){key, c->info.rank, arrives}, sizeof(change));
}

static void report_clash(weft_cluster *c, uint64_t key) {
    wc_fail(c, WEFT_ERROR_STATE, "two agents have the key %" PRIu64, key);
}

/// `seen` has a byte for each entry of `here`.
static void note_agents(weft_cluster *c, bool *seen) {
    weft_iter it = weft_query_iter(c->world, c->agents);
    while (wc_ok(c) && weft_iter_next(&it)) {
        const uint64_t *keys = WEFT_CONST_COLUMN(&it.batch, uint64_t, 0);
        for (uint32_t row = 0; row < it.batch.count && wc_check_key(c, keys[row]); row++) {
            wc_entry *entry = wc_table_add(&c->here, keys[row]);
            bool *marked = &seen[entry - WC_ITEMS(wc_entry, c->here.entries)];
            if (*marked) report_clash(c, keys[row]);
            if (entry->value == 0) tell_home(c, keys[row], true);
            entry->value = it.batch.entities[row].id;
            *marked = true;
        }
    }
}

static void post_changes(weft_cluster *c) {
    wc_bytes marks = {0}, gone = {0};
    wc_table_reserve(c, &c->here, weft_query_count(c->world, c->agents));
    size_t slots = WC_COUNT(wc_entry, c->here.entries);
    bool *seen = wc_zeroes(c, &marks, slots);
    if (seen) note_agents(c, seen);
    for (size_t i = 0; seen && i < slots; i++) {
        uint64_t key = WC_ITEMS(wc_entry, c->here.entries)[i].key;
        if (key != WEFT_NO_KEY && !seen[i]) wc_put(c, &gone, &key, sizeof key);
    }
    for (size_t i = 0; i < WC_COUNT(uint64_t, gone); i++) {
        tell_home(c, WC_ITEMS(uint64_t, gone)[i], false);
        wc_table_remove(&c->here, WC_ITEMS(uint64_t, gone)[i]);
    }
    wc_free(c, &marks);
    wc_free(c, &gone);
}

static void take_changes(weft_cluster *c) {
    const change *changes = WC_ITEMS(change, c->inbox);
    size_t count = WC_COUNT(change, c->inbox);
    for (size_t i = 0; i < count; i++)
        if (!changes[i].arrives) wc_table_remove(&c->home, changes[i].key);
    if (!wc_table_reserve(c, &c->home, count)) return;
    for (size_t i = 0; i < count; i++) {
        if (!changes[i].arrives) continue;
        wc_entry *entry = wc_table_add(&c->home, changes[i].key);
        if (entry->value != 0) report_clash(c, changes[i].key);
        entry->value = changes[i].rank + 1;
    }
}

bool wc_check_key(weft_cluster *c, uint64_t key) {
    return key != WEFT_NO_KEY ||
           wc_fail(c, WEFT_ERROR_ARGUMENT, "an agent has the key 0: number them from 1");
}

bool wc_directory_update(weft_cluster *c) {
    post_changes(c);
    if (wc_mail(c)) take_changes(c);
    if (wc_agree(c)) return true;
    wc_directory_clear(c);
    return false;
}

void wc_directory_clear(weft_cluster *c) {
    wc_free(c, &c->here.entries);
    wc_free(c, &c->home.entries);
    c->here.count = c->home.count = 0;
}

bool wc_check_keys(weft_cluster *c) {
    bool unique = wc_directory_update(c);
    if (!c->routes) wc_directory_clear(c);
    return unique;
}
