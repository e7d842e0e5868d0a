// The schedule in words and for Graphviz: the order, what may overlap, and why each system waits.
#include "profile/profile.h"

enum { NAMED_STAGES = 8 }; // that one stage may overlap

const char *wf_way_name(wf_way way) {
    return way == WF_EACH ? "per batch" : way == WF_ONCE ? "once" : "exclusive";
}

typedef struct report {
    wf_printer *out;
    bool dot;
    const wf_phase *phase;
    uint32_t place; // of the phase
    bool *marks;    // one for each of the phase's systems, or stages
    bool json;
} report;

static void put_name(const report *r, const char *name) {
    if (r->dot || r->json)
        wf_print_escaped(r->out, name, strlen(name), r->dot ? WF_IN_DOT : WF_IN_JSON);
    else
        wf_print_name(r->out, name, 0);
}

static void put_phrase(const report *r, const char *before, const char *name, const char *after) {
    wf_print_text(r->out, before);
    put_name(r, name);
    wf_print_text(r->out, after);
}

static const char *verb(const wf_term *term) {
    return term->flags & WEFT_TERM_WRITES ? "writes" : term->traits->verb;
}

static void put_reason(const report *r, const wf_dependency *dependency) {
    if (!dependency->term) {
        wf_print_text(r->out, "before or after asks for it");
        return;
    }
    wf_print(r->out, "it %s ", verb(dependency->term));
    put_phrase(r, "", wf_term_name(dependency->term), r->dot ? ",\\nwhich " : ", which ");
    put_name(r, dependency->from->name);
    wf_print(r->out, " %s", verb(dependency->from_term));
}

static void put_traits(const report *r, const wf_system *system) {
    wf_print_text(r->out, wf_way_name(system->way));
    if (system->passes_on_stepping_thread) wf_print_text(r->out, ", on the stepping thread");
    if (system->every > 1)
        wf_print(r->out, ", every %u %s", system->every, system->phase->fixed ? "ticks" : "steps");
    if (system->condition) wf_print_text(r->out, ", on a condition");
}

void wf_print_system_json(wf_printer *out, const wf_system *system) {
    const report r = {out, .json = true};
    wf_print(out, ",\"exclusive\":%s,\"runs\":\"", system->way == WF_EXCLUSIVE ? "true" : "false");
    put_traits(&r, system);
    wf_print_text(out, "\",\"waits\":[");
    for (uint32_t i = 0; system->enabled && i < system->dependencies.count; i++) {
        const wf_dependency *dependency = &system->dependencies.items[i];
        put_phrase(&r, i ? ",{\"for\":\"" : "{\"for\":\"", dependency->from->name,
                   "\",\"reason\":\"");
        put_reason(&r, dependency);
        wf_print(out, "\",\"by_batch\":%s}",
                 dependency->from->stage == system->stage ? "true" : "false");
    }
    wf_print_text(out, "]");
}

static void put_phase(const report *r) {
    put_phrase(r, "phase ", r->phase->name, r->phase->fixed ? ", once for each tick" : "");
}

/// True if the system waits for one that is at `order` or later.
static bool waits_since(const wf_system *system, uint32_t order) {
    for (uint32_t i = 0; i < system->dependencies.count; i++)
        if (system->dependencies.items[i].from->order >= order) return true;
    return false;
}

/// Marks the stages between two exclusive ones that wait for stage `of`, or that it waits for.
static void mark_related(const report *r, uint32_t of, uint32_t begin, uint32_t end) {
    const wf_stage *stages = r->phase->stages.items;
    memset(r->marks, 0, end);
    r->marks[of] = true;
    for (uint32_t i = of + 1; i < end; i++)
        for (uint32_t k = 0; k < stages[i].after.count; k++)
            r->marks[i] |= r->marks[stages[i].after.items[k]];
    for (uint32_t i = of + 1; i-- > begin;)
        for (uint32_t k = 0; r->marks[i] && k < stages[i].after.count; k++)
            r->marks[stages[i].after.items[k]] = true;
}

static void put_systems(const report *r, const wf_stage *stage, const char *between) {
    for (uint32_t s = 0; s < stage->system_count; s++)
        put_phrase(r, s ? between : "", stage->systems[s]->name, "");
}

static void put_overlaps(const report *r, uint32_t of, uint32_t begin, uint32_t end) {
    const wf_stage *stages = r->phase->stages.items;
    mark_related(r, of, begin, end);
    uint32_t found = 0;
    for (uint32_t i = begin; i < end && found <= NAMED_STAGES; i++) {
        if (r->marks[i] ||
            (stages[i].systems[0]->on_stepping_thread && stages[of].systems[0]->on_stepping_thread))
            continue;
        if (found++ == NAMED_STAGES) {
            wf_print_text(r->out, " and others");
        } else {
            wf_print_text(r->out, found == 1 ? "    may overlap " : ", ");
            put_systems(r, &stages[i], ", ");
        }
    }
    wf_print_text(r->out, found ? "\n" : "    overlaps no other stage\n");
}

/// `barrier` is the last exclusive system before this one, or NULL.
static void put_waits(const report *r, const wf_system *system, const wf_system *barrier) {
    if (system->way == WF_EXCLUSIVE && system->order > 0) {
        put_phrase(r, "    ", system->name, " waits for all before it: it is exclusive\n");
    } else if (barrier && !waits_since(system, barrier->order)) {
        put_phrase(r, "    ", system->name, " waits for ");
        put_phrase(r, "", barrier->name, ", which is exclusive\n");
    }
    for (uint32_t i = 0; i < system->dependencies.count; i++) {
        const wf_dependency *dependency = &system->dependencies.items[i];
        bool together = dependency->from->stage == system->stage;
        put_phrase(r, "    ", system->name, together ? " follows " : " waits for ");
        put_phrase(r, "", dependency->from->name, together ? " in each batch: " : ": ");
        put_reason(r, dependency);
        wf_print_text(r->out, "\n");
    }
}

static void put_stages(const report *r) {
    const wf_stage *stages = r->phase->stages.items;
    const wf_system *barrier = NULL;
    for (uint32_t i = 0, begin = 0, end = 0; i < r->phase->stages.count; i++) {
        const wf_stage *stage = &stages[i];
        wf_print(r->out, "  stage %u: ", i + 1);
        for (uint32_t s = 0; s < stage->system_count; s++) {
            put_phrase(r, s ? ", " : "", stage->systems[s]->name, " (");
            put_traits(r, stage->systems[s]);
            wf_print_text(r->out, ")");
        }
        wf_print_text(r->out, stage->system_count > 1 ? " run batch by batch together\n" : "\n");
        for (uint32_t s = 0; s < stage->system_count; s++) put_waits(r, stage->systems[s], barrier);
        if (stage->systems[0]->way == WF_EXCLUSIVE) {
            barrier = stage->systems[0];
            begin = end = i + 1;
            continue;
        }
        while (end < r->phase->stages.count && stages[end].systems[0]->way != WF_EXCLUSIVE) end++;
        put_overlaps(r, i, begin, end);
    }
}

static void put_words(const report *r) {
    const wf_phase *phase = r->phase;
    put_phase(r);
    for (uint32_t i = 0; i < phase->order.count; i++)
        put_phrase(r, i ? ", " : "\n  order: ", phase->order.items[i]->name, "");
    for (uint32_t i = 0, found = 0; i < phase->systems.count; i++)
        if (!phase->systems.items[i]->enabled)
            put_phrase(r, found++ ? ", " : "\n  disabled: ", phase->systems.items[i]->name, "");
    wf_print_text(r->out, "\n");
    put_stages(r);
    if (phase->order.count > 0 && !phase->view)
        wf_print_text(r->out, "  then commands and posts take effect\n");
}

// A node is named for its phase's place and its own in the order, so no user's text is an id. The
// phase's end comes after the last system.

static void put_cluster(const report *r) {
    const wf_phase *phase = r->phase;
    wf_print(r->out, "  subgraph cluster_%u {\n    label=\"", r->place);
    put_phase(r);
    wf_print_text(r->out, "\";\n");
    for (uint32_t i = 0; i < phase->stages.count; i++) {
        const wf_stage *stage = &phase->stages.items[i];
        if (stage->system_count > 1)
            wf_print(r->out,
                     "    subgraph cluster_%u_%u {\n    label=\"batch by batch\"; style=dashed;\n",
                     r->place, i);
        for (uint32_t s = 0; s < stage->system_count; s++) {
            wf_print(r->out, "    n%u_%u [label=\"", r->place, stage->systems[s]->order);
            put_phrase(r, "", stage->systems[s]->name, "\\n");
            put_traits(r, stage->systems[s]);
            wf_print_text(r->out, "\"];\n");
        }
        if (stage->system_count > 1) wf_print_text(r->out, "    }\n");
    }
    wf_print(r->out, "    n%u_%u [label=\"commands and posts\", shape=plaintext];\n  }\n", r->place,
             phase->order.count);
}

/// Draws an arrow to an exclusive system or the phase's end from each of the systems since the last
/// such that no other of them waits for.
static void put_barrier(const report *r, uint32_t begin, uint32_t barrier, const char *label) {
    for (uint32_t i = begin; i < barrier; i++)
        if (!r->marks[i])
            wf_print(r->out, "  n%u_%u -> n%u_%u [style=dotted, label=\"%s\"];\n", r->place, i,
                     r->place, barrier, label);
}

/// `before` is the last phase that has a cluster, or NULL.
static void put_arrows(const report *r, const wf_phase *before, uint32_t before_place) {
    const wf_phase *phase = r->phase;
    memset(r->marks, 0, phase->order.count);
    uint32_t begin = 0; // the system after the last exclusive one
    for (uint32_t i = 0; i < phase->order.count; i++) {
        const wf_system *system = phase->order.items[i];
        bool exclusive = system->way == WF_EXCLUSIVE;
        bool leads = exclusive ? i == begin : !waits_since(system, begin ? begin - 1 : 0);
        if (leads && begin > 0)
            wf_print(r->out, "  n%u_%u -> n%u_%u [style=dotted, label=\"exclusive\"];\n", r->place,
                     begin - 1, r->place, i);
        else if (leads && before)
            wf_print(r->out, "  n%u_%u -> n%u_%u [style=dotted];\n", before_place,
                     before->order.count, r->place, i);
        for (uint32_t k = 0; k < system->dependencies.count; k++) {
            const wf_dependency *dependency = &system->dependencies.items[k];
            r->marks[dependency->from->order] = true;
            wf_print(r->out, "  n%u_%u -> n%u_%u [label=\"", r->place, dependency->from->order,
                     r->place, i);
            put_reason(r, dependency);
            wf_print_text(r->out, "\"];\n");
        }
        if (!exclusive) continue;
        put_barrier(r, begin, i, "exclusive");
        begin = i + 1;
    }
    put_barrier(r, WF_MIN(begin, phase->order.count - 1), phase->order.count, "");
}

weft_status wf_print_schedule(wf_printer *out, weft_world *world, bool dot) {
    const wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->phase_count; i++)
        WF_TRY(wf_phase_compile(world, schedule->phases[i]));
    uint32_t systems = schedule->systems.count + schedule->views.count;
    report r = {out, dot, .marks = wf_alloc(&world->allocator, systems)};
    if (!r.marks) return wf_no_memory(world, "explaining the schedule");
    if (dot)
        wf_print_text(out, "digraph schedule {\n  labeljust=l;\n  node [shape=box];\n"
                           "  edge [fontsize=10];\n");
    else if (systems == 0)
        wf_print_text(out, "no systems\n");
    const wf_phase *before = NULL;
    for (uint32_t before_place = 0; r.place < schedule->phase_count; r.place++) {
        r.phase = schedule->phases[r.place];
        if (!dot && r.phase->systems.count > 0) put_words(&r);
        if (!dot || r.phase->order.count == 0) continue;
        put_cluster(&r);
        put_arrows(&r, before, before_place);
        before = r.phase;
        before_place = r.place;
    }
    if (dot) wf_print_text(out, "}\n");
    wf_free(&world->allocator, r.marks, systems);
    return WEFT_OK;
}
