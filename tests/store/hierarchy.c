// Parents and children, and prefabs.
#include "store/fixture.h"

static weft_entity child_of(weft_entity parent) {
    weft_entity child;
    SPAWN(&child, .count = 1, .parent = parent, .with = {{position}});
    return child;
}

static weft_entity parent_of(weft_entity child) {
    const weft_parent *link = weft_peek(world, child, WEFT_PARENT);
    return link ? link->entity : WEFT_NO_ENTITY;
}

// Checks the links in both directions.
static bool has_children(weft_entity parent, const weft_entity *expected, uint32_t count) {
    weft_entity got[8];
    if (weft_list_children(world, parent, got, COUNT_OF(got)) != count) return false;
    for (uint32_t i = 0; i < count; i++) {
        const weft_parent *link = weft_peek(world, expected[i], WEFT_PARENT);
        if (got[i].id != expected[i].id || link->entity.id != parent.id ||
            link->previous.id != (i > 0 ? got[i - 1].id : 0) ||
            link->next.id != (i + 1 < count ? got[i + 1].id : 0))
            return false;
    }
    const weft_children *ends = weft_peek(world, parent, WEFT_CHILDREN);
    return !ends || ends->last.id == (count ? got[count - 1].id : 0);
}

#define CHILDREN(parent, ...)                                                                      \
    CHECK(has_children(parent, (weft_entity[]){__VA_ARGS__},                                       \
                       COUNT_OF(((weft_entity[]){__VA_ARGS__}))))

WORLD_TEST(hierarchy, children_stay_in_the_order_of_attaching) {
    weft_entity e[6], first = {0};
    spawn_numbered(e, 6, (weft_value){0});
    for (int i = 5; i >= 2; i--) OK(weft_set_parent(world, e[i], e[0]));
    OK(weft_set_parent(world, e[5], e[0]));
    OK(weft_add(world, e[4], frozen));
    CHILDREN(e[0], e[5], e[4], e[3], e[2]);
    CHECK(weft_list_children(world, e[0], &first, 1) == 4 && first.id == e[5].id);
    OK(weft_set_parent(world, e[4], e[1]));
    OK(weft_set_parent(world, e[2], WEFT_NO_ENTITY));
    CHILDREN(e[0], e[5], e[3]);
    CHILDREN(e[1], e[4]);
    CHECK(!weft_has(world, e[2], WEFT_PARENT) && has_children(e[2], NULL, 0));
    OK(weft_set_parent(world, e[4], e[0]));
    CHILDREN(e[0], e[5], e[3], e[4]);
    for (int i = 0; i < 6; i++) CHECK(x_of(e[i]) == (float)i);
}

WORLD_TEST(hierarchy, links_stay_true_when_a_child_dies_and_later_its_parent) {
    weft_entity root = child_of(WEFT_NO_ENTITY), parent = child_of(root), aunt = child_of(root);
    weft_entity kids[3];
    SPAWN(kids, .count = 3, .parent = parent, .with = {{label}});
    OK(weft_destroy(world, kids[1]));
    weft_entity stranger = child_of(WEFT_NO_ENTITY); // in the dead child's slot
    CHILDREN(parent, kids[0], kids[2]);
    OK(weft_destroy(world, parent));
    CHILDREN(root, aunt);
    CHECK(weft_alive(world, stranger) && entity_count() == 3 && labels_alive == 0);
}

WORLD_TEST(hierarchy, a_cycle_is_refused) {
    weft_entity a = child_of(WEFT_NO_ENTITY), b = child_of(a), c = child_of(b);
    uint64_t hash = weft_world_hash(world);
    FAILS(weft_set_parent(world, a, c), WEFT_ERROR_CYCLE, "0:1 cannot be a child of entity 2:1");
    FAILS(weft_set_parent(world, c, c), WEFT_ERROR_CYCLE, "own subtree");
    CHECK(weft_world_hash(world) == hash);
    OK(weft_set_parent(world, c, a));
    OK(weft_set_parent(world, b, c));
    CHILDREN(c, b);
}

WORLD_TEST(hierarchy, a_chain_100000_deep_is_built_copied_and_destroyed) {
    enum { DEPTH = 100000 };
    weft_entity root = child_of(WEFT_NO_ENTITY), leaf = root, copy;
    for (int i = 1; i < DEPTH; i++) leaf = child_of(leaf);
    FAILS(weft_set_parent(world, root, leaf), WEFT_ERROR_CYCLE, "own subtree");
    SPAWN(&copy, .count = 1, .prefab = root);
    heap.fail_all = true;
    OK(weft_destroy(world, root));
    heap.fail_all = false;
    CHECK(entity_count() == DEPTH && !weft_alive(world, leaf));
    int depth = 1;
    while (weft_list_children(world, copy, &copy, 1) == 1) depth++;
    CHECK(depth == DEPTH);
}

WORLD_TEST(hierarchy, many_parents_share_three_archetypes) {
    for (int i = 0; i < 5000; i++) {
        weft_entity parent = child_of(WEFT_NO_ENTITY);
        SPAWN(NULL, .count = 2, .parent = parent, .with = {{position}});
    }
    CHECK(weft_world_inspect(world).archetypes == 3);
    uint32_t batches = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(WEFT_PARENT))); weft_iter_next(&it);)
        batches++;
    CHECK(batches == 10); // 10,000 children in full chunks
}

static float order;

static void note_order(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)user;
    CHECK(!parent_of(entity).id || weft_alive(of, parent_of(entity)));
    order = order * 10 + ((const Position *)value)->x;
}

WORLD_TEST(hierarchy, children_are_destroyed_before_their_parents) {
    weft_entity e[5];
    spawn_numbered(e, 5, (weft_value){0});
    const int parents[] = {[2] = 1, [3] = 2, [4] = 1};
    for (int i = 2; i < 5; i++) OK(weft_set_parent(world, e[i], e[parents[i]]));
    observe(position, NULL, note_order);
    OK(weft_destroy(world, e[1]));
    CHECK(order == 3241);
}

WORLD_TEST(prefabs, a_copy_has_every_value_and_bit_but_the_tag) {
    const Waypoint nodes[6] = {[5] = {9}};
    weft_entity prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {position, &(Position){1}},
                                     {velocity, &(Velocity){.gear = 4}}, {team, &(Team){2}},
                                     {health}, WEFT_VALUE(path, &nodes), {label, &(Label){"ant"}});
    OK(weft_enable(world, prefab, health, false));
    weft_entity copies[1500];
    SPAWN(copies, .count = 1500, .prefab = prefab, .with = {{position, &(Position){5}}, {frozen}});
    CHECK(x_of(prefab) == 1 && weft_query_count(world, QUERY(WEFT_READ(position))) == 1500);
    OK(weft_destroy(world, prefab));
    for (int i = 0; i < 1500; i++) {
        Velocity speed;
        OK(weft_get(world, copies[i], velocity, &speed, 0));
        weft_span span = weft_buffer_peek(world, copies[i], path, 0);
        CHECK(x_of(copies[i]) == 5 && speed.gear == 4 && strcmp(text_of(copies[i]), "ant") == 0);
        CHECK(span.count == 6 && ((const Waypoint *)span.data)[5].node == 9);
        CHECK(((const Team *)weft_peek(world, copies[i], team))->side == 2);
        CHECK(weft_has(world, copies[i], frozen) && !weft_enabled(world, copies[i], health));
    }
}

static uint64_t aim_of(weft_entity entity, weft_component component) {
    Target aim;
    OK(weft_get(world, entity, component, &aim, sizeof aim));
    return aim.entity.id;
}

WORLD_TEST(prefabs, references_into_the_subtree_point_into_each_copy) {
    weft_component_desc desc = {"SplitTarget", sizeof(Target), .kind = WEFT_KIND_SPLIT,
                                .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)}};
    weft_component split = weft_component_add(world, &desc);
    desc.name = "Targets";
    desc.kind = WEFT_KIND_BUFFER;
    weft_component list = weft_component_add(world, &desc);
    weft_entity outside = child_of(WEFT_NO_ENTITY), root = WEFT_CREATE(world, {WEFT_PREFAB});
    weft_entity left = child_of(root), right = child_of(root), hand = child_of(left);
    OK(WEFT_SET(world, root, list, &(Target[]){{hand}, {outside}, {root}}));
    OK(WEFT_SET(world, left, split, &(Target){right}));
    OK(WEFT_SET(world, right, target, &(Target){root}));
    OK(WEFT_SET(world, hand, target, &(Target){outside})); // its copies share chunks with right's
    weft_entity copies[1100];
    SPAWN(copies, .count = 1100, .prefab = root, .parent = outside);
    CHECK(entity_count() == 5 + 4 * 1100 && weft_list_children(world, outside, NULL, 0) == 1100);
    for (int i = 0; i < 1100; i++) {
        weft_entity arms[2], own_hand;
        CHECK(weft_list_children(world, copies[i], arms, 2) == 2 && arms[0].id != left.id);
        CHECK(weft_list_children(world, arms[0], &own_hand, 1) == 1);
        CHILDREN(copies[i], arms[0], arms[1]);
        CHECK(aim_of(arms[0], split) == arms[1].id && aim_of(arms[1], target) == copies[i].id);
        CHECK(aim_of(own_hand, target) == outside.id && parent_of(copies[i]).id == outside.id);
        const Target *aims = weft_buffer_peek(world, copies[i], list, 0).data;
        CHECK(aims[0].entity.id == own_hand.id && aims[1].entity.id == outside.id);
        CHECK(aims[2].entity.id == copies[i].id);
    }
    CHILDREN(root, left, right);
}

WORLD_TEST(prefabs, a_copy_of_a_child_has_no_parent_and_an_override_is_not_remapped) {
    weft_entity root = child_of(WEFT_NO_ENTITY), child = child_of(root), copy;
    OK(weft_add(world, child, target));
    SPAWN(&copy, .count = 1, .prefab = child, .with = {{target, &(Target){child}}});
    CHECK(!weft_has(world, copy, WEFT_PARENT) && aim_of(copy, target) == child.id);
    CHILDREN(root, child);
}

WORLD_TEST(prefabs, a_subtree_may_be_copied_into_itself) {
    weft_entity root = child_of(WEFT_NO_ENTITY), leaf = child_of(root), copies[2];
    SPAWN(copies, .count = 2, .prefab = root, .parent = leaf);
    CHILDREN(leaf, copies[0], copies[1]);
    CHECK(weft_list_children(world, copies[1], NULL, 0) == 1 && entity_count() == 6);
    OK(weft_destroy(world, root));
    CHECK(entity_count() == 0);
}

static uint32_t count_disabled(const weft_entity *entities, uint32_t count) {
    uint32_t disabled = 0;
    for (uint32_t i = 0; i < count; i++) disabled += weft_has(world, entities[i], WEFT_DISABLED);
    return disabled;
}

WORLD_TEST(hierarchy, a_subtree_is_switched_wholly_or_not_at_all) {
    enum { COUNT = 1500 };
    static weft_entity tree[COUNT];
    weft_entity above = child_of(WEFT_NO_ENTITY);
    for (uint32_t i = 0; i < COUNT; i++) {
        tree[i] = child_of(i ? tree[(i - 1) / 9] : above);
        if (i % 10 == 0) OK(WEFT_SET(world, tree[i], team, &(Team){(uint8_t)(i % 3)}));
    }
    weft_entity outside[] = {above, child_of(above)};
    OK(weft_add(world, tree[7], WEFT_DISABLED));
    uint64_t hash = weft_world_hash(world);
    for (uint64_t call = 1;; call++) {
        heap.fail_call = heap.calls + call;
        if (weft_enable_subtree(world, tree[0], false) == WEFT_OK) break;
        LOGGED(WEFT_ERROR_MEMORY, "memory");
        heap.fail_call = 0;
        CHECK(weft_world_hash(world) == hash);
    }
    heap.fail_call = 0;
    CHECK(heap.failures > 0 && count_disabled(tree, COUNT) == COUNT &&
          count_disabled(outside, 2) == 0);
    CHECK(weft_query_count(world, QUERY(WEFT_READ(position))) == 2);
    OK(weft_enable_subtree(world, tree[0], true));
    CHECK(count_disabled(tree, COUNT) == 0);
}

WORLD_TEST(hierarchy, a_deferred_switch_takes_the_descendants_that_there_are_at_playback) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity root = child_of(WEFT_NO_ENTITY), leaving = child_of(root),
                late = child_of(WEFT_NO_ENTITY);
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){2, .parent = root, .with = {{position}}},
                        NULL));
    OK(weft_defer_set_parent(commands, leaving, WEFT_NO_ENTITY));
    OK(weft_defer_enable_subtree(commands, root, false));
    OK(weft_defer_set_parent(commands, late, root));
    OK(weft_flush(world));
    weft_entity children[3];
    CHECK(weft_list_children(world, root, children, 3) == 3 && count_disabled(children, 2) == 2);
    CHECK(count_disabled(&root, 1) == 1 && count_disabled((weft_entity[]){leaving, late}, 2) == 0);
    OK(weft_defer_enable_subtree(commands, root, true));
    OK(weft_flush(world));
    CHECK(weft_query_count(world, QUERY(WEFT_READ(position))) == 5);
}

WORLD_TEST(hierarchy, a_long_chain_takes_links_that_have_children_and_still_refuses_a_cycle) {
    weft_entity top = child_of(WEFT_NO_ENTITY), tip = top;
    for (int i = 0; i < 20000; i++) {
        weft_entity link = child_of(WEFT_NO_ENTITY), end = child_of(link);
        OK(weft_set_parent(world, link, tip));
        tip = end;
    }
    FAILS(weft_set_parent(world, top, tip), WEFT_ERROR_CYCLE, "own subtree");
    FAILS(weft_set_parent(world, parent_of(tip), tip), WEFT_ERROR_CYCLE, "own subtree");
}

static bool subtract_parent(const weft_world *in, weft_entity child, weft_entity parent,
                            void *value, void *user) {
    (void)user;
    CHECK(!weft_has(in, child, WEFT_PARENT));
    FAILS(weft_destroy(world, parent), WEFT_ERROR_STATE, "weft_destroy");
    ((Position *)value)->x -= x_of(parent);
    return true;
}

WORLD_TEST(hierarchy, a_component_of_the_users_own_is_converted_by_its_reparent_callback) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, position, &desc));
    desc.reparent = subtract_parent;
    CHECK(weft_component_add(world, &desc).id == position.id);
    weft_entity e[4];
    spawn_numbered(e, 4, (weft_value){0});
    OK(weft_set_parent_in_place(world, e[3], e[2]));
    OK(weft_set_parent_in_place(world, e[3], e[2]));
    CHECK(x_of(e[3]) == 1 && parent_of(e[3]).id == e[2].id);
    CHECK(!WEFT_TAG(world, Mark, .reparent = subtract_parent).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "plain or split");
}
