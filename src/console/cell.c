// The command that shows or sets one cell of a lattice.
#include "console/console.h"
#include "state/journal/journal.h"
#include "store/lattice.h"

static weft_status find_cell(wf_line *line, const wf_component *component, const uint64_t at[3],
                             uint32_t *cell) {
    if (!component->lattice)
        return WF_LINE_FAIL(line, WEFT_ERROR_MISSING, "%s has no lattice", component->type.name);
    const uint32_t *size = component->lattice->shape.size;
    if (at[0] >= size[0] || at[1] >= size[1] || at[2] >= size[2])
        return WF_LINE_FAIL(line, WEFT_ERROR_MISSING,
                            "the lattice of %s has %u by %u by %u cells, counted from 0",
                            component->type.name, size[0], size[1], size[2]);
    *cell = (uint32_t)((at[2] * size[1] + at[1]) * size[0] + at[0]);
    return WEFT_OK;
}

weft_status wf_do_cell(wf_line *line) {
    const char *word;
    wf_component *component;
    uint64_t at[3] = {0};
    uint32_t cell = 0;
    WF_TRY(wf_take_word(line, "a component", &word));
    WF_TRY(wf_find_component(line, word, NULL, &component));
    const wf_type *type = &component->type;
    for (int axis = 0; axis < 3; axis++)
        if (axis == 0 || (line->next->kind != WF_END && line->next[1].kind != WF_EQUALS))
            WF_TRY(wf_take_whole(line, "a coordinate", &at[axis]));
    if (wf_lattice_objection(component))
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE, "%s %s", type->name,
                            wf_lattice_objection(component));
    if (!line->checking) WF_TRY(find_cell(line, component, at, &cell));
    WF_TRY(wf_value_start(line, type,
                          line->checking ? component->defaults
                                         : component->lattice->values + (size_t)cell * type->size));
    bool sets = line->next->kind != WF_END;
    WF_TRY(wf_take_fields(line, type));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    if (sets) {
        weft_cells cells = wf_lattice_cells(line->world, component, true, NULL);
        memcpy(weft_cells_edit(&cells, cell, 1), line->value.data, type->size);
        return wf_journal_line(line->world, line->source.text, line->source.size);
    }
    wf_print_name(&line->out, type->name, 0);
    wf_print_fields(&line->out, type, line->value.data);
    wf_print_text(&line->out, "\n");
    return WEFT_OK;
}
