// What one command does to one entity, worked out without changing anything. It follows
// store/change.c case by case, and whatever is more than moving rows and copying bytes is a fence.
#include "command/plan.h"
#include "store/links/link.h"

// Hooks are the user's code. A shared value that names an entity may change its group once that
// name is resolved.
static bool is_plannable(const wf_component *component) {
    if (component->trivial) return true;
    return component->kind == WEFT_KIND_BUFFER ||
           (component->kind == WEFT_KIND_SHARED && component->type.entity_offsets.count == 0);
}

// Whether a new cell for the command's value can be made with no memory.
static bool fits_inline(const wf_component *component, const wf_command *command) {
    return component->kind != WEFT_KIND_BUFFER ||
           command->size <= (size_t)component->inline_count * component->type.size;
}

static bool dies_silently(const weft_world *world, const wf_archetype *archetype) {
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++)
        if (archetype->slots[slot].component->hooks.destroy) return false;
    return !archetype->in_hierarchy && !wf_is_observed(world, archetype, false);
}

// The components that a spawn lists. False if it is a fence.
static bool list_spawn(const weft_world *world, wf_command *spawn, wf_set *set) {
    uint32_t count = ((const wf_argument *)(spawn + 1))->value_count;
    wf_command *value = spawn;
    set->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        value = wf_command_after(value);
        const wf_component *component = wf_store_of(world)->components.items[value->subject];
        if (!is_plannable(component) || component->on_add || !fits_inline(component, value))
            return false;
        // A spawn has no more values than a set has room, so this cannot fail.
        (void)wf_set_add(world, set, component->index);
    }
    return true;
}

// Fills in `values` as wf_group_pin takes it.
static void list_shared(wf_command *spawn, const wf_archetype *archetype, const void **values) {
    uint32_t count = ((const wf_argument *)(spawn + 1))->value_count;
    wf_command *value = spawn;
    for (uint32_t i = 0; archetype->shared_count > 0 && i < count; i++) {
        value = wf_command_after(value);
        values[wf_slot_of(archetype, value->subject)] = wf_command_payload(value);
    }
}

static wf_outcome decide_spawn(const weft_world *world, wf_effect *effect) {
    wf_set set;
    if (!list_spawn(world, effect->command, &set)) return WF_IS_FENCE;
    const wf_archetype *archetype = wf_archetype_find(world, &set);
    if (!archetype) return WF_LACKS_GROUP;
    const void *values[WEFT_MAX_ENTITY_COMPONENTS];
    list_shared(effect->command, archetype, values);
    effect->to = wf_group_find(world, archetype, values);
    return effect->to ? WF_SPAWNS : WF_LACKS_GROUP;
}

static wf_value value_of(const weft_world *world, wf_command *command) {
    return (wf_value){wf_store_of(world)->components.items[command->subject],
                      wf_command_payload(command)};
}

WF_INLINE wf_outcome lead_to(const weft_world *world, wf_effect *effect,
                             const wf_archetype *archetype, wf_outcome outcome) {
    effect->to = archetype->group;
    if (WF_UNLIKELY(archetype->shared_count > 0)) {
        wf_value value = value_of(world, effect->command);
        effect->to = wf_group_find_like(world, archetype, effect->from, &value);
    }
    if (effect->to == effect->from) return WF_DOES_NOTHING;
    return effect->to ? outcome : WF_LACKS_GROUP;
}

WF_INLINE wf_outcome decide_change(const weft_world *world, wf_effect *effect) {
    const wf_command *command = effect->command;
    const wf_archetype *archetype = effect->from->archetype;
    if (command->op == WF_OP_DESTROY) {
        effect->to = NULL;
        if (wf_store_of(world)->links.count > 0 &&
            (effect->dooms || wf_links_fence_death(world, effect->entity)))
            return WF_IS_FENCE;
        return dies_silently(world, archetype) ? WF_DESTROYS : WF_IS_FENCE;
    }
    if (command->op == WF_OP_LINK) return WF_LINKS;
    bool has = wf_archetype_has(archetype, command->subject), adding = command->op == WF_OP_PUT;
    if (command->op == WF_OP_ENABLE) return has ? WF_SWITCHES : WF_IS_FENCE;
    assert(adding || command->op == WF_OP_REMOVE);
    const wf_component *component = wf_store_of(world)->components.items[command->subject];
    if (has == adding) {
        if (!adding || command->flag == WF_PUT_KEEP) return WF_DOES_NOTHING;
        if (!is_plannable(component)) return WF_IS_FENCE;
        if (component->kind != WEFT_KIND_SHARED) return WF_WRITES;
        return lead_to(world, effect, archetype, WF_RESHARES);
    }
    if (!is_plannable(component) || (adding ? component->on_add : component->on_remove) ||
        !fits_inline(component, command))
        return WF_IS_FENCE;
    const wf_edge *edge = wf_edge_find(archetype, command->subject);
    if (!edge) return WF_LACKS_GROUP;
    return lead_to(world, effect, edge->to, adding ? WF_ADDS : WF_REMOVES);
}

void wf_effect_decide(const weft_world *world, wf_effect *effect, wf_group *from) {
    effect->from = effect->to = from;
    if (effect->command->op == WF_OP_SPAWN)
        effect->outcome = (uint8_t)decide_spawn(world, effect);
    else
        effect->outcome = (uint8_t)(from ? decide_change(world, effect) : WF_IS_SKIPPED);
}

static weft_status pin_destination(weft_world *world, const wf_effect *effect, wf_group **out) {
    wf_command *command = effect->command;
    wf_archetype *archetype;
    if (command->op == WF_OP_SPAWN) {
        wf_set set;
        const void *values[WEFT_MAX_ENTITY_COMPONENTS];
        (void)list_spawn(world, command, &set);
        WF_TRY(wf_archetype_get(world, &set, &archetype));
        list_shared(command, archetype, values);
        return wf_group_pin(world, archetype, values, out);
    }
    archetype = effect->from->archetype;
    if (wf_archetype_has(archetype, command->subject) != (command->op == WF_OP_PUT)) {
        const wf_edge *edge;
        WF_TRY(wf_edge_get(world, archetype, command->subject, &edge));
        archetype = edge->to;
    }
    wf_value value = value_of(world, command);
    return wf_group_pin_like(world, archetype, effect->from, &value, out);
}

static void ignore(wf_scope *scope, weft_status status, const char *message) {
    (void)scope, (void)status, (void)message;
}

void wf_effect_make_group(wf_plan *plan, wf_effect *effect) {
    assert(effect->outcome == WF_LACKS_GROUP);
    weft_world *world = plan->world;
    // The fence will meet the same error when it is played, and report it in its turn.
    wf_scope silent = {world, NULL, ignore}, **slot = wf_scope_slot(), *outer = *slot;
    *slot = &silent;
    wf_group *group;
    if (WF_VEC_ROOM(&world->allocator, &plan->made) &&
        pin_destination(world, effect, &group) == WEFT_OK) {
        WF_VEC_PUSH(&plan->made, group);
        wf_effect_decide(world, effect, effect->from);
    }
    *slot = outer;
    if (effect->outcome == WF_LACKS_GROUP) effect->outcome = WF_IS_FENCE;
}
