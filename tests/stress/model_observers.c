// The model test's added observers, the order of observers' calls, and second registrations.
#include "stress/model.h"

#include <stdlib.h>

// The component's own observer and the one added to it are called in turn: the first opens a pair
// for a gain, and the second for a loss.
void check_turn(model *m, weft_entity entity, kind of, bool opens) {
    uint64_t call = entity.id * KINDS + of;
    CHECK(m->open_call == (opens ? 0 : call));
    m->open_call = opens ? call : 0;
}

void check_teardown_order(model *m, weft_entity entity) {
    if (!m->told_at_end) return;
    m->told_at_end[(uint32_t)entity.id] = true;
    for (const weft_parent *up; (up = weft_peek(m->world, entity, WEFT_PARENT));) {
        entity = up->entity;
        CHECK(!m->told_at_end[(uint32_t)entity.id]);
    }
}

static void second_add(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)value;
    const struct callback_user *of = user;
    check_turn(of->model, entity, of->kind, false);
}

static void second_remove(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)value;
    const struct callback_user *of = user;
    check_turn(of->model, entity, of->kind, true);
}

void add_second_observer(model *m, kind of) {
    weft_observer_desc desc = {m->components[of], second_add, second_remove, &m->users[of]};
    CHECK(weft_observer_add(m->world, &desc).id);
}

static void skipping_add(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity;
    const struct callback_user *of = user;
    of->model->observed += observation(KINDS + of->kind, true, observed_word(of->kind, value));
}

static void skipping_remove(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity;
    const struct callback_user *of = user;
    of->model->observed += observation(KINDS + of->kind, false, observed_word(of->kind, value));
}

static void switch_skipping_observer(model *m, kind of) {
    count_operation("adding or removing an observer");
    if (among(m->state.skipping, of)) {
        OK(weft_observer_remove(m->world, m->skipping[of]));
    } else {
        tempt_fate(m);
        m->skipping[of] = weft_observer_add(
            m->world, &(weft_observer_desc){m->components[of], skipping_add, skipping_remove,
                                            &m->users[of], .skip_prefabs = true});
        if (was_struck(m, m->skipping[of].id ? WEFT_OK : WEFT_ERROR_MEMORY)) return;
    }
    m->state.skipping ^= BIT(of);
}

// It changes nothing, so the model has nothing to do.
static void register_again(model *m, kind of) {
    count_operation("registering again");
    weft_component_desc desc;
    OK(weft_component_inspect(m->world, m->components[of], &desc));
    _Alignas(256) char defaults[LARGEST];
    bool contradicts = !among(TAGS | HOOKED, of) && roll(m, 2);
    if (contradicts) {
        encode(m, of, &(item){1}, defaults);
        desc.defaults = defaults;
    }
    CHECK(weft_component_add(m->world, &desc).id == m->components[of].id);
    CHECK(contradicts ? test_log_take(&m->log, WEFT_ERROR_ARGUMENT, "other defaults")
                      : m->log.count == 0);
}

void change_registrations(model *m) {
    kind of = pick_kind(m, ~BIT(PREFAB));
    if (of == KINDS) return;
    if (m->fences && roll(m, 4))
        switch_skipping_observer(m, of);
    else
        register_again(m, of);
}
