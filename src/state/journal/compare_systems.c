// Naming the systems that may explain why a replay diverged.
//
// Each state lists the systems that the recorded world had, and so does an entry before the first
// step after one was added or removed.
#include "schedule/schedule.h"
#include "state/journal/entries.h"

#include <stdio.h>

typedef struct comparison {
    wf_input_stream *in;
    wf_schema *schema;
    bool *listed; // by place among the world's systems
    char *text;
    size_t size;
} comparison;

// Whatever does not fit is left out.
static void note(const comparison *job, const char *name, const char *where) {
    char phrase[WEFT_MAX_NAME + 64];
    size_t length =
        (size_t)snprintf(phrase, sizeof phrase, "system \"%s\" is in %s only; ", name, where);
    size_t used = strlen(job->text);
    if (used + length < job->size && !strstr(job->text, phrase))
        memcpy(job->text + used, phrase, length + 1);
}

static void compare_name(const comparison *job, wf_cursor *payload) {
    wf_name name;
    wf_get_name(payload, &name);
    if (payload->broken) return;
    const wf_system *system = wf_schema_find(job->schema, name.text, wf_system_named);
    if (system)
        job->listed[wf_registry_place(&job->in->world->schedule->systems, system->id)] = true;
    else
        note(job, name.text, "the journal");
}

static void compare_list(const comparison *job, wf_journal_entry entry) {
    const wf_registry *systems = &job->in->world->schedule->systems;
    memset(job->listed, 0, systems->count * sizeof *job->listed);
    job->in->at = entry.offset;
    for (wf_block block; wf_input_block(job->in, &block) == WEFT_OK;) {
        if (block.tag == WF_BLOCK_DONE) break;
        if (block.tag == WF_BLOCK_SYSTEM) compare_name(job, &block.payload);
        if (entry.tag == WF_BLOCK_HEAD) continue;
        for (uint32_t left = wf_get_u32(&block.payload); left > 0 && !block.payload.broken; left--)
            compare_name(job, &block.payload);
        break;
    }
    for (uint32_t i = 0; i < systems->count; i++) {
        const wf_system *system = systems->items[i].object;
        if (!job->listed[i] && system->enabled) note(job, system->name, "this world");
    }
}

static bool lists_systems(wf_journal_entry entry) {
    return entry.tag == WF_BLOCK_HEAD || entry.tag == WF_BLOCK_SYSTEM_NAMES;
}

void wf_journal_compare_systems(wf_input_stream *in, wf_schema *schema,
                                const wf_journal_entries *entries, uint32_t first, uint32_t end,
                                char *text, size_t size) {
    assert(first < end && end <= entries->count);
    const weft_world *world = in->world;
    size_t bytes = world->schedule->systems.count * sizeof(bool);
    comparison job = {in, schema, wf_alloc(&world->allocator, bytes), text, size};
    text[0] = 0;
    while (!lists_systems(entries->items[first])) first--;
    for (uint32_t i = first; job.listed && i < end; i++)
        if (lists_systems(entries->items[i])) compare_list(&job, entries->items[i]);
    wf_free(&world->allocator, job.listed, bytes);
}
