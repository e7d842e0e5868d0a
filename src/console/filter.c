// Filters: which entities a line asks for, by component, name and value.
#include "console/filter.h"

#include "store/name.h"

typedef enum outcome { LESS = 1, SAME = 2, GREATER = 4, UNORDERED = 8 } outcome;

bool wf_take_option(wf_line *line, const char *name) {
    bool found = line->next->kind == WF_WORD && line->next[1].kind == WF_EQUALS &&
                 wf_same_but_for_case(line->next->text, name);
    line->next += found ? 2 : 0;
    return found;
}

static bool is_component(const wf_line *line, const char *name) {
    return wf_map_find_name(&wf_store_of(line->world)->component_names, name);
}

/// Signs do not end a word, since names may hold them. So one is looked for after the first dot of
/// the word just taken, and then at the start of the next. Returns the text from the sign on, or
/// NULL, and the length of what stands before it.
static const char *take_sign(wf_line *line, size_t *length) {
    const wf_token *word = line->next - 1, *next = line->next;
    const char *dot = strchr(word->text, '.');
    const char *sign = dot && word->kind == WF_WORD ? strpbrk(dot, "<>!") : NULL;
    if (sign && is_component(line, word->text)) sign = NULL;
    *length = sign ? (size_t)(sign - word->text) : strlen(word->text);
    if (sign) return sign;
    if (next->kind == WF_EQUALS) return "";
    bool comes = next->kind == WF_WORD && (*next->text == '<' || *next->text == '>' ||
                                           (*next->text == '!' && next[1].kind == WF_EQUALS));
    return dot && comes ? line->next++->text : NULL;
}

/// Finds COMPONENT.FIELD. Either name may hold dots: the longest component that exists wins.
static weft_status find_field(wf_line *line, const char *word, size_t length, wf_test *test) {
    char path[2 * WEFT_MAX_NAME + 16];
    length = WF_MIN(length, sizeof path - 1);
    memcpy(path, word, length);
    path[length] = '\0';
    char *dot = strrchr(path, '.');
    if (!dot)
        return WF_SYNTAX_ERROR(line, "compare a field, as %.255s.FIELD=VALUE; the form is: %s",
                               path, line->usage);
    for (char *at = strchr(path, '.'); at; at = strchr(at + 1, '.')) {
        *at = '\0';
        if (is_component(line, path)) dot = at;
        *at = '.';
    }
    *dot = '\0';
    WF_TRY(wf_find_component(line, path, NULL, &test->component));
    if (!wf_kind_of(test->component->kind)->one_struct)
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE, "%s is a %s, so it has no one value to compare",
                            test->component->type.name, wf_kind_name(test->component->kind));
    WF_TRY(wf_find_field(line, &test->component->type, dot + 1, &test->field));
    if (test->field.count == 1 || test->field.scalar == WEFT_CHAR) return WEFT_OK;
    return WF_SYNTAX_ERROR(line, "%s is an array: compare an element, as %s[0]", test->field.name,
                           test->field.name);
}

static weft_status take_comparison(wf_line *line, const char *sign, wf_test *test) {
    const char *value = sign + (*sign != '\0');
    bool equals = !*value && line->next->kind == WF_EQUALS;
    line->next += equals;
    if (*sign == '!' && !equals) return WF_SYNTAX_ERROR(line, "write \"is not\" as !=");
    if (*value == '"' || *value == '\'')
        return WF_SYNTAX_ERROR(line, "put a space between %c and a quoted value", *sign);
    test->passing = *sign == '!' ? LESS | GREATER | UNORDERED
                                 : (*sign == '<') * LESS | (*sign == '>') * GREATER | equals * SAME;
    if (!*value) WF_TRY(wf_take_word(line, "a value to compare with", &value));
    test->text = value;
    if (test->field.scalar == WEFT_CHAR) return WEFT_OK;
    return wf_read_scalar(line, &test->field, value, &test->value);
}

static weft_status take_test(wf_line *line, wf_test *test) {
    const char *word;
    size_t length;
    *test = (wf_test){.without = wf_take_keyword(line, "!")};
    WF_TRY(wf_take_word(line, "a component", &word));
    const char *sign = test->without ? NULL : take_sign(line, &length);
    if (!sign) return wf_find_component(line, word, NULL, &test->component);
    WF_TRY(find_field(line, word, length, test));
    return take_comparison(line, sign, test);
}

weft_status wf_take_filter(wf_line *line, wf_filter *filter) {
    while (line->next->kind != WF_END) {
        if (wf_take_option(line, "limit")) {
            WF_TRY(wf_take_whole(line, "a limit", &filter->limit));
        } else if (wf_take_option(line, "skip")) {
            WF_TRY(wf_take_whole(line, "a number to skip", &filter->skip));
        } else if (wf_take_option(line, "name")) {
            WF_TRY(wf_take_word(line, "part of a name", &filter->name));
        } else if (filter->count == WEFT_MAX_TERMS) {
            return WF_LINE_FAIL(line, WEFT_ERROR_LIMIT, "a query has at most %d terms",
                                WEFT_MAX_TERMS);
        } else {
            WF_TRY(take_test(line, &filter->tests[filter->count++]));
        }
        line->next += line->next->kind == WF_COMMA;
    }
    return WEFT_OK;
}

static bool has_components(const wf_filter *filter, const wf_archetype *archetype,
                           const wf_component *names) {
    for (const wf_test *test = filter->tests; test < filter->tests + filter->count; test++)
        if (wf_archetype_has(archetype, test->component->index) == test->without) return false;
    return !filter->name || (names && wf_archetype_has(archetype, names->index));
}

/// Where a scalar of a chunk's first row lies, and the bytes from it to the next row's.
static const char *first_scalar(const wf_chunk *chunk, const wf_test *test, uint32_t element,
                                size_t *stride) {
    uint32_t slot = wf_slot_of(chunk->archetype, test->component->index);
    const wf_slot *of = &chunk->archetype->slots[slot];
    wf_lane lane = {.offset = test->field.offset + element,
                    .size = WEFT_SCALAR_SIZE(test->field.scalar)};
    *stride = of->split ? lane.size : of->size;
    return of->split ? (const char *)wf_lane_at(chunk, slot, lane, 0)
                     : (const char *)wf_cell(chunk, slot, 0) + lane.offset;
}

static outcome compare_text(const wf_chunk *chunk, uint32_t row, const wf_test *test) {
    for (uint32_t i = 0;; i++) {
        size_t stride;
        const char *first = i < test->field.count ? first_scalar(chunk, test, i, &stride) : NULL;
        unsigned char has = first ? first[row * stride] : 0, wanted = test->text[i];
        if (has != wanted) return has < wanted ? LESS : GREATER;
        if (!has) return SAME;
    }
}

#define COMPARE_ROWS(type)                                                                         \
    for (uint32_t row = 0; row < chunk->count; row++) {                                            \
        type has, wanted;                                                                          \
        memcpy(&has, at + row * stride, sizeof has);                                               \
        memcpy(&wanted, &test->value, sizeof wanted);                                              \
        uint32_t found =                                                                           \
            (has < wanted) * LESS | (has == wanted) * SAME | (has > wanted) * GREATER;             \
        passes[row] &= ((found | !found * UNORDERED) & test->passing) != 0;                        \
    }                                                                                              \
    break

static void compare_rows(const wf_chunk *chunk, const wf_test *test, bool *passes) {
    size_t stride;
    const char *at = first_scalar(chunk, test, 0, &stride);
    switch (test->field.scalar) {
    case WEFT_CHAR:
        for (uint32_t row = 0; row < chunk->count; row++)
            passes[row] &= (compare_text(chunk, row, test) & test->passing) != 0;
        break;
    case WEFT_I8: COMPARE_ROWS(int8_t);
    case WEFT_I16: COMPARE_ROWS(int16_t);
    case WEFT_I32: COMPARE_ROWS(int32_t);
    case WEFT_I64: COMPARE_ROWS(int64_t);
    case WEFT_BOOL:
    case WEFT_U8: COMPARE_ROWS(uint8_t);
    case WEFT_U16: COMPARE_ROWS(uint16_t);
    case WEFT_U32: COMPARE_ROWS(uint32_t);
    case WEFT_F32: COMPARE_ROWS(float);
    case WEFT_F64: COMPARE_ROWS(double);
    default: COMPARE_ROWS(uint64_t);
    }
}

static bool holds(weft_span name, const char *part) {
    size_t size = strlen(part);
    for (size_t from = 0; from + size <= name.count; from++) {
        const char *at = (const char *)name.data + from;
        size_t same = 0;
        while (same < size && wf_lower(at[same]) == wf_lower(part[same])) same++;
        if (same == size) return true;
    }
    return false;
}

static void test_rows(const wf_filter *filter, wf_chunk *chunk, const wf_component *names,
                      bool *passes) {
    memset(passes, true, chunk->count);
    for (const wf_test *test = filter->tests; test < filter->tests + filter->count; test++)
        if (test->passing) compare_rows(chunk, test, passes);
    for (uint32_t row = 0; filter->name && row < chunk->count; row++)
        passes[row] = passes[row] && holds(wf_row_name(names, (wf_row){chunk, row}), filter->name);
}

weft_status wf_filter_run(wf_line *line, const wf_filter *filter, wf_visit_fn *visit, void *user,
                          uint32_t *total) {
    const wf_store *store = wf_store_of(line->world);
    bool by_row = filter->name, passes[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < filter->count; i++) by_row |= filter->tests[i].passing != 0;
    uint64_t end = filter->skip + filter->limit;
    *total = 0;
    for (const wf_group *group = store->first_group; group; group = group->next) {
        if (!has_components(filter, group->archetype, store->names)) continue;
        for (uint32_t first = 0; first < group->rows; first += WEFT_CHUNK_ROWS) {
            wf_chunk *chunk = wf_group_chunk(group, first);
            uint32_t place = *total, passed = by_row ? 0 : chunk->count;
            if (by_row) test_rows(filter, chunk, store->names, passes);
            for (uint32_t row = 0; by_row && row < chunk->count; row++) passed += passes[row];
            *total += passed;
            if (*total <= filter->skip || line->out.failed) continue;
            for (uint32_t row = 0; row < chunk->count && place < end; row++)
                if ((!by_row || passes[row]) && place++ >= filter->skip)
                    WF_TRY(visit(line, (wf_row){chunk, row}, user));
        }
    }
    return WEFT_OK;
}

static weft_status store_entity(wf_line *line, wf_row at, void *user) {
    (void)line;
    weft_entity **next = user;
    *(*next)++ = at.chunk->entities[at.row];
    return WEFT_OK;
}

weft_status wf_do_find(wf_line *line, weft_entity *out, uint32_t capacity, uint32_t *total) {
    wf_filter filter = {.limit = capacity};
    line->usage = WF_FILTER_USAGE;
    WF_TRY(wf_take_filter(line, &filter));
    if (filter.limit != capacity)
        return WF_SYNTAX_ERROR(line, "this search has a limit of its own: drop limit=");
    return wf_filter_run(line, &filter, store_entity, (void *)&out, total);
}
