// Both ways of reading go through read_byte, so a window stays alive with no second thread.
#include "lines.h"

#include "os.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef SAMPLES_HAVE_LIBEDIT
#include <histedit.h>
#include <locale.h>
#include <wchar.h>
#endif

#define PROMPT "weft> "

static bool read_byte(lines *l, char *byte) {
    while (l->idle && !os_input_is_ready())
        if (!l->idle(l->user)) return false;
    return os_read_byte(byte);
}

static bool append(lines *l, char byte) {
    char *end = list_grow(&l->text, 1, 1);
    if (end) *end = byte;
    return end;
}

static const char *read_plain(lines *l) {
    if (os_is_terminal(stdin)) fputs(PROMPT, stderr);
    l->text.count = 0;
    for (char byte; read_byte(l, &byte);) {
        bool ends_the_last = l->after_return && byte == '\n';
        l->after_return = byte == '\r';
        if (ends_the_last) continue;
        // A zero byte would hide the rest of its line, and leave a different command.
        if (!append(l, byte ? byte : '?')) return NULL;
        if (byte == '\n' || byte == '\r') break;
    }
    return l->text.count && append(l, '\0') ? l->text.data : NULL;
}

#ifdef SAMPLES_HAVE_LIBEDIT
enum { HISTORY_LINES = 500 };

static char *prompt(EditLine *editor) {
    (void)editor;
    return PROMPT;
}

static int read_character(EditLine *editor, wchar_t *character) {
    lines *l;
    el_get(editor, EL_CLIENTDATA, &l);
    mbstate_t state = {0};
    for (char byte; read_byte(l, &byte);) {
        size_t used = mbrtowc(character, &byte, 1, &state);
        if (used == (size_t)-1) state = (mbstate_t){0};
        if (used <= 1) return 1;
    }
    return 0;
}

static bool start_editor(lines *l) {
    if (!os_is_terminal(stdin) || !os_is_terminal(stderr)) return false;
    setlocale(LC_CTYPE, "");
    if (!l->history) l->history = history_init();
    // It writes to stderr, since stdout may be kept for the report.
    if (l->history) l->editor = el_init("weft", stdin, stderr, stderr);
    if (!l->editor) return false;
    HistEvent event;
    history(l->history, &event, H_SETSIZE, HISTORY_LINES);
    history(l->history, &event, H_SETUNIQUE, 1);
    el_set(l->editor, EL_CLIENTDATA, l);
    el_set(l->editor, EL_PROMPT, prompt);
    el_set(l->editor, EL_EDITOR, "emacs");
    el_set(l->editor, EL_SIGNAL, 1);
    el_set(l->editor, EL_HIST, history, l->history);
    el_set(l->editor, EL_GETCFN, read_character);
    return true;
}

static const char *read_edited(lines *l) {
    int length;
    const char *line = el_gets(l->editor, &length);
    HistEvent event;
    if (line && length > 1) history(l->history, &event, H_ENTER, line);
    if (!line) fputc('\n', stderr);
    return line;
}
#endif

const char *lines_read(lines *l) {
#ifdef SAMPLES_HAVE_LIBEDIT
    if (l->editor || start_editor(l)) return read_edited(l);
#endif
    return read_plain(l);
}

void lines_release(lines *l) {
#ifdef SAMPLES_HAVE_LIBEDIT
    if (l->editor) el_end(l->editor);
    if (l->history) history_end(l->history);
#endif
    free(l->text.data);
}
