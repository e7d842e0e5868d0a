// The outline: a world's channels and its schedule, as JSON for tools.
#include "message/bus.h"
#include "profile/profile.h"

static void put_name(wf_printer *out, uint32_t place, const char *name) {
    wf_print_text(out, place ? ",\n{\"name\":\"" : "\n{\"name\":\"");
    wf_print_escaped(out, name, strlen(name), WF_IN_JSON);
    wf_print_text(out, "\"");
}

static void put_flag(wf_printer *out, const char *key, bool value) {
    wf_print(out, ",\"%s\":%s", key, value ? "true" : "false");
}

static void put_system(wf_printer *out, uint32_t place, const wf_system *system) {
    put_name(out, place, system->name);
    put_flag(out, "enabled", system->enabled);
    wf_print_system_json(out, system);
    wf_print_text(out, "}");
}

static void put_phase(wf_printer *out, const wf_phase *phase) {
    put_flag(out, "fixed", phase->fixed);
    put_flag(out, "view", phase->view);
    wf_print_text(out, ",\"systems\":[");
    uint32_t place = 0;
    for (; place < phase->order.count; place++) put_system(out, place, phase->order.items[place]);
    for (uint32_t i = 0; i < phase->systems.count; i++)
        if (!phase->systems.items[i]->enabled) put_system(out, place++, phase->systems.items[i]);
    wf_print_text(out, "]}");
}

weft_status wf_print_outline(wf_printer *out, weft_world *world) {
    const wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->phase_count; i++)
        WF_TRY(wf_phase_compile(world, schedule->phases[i]));
    wf_print_text(out, "{\"channels\":[");
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        const char *name = world->bus->channels.items[i]->type.name;
        wf_print_text(out, i ? ",\"" : "\"");
        wf_print_escaped(out, name, strlen(name), WF_IN_JSON);
        wf_print_text(out, "\"");
    }
    wf_print_text(out, "],\n\"phases\":[");
    for (uint32_t i = 0; i < schedule->phase_count; i++) {
        put_name(out, i, schedule->phases[i]->name);
        put_phase(out, schedule->phases[i]);
    }
    wf_print_text(out, "]");
    put_flag(out, "profiling", world->probe);
    wf_print_text(out, "}\n");
    return WEFT_OK;
}
