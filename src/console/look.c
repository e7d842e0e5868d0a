// The commands that only look at the world.
#include "console/console.h"
#include "state/state.h"

#include <inttypes.h>
#include <weft/profile.h>

enum { SHOWN_ROWS = 20 }; // elements of a buffer, or links, unless the line asks for more

weft_status wf_do_status(wf_line *line) {
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    weft_world_info info = weft_world_inspect(line->world);
    uint64_t hash;
    WF_TRY(wf_world_hash(line->world, &hash));
    wf_print(&line->out, "step %" PRIu64 ", time %.3f s, entities %u, hash %016" PRIx64 "\n",
             info.step, info.time, info.entities, hash);
    return WEFT_OK;
}

weft_status wf_do_systems(wf_line *line) {
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    const wf_schedule *schedule = line->world->schedule;
    if (schedule->systems.count + schedule->views.count == 0)
        wf_print_text(&line->out, "no systems\n");
    for (uint32_t p = 0; p < schedule->phase_count; p++) {
        const wf_phase *phase = schedule->phases[p];
        for (uint32_t i = 0; i < phase->systems.count; i++) {
            const wf_system *system = phase->systems.items[i];
            wf_print_name(&line->out, system->name, 23);
            wf_print_text(&line->out, system->enabled ? " enabled   " : " disabled  ");
            wf_print_name(&line->out, phase->name, 11);
            wf_print(&line->out, " %s\n", wf_way_name(system->way));
        }
    }
    return WEFT_OK;
}

static const char *scalar_name(weft_scalar scalar) {
    switch (scalar) {
    case WEFT_BOOL: return "bool";
    case WEFT_CHAR: return "char";
    case WEFT_I8: return "i8";
    case WEFT_I16: return "i16";
    case WEFT_I32: return "i32";
    case WEFT_I64: return "i64";
    case WEFT_U8: return "u8";
    case WEFT_U16: return "u16";
    case WEFT_U32: return "u32";
    case WEFT_U64: return "u64";
    case WEFT_F32: return "f32";
    case WEFT_F64: return "f64";
    default: return "entity";
    }
}

void wf_print_layout(wf_printer *out, const wf_type *type) {
    if (type->fields.count == 0 && type->size > 0) wf_print(out, " bytes=u8[%u]", type->size);
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        wf_print_text(out, " ");
        wf_print_name(out, field->name, 0);
        wf_print(out, "=%s", scalar_name(field->scalar));
        if (field->count > 1) wf_print(out, "[%u]", field->count);
        for (const weft_choice *choice = field->choices; choice && choice->name; choice++) {
            wf_print_text(out, choice == field->choices ? ":" : "|");
            wf_print_name(out, choice->name, 0);
        }
    }
}

weft_status wf_do_components(wf_line *line) {
    WF_TRY(wf_take_end(line));
    for (uint32_t i = 1; i < wf_store_of(line->world)->components.count && !line->checking; i++) {
        const wf_component *component = wf_store_of(line->world)->components.items[i];
        wf_print_name(&line->out, component->type.name, 0);
        wf_print_layout(&line->out, &component->type);
        wf_print(&line->out, " (%s%s%s)\n", wf_kind_name(component->kind),
                 component->singleton.set ? ", has a singleton" : "",
                 component->lattice ? ", has a lattice" : "");
    }
    return WEFT_OK;
}

weft_status wf_do_channels(wf_line *line) {
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    const wf_bus *bus = line->world->bus;
    if (bus->channels.count == 0) wf_print_text(&line->out, "no channels\n");
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        const wf_channel *channel = bus->channels.items[i];
        wf_print_name(&line->out, channel->type.name, 0);
        wf_print_layout(&line->out, &channel->type);
        wf_print(&line->out, " (%" PRIu64 " delivered, %" PRIu64 " dropped)\n", channel->delivered,
                 channel->dropped);
    }
    return WEFT_OK;
}

weft_status wf_do_archetypes(wf_line *line) {
    WF_TRY(wf_take_end(line));
    return line->checking ? WEFT_OK : wf_print_archetypes(&line->out, line->world);
}

/// The value of a plain, split or shared component.
static weft_status print_value(wf_line *line, wf_row at, uint32_t slot) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    assert(wf_kind_of(component->kind)->one_struct);
    WF_TRY(wf_value_start(line, &component->type, component->defaults));
    wf_row_read(at.chunk, slot, at.row, line->value.data);
    wf_print_fields(&line->out, &component->type, line->value.data);
    return WEFT_OK;
}

weft_status wf_print_component(wf_line *line, wf_row at, uint32_t slot) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    wf_print_text(&line->out, "  ");
    wf_print_name(&line->out, component->type.name, 0);
    if (component->kind == WEFT_KIND_BUFFER)
        wf_print(&line->out, " (length %u)", ((wf_buffer *)wf_cell(at.chunk, slot, at.row))->count);
    else if (wf_kind_of(component->kind)->one_struct)
        WF_TRY(print_value(line, at, slot));
    if (!wf_row_enabled(&at.chunk->columns[slot], at.row)) wf_print_text(&line->out, " (off)");
    return WEFT_OK;
}

static void print_element(wf_printer *out, const wf_component *component, weft_span elements,
                          uint32_t index) {
    assert(index < elements.count);
    wf_print(out, "    [%u]", index);
    wf_print_fields(out, &component->type,
                    (const char *)elements.data + (size_t)index * component->type.size);
    wf_print_text(out, "\n");
}

static weft_status show_component(wf_line *line, wf_row at, uint32_t slot, uint32_t most_elements) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    WF_TRY(wf_print_component(line, at, slot));
    wf_print_text(&line->out, "\n");
    if (component->kind != WEFT_KIND_BUFFER || component == wf_store_of(line->world)->names)
        return WEFT_OK;
    weft_span elements = wf_buffer_span(component, wf_cell(at.chunk, slot, at.row));
    for (uint32_t i = 0; i < WF_MIN(elements.count, most_elements); i++)
        print_element(&line->out, component, elements, i);
    if (elements.count > most_elements)
        wf_print(&line->out, "    (%u more)\n", elements.count - most_elements);
    return WEFT_OK;
}

static weft_status show_singleton(wf_line *line) {
    wf_component *component;
    WF_TRY(wf_take_singleton(line, &component));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    wf_print_name(&line->out, component->type.name, 0);
    wf_print_fields(&line->out, &component->type, component->singleton.data);
    wf_print_text(&line->out, "\n");
    return WEFT_OK;
}

weft_status wf_do_show(wf_line *line) {
    if (!wf_entity_is_next(line)) return show_singleton(line);
    weft_entity entity;
    wf_component *only = NULL;
    WF_TRY(wf_take_entity(line, &entity));
    if (wf_is_word(line->next)) WF_TRY(wf_find_component(line, line->next++->text, NULL, &only));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    wf_row at = wf_row_of_live(line->world, entity);
    const wf_archetype *archetype = at.chunk->archetype;
    if (only && !wf_archetype_has(archetype, only->index)) return wf_line_lacks(line, entity, only);
    wf_print(&line->out, WF_ENTITY_FORMAT, WF_ENTITY_ARGS(entity));
    WF_TRY(wf_print_path(line, entity));
    wf_print_text(&line->out, "\n");
    if (only) return show_component(line, at, wf_slot_of(archetype, only->index), UINT32_MAX);
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        WF_TRY(show_component(line, at, slot, SHOWN_ROWS));
    wf_show_links(line, entity, SHOWN_ROWS);
    return WEFT_OK;
}

static weft_status write_report(wf_line *line, weft_report report) {
    WF_TRY(wf_take_end(line));
    return line->checking ? WEFT_OK : weft_profile_write(line->world, report, &line->out.out);
}

weft_status wf_do_schedule(wf_line *line) {
    return write_report(line, WEFT_REPORT_SCHEDULE);
}

weft_status wf_do_stats(wf_line *line) {
    if (line->checking || line->world->schedule->profiler)
        return write_report(line, WEFT_REPORT_STATS);
    WF_TRY(weft_profile_start(line->world, NULL));
    wf_print_text(&line->out, "The profiler is now on. Ask again after some steps.\n");
    return WEFT_OK;
}
