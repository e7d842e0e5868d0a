// The world that scenes are tried on.
#include "stage.h"

#include <stdlib.h>
#include <string.h>

static bool copy_note(void *to, const void *from, void *user) {
    (void)user;
    Note note = *(const Note *)from;
    if (note.text) note.text = strdup(note.text);
    *(Note *)to = note;
    return true;
}

static void destroy_note(void *value, void *user) {
    (void)user;
    free(((Note *)value)->text);
}

static bool save_note(const void *value, const weft_writer *out, void *user) {
    (void)user;
    const char *text = ((const Note *)value)->text;
    return !text || out->write(text, strlen(text), out->user);
}

static bool load_note(void *value, const void *data, size_t size, void *user) {
    (void)user;
    if (size > 0 && memchr(data, 0, size)) return false;
    *(Note *)value = (Note){size > 0 ? strndup(data, size) : NULL};
    return true;
}

void stage_open(stage *s) {
    static const weft_choice kinds[] = {{"wolf", WOLF}, {"sheep", SHEEP}, {"ghost", GHOST}, {0}};
    *s = (stage){0};
    weft_world *w = s->world =
        weft_world_create(&(weft_world_desc){.threads = 1,
                                             .allocator = test_heap_allocator(&s->heap),
                                             .logger = test_log_logger(&s->log)});
    // clang-format off
    s->position = WEFT_COMPONENT(w, Position, .kind = WEFT_KIND_SPLIT,
        .fields = {WEFT_FIELD(Position, x, WEFT_F32), WEFT_FIELD(Position, y, WEFT_F32)});
    s->health = WEFT_COMPONENT(w, Health, .enableable = true, .defaults = &(Health){100, 100},
        .fields = {WEFT_FIELD(Health, now, WEFT_I32), WEFT_FIELD(Health, most, WEFT_I32)});
    s->team = WEFT_COMPONENT(w, Team, .kind = WEFT_KIND_SHARED,
        .fields = {WEFT_FIELD(Team, leader, WEFT_ENTITY)});
    s->aim = WEFT_COMPONENT(w, Aim, .fields = {WEFT_FIELD(Aim, at, WEFT_ENTITY)});
    s->orders = WEFT_COMPONENT(w, Order, .kind = WEFT_KIND_BUFFER, .inline_count = 1,
        .fields = {WEFT_FIELD(Order, by, WEFT_ENTITY), WEFT_ENUM(Order, kind, WEFT_I8, kinds)});
    s->note = WEFT_COMPONENT(w, Note, .fields = {WEFT_FIELD(Note, author, WEFT_ENTITY)},
        .hooks = {.copy = copy_note, .destroy = destroy_note, .save = save_note, .load = load_note});
    s->sprite = WEFT_COMPONENT(w, Sprite, .transient = true,
        .fields = {WEFT_FIELD(Sprite, pixel, WEFT_F32)});
    s->grass = WEFT_COMPONENT(w, Grass, .fields = {WEFT_FIELD(Grass, height, WEFT_U8)});
    s->every = WEFT_COMPONENT(w, Every, .fields = {
        WEFT_FIELD(Every, u64, WEFT_U64), WEFT_FIELD(Every, i64, WEFT_I64),
        WEFT_FIELD(Every, f64, WEFT_F64), WEFT_FIELD(Every, f32, WEFT_F32),
        WEFT_FIELD(Every, list, WEFT_F32), WEFT_FIELD(Every, u32, WEFT_U32),
        WEFT_FIELD(Every, i16, WEFT_I16), WEFT_ENUM(Every, kind, WEFT_I8, kinds),
        WEFT_FIELD(Every, flag, WEFT_BOOL), WEFT_FIELD(Every, text, WEFT_CHAR)});
    s->raw = weft_component_add(w, &(weft_component_desc){"Raw", 2});
    s->frozen = WEFT_TAG(w, Frozen, .enableable = true);
    s->follows = weft_link_add(w, &(weft_link_desc){"Follows"});
    s->knows = weft_link_add(w, &(weft_link_desc){"Knows", .many = true, .size = sizeof(Knows),
        .fields = {WEFT_FIELD(Knows, witness, WEFT_ENTITY), WEFT_FIELD(Knows, trust, WEFT_F32)}});
    s->married = weft_link_add(w, &(weft_link_desc){"Married", .symmetric = true});
    // clang-format on
}

bool stage_close(stage *s) {
    weft_world_destroy(s->world);
    free(s->text);
    return s->heap.live_blocks == 0;
}

weft_status stage_load(stage *s, const char *text) {
    return weft_scene_load(s->world, &(weft_scene_load_desc){"level.json", text}, NULL);
}

bool stage_keep_text(const void *data, size_t size, void *user) {
    char **text = user;
    free(*text);
    *text = strndup(data, size);
    return *text != NULL;
}

const char *stage_write(stage *s, weft_query query) {
    weft_scene_save_desc desc = {.writer = {stage_keep_text, &s->text}, .query = query};
    return weft_scene_save(s->world, &desc) == WEFT_OK ? s->text : NULL;
}
