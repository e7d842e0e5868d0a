// Shows text to another program.
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int test_filter(const char *command, const char *input, test_text *out) {
    char path[] = "/tmp/weft-test-XXXXXX", *line, chunk[4096];
    int file = mkstemp(path);
    if (file < 0 || dprintf(file, "%s", input) < 0 || close(file) != 0 ||
        asprintf(&line, "exec <%s; %s", path, command) < 0)
        abort();
    FILE *pipe = popen(line, "r");
    if (!pipe) abort();
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, pipe)) > 0;)
        test_text_writer(out).write(chunk, size, out);
    int status = pclose(pipe);
    unlink(path);
    free(line);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
