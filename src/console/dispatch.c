// Running a console line that a journal holds. No command is recorded, so each is refused.
#include "state/journal.h"

weft_status wf_console_replay(weft_world *world, const char *line, size_t length) {
    return wf_fail(world, WEFT_ERROR_VERSION, "a journal has the unknown console line \"%.*s\"",
                   (int)WF_MIN(length, 80), line);
}
