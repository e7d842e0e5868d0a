// Folding the partials of a reduction into its singleton, in batch order.
#include "schedule/runner.h"

#define ADD(type)                                                                                  \
    do {                                                                                           \
        type sum, part;                                                                            \
        memcpy(&sum, total, sizeof sum);                                                           \
        memcpy(&part, partial, sizeof part);                                                       \
        sum = (type)(sum + part);                                                                  \
        memcpy(total, &sum, sizeof sum);                                                           \
    } while (0)

// Integers wrap, whatever their sign.
static void add_scalar(weft_scalar scalar, char *total, const char *partial) {
    switch (scalar) {
    case WEFT_I8:
    case WEFT_U8: ADD(uint8_t); break;
    case WEFT_I16:
    case WEFT_U16: ADD(uint16_t); break;
    case WEFT_I32:
    case WEFT_U32: ADD(uint32_t); break;
    case WEFT_I64:
    case WEFT_U64: ADD(uint64_t); break;
    case WEFT_F32: ADD(float); break;
    case WEFT_F64: ADD(double); break;
    case WEFT_BOOL: *total = (char)(*total || *partial); break;
    default: break;
    }
}

static void add_fields(const wf_type *type, char *total, const char *partial) {
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        for (uint32_t k = 0; k < field->count; k++) {
            uint32_t at = field->offset + k * WEFT_SCALAR_SIZE(field->scalar);
            add_scalar(field->scalar, total + at, partial + at);
        }
    }
}

void wf_reductions_reset(const weft_world *world, const wf_system *system) {
    WF_EACH_TERM(index, system->reductions) {
        const wf_term *term = &system->query.terms[index];
        wf_singleton *singleton = &term->component->singleton;
        if (!singleton->set || !(term->flags & WEFT_TERM_ACCUMULATE))
            memcpy(singleton->data, term->component->defaults, term->component->type.size);
        *singleton = (wf_singleton){singleton->data, true, system->source.change, world->epoch};
    }
}

void wf_pass_fold(const wf_pass *pass) {
    const wf_system *system = pass->system;
    WF_EACH_TERM(index, system->reductions) {
        const wf_term *term = &system->query.terms[index];
        const wf_type *type = &term->component->type;
        char *total = term->component->singleton.data;
        for (uint32_t i = 0; i < system->query.entries.count; i++) {
            const char *partial = term->partials.data + i * wf_partial_stride(type);
            if (!partial[type->size]) continue;
            if (term->fold)
                term->fold(total, partial, system->user);
            else
                add_fields(type, total, partial);
        }
    }
}
