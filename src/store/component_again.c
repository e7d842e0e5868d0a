// Registering a component's name a second time, and saying where the two descriptors disagree.
#include "store/observer.h"

#include <stdio.h>

enum { DIFFERENCE_SIZE = 2 * WEFT_MAX_NAME };

// Describes the first difference that the values already stored could not survive, if there is one.
static bool layouts_differ(const wf_component *known, const wf_component *fresh,
                           char text[DIFFERENCE_SIZE]) {
    const struct {
        const char *name;
        uint32_t was, is;
    } numbers[] = {{"size", known->type.size, fresh->type.size},
                   {"alignment", known->type.align, fresh->type.align},
                   {"inline_count", known->inline_count, fresh->inline_count}};
    if (known->kind != fresh->kind)
        return snprintf(text, DIFFERENCE_SIZE, "it is %s, not %s", wf_kind_name(known->kind),
                        wf_kind_name(fresh->kind));
    for (uint32_t i = 0; i < WF_COUNT(numbers); i++)
        if (numbers[i].was != numbers[i].is)
            return snprintf(text, DIFFERENCE_SIZE, "its %s is %u, not %u", numbers[i].name,
                            numbers[i].was, numbers[i].is);
    const char *field = wf_type_other_field(&known->type, &fresh->type);
    if (field) return snprintf(text, DIFFERENCE_SIZE, "field \"%s\" differs", field);
    const char *flag = NULL;
    if (known->enableable != fresh->enableable)
        flag = known->enableable ? "is enableable" : "is not enableable";
    else if (known->transient != fresh->transient)
        flag = known->transient ? "is transient" : "is not transient";
    else if (known->owns != fresh->owns)
        flag = known->owns ? "has a destroy hook" : "has no destroy hook";
    else if (known->trivial != fresh->trivial)
        flag = known->trivial ? "has no init or copy hook" : "has an init or copy hook";
    return flag && snprintf(text, DIFFERENCE_SIZE, "it %s", flag);
}

static void check_defaults(const weft_world *world, const wf_component *known,
                           const wf_component *fresh) {
    const wf_type *type = &known->type;
    char *was = known->spare_cell, *is = fresh->spare_cell;
    wf_type_canonical(type, was, known->defaults);
    wf_type_canonical(type, is, fresh->defaults);
    uint32_t at = 0;
    while (at < type->size && was[at] == is[at]) at++;
    if (at == type->size) return;
    char where[DIFFERENCE_SIZE];
    (void)snprintf(where, sizeof where, "byte %u", at);
    for (uint32_t i = 0; i < type->fields.count && type->fields.items[i].offset <= at; i++)
        (void)snprintf(where, sizeof where, "field \"%s\"", type->fields.items[i].name);
    wf_warn(world, WEFT_ERROR_ARGUMENT,
            "component \"%s\" is registered again with other defaults (see %s), which are ignored: "
            "use weft_component_find for its handle, or set `replace`",
            type->name, where);
}

// Giving a callback where there was none takes nothing away, so it is no contradiction.
static void check_callbacks(const weft_world *world, const wf_component *known,
                            const weft_component_desc *desc) {
    const weft_hooks *was = &known->hooks, *is = &desc->hooks;
    const wf_observer *own = &known->own_observer;
    bool observed = own->on_add || own->on_remove;
    bool hooked = was->init || was->copy || was->destroy || was->hash || was->save;
    const struct {
        const char *name;
        bool lost;
    } members[] = {
        {"on_add", own->on_add && own->on_add != desc->on_add},
        {"on_remove", own->on_remove && own->on_remove != desc->on_remove},
        {"skip_prefabs", observed && own->skip_prefabs != desc->skip_prefabs},
        {"hooks.init", was->init && was->init != is->init},
        {"hooks.copy", was->copy && was->copy != is->copy},
        {"hooks.destroy", was->destroy && was->destroy != is->destroy},
        {"hooks.hash", was->hash && was->hash != is->hash},
        {"hooks.save", was->save && was->save != is->save},
        {"hooks.load", was->load && was->load != is->load},
        {"reparent", known->reparent && desc->reparent && known->reparent != desc->reparent},
        {"user", (observed || hooked || known->reparent) && known->user != desc->user},
    };
    char list[DIFFERENCE_SIZE];
    int length = 0;
    for (uint32_t i = 0; i < WF_COUNT(members); i++)
        if (members[i].lost)
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%s",
                               length > 0 ? ", " : "", members[i].name);
    if (length == 0) return;
    wf_warn(world, WEFT_ERROR_ARGUMENT,
            "component \"%s\" is registered again, which replaces its %s: use weft_component_find "
            "and weft_observer_add to share it, or set `replace` if this is meant",
            known->type.name, list);
}

void wf_component_take_callbacks(weft_world *world, wf_component *component,
                                 const weft_component_desc *desc) {
    component->hooks = desc->hooks;
    if (desc->reparent || desc->replace) component->reparent = desc->reparent;
    component->user = desc->user;
    wf_observer_set_own(
        world, component,
        (wf_observer){desc->on_add, desc->on_remove, desc->user, desc->skip_prefabs});
}

weft_status wf_component_register_again(weft_world *world, wf_component *known,
                                        const wf_component *fresh,
                                        const weft_component_desc *desc) {
    char difference[DIFFERENCE_SIZE];
    if (layouts_differ(known, fresh, difference))
        return wf_fail(world, WEFT_ERROR_TYPE,
                       "component \"%s\" is already registered with another description (%s): use "
                       "weft_component_find, or another name",
                       desc->name, difference);
    if (known->managed && (desc->on_add || desc->on_remove || desc->reparent))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "component \"%s\" takes no observers: watch it with WEFT_CHANGED",
                       desc->name);
    if (known->managed && desc->replace)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "component \"%s\" is the library's own, and cannot be replaced", desc->name);
    if (desc->replace) {
        memcpy(known->defaults, fresh->defaults, known->type.size);
        for (uint32_t i = 0; i < known->type.fields.count; i++) {
            const weft_choice *old = known->type.fields.items[i].choices;
            known->type.fields.items[i].choices = fresh->type.fields.items[i].choices;
            fresh->type.fields.items[i].choices = old; // to be freed with it
        }
    } else {
        check_defaults(world, known, fresh);
        check_callbacks(world, known, desc);
    }
    wf_component_take_callbacks(world, known, desc);
    return WEFT_OK;
}
