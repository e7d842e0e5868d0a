// What the C++ tests share. They are plain programs, since they also build without exceptions.
#ifndef TESTS_CPP_CHECK_HPP
#define TESTS_CPP_CHECK_HPP

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/world.h>

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

inline void check(bool holds, const char *file, int line, const char *text) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

/// Keeps what a world logs. A message that the test does not ask for fails it.
struct Log {
    char text[4096] = "";

    ~Log() {
        check(!text[0], __FILE__, __LINE__, text);
    }

    weft_world_desc desc(uint32_t threads = 1) {
        weft_world_desc made{};
        made.threads = threads;
        made.mode = threads > 1 ? WEFT_MODE_EAGER : WEFT_MODE_SERIAL;
        made.logger.user = text;
        made.logger.write = [](weft_status, const char *message, void *user) {
            char *all = static_cast<char *>(user);
            snprintf(all + strlen(all), sizeof text - strlen(all), "%s\n", message);
        };
        return made;
    }

    bool said(const char *words) {
        bool found = strstr(text, words) != nullptr;
        if (!found) fputs(text, stderr);
        text[0] = 0;
        return found;
    }
};

#endif
