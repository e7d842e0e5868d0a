// Status names and the default logger.
#include <weft/base.h>

#include <stdio.h>

const char *weft_status_name(weft_status status) {
#define NAME(status)                                                                               \
    case status: return #status
    switch (status) {
        NAME(WEFT_OK);
        NAME(WEFT_ERROR_MEMORY);
        NAME(WEFT_ERROR_ARGUMENT);
        NAME(WEFT_ERROR_HANDLE);
        NAME(WEFT_ERROR_MISSING);
        NAME(WEFT_ERROR_TYPE);
        NAME(WEFT_ERROR_ACCESS);
        NAME(WEFT_ERROR_STATE);
        NAME(WEFT_ERROR_CYCLE);
        NAME(WEFT_ERROR_LIMIT);
        NAME(WEFT_ERROR_CALLBACK);
        NAME(WEFT_ERROR_SYSTEM);
        NAME(WEFT_ERROR_FORMAT);
        NAME(WEFT_ERROR_VERSION);
        NAME(WEFT_ERROR_SCHEMA);
        NAME(WEFT_ERROR_DIVERGED);
    }
#undef NAME
    return "unknown status";
}

static void default_write(weft_status status, const char *message, void *user) {
    (void)user;
    (void)fprintf(stderr, "weft: %s (%s)\n", message, weft_status_name(status));
}

weft_logger weft_logger_default(void) {
    return (weft_logger){default_write, NULL};
}
