// Two peers on a bad link end where a game with no lag does, and only because they roll back.
#include "arena/netsim.h"

#include <criterion/criterion.h>
#include <weft/jobs.h>

TestSuite(netsim, .timeout = 120);

static netsim_result run(netsim_desc desc) {
    netsim_result result;
    desc.bots = 16;
    desc.steps = 150;
    desc.pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
    cr_assert(desc.pool && netsim_run(&desc, &result));
    weft_pool_destroy(desc.pool);
    return result;
}

Test(netsim, every_link_ends_on_the_same_hash) {
    const netsim_desc links[] = {{.delay = 1},
                                 {.delay = 6, .jitter = 3, .loss = 10},
                                 {.delay = 2, .jitter = 30, .loss = NETSIM_MAX_LOSS},
                                 {.delay = NETSIM_MAX_LAG, .jitter = NETSIM_MAX_LAG}};
    uint64_t expected = run((netsim_desc){0}).lag_free_hash;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        netsim_result result = run(links[i]);
        cr_assert(result.agree, "link %zu: %s", i, result.difference.text);
        cr_assert(result.hashes[0] == expected && result.hashes[1] == expected);
        cr_assert_gt(result.rollbacks, 0);
        cr_assert_eq(result.packets_lost > 0, links[i].loss > 0);
        cr_assert_eq(result.stalls > 0, i >= 2, "a peer waits only for a very bad link");
    }
}

Test(netsim, peers_that_never_roll_back_are_found_out) {
    netsim_result result = run((netsim_desc){.delay = 6, .no_rollback = true});
    cr_assert_not(result.agree);
    cr_assert_eq(result.rollbacks, 0);
    cr_assert_neq(result.difference.part, WEFT_PART_NONE);
}
