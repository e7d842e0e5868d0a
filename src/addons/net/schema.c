// Checks the caller's rules against the world, and describes them for the handshake.
#include "schema.h"

#include "packet.h"
#include "stream.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <weft/reflect.h>

typedef struct compiler {
    wn_schema *schema;
    const weft_world *world;
    wn_memory *memory;
    const char *call;
    // The rule in hand, and the fields of its type.
    const weft_net_rule *desc;
    wn_rule *rule;
    const weft_field *fields;
    uint32_t field_count;
} compiler;

static weft_status refuse(const compiler *c, weft_status status, const char *why,
                          const char *name) {
    return wn_fail(c->world, status, "%s: rule %u (%s) %s%s", c->call,
                   (uint32_t)(c->rule - c->schema->rules.items),
                   c->rule->name ? c->rule->name : "unnamed", why, name);
}

static weft_status refuse_handle(const compiler *c, const char *why) {
    return refuse(c, WEFT_ERROR_HANDLE, why,
                  " of this world: make each end's rules from its own world's handles");
}

__attribute__((format(WEFT_PRINTF_, 2, 3))) static weft_status describe(const compiler *c,
                                                                        const char *format, ...) {
    enum { LONGEST_LINE = 2 * WEFT_MAX_NAME + 256 };
    wn_bytes *text = &c->schema->text;
    if (!WN_RESERVE(c->memory, *text, text->count + LONGEST_LINE))
        return wn_no_memory(c->world, c->call);
    va_list arguments;
    va_start(arguments, format);
    text->count +=
        (uint32_t)vsnprintf((char *)text->items + text->count, LONGEST_LINE, format, arguments);
    va_end(arguments);
    return WEFT_OK;
}

typedef struct real_text {
    char text[40];
} real_text;

// The same in any locale.
static real_text print_real(double value, int digits) {
    real_text printed, plain = {0};
    (void)snprintf(printed.text, sizeof printed.text, "%.*g", digits, value);
    char *to = plain.text;
    for (const char *from = printed.text; *from; from++) {
        if (strchr("0123456789e+-", *from))
            *to++ = *from;
        else if (to == plain.text || to[-1] != '.')
            *to++ = '.';
    }
    return plain;
}

static bool is_float(weft_scalar type) {
    return type == WEFT_F32 || type == WEFT_F64;
}

static const char *type_name(weft_scalar type) {
    static const char *const names[] = {"", "bool", "char", "int", "uint", "float", "entity"};
    return names[type >> 4];
}

static weft_status take_component(compiler *c) {
    wn_rule *rule = c->rule;
    uint32_t index = 0;
    for (weft_component_info info;; index++) {
        if (!weft_component_at(c->world, index, &info))
            return refuse_handle(c, "names no component");
        if (info.component.id == rule->component.id) break;
    }
    weft_component_desc type;
    WN_TRY(weft_component_inspect(c->world, rule->component, &type));
    static const wn_kind kinds[] = {[WEFT_KIND_PLAIN] = WN_PLAIN,
                                    [WEFT_KIND_SPLIT] = WN_SPLIT,
                                    [WEFT_KIND_SHARED] = WN_PLAIN,
                                    [WEFT_KIND_BUFFER] = WN_BUFFER,
                                    [WEFT_KIND_TAG] = WN_TAG};
    rule->kind = type.size ? kinds[type.kind] : WN_TAG;
    rule->name = type.name;
    rule->size = (uint32_t)type.size;
    rule->defaults = type.defaults;
    rule->enableable = type.enableable && !c->desc->singleton;
    c->fields = type.field_list;
    c->field_count = type.field_count;
    const weft_hooks *hooks = &type.hooks;
    if (hooks->init || hooks->copy || hooks->destroy || hooks->hash || hooks->save || hooks->load)
        return refuse(c, WEFT_ERROR_TYPE, "has hooks, and only plain data is sent", "");
    if (rule->component.id == WEFT_CHILDREN.id)
        return refuse(c, WEFT_ERROR_TYPE, "follows from the parents: give WEFT_PARENT", "");
    if (rule->component.id == WEFT_PARENT.id) rule->kind = WN_PARENT;
    if (rule->interpolated && type.kind == WEFT_KIND_SHARED)
        return refuse(c, WEFT_ERROR_TYPE, "is shared, and cannot be interpolated", "");
    if (!c->desc->singleton) return WEFT_OK;
    if (rule->kind > WN_SPLIT) return refuse(c, WEFT_ERROR_TYPE, "cannot have a singleton", "");
    rule->kind = WN_SINGLETON;
    rule->component_index = index;
    return WEFT_OK;
}

static weft_status take_link(compiler *c) {
    wn_rule *rule = c->rule;
    weft_link_info info;
    for (uint32_t i = 0; weft_link_at(c->world, i, &info); i++) {
        if (info.link.id != rule->link.id) continue;
        rule->kind = WN_LINKS;
        rule->name = info.desc.name;
        rule->size = (uint32_t)info.desc.size;
        rule->defaults = info.desc.defaults;
        rule->symmetric = info.desc.symmetric;
        c->fields = info.desc.field_list;
        c->field_count = info.desc.field_count;
        return describe(c, "%s has %s%s\n", rule->name,
                        info.desc.many ? "many targets" : "one target",
                        rule->symmetric ? ", and is symmetric" : "");
    }
    return refuse_handle(c, "names no link");
}

static weft_status take_channel(compiler *c) {
    weft_channel_info info;
    WN_TRY(weft_channel_inspect(c->world, c->rule->channel, &info));
    c->rule->kind = c->desc->input ? WN_INPUT : WN_MESSAGE;
    c->rule->name = info.desc.name;
    c->rule->size = (uint32_t)info.desc.size;
    c->fields = info.desc.field_list;
    c->field_count = info.desc.field_count;
    return WEFT_OK;
}

static bool is_amount(double value) {
    return value == 0 || (value >= 0x1p-1000 && value <= 0x1p1000);
}

static weft_status add_field(compiler *c, const weft_field *field, weft_net_field chosen) {
    wn_rule *rule = c->rule;
    uint32_t count = WN_MAX(field->count, 1), size = WEFT_SCALAR_SIZE(field->scalar);
    if (!(is_amount(chosen.precision) || chosen.precision == WEFT_NET_EXACT) ||
        !is_amount(chosen.period))
        return refuse(c, WEFT_ERROR_ARGUMENT,
                      "needs a finite precision and period, not below 0, for ", field->name);
    if (!is_float(field->scalar) && (chosen.precision > 0 || chosen.period > 0))
        return refuse(c, WEFT_ERROR_TYPE,
                      "gives a precision or a period to what is no float: ", field->name);
    double precision = chosen.precision == 0 ? c->desc->precision : WN_MAX(chosen.precision, 0);
    if (!is_float(field->scalar)) precision = 0;
    rule->words += count * (size == 8 ? 2 : 1);
    if (rule->words > WEFT_NET_MAX_WORDS)
        return refuse(c, WEFT_ERROR_LIMIT, "is over WEFT_NET_MAX_WORDS: send fewer fields", "");
    if (!WN_RESERVE(c->memory, rule->scalars, rule->scalars.count + count))
        return wn_no_memory(c->world, c->call);
    for (uint32_t i = 0; i < count; i++)
        rule->scalars.items[rule->scalars.count++] =
            (wn_scalar){field->scalar, field->offset + i * size, precision,
                        precision > 0 ? 1 / precision : 0, chosen.period};
    rule->has_references |= field->scalar == WEFT_ENTITY;
    return describe(c, "%s.%s is %s%u[%u], precision %s, period %s\n", rule->name, field->name,
                    type_name(field->scalar), 8 * size, count, print_real(precision, 17).text,
                    print_real(chosen.period, 17).text);
}

static weft_status add_fields(compiler *c) {
    const weft_net_rule *desc = c->desc;
    const weft_net_field *chosen = desc->field_list ? desc->field_list : desc->fields;
    uint32_t count = desc->field_count;
    if (desc->field_list ? desc->fields[0].name != NULL : count > 0)
        return refuse(c, WEFT_ERROR_ARGUMENT, "needs either fields, or a field_list and its count",
                      "");
    while (!desc->field_list && count < WEFT_INLINE && chosen[count].name) count++;
    if (c->rule->kind == WN_PARENT)
        return count ? refuse(c, WEFT_ERROR_ARGUMENT, "takes no fields", "") : WEFT_OK;
    for (uint32_t i = 0; i < count; i++) {
        if (!chosen[i].name) return refuse(c, WEFT_ERROR_ARGUMENT, "has a field with no name", "");
        uint32_t f = 0;
        while (f < c->field_count && strcmp(c->fields[f].name, chosen[i].name) != 0) f++;
        if (f == c->field_count)
            return refuse(c, WEFT_ERROR_MISSING, "has no field ", chosen[i].name);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (strcmp(chosen[earlier].name, chosen[i].name) == 0)
                return refuse(c, WEFT_ERROR_ARGUMENT, "repeats the field ", chosen[i].name);
        WN_TRY(add_field(c, &c->fields[f], chosen[i]));
    }
    for (uint32_t f = 0; count == 0 && f < c->field_count; f++)
        WN_TRY(add_field(c, &c->fields[f], (weft_net_field){0}));
    if (c->field_count > 0 || c->rule->size == 0) return WEFT_OK;
    if (desc->interpolate || desc->precision > 0)
        return refuse(c, WEFT_ERROR_TYPE, desc->interpolate ? "is interpolated" : "has a precision",
                      ", but its type has no fields: describe them with WEFT_FIELD");
    return add_field(c, &(weft_field){"bytes", WEFT_U8, 0, c->rule->size}, (weft_net_field){0});
}

// `name` is a field's, or that of an element, as in "at[1]".
static weft_status find_axis(const compiler *c, const char *name, wn_scalar *axis) {
    for (const weft_field *field = c->fields; field && field < c->fields + c->field_count;
         field++) {
        size_t length = strlen(field->name);
        if (!is_float(field->scalar) || strncmp(name, field->name, length) != 0) continue;
        for (uint32_t i = 0; i < WN_MAX(field->count, 1); i++) {
            char index[16];
            (void)snprintf(index, sizeof index, "[%u]", i);
            if (name[length] ? strcmp(name + length, index) != 0 : field->count > 1) continue;
            *axis = (wn_scalar){field->scalar, field->offset + i * WEFT_SCALAR_SIZE(field->scalar)};
            return WEFT_OK;
        }
    }
    return refuse(c, WEFT_ERROR_MISSING, "has no float for the place ", name);
}

static weft_status check_options(const compiler *c) {
    const weft_net_rule *desc = c->desc;
    wn_kind kind = c->rule->kind;
    const char *fault = NULL;
    if (desc->to >= WN_ANYONE) fault = "has bits in `to` that are no audience";
    if (!is_amount(desc->precision)) fault = "needs a finite precision, not below 0";
    if (desc->singleton && kind != WN_SINGLETON) fault = "is no component, and has no singleton";
    if (desc->input && kind != WN_INPUT) fault = "is no channel, and cannot carry inputs";
    if (desc->to && (kind == WN_SINGLETON || kind == WN_INPUT)) fault = "cannot have an audience";
    if (desc->interpolate && kind > WN_SPLIT) fault = "cannot be interpolated";
    if (c->rule->placed && (kind != WN_MESSAGE || !(desc->to & WEFT_NET_NEAR)))
        fault = "has a place, which is for channels to WEFT_NET_NEAR";
    for (const wn_rule *other = c->schema->rules.items; other < c->rule; other++)
        if (other->kind == kind && other->component.id == desc->component.id &&
            other->link.id == desc->link.id && other->channel.id == desc->channel.id)
            fault = "repeats an earlier rule";
    return fault ? refuse(c, WEFT_ERROR_ARGUMENT, fault, "") : WEFT_OK;
}

static weft_status compile_rule(compiler *c, uint32_t number) {
    const weft_net_rule *desc = c->desc;
    wn_rule *rule = c->rule;
    *rule = (wn_rule){.to = desc->to ? desc->to : WN_ANYONE,
                      .interpolated = desc->interpolate,
                      .component = desc->component,
                      .link = desc->link,
                      .channel = desc->channel,
                      .placed = desc->place[0] || desc->place[1] || desc->place[2]};
    if (!!desc->component.id + !!desc->link.id + !!desc->channel.id != 1)
        return refuse(c, WEFT_ERROR_ARGUMENT, "needs one of a component, a link and a channel", "");
    WN_TRY(desc->component.id ? take_component(c) : desc->link.id ? take_link(c) : take_channel(c));
    WN_TRY(check_options(c));
    rule->is_list = rule->kind == WN_BUFFER || rule->kind == WN_LINKS;
    rule->words = rule->kind == WN_PARENT ? 4 : rule->kind == WN_LINKS ? 2 : 0;
    rule->has_references = rule->words > 0;
    rule->brings = rule->kind == WN_LINKS ? 0 : rule->to;
    static const char *const kinds[] = {"component", "component", "tag", "buffer",  "component",
                                        "link",      "singleton", "",    "channel", "input"};
    WN_TRY(describe(c, "rule %u is the %s %s%s%s%s%s%s\n", number, kinds[rule->kind], rule->name,
                    desc->to & WEFT_NET_OWNER ? ", to the owner" : "",
                    desc->to & WEFT_NET_NEAR ? ", to those near" : "",
                    desc->to & WEFT_NET_CHOSEN ? ", to those chosen" : "",
                    rule->enableable ? ", enableable" : "",
                    rule->interpolated ? ", interpolated" : ""));
    for (int axis = 0; axis < 3; axis++)
        if (desc->place[axis]) WN_TRY(find_axis(c, desc->place[axis], &rule->place[axis]));
    return add_fields(c);
}

static void summarise(wn_schema *schema) {
    uint32_t mask_words = schema->head_words = schema->mask_words = schema->owned / 32 + 1;
    for (uint32_t r = 0; r < schema->rules.count; r++) {
        const wn_rule *rule = &schema->rules.items[r];
        schema->largest_value = WN_MAX(schema->largest_value, rule->size);
        if (rule->kind >= WN_MESSAGE) {
            schema->message_words = WN_MAX(schema->message_words, 2 + rule->words);
            schema->has_inputs |= rule->kind == WN_INPUT;
            continue;
        }
        if (rule->kind == WN_PARENT) schema->parent = r;
        if (rule->enableable) schema->head_words = 2 * mask_words;
        schema->interpolates |= rule->interpolated;
        wn_set_bit(
            (rule->kind == WN_SINGLETON ? &schema->of_singletons : &schema->of_entities)->words, r,
            true);
        wn_set_bit(schema->with_references.words, r, rule->has_references);
        for (uint32_t standing = 0; standing < WN_STANDINGS; standing++) {
            wn_set_bit(schema->visible[standing], r, rule->to & standing);
            wn_set_bit(schema->visible[standing] + mask_words, r,
                       rule->enableable && rule->to & standing);
        }
    }
    schema->record_words = schema->head_words + WEFT_NET_MAX_WORDS;
    schema->hash = wn_hash(schema->text.items, schema->text.count, 0);
    schema->text.count = WN_MIN(schema->text.count, WN_MAX_ITEM - 1);
}

weft_status wn_schema_compile(wn_schema *schema, const weft_net_schema *desc,
                              const weft_world *world, wn_memory *memory, const char *call) {
    if (desc->rule_count > 0 && !desc->rules) return wn_null(world, call, "the list of rules");
    if (desc->rule_count > WEFT_NET_MAX_RULES)
        return wn_fail(world, WEFT_ERROR_LIMIT, "%s: %u rules are over WEFT_NET_MAX_RULES", call,
                       desc->rule_count);
    if (!WN_RESERVE(memory, schema->rules, desc->rule_count + 1)) return wn_no_memory(world, call);
    schema->by_step = desc->by_step;
    schema->parent = WN_NONE;
    compiler c = {schema, world, memory, call};
    WN_TRY(describe(&c, "a %s takes %s seconds\n", desc->by_step ? "step" : "tick",
                    print_real(weft_world_inspect(world).fixed_dt, 9).text));
    for (uint32_t r = 0; r < desc->rule_count; r++) {
        c.desc = &desc->rules[r];
        c.rule = &schema->rules.items[schema->rules.count++];
        WN_TRY(compile_rule(&c, r));
    }
    schema->owned = schema->rules.count++;
    schema->rules.items[schema->owned] = (wn_rule){.to = WEFT_NET_OWNER, .kind = WN_OWNED};
    summarise(schema);
    return WEFT_OK;
}

void wn_schema_free(wn_schema *schema, wn_memory *memory) {
    for (uint32_t r = 0; r < schema->rules.count; r++)
        WN_FREE(memory, schema->rules.items[r].scalars);
    WN_FREE(memory, schema->rules);
    WN_FREE(memory, schema->text);
}

// The other end's text may be anything, and must not command a terminal.
static void quote_line(const char *text, size_t size, size_t start, char *out, size_t capacity) {
    size_t used = 0;
    out[used++] = '"';
    for (size_t i = start; i < size && text[i] != '\n' && used + 2 < capacity; i++)
        out[used++] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
    memcpy(out + used, "\"", 2);
    if (start == size) (void)snprintf(out, capacity, "no more");
}

void wn_schema_compare(const wn_schema *schema, const char *text, size_t size, char *out,
                       size_t capacity) {
    const char *own = (const char *)schema->text.items;
    size_t start = 0;
    for (size_t i = 0; i < size && i < schema->text.count && text[i] == own[i]; i++)
        if (text[i] == '\n') start = i + 1;
    char theirs[400], ours[400];
    quote_line(text, size, start, theirs, sizeof theirs);
    quote_line(own, schema->text.count, start, ours, sizeof ours);
    (void)snprintf(out, capacity, "the server says %s, and the client says %s", theirs, ours);
}

weft_status wn_input_set(const wn_schema *schema, weft_world *world, weft_message message,
                         uint64_t tick, uint64_t key) {
    if (!schema->by_step) return weft_tick_input_set(world, &message, tick, key);
    message.step = tick;
    return weft_input_set(world, &message, key);
}

void wn_input_forget(const wn_schema *schema, weft_world *world, uint64_t before) {
    (void)(schema->by_step ? weft_input_forget : weft_tick_input_forget)(world, before);
}
