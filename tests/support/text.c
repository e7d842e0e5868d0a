// A writer that gathers text.
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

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
