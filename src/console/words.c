// Splitting a line into words, and finding what the words name.
#include "console/console.h"

#include <stdio.h>

#define BOM "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { NEAREST_BYTES = 64 };             // of each name, that the search for the nearest compares
enum { EDIT_COST = 4, PREFIX_COST = 6 }; // so a prefix is worse than one edit, and better than two
enum { LEAST_PREFIX = 3 };

typedef struct cursor {
    const char *at, *end;
    char *out;
} cursor;

static size_t starts_with(const cursor *c, const char *text) {
    size_t size = strlen(text);
    return (size_t)(c->end - c->at) >= size && memcmp(c->at, text, size) == 0 ? size : 0;
}

/// Control-Z ends the files of some Windows tools.
static size_t blank_length(const cursor *c) {
    if (strchr(" \t\r\n\f\v\x1A", *c->at)) return 1;
    return starts_with(c, NO_BREAK_SPACE);
}

static weft_status read_escape(wf_line *line, cursor *c) {
    static const char letters[] = "nrt\\\"'", meanings[] = "\n\r\t\\\"'";
    const char *letter = c->at < c->end ? strchr(letters, *c->at) : NULL;
    uint64_t byte = 0;
    if (letter) {
        *c->out++ = meanings[letter - letters];
        c->at++;
    } else if (c->end - c->at >= 3 && *c->at == 'x' &&
               wf_read_whole((char[]){'0', 'x', c->at[1], c->at[2]}, 4, &byte) && byte != 0) {
        *c->out++ = (char)byte;
        c->at += 3;
    } else {
        return WF_SYNTAX_ERROR(line,
                               "a backslash in quotes starts \\\\, \\\", \\', \\n, \\r, \\t or one "
                               "of \\x01 to \\xff");
    }
    return WEFT_OK;
}

static weft_status read_quoted(wf_line *line, cursor *c) {
    char quote = *c->at++;
    while (c->at < c->end) {
        char next = *c->at++;
        if (next == quote) return WEFT_OK;
        if (next == '\\')
            WF_TRY(read_escape(line, c));
        else
            *c->out++ = next;
    }
    return WF_SYNTAX_ERROR(line, "a quote is not closed: add the %c at its end", quote);
}

static weft_status read_token(wf_line *line, cursor *c, wf_token *token) {
    *token = (wf_token){WF_WORD, c->out};
    if (*c->at == '=' || *c->at == ',') {
        token->kind = *c->at == '=' ? WF_EQUALS : WF_COMMA;
        *c->out++ = *c->at++;
    } else if (*c->at == '"' || *c->at == '\'') {
        token->kind = WF_QUOTED;
        WF_TRY(read_quoted(line, c));
        // So that an index can follow a quoted name.
        if (c->at < c->end && *c->at == '[')
            while (c->at < c->end && (*c->out++ = *c->at++) != ']') continue;
    } else if (*c->at == '!') {
        *c->out++ = *c->at++;
    } else {
        while (c->at < c->end && !blank_length(c) && *c->at != '=' && *c->at != ',')
            *c->out++ = *c->at++;
    }
    *c->out++ = '\0';
    return WEFT_OK;
}

weft_status wf_line_split(wf_line *line) {
    const weft_allocator *allocator = &line->world->allocator;
    const wf_source_line *source = &line->source;
    if (memchr(source->text, 0, source->size))
        return WF_SYNTAX_ERROR(line, "the line has a zero byte: give text in UTF-8");
    // At worst every byte is a token, with its terminator.
    if (!wf_bytes_reserve(allocator, &line->words, 2 * (uint64_t)source->size + 1, 1, 0))
        return wf_no_memory(line->world, "reading a line");
    cursor c = {source->text, source->text + source->size, line->words.data};
    while (starts_with(&c, BOM)) c.at += strlen(BOM);
    while (c.at < c.end && *c.at != '#') {
        wf_token token;
        size_t blank = blank_length(&c);
        c.at += blank;
        if (blank) continue;
        WF_TRY(read_token(line, &c, &token));
        if (!WF_VEC_ADD(allocator, &line->tokens, token))
            return wf_no_memory(line->world, "reading a line");
    }
    for (int i = 0; i < 2; i++)
        if (!WF_VEC_ADD(allocator, &line->tokens, (wf_token){WF_END, ""}))
            return wf_no_memory(line->world, "reading a line");
    assert(c.out <= line->words.data + 2 * (uint64_t)source->size + 1);
    line->next = line->tokens.items;
    return WEFT_OK;
}

weft_status wf_take_word(wf_line *line, const char *what, const char **out) {
    if (line->next->kind == WF_END)
        return WF_SYNTAX_ERROR(line, "%s is missing; the form is: %s", what, line->usage);
    if (!wf_is_word(line->next))
        return WF_SYNTAX_ERROR(line, "expected %s, not \"%s\"; the form is: %s", what,
                               line->next->text, line->usage);
    *out = line->next++->text;
    return WEFT_OK;
}

bool wf_take_keyword(wf_line *line, const char *keyword) {
    bool found = line->next->kind == WF_WORD && line->next[1].kind != WF_EQUALS &&
                 wf_same_but_for_case(line->next->text, keyword);
    line->next += found;
    return found;
}

weft_status wf_take_end(wf_line *line) {
    if (line->next->kind == WF_END) return WEFT_OK;
    return WF_SYNTAX_ERROR(line, "unexpected \"%.255s\"; the form is: %s", line->next->text,
                           line->usage);
}

bool wf_same_but_for_case(const char *a, const char *b) {
    while (*a && wf_lower(*a) == wf_lower(*b)) a++, b++;
    return wf_lower(*a) == wf_lower(*b);
}

/// The fewest insertions, deletions, replacements and swaps of neighbours, ignoring case.
static uint32_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, NEAREST_BYTES), columns = strnlen(b, NEAREST_BYTES);
    uint8_t cost[NEAREST_BYTES + 1][NEAREST_BYTES + 1];
    for (size_t j = 0; j <= columns; j++) cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= rows; i++) {
        cost[i][0] = (uint8_t)i;
        for (size_t j = 1; j <= columns; j++) {
            int best = cost[i - 1][j - 1] + (wf_lower(a[i - 1]) != wf_lower(b[j - 1]));
            best = WF_MIN(best, WF_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && wf_lower(a[i - 1]) == wf_lower(b[j - 2]) &&
                wf_lower(a[i - 2]) == wf_lower(b[j - 1]))
                best = WF_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

static const char **item_at(const wf_names *names, uint32_t index) {
    assert(index < names->count);
    void *item = (char *)names->items + names->stride * index;
    if (names->indirect) memcpy((void *)&item, item, sizeof item);
    return item;
}

static void *match(const wf_names *names, const char *word) {
    const char **alike = NULL;
    uint32_t alike_count = 0;
    for (uint32_t i = 0; i < names->count; i++) {
        const char **item = item_at(names, i);
        if (!wf_same_but_for_case(*item, word)) continue;
        if (strcmp(*item, word) == 0) return (void *)item;
        alike = item;
        alike_count++;
    }
    return alike_count == 1 ? (void *)alike : NULL;
}

static void report_unknown(wf_line *line, const wf_names *names, const char *owner,
                           const char *word) {
    const char *nearest = NULL;
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < names->count; i++) {
        const char *name = *item_at(names, i);
        // A name that the word abbreviates or extends is nearer than its length would make it.
        size_t common = WF_MIN(strlen(name), strlen(word)), same = 0;
        while (same < common && wf_lower(name[same]) == wf_lower(word[same])) same++;
        uint32_t distance = EDIT_COST * edit_distance(name, word);
        if (same == common && same >= LEAST_PREFIX) distance = WF_MIN(distance, PREFIX_COST);
        // A name that differs in more than half its letters is not a misspelling of the word.
        if (distance > EDIT_COST / 2 * WF_MIN(WF_MAX(strlen(name), strlen(word)), NEAREST_BYTES))
            continue;
        distance += strlen(name) != strlen(word); // So "setp" is nearer to "step" than to "set".
        if (distance >= least) continue;
        least = distance;
        nearest = name;
    }
    char hint[WEFT_MAX_NAME + 32] = "there are none";
    if (nearest)
        (void)snprintf(hint, sizeof hint, "did you mean \"%s\"?", nearest);
    else if (names->count > 0)
        (void)snprintf(hint, sizeof hint, "%s lists them", names->lister);
    wf_scope_fail(&line->scope, WEFT_ERROR_MISSING, "%s%sno %s \"%.255s\"; %s", owner ? owner : "",
                  owner ? " has " : "", names->what, word, hint);
}

void *wf_find_name(wf_line *line, const wf_names *names, const char *owner, const char *word,
                   int64_t *index) {
    char stem[WEFT_MAX_NAME + 1];
    if (index) *index = -1;
    void *found = match(names, word);
    const char *open = strrchr(word, '['), *close = strrchr(word, ']');
    uint64_t number;
    if (!found && index && open && close > open && !close[1] && open - word <= WEFT_MAX_NAME &&
        wf_read_whole(open + 1, (size_t)(close - open - 1), &number) && number <= UINT32_MAX) {
        memcpy(stem, word, (size_t)(open - word));
        stem[open - word] = '\0';
        *index = (int64_t)number;
        word = stem;
        found = match(names, word);
    }
    if (!found) report_unknown(line, names, owner, word);
    return found;
}

weft_status wf_find_component(wf_line *line, const char *word, int64_t *index, wf_component **out) {
    const weft_world *world = line->world;
    wf_names names = {"component",
                      "\"components\"",
                      wf_store_of(world)->components.items + 1,
                      sizeof(void *),
                      wf_store_of(world)->components.count - 1,
                      true};
    *out = wf_find_name(line, &names, NULL, word, index);
    return *out ? WEFT_OK : WEFT_ERROR_MISSING;
}

weft_status wf_take_singleton(wf_line *line, wf_component **out) {
    const char *word;
    WF_TRY(wf_take_word(line, "an entity or a singleton", &word));
    WF_TRY(wf_find_component(line, word, NULL, out));
    if (line->checking || (*out)->singleton.set) return WEFT_OK;
    return WF_LINE_FAIL(line, WEFT_ERROR_MISSING, "there is no singleton %s: put an entity first",
                        (*out)->type.name);
}

weft_status wf_take_channel(wf_line *line, wf_channel **out) {
    const wf_bus *bus = line->world->bus;
    wf_names names = {"channel",      "\"channels\"",      bus->channels.items,
                      sizeof(void *), bus->channels.count, true};
    const char *word;
    WF_TRY(wf_take_word(line, "a channel", &word));
    *out = wf_find_name(line, &names, NULL, word, NULL);
    return *out ? WEFT_OK : WEFT_ERROR_MISSING;
}

weft_status wf_take_system(wf_line *line, wf_system **out) {
    const wf_registry *systems = &line->world->schedule->systems;
    wf_names names = {"system",
                      "\"systems\"",
                      systems->count ? &systems->items->object : NULL,
                      sizeof *systems->items,
                      systems->count,
                      true};
    const char *word;
    WF_TRY(wf_take_word(line, "a system", &word));
    *out = wf_find_name(line, &names, NULL, word, NULL);
    return *out ? WEFT_OK : WEFT_ERROR_MISSING;
}
