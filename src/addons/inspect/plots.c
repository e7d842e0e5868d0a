// Plots: one number of an entity or of a singleton, sampled after every step.
#include "inspector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/entity.h>
#include <weft/reflect.h>
#include <weft/world.h>

static bool has_singleton(const weft_world *world, weft_component component) {
    weft_component_info info;
    for (uint32_t i = 0; weft_component_at(world, i, &info); i++)
        if (info.component.id == component.id) return info.has_singleton;
    return false;
}

static bool has_value(const weft_world *world, weft_entity entity, weft_component component) {
    return entity.id ? weft_has(world, entity, component) : has_singleton(world, component);
}

static double read_now(const weft_world *world, const wi_plot *plot) {
    weft_component component = plot->number.component;
    void *value = has_value(world, plot->entity, component) ? malloc(plot->number.size) : NULL;
    bool read =
        value && (plot->entity.id ? weft_get(world, plot->entity, component, value, 0)
                                  : weft_singleton_get(world, component, value, 0)) == WEFT_OK;
    double number = read ? wi_number_in(&plot->number, value) : NAN;
    free(value);
    return number;
}

static void sample(const weft_world *world, wi_plot *plot, uint64_t step) {
    // After a rewind, the points from this step on are of a future that did not come.
    while (plot->end > plot->first && plot->steps[(plot->end - 1) % WI_PLOT_POINTS] >= step)
        plot->end--;
    plot->first += plot->end - plot->first == WI_PLOT_POINTS;
    plot->steps[plot->end % WI_PLOT_POINTS] = step;
    plot->values[plot->end++ % WI_PLOT_POINTS] = read_now(world, plot);
}

void wi_plots_sample(weft_inspector *inspector, uint64_t step) {
    for (uint32_t i = 0; i < inspector->plot_count; i++)
        sample(inspector->world, &inspector->plots[i], step);
}

void wi_plots_free(weft_inspector *inspector) {
    while (inspector->plot_count > 0) free(inspector->plots[--inspector->plot_count].label);
}

json_t *wi_get_plots(weft_inspector *inspector, wi_call *call) {
    json_t *plots = json_array();
    for (const wi_plot *plot = inspector->plots; plot < inspector->plots + inspector->plot_count;
         plot++) {
        json_t *steps = json_array(), *values = json_array();
        for (uint64_t i = plot->first; i < plot->end; i++) {
            wi_push(call, steps, wi_json_whole(plot->steps[i % WI_PLOT_POINTS]));
            wi_push(call, values, wi_json_real(plot->values[i % WI_PLOT_POINTS]));
        }
        wi_push(call, plots,
                json_pack("{so ss so so}", "entity", wi_json_entity(plot->entity), "field",
                          plot->label, "steps", steps, "values", values));
    }
    return json_pack("{so}", "plots", plots);
}

json_t *wi_post_plots(weft_inspector *inspector, wi_call *call) {
    weft_entity entity = WEFT_NO_ENTITY;
    wi_number number;
    if (!wi_arg_entity(call, "entity", &entity) ||
        !wi_arg_number(inspector->world, call, "field", &number))
        return NULL;
    const json_t *removal = json_object_get(call->args, "remove");
    if (removal && !json_is_boolean(removal))
        return wi_refuse(call, WI_BAD_REQUEST, "remove takes true or false");
    const char *label = wi_arg_text(call, "field");
    wi_plot *plot = inspector->plots, *end = plot + inspector->plot_count;
    while (plot < end && (plot->entity.id != entity.id || strcmp(plot->label, label) != 0)) plot++;
    bool removes = json_is_true(removal);
    if (removes && plot < end) {
        free(plot->label);
        memmove(plot, plot + 1, (size_t)(end - plot - 1) * sizeof *plot);
        inspector->plot_count--;
    } else if (!removes && plot == end) {
        if (inspector->plot_count == WI_PLOTS)
            return wi_refuse(call, WI_CONFLICT, "there are %d plots already: remove one", WI_PLOTS);
        if (!has_value(inspector->world, entity, number.component))
            return wi_refuse(call, WI_NOT_FOUND, "%s has no %s%s",
                             entity.id ? "the entity" : "the world", label,
                             entity.id ? "" : " as a singleton: give an entity");
        *plot = (wi_plot){strdup(label), entity, number};
        if (!plot->label) return NULL;
        inspector->plot_count++;
        sample(inspector->world, plot, weft_world_inspect(inspector->world).step);
    }
    return wi_get_plots(inspector, call);
}
