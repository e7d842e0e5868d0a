// A writer that gathers text, and a way to show that text to another program.
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool append(const void *data, size_t size, void *user) {
    test_text *text = user;
    if (text->refuse) return false;
    if (text->size + size >= text->capacity) {
        text->capacity = 2 * (text->size + size) + 1;
        char *grown = realloc(text->data, text->capacity);
        if (!grown) abort();
        text->data = grown;
    }
    memcpy(text->data + text->size, data, size);
    text->size += size;
    return true;
}

weft_writer test_text_writer(test_text *text) {
    return (weft_writer){append, text};
}

const char *test_text_take(test_text *text) {
    if (!text->data) return "";
    text->data[text->size] = '\0';
    text->size = 0;
    return text->data;
}

void test_text_free(test_text *text) {
    free(text->data);
    *text = (test_text){0};
}

int test_filter(const char *command, const char *input, test_text *out) {
    char path[] = "/tmp/weft-test-XXXXXX", *line, chunk[4096];
    int file = mkstemp(path);
    if (file < 0 || dprintf(file, "%s", input) < 0 || close(file) != 0 ||
        asprintf(&line, "exec <%s; %s", path, command) < 0)
        abort();
    FILE *pipe = popen(line, "r");
    if (!pipe) abort();
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, pipe)) > 0;) append(chunk, size, out);
    int status = pclose(pipe);
    unlink(path);
    free(line);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
