// The tree that holds a set or a count, against plain arrays.
#include "jobs/tree.h"

#include "fixture.h"

TestSuite(tree, .timeout = 60, .fini = close_pool);

enum { LARGEST = 3 * WEFT_MAX_THREADS };
static const uint32_t sizes[] = {1, 8, 9, 64, 65, 513, LARGEST};

static void check_set(uint32_t size, uint64_t random) {
    wj_tree tree = {0};
    bool in[LARGEST] = {0};
    cr_assert(wj_tree_init(&tree, size, pool));
    uint32_t wrong = 0;
    for (int i = 0; i < 3000; i++) {
        uint32_t number = stress_below(&random, size), from = stress_below(&random, size + 1);
        uint32_t expected = from;
        while (expected < size && !in[expected]) expected++;
        wrong += wj_tree_next(&tree, from) != (expected < size ? expected : WJ_NONE);
        bool add = stress_below(&random, 5) < 2;
        if (!add && expected < size) number = expected;
        if (add)
            wj_tree_add(&tree, number);
        else
            wrong += wj_tree_remove(&tree, number).removed != in[number];
        in[number] = add;
    }
    for (uint32_t i = 0; i < size; i++) wj_tree_remove(&tree, i);
    cr_assert(!wrong && !tree.root, "size %u", size);
    wj_tree_free(&tree, pool);
}

Test(tree, a_set_gives_its_next_number_at_every_height) {
    open_pool(1);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) check_set(sizes[i], i);
}

Test(tree, a_count_reaches_zero_with_the_last_decrease_only) {
    open_pool(1);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        wj_tree tree = {0};
        cr_assert(wj_tree_init(&tree, sizes[i], pool));
        for (uint32_t k = 0; k < 100; k++) wj_tree_increase(&tree, k * 37 % sizes[i]);
        for (uint32_t k = 0; k < 100; k++)
            cr_assert_eq(wj_tree_decrease(&tree, k * 37 % sizes[i]), k == 99);
        wj_tree_free(&tree, pool);
    }
}
