// What a batch can reach besides its columns: single values, buffers, enable bits and messages.
#include "query/run.h"

static bool needs_rows(wf_run *run, const wf_term *term, const char *call) {
    if (!run->chunk)
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "%s of %s needs a batch with rows: go through them with weft_batch_each",
                      call, wf_term_name(term));
    return run->chunk != NULL;
}

static bool singleton_value(wf_run *run, const wf_term *term, bool write, void **out) {
    wf_singleton *singleton = &term->component->singleton;
    if (!singleton->set) {
        if (!(term->flags & WEFT_TERM_OPTIONAL))
            wf_scope_fail(&run->scope, WEFT_ERROR_MISSING,
                          "singleton %s has no value: set it, or declare it with WEFT_OPTIONAL",
                          wf_term_name(term));
        return (term->flags & WEFT_TERM_OPTIONAL) != 0;
    }
    if (write) wf_singleton_mark(run->scope.world, singleton, run->change, run->commands.view);
    *out = singleton->data;
    return true;
}

static bool find_value(wf_run *run, uint32_t index, size_t size, bool write, void **out) {
    weft_term_kind kind = wf_run_kind(run, index);
    bool known = kind == WEFT_TERM_SINGLETON || kind == WEFT_TERM_REDUCE;
    wf_term *term = wf_run_term(run, index, known ? kind : WEFT_TERM_COLUMN, "weft_batch_value");
    if (!term) return false;
    if (kind == WEFT_TERM_SINGLETON)
        return wf_run_allows(run, term, size, write) && singleton_value(run, term, write, out);
    if (!wf_run_allows(run, term, size, false) || !needs_rows(run, term, "weft_batch_value"))
        return false;
    if (kind == WEFT_TERM_REDUCE) {
        *out = wf_partial_of(run->scope.world, term, run->batch->ordinal);
        return true;
    }
    if (term->component->kind != WEFT_KIND_SHARED || write) {
        wf_run_refuse_kind(run, term, write ? "a writable value" : "WEFT_SHARED");
        return false;
    }
    *out = run->columns[index].data;
    return true;
}

void *weft_batch_value(weft_batch *batch, uint32_t term, size_t size, bool write) {
    wf_run *run = wf_run_of(batch, __func__);
    void *value = NULL;
    if (!run || find_value(run, term, size, write, &value)) return value;
    return wf_throwaway_take(run->throwaway, size ? size : WEFT_MAX_COMPONENT_SIZE);
}

static bool has_row(wf_run *run, const wf_term *term, uint32_t row, const char *call) {
    if (!needs_rows(run, term, call)) return false;
    if (row < run->batch->count) return true;
    wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT, "%s: row %u is past the batch's %u", call, row,
                  run->batch->count);
    return false;
}

// NULL if the access is refused, or the component is optional and absent.
static wf_buffer *row_buffer(wf_run *run, uint32_t index, uint32_t row, size_t size, bool write,
                             const char *call) {
    const wf_term *term = wf_run_term(run, index, WEFT_TERM_COLUMN, call);
    if (!term) return NULL;
    if (term->component->kind != WEFT_KIND_BUFFER) {
        wf_run_refuse_kind(run, term, call);
        return NULL;
    }
    if (!wf_run_allows(run, term, size, write) || !has_row(run, term, row, call) ||
        run->entry.slots[index] == WF_NO_SLOT)
        return NULL;
    if (write) wf_run_fetch(run, index);
    return wf_cell(run->chunk, run->entry.slots[index], run->batch->internal.row + row);
}

static wf_inbox_cursor *inbox_cursor(wf_run *run, uint32_t term) {
    uint32_t slot = term % WF_INBOX_CURSORS;
    if (run->cursor_terms[slot] != term + 1) {
        run->cursor_terms[slot] = (uint8_t)(term + 1);
        run->cursors[slot] = wf_inbox_cursor_start(run->query->terms[term].channel->type.size);
    }
    return &run->cursors[slot];
}

WF_INLINE uint32_t row_location(const wf_run *run, const weft_batch *batch, uint32_t row) {
    return wf_location(run->chunk, batch->internal.row + row);
}

WF_NOINLINE static weft_span span_fully(weft_batch *batch, uint32_t term, uint32_t row,
                                        size_t size) {
    static const char call[] = "weft_batch_span";
    wf_run *run = wf_run_of(batch, call);
    if (!run) return (weft_span){0};
    if (wf_run_kind(run, term) == WEFT_TERM_INBOX) {
        const wf_term *inbox = &run->query->terms[term];
        if (!wf_run_allows(run, inbox, size, false) || !has_row(run, inbox, row, call))
            return (weft_span){0};
        wf_inbox_cursor *cursor = inbox_cursor(run, term);
        uint32_t location = row_location(run, batch, row);
        if (!wf_inbox_cursor_covers(cursor, location))
            wf_inbox_seek(inbox->delivery.inboxes, location, cursor);
        return wf_inbox_read(cursor, location);
    }
    const wf_buffer *buffer = row_buffer(run, term, row, size, false, call);
    return buffer ? wf_buffer_span(run->query->terms[term].component, buffer) : (weft_span){0};
}

weft_span weft_batch_span(weft_batch *batch, uint32_t term, uint32_t row, size_t size) {
    wf_run *run = wf_trusted_run(batch);
    if (run && run->cursor_terms[term % WF_INBOX_CURSORS] == (uint64_t)term + 1 &&
        WF_LIKELY(row < batch->count && run->chunk)) {
        wf_inbox_cursor *cursor = &run->cursors[term % WF_INBOX_CURSORS];
        uint32_t location = row_location(run, batch, row);
        if (WF_LIKELY((size == cursor->size || size == 0) &&
                      wf_inbox_cursor_covers(cursor, location)))
            return wf_inbox_read(cursor, location);
    }
    return span_fully(batch, term, row, size);
}

uint32_t weft_batch_next_recipient(weft_batch *batch, uint32_t term, uint32_t row) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return batch ? batch->count : 0;
    const wf_term *inbox = wf_run_term(run, term, WEFT_TERM_INBOX, __func__);
    if (!inbox || !needs_rows(run, inbox, __func__) || row >= batch->count) return batch->count;
    return row + wf_inboxes_skip(inbox->delivery.inboxes, row_location(run, batch, row),
                                 batch->count - row, inbox_cursor(run, term));
}

weft_buffer weft_batch_buffer(weft_batch *batch, uint32_t term, uint32_t row, size_t size) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return (weft_buffer){0};
    wf_buffer *buffer = row_buffer(run, term, row, size, true, __func__);
    if (!buffer) return (weft_buffer){.internal.world = run->scope.world};
    return wf_buffer_view(run->scope.world, run->query->terms[term].component, buffer);
}

bool weft_batch_enabled(weft_batch *batch, uint32_t term, uint32_t row) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return false;
    bool with = wf_run_kind(run, term) == WEFT_TERM_WITH;
    const wf_term *found =
        wf_run_term(run, term, with ? WEFT_TERM_WITH : WEFT_TERM_COLUMN, __func__);
    return found && has_row(run, found, row, __func__) && run->entry.slots[term] != WF_NO_SLOT &&
           wf_row_enabled(&run->chunk->columns[run->entry.slots[term]], batch->internal.row + row);
}

WF_NOINLINE static weft_status enable_fully(weft_batch *batch, uint32_t term, uint32_t row,
                                            bool enabled) {
    static const char call[] = "weft_batch_enable";
    wf_run *run = wf_run_of(batch, call);
    if (!run) return WEFT_ERROR_ARGUMENT;
    const wf_term *found = wf_run_term(run, term, WEFT_TERM_COLUMN, call);
    if (!found || !wf_run_allows(run, found, 0, true)) return WEFT_ERROR_ACCESS;
    if (!has_row(run, found, row, call))
        return run->chunk ? WEFT_ERROR_ARGUMENT : WEFT_ERROR_ACCESS;
    row += batch->internal.row;
    if (!found->component->enableable)
        return wf_check_enableable(run->scope.world, found->component);
    if (run->entry.slots[term] == WF_NO_SLOT)
        return wf_lacks(run->scope.world, (wf_row){run->chunk, row}, found->component);
    if (run->woken) return WEFT_ERROR_ACCESS;
    if (run->commands.view)
        return wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                             "%s: the enable bit of %s is state, which a view may only read", call,
                             wf_term_name(found));
    const wf_column *column = &run->chunk->columns[run->entry.slots[term]];
    wf_run_fetch(run, term);
    wf_note_switch(run->chunk, run->entry.slots[term], row, enabled, wf_run_change(run));
    // Only batches that are parts of a chunk can share a word; see wf_row_enabled.
    if (!run->query->matches.batch_rows)
        wf_row_enable(column, row, enabled);
    else if (enabled)
        __atomic_fetch_and(&column->off[row / 64], ~(1ULL << (row % 64)), __ATOMIC_RELAXED);
    else
        __atomic_fetch_or(&column->off[row / 64], 1ULL << (row % 64), __ATOMIC_RELAXED);
    return WEFT_OK;
}

weft_status weft_batch_enable(weft_batch *batch, uint32_t term, uint32_t row, bool enabled) {
    const wf_run *run = wf_trusted_run(batch);
    if (WF_LIKELY(run && row < batch->count && term < batch->internal.term_count)) {
        size_t slot = run->entry.slots[term];
        if (WF_LIKELY(run->query->marked >> term & 1 &&
                      !(run->query->matches.batch_rows | run->woken) && slot != WF_NO_SLOT &&
                      run->chunk->archetype->slots[slot].switches_quickly)) {
            wf_row_enable(&run->chunk->columns[slot], batch->internal.row + row, enabled);
            return WEFT_OK;
        }
    }
    return enable_fully(batch, term, row, enabled);
}

weft_messages weft_batch_messages(weft_batch *batch, uint32_t term, size_t size) {
    wf_run *run = wf_run_of(batch, __func__);
    const wf_term *found = run ? wf_run_term(run, term, WEFT_TERM_RECEIVE, __func__) : NULL;
    return found && wf_run_allows(run, found, size, false) ? found->delivery.messages
                                                           : (weft_messages){0};
}

WF_NOINLINE static weft_status post_fully(weft_batch *batch, uint32_t term,
                                          const weft_message *message) {
    static const char call[] = "weft_batch_post";
    wf_run *run = wf_run_of(batch, call);
    if (!run) return WEFT_ERROR_ARGUMENT;
    const weft_world *world = run->scope.world;
    const wf_term *found = wf_run_term(run, term, WEFT_TERM_POST, call);
    if (!found) return WEFT_ERROR_ACCESS;
    WF_TRY(wf_require(world, message, call, "the message"));
    wf_channel *channel = found->channel;
    if (message->channel.id && message->channel.id != wf_channel_handle(world, channel).id)
        return wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                             "%s: the message names another channel than term %u, %s", call, term,
                             channel->type.name);
    if (!wf_run_allows(run, found, message->size, false)) return WEFT_ERROR_TYPE;
    wf_message checked = {channel, message->data ? message->data : channel->zeroes, message->target,
                          message->step};
    weft_commands commands = run->commands;
    if (commands.woken) commands.woken = commands.row_pure = false; // the channel is transient
    return wf_defer_post(&commands, &checked, false);
}

// Apart from weft_batch_post, so that it needs no stack frame.
WF_NOINLINE static weft_status post_to_stream(const wf_run *run, wf_stream *stream,
                                              wf_channel *channel, const weft_message *message) {
    weft_world *world = run->commands.world;
    wf_message checked = {channel, message->data ? message->data : channel->zeroes, message->target,
                          message->step};
    return wf_posts_record(world, &stream->posts, &world->commands->phase_region, stream->used,
                           &checked, false, NULL);
}

weft_status weft_batch_post(weft_batch *batch, uint32_t term, const weft_message *message) {
    const wf_run *run = wf_trusted_run(batch);
    if (WF_UNLIKELY(!run || !message || term >= batch->internal.term_count ||
                    run->commands.row_pure))
        return post_fully(batch, term, message);
    const wf_term *found = &run->query->terms[term];
    wf_channel *channel = found->channel;
    wf_stream *stream = run->commands.source->streams.items[run->commands.index];
    if (WF_UNLIKELY(found->kind != WEFT_TERM_POST || !stream || wf_stream_is_empty(stream) ||
                    (message->size != 0 && message->size != channel->type.size) ||
                    (message->channel.id &&
                     message->channel.id != wf_channel_handle(run->scope.world, channel).id)))
        return post_fully(batch, term, message);
    if (WF_LIKELY(wf_posts_extend_run(&stream->posts, stream->used, channel, message)))
        return WEFT_OK;
    return post_to_stream(run, stream, channel, message);
}

weft_status weft_batch_fail(weft_batch *batch, weft_status status, const char *message) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run || status == WEFT_OK) return status;
    return wf_scope_fail(&run->scope, status, "%s", message ? message : weft_status_name(status));
}
