// The commands that list entities: those that pass a filter, and the hierarchy.
#include "console/filter.h"

#include <weft/entity.h>
#include <weft/hierarchy.h>

enum { LISTED_ENTITIES = 20, TREE_LINES = 100 }; // unless the line asks for more
enum { DEEPEST_INDENT = 40 };

/// With the values that the filter asks for and the tags that hide it from systems, or else with
/// the names of all its components.
static weft_status list_entity(wf_line *line, wf_row at, void *user) {
    const wf_filter *filter = user;
    const wf_archetype *archetype = at.chunk->archetype;
    wf_print_entity(&line->out, at.chunk->entities[at.row]);
    WF_TRY(wf_print_path(line, at.chunk->entities[at.row]));
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        bool asked = component->index == WF_PREFAB || component->index == WF_DISABLED;
        bool any = false;
        for (uint32_t i = 0; i < filter->count; i++) {
            asked |= filter->tests[i].component == component;
            any |= !filter->tests[i].without;
        }
        if (asked) WF_TRY(wf_print_component(line, at, slot));
        if (asked || any) continue;
        wf_print_text(&line->out, "  ");
        wf_print_name(&line->out, component->type.name, 0);
    }
    wf_print_text(&line->out, "\n");
    return WEFT_OK;
}

weft_status wf_do_entities(wf_line *line) {
    wf_filter filter = {.limit = LISTED_ENTITIES};
    uint32_t total;
    WF_TRY(wf_take_filter(line, &filter));
    if (line->checking) return WEFT_OK;
    WF_TRY(wf_filter_run(line, &filter, list_entity, &filter, &total));
    wf_print(&line->out, "%u %s", total, total == 1 ? "entity" : "entities");
    if (filter.skip + filter.limit < total)
        wf_print(&line->out, "; limit=%u lists them all", total);
    wf_print_text(&line->out, "\n");
    return WEFT_OK;
}

typedef struct tree {
    uint64_t depth, lines_left;
    bool cut; // by the limit
} tree;

static weft_status print_node(wf_line *line, weft_entity entity, uint32_t depth, uint64_t hidden) {
    wf_print(&line->out, "%*s", 2 * (int)WF_MIN(depth, DEEPEST_INDENT), "");
    wf_print_entity(&line->out, entity);
    WF_TRY(wf_print_path(line, entity));
    if (hidden) wf_print(&line->out, " (%u below)", (uint32_t)hidden);
    wf_print_text(&line->out, "\n");
    return WEFT_OK;
}

static weft_status print_subtree(wf_line *line, wf_row root, void *user) {
    tree *t = user;
    weft_entity at = root.chunk->entities[root.row];
    for (uint32_t depth = 0;;) {
        t->cut = t->lines_left == 0;
        if (t->cut || line->out.failed) return WEFT_OK;
        t->lines_left--;
        const weft_children *children = weft_peek(line->world, at, WEFT_CHILDREN);
        bool opens = children && children->count > 0 && depth < t->depth;
        WF_TRY(print_node(line, at, depth, children && !opens ? children->count : 0));
        if (opens) {
            at = children->first;
            depth++;
            continue;
        }
        for (;; depth--) {
            if (depth == 0) return WEFT_OK;
            const weft_parent *parent = weft_peek(line->world, at, WEFT_PARENT);
            assert(parent);
            at = parent->next.id ? parent->next : parent->entity;
            if (parent->next.id) break;
        }
    }
}

weft_status wf_do_tree(wf_line *line) {
    weft_entity root = WEFT_NO_ENTITY;
    tree t = {UINT32_MAX, TREE_LINES};
    if (wf_entity_is_next(line)) WF_TRY(wf_take_entity(line, &root));
    for (;;) {
        if (wf_take_option(line, "depth"))
            WF_TRY(wf_take_whole(line, "a depth", &t.depth));
        else if (wf_take_option(line, "limit"))
            WF_TRY(wf_take_whole(line, "a limit", &t.lines_left));
        else
            break;
    }
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    // One root more than the limit tells that the list was cut.
    wf_filter roots = {.count = 1, .limit = t.lines_left + 1};
    roots.tests[0] = (wf_test){wf_store_of(line->world)->components.items[WF_PARENT], true};
    WF_TRY(root.id ? print_subtree(line, wf_row_of_live(line->world, root), &t)
                   : wf_filter_run(line, &roots, print_subtree, &t, &(uint32_t){0}));
    if (t.cut) wf_print_text(&line->out, "...; limit=N lists more\n");
    return WEFT_OK;
}
