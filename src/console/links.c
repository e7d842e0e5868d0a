// The commands that list, show and change links.
#include "console/console.h"
#include "state/journal/journal.h"
#include "store/links/link.h"

#include <inttypes.h>

static weft_status take_link(wf_line *line, wf_link **out) {
    const wf_store *store = wf_store_of(line->world);
    wf_names names = {"link",         "\"links\"",        store->links.items,
                      sizeof(void *), store->links.count, true};
    const char *word;
    WF_TRY(wf_take_word(line, "a kind of link", &word));
    *out = wf_find_name(line, &names, NULL, word, NULL);
    return *out ? WEFT_OK : WEFT_ERROR_MISSING;
}

static void show_list(wf_printer *out, const wf_link *link, weft_entity entity,
                      weft_direction direction, uint32_t most) {
    weft_links links = wf_links_of(link, entity, direction);
    const char *arrow = link->symmetric ? " <-> " : direction == WEFT_TO_TARGETS ? " -> " : " <- ";
    for (uint32_t i = 0; i < WF_MIN(links.count, most); i++) {
        wf_print_text(out, "  ");
        wf_print_name(out, wf_link_name(link), 0);
        wf_print_text(out, arrow);
        wf_print_entity(out, links.entities[i]);
        if (links.values)
            wf_print_fields(out, &link->value.type,
                            (const char *)links.values + (size_t)i * link->value.type.size);
        wf_print_text(out, wf_is_history(link, links.entities[i]) ? " (dead)\n" : "\n");
    }
    if (links.count > most) wf_print(out, "    (%u more)\n", links.count - most);
}

static void show_kind(wf_printer *out, const wf_link *link, weft_entity entity, uint32_t most) {
    show_list(out, link, entity, WEFT_TO_TARGETS, most);
    if (!link->symmetric) show_list(out, link, entity, WEFT_TO_SOURCES, most);
}

void wf_show_links(wf_line *line, weft_entity entity, uint32_t most) {
    WF_EACH_LINK(link, line->world) {
        show_kind(&line->out, link, entity, most);
    }
}

static void list_kinds(wf_line *line) {
    static const char *const rules[] = {"drop", "destroy source", "keep"};
    if (wf_store_of(line->world)->links.count == 0) wf_print_text(&line->out, "no links\n");
    WF_EACH_LINK(link, line->world) {
        wf_print_name(&line->out, wf_link_name(link), 0);
        wf_print_layout(&line->out, &link->value.type);
        wf_print(&line->out, " (to %s%s, %s; %" PRIu64 " links, %zu bytes)\n",
                 link->many ? "many" : "one", link->symmetric ? ", symmetric" : "",
                 rules[link->rule], link->count,
                 wf_side_bytes(&link->sides[0]) + wf_side_bytes(&link->sides[1]));
    }
}

weft_status wf_do_links(wf_line *line) {
    weft_entity entity = WEFT_NO_ENTITY;
    wf_link *link = NULL;
    if (line->next->kind != WF_END) {
        WF_TRY(wf_take_entity(line, &entity));
        WF_TRY(take_link(line, &link));
    }
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    if (link)
        show_kind(&line->out, link, entity, UINT32_MAX);
    else
        list_kinds(line);
    return WEFT_OK;
}

weft_status wf_do_link(wf_line *line) {
    weft_entity source, target;
    wf_link *link;
    WF_TRY(wf_take_entity(line, &source));
    WF_TRY(take_link(line, &link));
    WF_TRY(wf_take_entity(line, &target));
    const wf_type *type = &link->value.type;
    weft_links links =
        line->checking ? (weft_links){0} : wf_links_of(link, source, WEFT_TO_TARGETS);
    size_t at = weft_links_position(links, target);
    WF_TRY(wf_value_start(line, type,
                          links.values && at < links.count
                              ? (const char *)links.values + at * type->size
                              : link->value.defaults));
    WF_TRY(wf_take_fields(line, type));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(weft_set_link(line->world, source, wf_link_handle(line->world, link), target,
                         line->value.data, 0));
    return wf_journal_line(line->world, line->source.text, line->source.size);
}

weft_status wf_do_unlink(wf_line *line) {
    weft_entity source, target = WEFT_NO_ENTITY;
    wf_link *link;
    WF_TRY(wf_take_entity(line, &source));
    WF_TRY(take_link(line, &link));
    if (line->next->kind != WF_END) WF_TRY(wf_take_entity(line, &target));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(weft_remove_link(line->world, source, wf_link_handle(line->world, link), target));
    return wf_journal_line(line->world, line->source.text, line->source.size);
}
