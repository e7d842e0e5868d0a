// The invariants of what stands on the store: queries, channels, commands and systems.
#include "validate.h"

#include "message/inputs.h"
#include "schedule/schedule.h"

static bool should_match(const wf_query *query, const wf_group *group) {
    bool prefab = wf_archetype_has(group->archetype, WF_PREFAB);
    bool disabled = wf_archetype_has(group->archetype, WF_DISABLED);
    uint32_t anys = 0, anys_met = 0;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++) {
        if (!term->traits->matches_rows && !term->traits->excludes_rows) continue;
        uint32_t slot = wf_slot_of(group->archetype, term->component->index);
        bool has = slot != WF_NO_SLOT;
        if (term->kind == WEFT_TERM_NOT_ENABLED) {
            if (has && !term->component->enableable) return false;
            continue;
        }
        if (has ? term->kind == WEFT_TERM_WITHOUT : wf_term_required(term)) return false;
        if (term->value && memcmp(term->value, group->chunks.items[0]->columns[slot].data,
                                  term->component->type.size) != 0)
            return false;
        prefab &= term->component->index != WF_PREFAB;
        disabled &= term->component->index != WF_DISABLED;
        anys += (term->flags & WEFT_TERM_ANY) != 0;
        anys_met += (term->flags & WEFT_TERM_ANY) && has;
    }
    return !prefab && !disabled && (anys == 0 || anys_met > 0);
}

// The entries of one match cover its rows in order, and a jump to one finds the same.
static const char *check_entries(const wf_query *query, const wf_group *group, wf_entry *entry,
                                 wf_extent *next) {
    const wf_matches *matches = &query->matches;
    for (uint32_t row = 0; row < group->rows; row += entry->count, next->rows += entry->count) {
        wf_entry jumped = {0};
        HOLDS(next->batches < matches->total.batches);
        wf_entry_seek(matches, &jumped, next->batches);
        wf_entry_seek(matches, entry, next->batches++);
        HOLDS(jumped.chunk == entry->chunk && jumped.first == entry->first);
        const wf_match *match = wf_entry_match(matches, entry);
        HOLDS(match->group == group && match->serial == group->serial && group->watched);
        HOLDS(entry->first == next->rows);
        HOLDS(entry->chunk == wf_group_chunk(group, row) && entry->row == row % WEFT_CHUNK_ROWS);
        uint32_t left = entry->chunk->count - entry->row;
        HOLDS(entry->count == (matches->batch_rows ? WF_MIN(matches->batch_rows, left) : left));
        for (uint32_t i = 0; i < query->term_count; i++)
            HOLDS(!wf_term_matches_rows(&query->terms[i]) ||
                  entry->slots[i] ==
                      wf_slot_of(group->archetype, query->terms[i].component->index));
    }
    return NULL;
}

// A query may lag behind the world, but one that says it is up to date must be.
static const char *check_query(const weft_world *world, const wf_query *query) {
    const wf_matches *matches = &query->matches;
    HOLDS(matches->layout_version <= world->layout_version);
    HOLDS(matches->seen_serial <= wf_store_of(world)->order_serial);
    if (matches->layout_version != world->layout_version) return NULL;
    wf_entry entry = {0};
    wf_extent next = {0};
    uint32_t groups = 0;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        if (!should_match(query, group)) continue;
        SOUND(check_entries(query, group, &entry, &next));
        groups++;
    }
    HOLDS(next.batches == matches->total.batches && next.rows == matches->total.rows);
    HOLDS(groups + matches->gaps == matches->list.count && matches->gaps <= groups);
    return NULL;
}

static const char *check_queue(const wf_channel *channel, const wf_queue *queue) {
    HOLDS(queue->payloads.capacity >= (size_t)queue->targets.count * channel->type.size);
    HOLDS((uintptr_t)queue->payloads.data % channel->type.align == 0);
    return NULL;
}

static const char *check_waiting(const wf_waiting *waiting) {
    const uint64_t *below = waiting->queue.steps.items;
    uint32_t count = waiting->queue.targets.count, gaps = 0;
    HOLDS(waiting->queue.steps.count == count && count <= waiting->room);
    for (uint32_t i = 0; i < count; i++) {
        bool gap = waiting->gaps[i / WF_WAITING_FAN] >> (i % WF_WAITING_FAN) & 1;
        HOLDS(!gap || below[i] == UINT64_MAX);
        gaps += gap;
    }
    HOLDS(waiting->count + gaps == count);
    for (uint32_t level = 0; level < waiting->levels; level++) {
        uint64_t least = UINT64_MAX;
        for (uint32_t i = 0; i < count; i++) {
            least = WF_MIN(least, below[i]);
            if ((i + 1) % WF_WAITING_FAN != 0 && i + 1 < count) continue;
            HOLDS(waiting->least[level][i / WF_WAITING_FAN] == least);
            least = UINT64_MAX;
        }
        below = waiting->least[level];
        count = (count + WF_WAITING_FAN - 1) / WF_WAITING_FAN;
    }
    HOLDS(count <= 1);
    return NULL;
}

static const char *check_channel(const wf_bus *bus, const wf_channel *channel) {
    SOUND(check_queue(channel, &channel->log));
    SOUND(check_queue(channel, &channel->waiting.queue));
    SOUND(check_waiting(&channel->waiting));
    HOLDS(channel->log.targets.count <= channel->delivered);
    HOLDS(wf_channel_kept(channel) + channel->waiting.count <= channel->capacity);
    HOLDS(channel->spent <= channel->budget);
    for (uint32_t i = 0; i < channel->readers.count; i++) {
        const wf_reader *reader = channel->readers.items[i];
        HOLDS(!reader->active ||
              (reader->cursor <= channel->delivered &&
               channel->delivered - reader->cursor <= channel->log.targets.count));
    }
    uint32_t posts = 0, inputs = 0;
    wf_message message;
    for (size_t at = 0; wf_message_list_next(&bus->incoming, &at, &message);)
        posts += message.channel == channel;
    for (const wf_input *input = bus->inputs.first[0]; input; input = input->next[0])
        inputs += input->message.channel == channel;
    for (const wf_input *input = bus->tick_inputs.first[0]; input; input = input->next[0])
        inputs += input->message.channel == channel;
    HOLDS(posts == channel->posts && inputs == channel->inputs);
    return NULL;
}

static const char *check_bus(const wf_bus *bus) {
    HOLDS(bus->by_name.count == bus->channels.count);
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        wf_channel *const *sorted = &bus->by_name.items[i];
        HOLDS(bus->channels.items[i]->index == i);
        HOLDS(i == 0 || strcmp(sorted[-1]->type.name, sorted[0]->type.name) < 0);
        SOUND(check_channel(bus, bus->channels.items[i]));
    }
    for (uint32_t level = 0; level < WF_INPUT_LEVELS; level++)
        for (const wf_input *input = bus->inputs.first[level]; input; input = input->next[level]) {
            const wf_input *next = input->next[level];
            HOLDS(level < input->levels && input->levels <= bus->inputs.levels);
            HOLDS(!next || input->message.step <= next->message.step);
        }
    return NULL;
}

static bool is_played(const wf_stream *stream) {
    return !stream ||
           (wf_stream_is_empty(stream) && stream->spawned == 0 && stream->real.count == 0);
}

static const char *check_system(const weft_world *world, const wf_system *system) {
    SOUND(check_query(world, &system->query));
    WF_EACH_TERM(term, system->readers) {
        HOLDS(system->query.terms[term].reader.active == system->enabled);
    }
    if (world->stepping) return NULL;
    HOLDS(system->last_run < world->clock.change && system->error == WEFT_OK);
    for (uint32_t i = 0; i < system->source.streams.capacity; i++)
        HOLDS(is_played(system->source.streams.items[i]));
    return NULL;
}

const char *validate_world(const weft_world *world) {
    HOLDS(world->lock == WF_OPEN && !world->commands->callbacks_queued);
    SOUND(validate_store(world));
    SOUND(validate_links(world));
    SOUND(validate_indexes(world));
    for (uint32_t i = 0; i < world->queries->registry.count; i++)
        SOUND(check_query(world, world->queries->registry.items[i].object));
    for (uint32_t i = 0; i < world->schedule->systems.count; i++)
        SOUND(check_system(world, world->schedule->systems.items[i].object));
    const wf_stream *waiting = &world->commands->user;
    HOLDS(is_played(&world->commands->callbacks));
    HOLDS(waiting->real.count == 0 && waiting->spawned <= waiting->real.capacity);
    wf_mutex_lock(&world->bus->mutex);
    const char *fault = check_bus(world->bus);
    wf_mutex_unlock(&world->bus->mutex);
    return fault;
}
