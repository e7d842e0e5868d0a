// Which entities are templates, and telling the observers that skip them when that changes.
//
// When `a` gains or loses WF_PREFAB, or moves under or away from an entity that has it, so does
// the part of its subtree that is not a template for a reason of its own:
//
//   a ─┬─ b ── c           a, b and c are told: children first of a loss, parents first of a gain
//      └─ d* ── e          d has the tag, so d and e are templates before and after
#include "store/change.h"
#include "store/walk.h"

#include <stdlib.h>

static bool has_tag(const weft_world *world, weft_entity entity) {
    return wf_archetype_has(wf_row_of_live(world, entity).chunk->archetype, WF_PREFAB);
}

static weft_entity parent_of(const weft_world *world, weft_entity entity) {
    const weft_parent *parent = wf_hierarchy_peek(world, entity, WF_PARENT);
    return parent ? parent->entity : WEFT_NO_ENTITY;
}

static wf_template_answer *answer_for(const weft_world *world, weft_entity entity) {
    return &wf_store_of(world)->templates.answers[(uint32_t)entity.id % WF_TEMPLATE_ANSWERS];
}

void wf_templates_forget(const weft_world *world) {
    wf_store_of(world)->templates = (wf_template_cache){.epoch = world->epoch};
}

// The answer is kept for the ancestors 1, 2, 4, 8... steps up. So the next question, which is as a
// rule about a near relative, goes up a few steps and not the whole depth of the tree.
bool wf_is_template(const weft_world *world, weft_entity entity) {
    assert(wf_store_of(world)->skipping_observers > 0);
    if (wf_store_of(world)->templates.epoch != world->epoch) wf_templates_forget(world);
    weft_entity passed[32];
    uint32_t passed_count = 0;
    bool is_template = false;
    for (uint32_t steps = 0; entity.id; steps++, entity = parent_of(world, entity)) {
        const wf_template_answer *known = answer_for(world, entity);
        is_template =
            has_tag(world, entity) || (known->entity.id == entity.id && known->is_template);
        if (is_template || known->entity.id == entity.id) break;
        if (steps > 0 && (steps & (steps - 1)) == 0) passed[passed_count++] = entity;
    }
    while (passed_count-- > 0)
        *answer_for(world, passed[passed_count]) =
            (wf_template_answer){passed[passed_count], is_template};
    return is_template;
}

typedef struct template_change {
    const weft_entity *retagged; // those that have just gained or lost the tag, by id
    size_t count;
    bool became_template;
} template_change;

static int by_id(const void *a, const void *b) {
    const weft_entity *x = a, *y = b;
    return (x->id > y->id) - (x->id < y->id);
}

static bool was_retagged(const template_change *change, weft_entity entity) {
    return change->count > 0 &&
           bsearch(&entity, change->retagged, change->count, sizeof entity, by_id);
}

static bool follows_parent(const weft_world *world, weft_entity entity, const void *change) {
    return !has_tag(world, entity) || was_retagged(change, entity);
}

static void tell(weft_world *world, weft_entity entity, const void *change) {
    wf_observe_skipping(world, entity, !((const template_change *)change)->became_template);
}

static void tell_subtree(weft_world *world, weft_entity root, const template_change *change) {
    wf_subtree_walk(world, root, &(wf_walk){change->became_template, follows_parent, tell, change});
}

// Whether an ancestor's walk covers the entity, or an ancestor makes it a template either way.
static bool is_decided_above(const weft_world *world, weft_entity entity,
                             const template_change *change) {
    while ((entity = parent_of(world, entity)).id)
        if (has_tag(world, entity) || was_retagged(change, entity)) return true;
    return false;
}

void wf_observe_prefab_tags(weft_world *world, weft_entity *entities, size_t count, bool tagged) {
    if (count > 1) qsort(entities, count, sizeof *entities, by_id);
    template_change change = {entities, count, tagged};
    for (size_t i = 0; i < count; i++) {
        assert(has_tag(world, entities[i]) == tagged);
        if (!is_decided_above(world, entities[i], &change))
            tell_subtree(world, entities[i], &change);
    }
    wf_templates_forget(world);
}

void wf_observe_new_parent(weft_world *world, weft_entity child, weft_entity old_parent,
                           weft_entity parent) {
    if (wf_store_of(world)->skipping_observers == 0 || has_tag(world, child)) return;
    // Neither parent is in the child's subtree, so what is known of them still holds.
    bool is_template = wf_is_template(world, parent);
    if (is_template == wf_is_template(world, old_parent)) return;
    wf_templates_forget(world);
    tell_subtree(world, child, &(template_change){.became_template = is_template});
}
