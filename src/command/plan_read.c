// The first pass: each command's entity, and what the command does if no earlier one is on it.
#include "command/link.h"
#include "command/plan.h"

enum { SPAWN_CACHE = 16, MOST_CACHED_VALUES = 8 };

/// Where a list of trivial components leads.
typedef struct known_spawn {
    uint64_t components[2]; // their indices, 16 bits each
    wf_group *group;
} known_spawn;

typedef struct reader {
    const weft_world *world;
    wf_effect *effects;
    uint32_t next; // effect
    known_spawn spawns[SPAWN_CACHE];
} reader;

// Decides a spawn's first effect, and returns the command after its values.
static wf_command *decide_spawn(reader *self, wf_effect *effect) {
    uint32_t count = ((const wf_argument *)(effect->command + 1))->value_count;
    wf_command *command = wf_command_after(effect->command);
    known_spawn spawn = {0};
    for (uint32_t i = 0; i < count; i++, command = wf_command_after(command)) {
        spawn.components[1] = spawn.components[1] << 16 | spawn.components[0] >> 48;
        spawn.components[0] = spawn.components[0] << 16 | command->subject;
    }
    uint64_t hash = (spawn.components[0] + spawn.components[1] * 3) * 0x9E3779B97F4A7C15ULL;
    known_spawn *known = &self->spawns[(hash >> 32) * SPAWN_CACHE >> 32];
    if (count <= MOST_CACHED_VALUES && known->group &&
        memcmp(known->components, spawn.components, sizeof spawn.components) == 0) {
        effect->to = known->group;
        effect->outcome = WF_SPAWNS;
        return command;
    }
    wf_effect_decide(self->world, effect, NULL);
    // With buffers or shared values, the outcome depends on more than the components.
    if (effect->outcome == WF_SPAWNS && count <= MOST_CACHED_VALUES && !effect->to->shared &&
        !effect->to->archetype->owns) {
        spawn.group = effect->to;
        *known = spawn;
    }
    return command;
}

// Makes an effect for each entity of a spawn, and returns the next command. NULL for a fence.
static wf_command *read_spawn(reader *self, wf_command *command, wf_handle *handle) {
    const wf_argument *argument = (const wf_argument *)(command + 1);
    if (command->entity.id || argument->entity.id || argument->count > WF_MOST_PLANNED_COPIES)
        return NULL;
    wf_effect effect = {command, .next = WF_NO_EFFECT, .entered = WF_NO_EFFECT, .first = true};
    wf_command *next = decide_spawn(self, &effect);
    if (effect.outcome == WF_IS_FENCE) return NULL;
    for (; effect.copy < argument->count; effect.copy++, handle->sequence++) {
        effect.entity = wf_handle_pack(*handle);
        self->effects[self->next++] = effect;
    }
    return next;
}

// Whether a handle is sure to be real by the time of a command, whose stream's next is `next`.
static bool is_real_by(const weft_world *world, weft_entity entity, const wf_stream *stream,
                       wf_handle next) {
    if (WF_LIKELY(!wf_is_provisional(entity))) return true;
    if (wf_handle_stream(world, entity) == stream)
        return wf_handle_unpack(entity).sequence < next.sequence;
    return !wf_is_provisional(wf_resolve_provisional(world, entity));
}

// The effect is on the source, or on a target whose death would destroy it. False for a fence.
WF_NOINLINE static bool read_link(reader *self, wf_command *command, const wf_stream *stream,
                                  wf_handle next) {
    const weft_world *world = self->world;
    const wf_link *link = wf_command_link(world, command);
    const wf_type *type = &link->value.type;
    weft_entity target = wf_command_target(command);
    if (link->observed || !is_real_by(world, command->entity, stream, next) ||
        !is_real_by(world, target, stream, next))
        return false;
    const char *value = wf_command_payload(command);
    for (uint32_t i = 0; value && i < type->entity_offsets.count; i++)
        if (!is_real_by(world, wf_field_get(value + type->entity_offsets.items[i]), stream, next))
            return false;
    bool dooms = command->flag && link->rule == WEFT_LINK_DESTROY_SOURCE;
    self->effects[self->next++] = (wf_effect){command,
                                              wf_resolve(world, dooms ? target : command->entity),
                                              .next = WF_NO_EFFECT,
                                              .entered = WF_NO_EFFECT,
                                              .first = true,
                                              .dooms = dooms};
    return true;
}

// Makes the effects of a section, and asks for their records. Returns the fence, if there is one.
static wf_command *read_section(reader *self, const wf_section *section) {
    const weft_world *world = self->world;
    const wf_table *table = &wf_store_of(world)->table;
    char *bytes = section->stream->bytes.data;
    wf_handle handle = {0};
    if (section->stream->spawned > 0) handle = wf_handle_unpack(section->stream->first_handle);
    handle.sequence = section->sequence;
    for (wf_command *command = (wf_command *)(bytes + section->begin), *next;
         (char *)command < bytes + section->end; command = next) {
        if (command->op == WF_OP_SPAWN) {
            next = read_spawn(self, command, &handle);
            if (!next) return command;
            continue;
        }
        if (WF_UNLIKELY(command->op == WF_OP_LINK)) {
            if (!read_link(self, command, section->stream, handle)) return command;
            next = wf_command_after(command);
            continue;
        }
        // A hook destroys a command's copy of a value, even if the command is skipped.
        if (command->op == WF_OP_PARENT ||
            (command->has_payload &&
             wf_store_of(world)->components.items[command->subject]->hooks.destroy))
            return command;
        next = wf_command_after(command);
        weft_entity entity = wf_resolve(world, command->entity);
        if ((uint32_t)entity.id < table->used)
            __builtin_prefetch(wf_record_at(world, (uint32_t)entity.id));
        self->effects[self->next++] = (wf_effect){command, entity, .next = WF_NO_EFFECT,
                                                  .entered = WF_NO_EFFECT, .first = true};
    }
    return NULL;
}

// A handle kept through a restore can name an entity that a spawn in this window will make again.
static bool may_come_alive(const weft_world *world, weft_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    return wf_is_provisional(entity) || index >= wf_store_of(world)->table.used ||
           entity.id >> 32 > wf_record_at(world, index)->generation;
}

static void decide_first(const weft_world *world, wf_effect *effect) {
    wf_row at = wf_row_of(world, effect->entity);
    if (WF_UNLIKELY(!at.chunk)) {
        // The next pass decides again for a provisional handle whose spawn is in this window.
        effect->outcome = may_come_alive(world, effect->entity) ? WF_IS_FENCE : WF_IS_SKIPPED;
        return;
    }
    effect->row = at.chunk->place * WEFT_CHUNK_ROWS + at.row;
    wf_effect_decide(world, effect, at.chunk->group);
}

WF_INLINE uint32_t hash_of(weft_entity entity) {
    return (uint32_t)((entity.id ^ entity.id >> 32) * 0x9E3779B97F4A7C15ULL >> 32);
}

// A counting sort, which keeps each bucket's keys in serial order.
static void sort_keys(const wf_plan *plan, wf_stretch *stretch) {
    uint64_t buckets = plan->bucket_count;
    uint32_t next[WF_MOST_BUCKETS] = {0}, at = stretch->first_effect;
    for (uint32_t i = stretch->first_effect; i < stretch->end_effect; i++)
        next[hash_of(plan->effects[i].entity) * buckets >> 32]++;
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        stretch->starts[bucket] = at;
        at += next[bucket];
        next[bucket] = stretch->starts[bucket];
    }
    stretch->starts[buckets] = at;
    for (uint32_t i = stretch->first_effect; i < stretch->end_effect; i++) {
        const wf_effect *effect = &plan->effects[i];
        uint32_t hash = hash_of(effect->entity);
        bool unsettled = effect->outcome == WF_LACKS_GROUP || effect->outcome == WF_IS_FENCE;
        plan->keys[next[hash * buckets >> 32]++] = (wf_key){hash, i & INT32_MAX, unsettled};
    }
}

void wf_plan_read(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    reader self = {plan->world, plan->effects};
    for (wf_stretch *stretch = plan->stretches + begin; stretch < plan->stretches + end;
         stretch++) {
        self.next = stretch->first_effect;
        stretch->fence = NULL;
        for (uint32_t i = stretch->first_section; i < stretch->end_section; i++) {
            wf_section *section = &plan->sections.items[i];
            section->first_effect = self.next;
            if (stretch->fence) continue;
            stretch->fence = read_section(&self, section);
            for (uint32_t k = section->first_effect; k < self.next; k++)
                if (self.effects[k].command->op != WF_OP_SPAWN)
                    decide_first(plan->world, &self.effects[k]);
        }
        assert(self.next <= stretch->end_effect);
        stretch->end_effect = self.next;
        sort_keys(plan, stretch);
    }
}
