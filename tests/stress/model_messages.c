// Messages: posts, inputs and sends, against what readers and a listener are given.
#include "stress/model.h"

#include <string.h>

typedef struct Note {
    _Alignas(32) weft_entity from;
    uint32_t seed;
} Note;

// The reader of hits is slow, so that its channel fills up.
static const uint32_t READ_EVERY[CHANNELS] = {3, 1};

static sighting sight(uint32_t channel, const Note *note, weft_entity target) {
    CHECK((uintptr_t)note % _Alignof(Note) == 0);
    return (sighting){channel, note->seed, note->from, target};
}

static void listen(weft_world *world, const weft_message *message, void *user) {
    (void)world;
    model *m = user;
    uint32_t channel = message->channel.id == m->channels[NEWS].id;
    PUSH(m->heard, sight(channel, message->data, message->target));
}

static void read_channel(weft_batch *batch, uint32_t channel) {
    model *m = batch->user;
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(Note));
    for (uint32_t i = 0; i < unread.count; i++)
        PUSH(m->read, sight(channel, (const Note *)unread.data + i, unread.targets[i]));
}

static void read_hits(weft_batch *batch) {
    read_channel(batch, HITS);
}

static void read_news(weft_batch *batch) {
    read_channel(batch, NEWS);
}

static void read_inboxes(weft_batch *batch, uint32_t channel) {
    model *m = batch->user;
    for (uint32_t row = 0; row < batch->count; row++) {
        weft_span inbox = weft_batch_span(batch, 0, row, sizeof(Note));
        for (uint32_t i = 0; i < inbox.count; i++)
            PUSH(m->by_row, sight(channel, (const Note *)inbox.data + i, batch->entities[row]));
    }
}

static void read_inboxes_of_hits(weft_batch *batch) {
    read_inboxes(batch, HITS);
}

static void read_inboxes_of_news(weft_batch *batch) {
    read_inboxes(batch, NEWS);
}

static bool is_turn_of_hits(weft_batch *batch) {
    return batch->step % READ_EVERY[HITS] == 0;
}

static weft_term reading(const model *m, weft_term term) {
    return m->no_backlog ? WEFT_NO_BACKLOG(term) : term;
}

// It runs in the same steps as the channel's other reader, by a condition where that has `every`.
static void add_inbox_reader(model *m, uint32_t channel) {
    weft_system_desc reader = {
        channel == HITS ? "hits by row" : "news by row",
        {reading(m, WEFT_INBOX(m->channels[channel])), WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
         WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))},
        .each = channel == HITS ? read_inboxes_of_hits : read_inboxes_of_news,
        .condition = channel == HITS ? is_turn_of_hits : NULL,
        .user = m,
        .phase = WEFT_PHASE_LATE,
        .on_stepping_thread = true};
    m->inbox_readers[channel] = weft_system_add(m->world, &reader);
    CHECK(m->inbox_readers[channel].id);
}

void add_channels(model *m) {
    for (uint32_t i = 0; i < CHANNELS; i++) {
        const char *text = i == HITS ? "hits" : "news";
        weft_channel_desc channel = {
            text,
            sizeof(Note),
            _Alignof(Note),
            {WEFT_FIELD(Note, from, WEFT_ENTITY), WEFT_FIELD(Note, seed, WEFT_U32)},
            .capacity = naive_capacity(i),
            .budget = i == HITS ? HITS_BUDGET : 0};
        m->channels[i] = weft_channel_add(m->world, &channel);
        weft_system_desc reader = {
            text,
            {reading(m, WEFT_RECEIVE(m->channels[i])), WEFT_WRITE_MEMORY(&m->read)},
            .once = i == HITS ? read_hits : read_news,
            .user = m,
            .phase = WEFT_PHASE_LATE,
            .every = READ_EVERY[i]};
        m->readers[i] = weft_system_add(m->world, &reader);
        CHECK(m->readers[i].id);
        add_inbox_reader(m, i);
    }
    if (m->state.listening)
        CHECK(weft_listener_add(m->world, &(weft_listener_desc){.listen = listen, .user = m}).id);
}

static weft_message message_of(const model *m, letter content, Note *note) {
    *note = (Note){handle_of(m, content.content.ref), content.content.seed};
    return (weft_message){m->channels[content.channel], note, sizeof *note,
                          handle_of(m, content.target), content.step};
}

void post_in_batch(const model *m, weft_batch *batch, uint32_t term, const change *what) {
    Note note;
    letter content = {what->count, what->values[0].first, what->entity, what->step};
    weft_message message = message_of(m, content, &note);
    OK(weft_batch_post(batch, term, &message));
}

static uint32_t count_for(const letters *list, uint32_t channel) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++) count += list->at[i].channel == channel;
    return count;
}

static uint64_t input_rank(letter input) {
    return input.step << 16 | input.channel << 8 | input.key;
}

static outcome keep_input(letters *inputs, letter input) {
    uint32_t at = 0;
    while (at < inputs->count && input_rank(inputs->at[at]) < input_rank(input)) at++;
    if (at == inputs->count || input_rank(inputs->at[at]) != input_rank(input)) {
        if (count_for(inputs, input.channel) == naive_capacity(input.channel)) return FULL;
        PUSH(*inputs, input);
        memmove(inputs->at + at + 1, inputs->at + at, (inputs->count - 1 - at) * sizeof input);
    }
    inputs->at[at] = input;
    return DONE;
}

static void forget_inputs(model *m, uint64_t before) {
    OK(weft_input_forget(m->world, before));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->inputs.count; i++)
        if (m->inputs.at[i].step >= before) m->inputs.at[kept++] = m->inputs.at[i];
    m->inputs.count = kept;
}

// Posts and inputs outlast a restore, which takes names back, so only sends name entities.
static void pass_message(model *m, uint32_t channel) {
    enum { SENT, POSTED, INPUT } way = roll(m, 3);
    letter content = {channel, {roll(m, 1000)}, .key = roll(m, 3)};
    if (way == SENT) {
        content.content.ref = pick_entity(m, false);
        content.target = pick_entity(m, false);
    } else if (way == INPUT || roll(m, 2)) {
        content.step = m->state.step + 1 + roll(m, 4);
    }
    Note note;
    weft_message message = message_of(m, content, &note);
    tempt_fate(m);
    weft_status status = way == SENT     ? weft_send(m->world, &message)
                         : way == POSTED ? weft_post(m->world, &message)
                                         : weft_input_set(m->world, &message, content.key);
    if (was_struck(m, status)) return;
    outcome expected = DONE;
    if (way == SENT)
        expected = naive_accept(&m->state, content, true);
    else if (way == INPUT)
        expected = keep_input(&m->inputs, content);
    else if (count_for(&m->incoming, channel) == naive_capacity(channel))
        expected = FULL;
    else
        PUSH(m->incoming, content);
    CHECK(status == status_of(expected));
}

void use_messages(model *m) {
    count_operation("a message");
    uint32_t channel = roll(m, CHANNELS), choice = roll(m, 32);
    mailbox *box = &m->state.mailboxes[channel];
    if (choice == 0) {
        box->read = !box->read;
        box->unread.count = 0;
        OK(weft_system_enable(m->world, m->readers[channel], box->read));
        OK(weft_system_enable(m->world, m->inbox_readers[channel], box->read));
    } else if (choice < 3) {
        forget_inputs(m, m->state.step + roll(m, 3));
    } else {
        pass_message(m, channel);
    }
    check_messages(m, false);
}

weft_status deliver_arrivals(model *m) {
    bool full = false;
    naive_begin_step(&m->state);
    for (uint32_t i = 0; i < m->inputs.count; i++)
        if (m->inputs.at[i].step == m->state.step)
            full |= naive_accept(&m->state, m->inputs.at[i], false) == FULL;
    for (uint32_t i = 0; i < m->incoming.count; i++)
        full |= naive_accept(&m->state, m->incoming.at[i], false) == FULL;
    m->incoming.count = 0;
    return full ? WEFT_ERROR_LIMIT : WEFT_OK;
}

// Takes the expected letters, and checks them against the sightings from `*next` on.
static void match(const model *m, letters *expected, const sightings *seen, uint32_t *next) {
    for (uint32_t i = 0; i < expected->count; i++) {
        CHECK(*next < seen->count);
        letter wanted = expected->at[i];
        sighting found = seen->at[(*next)++];
        CHECK(found.channel == wanted.channel && found.seed == wanted.content.seed);
        CHECK(is_entity(m, wanted.content.ref, found.from));
        CHECK(is_entity(m, wanted.target, found.target));
    }
    expected->count = 0;
}

// Each expected letter to a living entity must be the first that its inbox has left.
static void match_by_row(model *m, const letters *expected) {
    for (uint32_t i = 0; i < expected->count; i++) {
        letter wanted = expected->at[i];
        if (!m->state.beings.at[wanted.target]) continue;
        sighting *found = m->by_row.at, *end = found + m->by_row.count;
        while (found < end &&
               !(found->channel == wanted.channel && is_entity(m, wanted.target, found->target)))
            found++;
        CHECK(found < end && found->seed == wanted.content.seed);
        CHECK(is_entity(m, wanted.content.ref, found->from));
        memmove(found, found + 1, (size_t)(end - found - 1) * sizeof *found);
        m->by_row.count--;
    }
}

void check_messages(model *m, bool stepped) {
    uint32_t heard = 0, read = 0;
    match(m, &m->state.heard, &m->heard, &heard);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        mailbox *box = &m->state.mailboxes[i];
        if (stepped && m->state.step % READ_EVERY[i] == 0) {
            match_by_row(m, &box->unread);
            match(m, &box->unread, &m->read, &read);
        } else if (stepped && m->no_backlog) {
            box->unread.count = 0;
        }
        weft_channel_info info;
        OK(weft_channel_inspect(m->world, m->channels[i], &info));
        CHECK(info.unread == box->unread.count && info.waiting == box->waiting.count);
        CHECK(info.delivered == box->delivered && info.dropped == box->dropped);
    }
    CHECK(heard == m->heard.count && read == m->read.count && m->by_row.count == 0);
    m->heard.count = m->read.count = 0;
}
